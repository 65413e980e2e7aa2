//! What is done in a shell: redline's commands, and edits behind the editors' backs.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::oracle::files::Name;
use crate::oracle::text::Text;
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::shell_commands::rename;
use crate::support::{Ran, start};
use crate::world::{NAMES, World, described};

/// Byte for byte that is a rename, which a merge rightly follows and the oracle would call the wrong place.
pub fn has_one_function_replaced(before: &Text, after: &Text) -> bool {
    let pairs = before.functions.iter().zip(after.functions.iter());
    before.functions.len() == after.functions.len() && pairs.filter(|(old, new)| old != new).count() == 1
}

impl World {
    /// Runs redline to its end, while the editors serve it.
    pub fn run_command(&mut self, args: &[&str], stdin: String) -> Checked<Ran> {
        let ran = self.wait_for_exit(start(&mut self.project.command(args), stdin))?;
        ensure!(matches!(ran.code, Some(0 | 1 | 3 | 4)), Protocol, "redline {args:?} broke down: {ran:?}");
        Ok(ran)
    }

    fn looks_renamed(&self, name: Name, after: &Text) -> bool {
        self.files.buffers_of(name).any(|(_, buffer)| has_one_function_replaced(&buffer.loaded, after))
    }

    /// Returns what it did, for the trace.
    pub fn change_on_disk(&mut self, name: Name) -> String {
        let before = self.files.on_disk(name);
        let after = if before.raw.is_empty() { self.new_text() } else { self.edited(&before, 's') };
        if self.looks_renamed(name, &after) {
            return format!("leaves {name} alone");
        }
        let done = described(&before, &after);
        if self.one_in(3) {
            // As `mv a.bak a.py` does, this leaves an older time on the file.
            self.project.write("backup", after.spelled(self.ending));
            let backup = self.project.path("backup");
            let time = SystemTime::now() - Duration::from_secs(3600);
            fs::File::options().write(true).open(&backup).and_then(|file| file.set_modified(time)).unwrap();
            rename(&backup, &self.project.path(name));
            self.set_disk(name, Some(after));
            return format!("replaces {name} by a rename: {done}");
        }
        self.write_disk(name, Some(after));
        format!("writes {name}: {done}")
    }

    pub fn edit_in_shell(&mut self) -> Checked {
        let name = self.pick_name();
        let now = self.files.on_disk(name);
        let earlier = self
            .moments
            .iter()
            .rev()
            .filter_map(|files| files.disk.get(name))
            .find(|text| **text != now)
            .cloned();
        if let Some(earlier) = earlier.filter(|earlier| self.one_in(4) && !self.looks_renamed(name, earlier))
        {
            self.log(format!("the shell checks out the earlier {name}: {}", described(&now, &earlier)));
            self.write_disk(name, Some(earlier));
        } else {
            let changed = self.change_on_disk(name);
            self.log(format!("the shell {changed}"));
        }
        Ok(())
    }

    pub fn move_or_delete(&mut self) -> Checked {
        let name = self.pick(NAMES).unwrap();
        let Some(text) = self.files.disk.get(name).cloned().filter(|_| self.files.disk.len() > 2) else {
            return Ok(());
        };
        let free = NAMES.into_iter().find(|name| !self.files.disk.contains_key(name));
        if let Some(to) = free.filter(|_| self.random.bool()) {
            self.log(format!("the shell moves {name} to {to}"));
            rename(&self.project.path(name), &self.project.path(to));
            self.files.disk.remove(name);
            self.set_disk(to, Some(text));
        } else {
            self.log(format!("the shell deletes {name}"));
            self.write_disk(name, None);
        }
        Ok(())
    }
}
