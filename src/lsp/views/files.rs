//! The proposal files that this server has written.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::folder;
use crate::failure::{Code, Result};
use crate::review::{Problem, Proposal, Verdict, copy, editable_diff, form};
use crate::workspace::buffers::{Buffer, Buffers};
use crate::workspace::{disk, private};

/// A key that accepts and closes may deliver the close first, and Zed closes for no reason.
const CLOSED_TEXT_LIFE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Diff,
    /// The whole proposed text.
    Copy,
    /// A replacement to type.
    Replacement,
}

pub struct ProposalFile {
    pub id: String,
    pub path: PathBuf,
    pub form: Form,
    pub written: String,
    /// The line, from 0, to open it at.
    pub first_change: usize,
    /// A diagnostic is on show.
    pub has_problem: AtomicBool,
    /// What the editor had when it last closed the file.
    closed: Mutex<Option<(Buffer, Instant)>>,
}

impl ProposalFile {
    /// Its text as the person last saw it, and whether an editor has saved it.
    pub fn text(&self, buffers: &Buffers) -> Result<(String, bool)> {
        let name = "the proposal";
        let on_disk = disk::read(&self.path, name, None);
        let was_saved = !matches!(&on_disk, Ok(Some(stored)) if stored.text == self.written);
        let just_closed = self
            .closed
            .lock()
            .unwrap()
            .clone()
            // Zed's diff tab closes without asking, so closing it cannot mean "discard".
            .filter(|(_, at)| self.form == Form::Copy || at.elapsed() < CLOSED_TEXT_LIFE)
            .map(|(buffer, _)| buffer);
        match buffers.get(&self.path).or(just_closed) {
            Some(buffer) => Ok((buffer.text(name)?, was_saved)),
            None => match on_disk? {
                Some(stored) => Ok((stored.text, was_saved)),
                None => Err(Code::FileNotFound.because("The proposal's file is gone. Review it again.")),
            },
        }
    }

    /// Whether the editor has told us of this file, and so of its unsaved text.
    pub fn was_announced(&self, buffers: &Buffers) -> bool {
        buffers.get(&self.path).is_some() || self.closed.lock().unwrap().is_some()
    }

    /// What accepting `text` would mean.
    pub fn read(&self, proposal: &Proposal, text: &str, was_saved: bool) -> Result<Verdict, Problem> {
        match self.form {
            Form::Diff => editable_diff::read(proposal, &self.written, text, was_saved),
            Form::Replacement => form::read(proposal, &self.written, text),
            Form::Copy => Ok(Verdict::Accept {
                taken: vec![copy::read(&proposal.changes[0], text, was_saved)],
                reason: None,
            }),
        }
    }
}

#[derive(Default)]
struct State {
    by_id: HashMap<String, Arc<ProposalFile>>,
    /// Each folder that we have written to, with our lease while a file of ours is there.
    folders: HashMap<PathBuf, Option<File>>,
}

/// Where a file goes: `ROOT/.redline/ID.NAME`. Helix does not read a file again that it has open, so
/// each proposal needs a name of its own.
pub struct Place<'a> {
    pub root: PathBuf,
    pub token: &'a str,
    pub id: &'a str,
    pub name: &'a str,
}

impl State {
    fn write(&mut self, Place { root, token, id, name }: Place, text: &str) -> io::Result<PathBuf> {
        // Plain characters only, as the name passes through editors' command lines.
        let plain = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' };
        let name: String =
            name[name.ceil_char_boundary(name.len().saturating_sub(80))..].chars().map(plain).collect();
        let mut write_in = |folder: PathBuf| {
            // The folder may have been removed by hand since we leased it.
            let is_leased = matches!(self.folders.get(&folder), Some(Some(_)))
                && folder.join(format!("{token}.lock")).exists();
            if !is_leased {
                self.folders.insert(folder.clone(), Some(folder::lease(&folder, token)?));
            }
            let path = folder.join(format!("{id}.{name}"));
            private::make_folder(&folder).and_then(|()| private::write_file(&path, text)).map(|()| path)
        };
        let mut written = Err(io::ErrorKind::NotFound.into());
        for folder in folder::candidates(&root) {
            written = written.or_else(|_| write_in(folder));
        }
        written
    }
}

#[derive(Default)]
pub struct Files(Mutex<State>);

impl Files {
    pub fn get(&self, id: &str) -> Option<Arc<ProposalFile>> {
        self.0.lock().unwrap().by_id.get(id).cloned()
    }

    pub fn at(&self, path: &Path) -> Option<Arc<ProposalFile>> {
        let name = path.file_name()?.to_str()?;
        self.get(name.split('.').next()?).filter(|file| file.path == path)
    }

    /// An editor's key binding may know only the name of its current buffer.
    pub fn id_of_name(&self, name: &str) -> Option<String> {
        Some(self.get(Path::new(name).file_name()?.to_str()?.split('.').next()?)?.id.clone())
    }

    /// Writes a further file for the proposal that has its own already.
    pub fn write_beside(&self, place: Place, text: &str) -> io::Result<PathBuf> {
        self.0.lock().unwrap().write(place, text)
    }

    /// Under one lock, or a sweep between the two would take the file for litter.
    pub fn add(
        &self,
        place: Place,
        form: Form,
        sheet: editable_diff::ViewText,
    ) -> io::Result<Arc<ProposalFile>> {
        let mut state = self.0.lock().unwrap();
        // Two requests to show it may both have got this far, and the person may be editing the first one's file.
        if let Some(file) = state.by_id.get(place.id).filter(|file| file.path.exists()) {
            return Ok(file.clone());
        }
        let (id, path) = (place.id.to_string(), state.write(place, &sheet.text)?);
        let (written, first_change) = (sheet.text, sheet.first_change);
        let (has_problem, closed) = Default::default();
        let file =
            Arc::new(ProposalFile { id: id.clone(), path, form, written, first_change, has_problem, closed });
        state.by_id.insert(id, file.clone());
        Ok(file)
    }

    pub fn closed(&self, path: &Path, buffer: Buffer) {
        if let Some(file) = self.at(path) {
            *file.closed.lock().unwrap() = Some((buffer, Instant::now()));
        }
    }

    pub fn remove(&self, id: &str) -> Option<Arc<ProposalFile>> {
        self.0.lock().unwrap().by_id.remove(id)
    }

    pub fn forget_all(&self) {
        self.0.lock().unwrap().by_id.clear();
    }

    pub fn has_used(&self, folder: &Path) -> bool {
        self.0.lock().unwrap().folders.contains_key(folder)
    }

    /// Cleans our folders and those of `roots`. One stays while `open` has a file in it, as the editor
    /// would fail to save that.
    pub fn sweep(&self, roots: &[PathBuf], token: &str, open: &[PathBuf]) {
        let State { by_id, folders } = &mut *self.0.lock().unwrap();
        for (folder, lease) in folders.iter_mut() {
            lease.take_if(|_| !by_id.values().any(|file| file.path.parent() == Some(folder)));
        }
        let is_in_use = |path: &Path| {
            path.file_name()
                .and_then(|name| name.to_str()?.split('.').next())
                .is_some_and(|id| by_id.contains_key(id))
        };
        for folder in roots
            .iter()
            .flat_map(|root| folder::candidates(root))
            .chain(folders.keys().cloned())
            .collect::<std::collections::BTreeSet<_>>()
        {
            folder::sweep(&folder, token, is_in_use, !open.iter().any(|path| path.starts_with(&folder)));
        }
    }
}
