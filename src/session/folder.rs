//! One search over many files.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use super::place::Loaded;
use super::{Order, Placed, Session};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::text::words::{counted, listed};
use crate::tools::Search;
use crate::workspace::disk::{self, Unreadable};
use crate::workspace::guard::{Guard, Target};
use crate::workspace::walk::Walk;

#[derive(Default)]
struct Findings {
    /// Each with its number of matches.
    files: Vec<(Placed, usize)>,
    matches_left_alone: usize,
    hints: Vec<String>,
    /// The names of the files passed over, by reason.
    skipped: BTreeMap<&'static str, Vec<String>>,
}

const UNREADABLE: &str = "that could not be read";

impl Session {
    /// The files that change, the number of replacements, and notes.
    pub(super) fn search_all(
        &self,
        order: &Order,
        search: &Search,
        guard: &Guard,
        targets: Vec<Target>,
        control: &Control,
    ) -> Result<(Vec<Placed>, usize, Vec<String>)> {
        let findings = Mutex::new(Findings::default());
        let skip = |reason, name: &str| {
            findings.lock().unwrap().skipped.entry(reason).or_default().push(name.into())
        };
        let scan = |loaded: Loaded| {
            let edited = search.scan(loaded.source(), control)?;
            loaded.check_holds(&edited.edits, order.job.encoding)?;
            let mut findings = findings.lock().unwrap();
            if findings.hints.is_empty() {
                findings.hints = edited.notes;
            }
            if edited.edits.is_empty() {
                findings.matches_left_alone += edited.replacements;
            } else {
                findings.files.push((loaded.with_edits(edited.edits), edited.replacements));
            }
            Ok(())
        };
        let place = listed(targets.iter().map(Target::name), targets.len());
        for target in targets {
            if !target.is_folder() {
                scan(self.load(target, order.job.encoding)?)?;
                continue;
            }
            if search.has_range() {
                return Err(Code::InvalidParameter.because(format!(
                    "A line range needs a file, and {} is a folder. Name the file, or drop the range.",
                    target.name()
                )));
            }
            let unlisted =
                Walk::new(guard, &target, &search.globs)?.each(&self.buffers.paths(), control, |file| {
                    control.count_file();
                    let name = file.name().to_string();
                    match self.load_found(order, file) {
                        Ok(loaded) => loaded.map_or(Ok(()), scan),
                        Err(reason) => {
                            skip(reason, &name);
                            Ok(())
                        }
                    }
                })?;
            unlisted.iter().for_each(|name| skip(UNREADABLE, name));
        }

        let Findings { mut files, matches_left_alone, hints: mut notes, skipped } =
            findings.into_inner().unwrap();
        for (reason, mut names) in skipped {
            names.sort_unstable();
            notes.push(format!(
                "Skipped {} {reason}: {}.",
                counted(names.len(), "file"),
                listed(&names, names.len())
            ));
        }
        if files.is_empty() {
            return Err(search.nothing_to_do(&place, matches_left_alone, &notes));
        }
        files.sort_unstable_by(|(a, _), (b, _)| a.change.name.cmp(&b.change.name));
        // Paths may overlap, and hard links give one file two names.
        let mut seen = HashSet::new();
        files.retain(|(file, _)| seen.insert(disk::identity(file.path())));
        let replacements = matches_left_alone + files.iter().map(|(_, matches)| matches).sum::<usize>();
        Ok((files.into_iter().map(|(file, _)| file).collect(), replacements, notes))
    }

    /// `None` for a binary file; an error is the reason to pass over a text file.
    fn load_found(&self, order: &Order, target: Target) -> Result<Option<Loaded>, &'static str> {
        match self.load_open(&target) {
            Ok(None) if order.request.unsaved_elsewhere.iter().any(|path| path == target.real()) => {
                return Err("with unsaved text in another editor");
            }
            Ok(None) => {}
            Ok(open) => return Ok(open),
            Err(_) => return Err("whose text in the editor is not known (save them)"),
        }
        let bytes = match disk::read_unless_binary(target.real(), order.job.encoding) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return Ok(None),
            Err(failure) if failure.code == Code::TooLarge => return Err("over the size limit"),
            Err(_) => return Err(UNREADABLE),
        };
        // One `encoding` for a whole tree must not reread its UTF-8 files as that.
        let is_utf8 = |bytes: &[u8]| !bytes.is_ascii() && simdutf8::basic::from_utf8(bytes).is_ok();
        let encoding = order.job.encoding.filter(|_| !is_utf8(&bytes));
        match disk::decode(bytes, encoding) {
            Ok(stored) => Ok(Some(Loaded::from_disk(target, Some(stored), encoding))),
            Err(Unreadable::Binary) => Ok(None),
            Err(Unreadable::NotIn(_)) => {
                Err("in an unknown encoding (pass `encoding`, or open them in the editor)")
            }
        }
    }
}
