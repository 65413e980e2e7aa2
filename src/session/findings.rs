//! What a search of many files has counted and passed over, and how it says so.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use crate::failure::{Code, Result};
use crate::text::words::{counted, listed, shortened};
use crate::tools::Search;

pub const UNREADABLE: &str = "that could not be read";
pub const UNKNOWN_ENCODING: &str = "in an unknown encoding";
pub const OUTSIDE_GLOB: &str = "that the glob leaves out";
pub const SECRET: &str = "that may hold secrets";

/// What a search says besides the files that change.
pub struct Searched {
    /// Matches that already have their new text, in files that do not change.
    pub idle_matches: usize,
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Findings {
    /// The files that passed the globs, how many of those were searched, and how many change.
    pub met: AtomicUsize,
    pub searched: AtomicUsize,
    pub changed: AtomicUsize,
    pub idle_matches: AtomicUsize,
    pub remarks: Mutex<Remarks>,
}

#[derive(Default)]
pub struct Remarks {
    pub hints: BTreeSet<String>,
    /// The names of the files passed over, by reason.
    skipped: BTreeMap<&'static str, Vec<String>>,
    pub repositories: Vec<String>,
}

impl Findings {
    pub fn skip(&self, reason: &'static str, name: &str) {
        self.remarks.lock().unwrap().skipped.entry(reason).or_default().push(name.into());
    }

    /// Fails where nothing changes in `place`.
    pub fn conclude(self, search: &Search, place: &str) -> Result<Searched> {
        let notes = self.remarks.into_inner().unwrap().notes();
        let [met, searched, changed, idle_matches] =
            [self.met, self.searched, self.changed, self.idle_matches].map(AtomicUsize::into_inner);
        if met + searched == 0 && !search.globs.is_empty() {
            let globs = search.globs.join(", ");
            let problem = format!("No file matches the glob \"{}\" in {place}.", shortened(&globs, 100));
            let advice = "Write it as in .gitignore, such as *.rs or lib/. Ignored files do not count.";
            return Err(Code::NoMatch.because([vec![problem, advice.into()], notes].concat().join(" ")));
        }
        if changed == 0 {
            let place = format!("{place} ({} searched)", counted(searched, "file"));
            return Err(search.nothing_to_do(&place, idle_matches, &notes));
        }
        Ok(Searched { idle_matches, notes })
    }
}

impl Remarks {
    fn notes(&mut self) -> Vec<String> {
        let list = |names: &mut Vec<String>| {
            names.sort_unstable();
            listed(&*names, names.len())
        };
        let mut notes = Vec::from_iter(self.hints.iter().cloned());
        for (reason, names) in &mut self.skipped {
            let advice = if *reason == UNKNOWN_ENCODING { " Name it with `encoding`." } else { "" };
            notes.push(format!(
                "Skipped {} {reason}: {}.{advice}",
                counted(names.len(), "file"),
                list(names)
            ));
        }
        if !self.repositories.is_empty() {
            let names = list(&mut self.repositories);
            notes.push(format!(
                "Skipped submodules and nested worktrees: {names}. Give one's path to search it."
            ));
        }
        notes
    }
}
