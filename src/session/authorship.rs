//! Tells the store whose a commit is, so that it is not taken for someone else's.

use std::path::PathBuf;

use super::plan::CheckedRequest;
use super::report::{FileState, Note, Report};
use super::request::{Approval, CallerId};
use super::snapshot::FileEdit;
use crate::failure::Result;
use crate::workspace::guard;
use crate::workspace::unreviewed::{Author, Certainty, Folder, Store, in_form_of};
use crate::workspace::version::{Difference, Version};

use super::unreviewed::store_failure;

/// It holds the store's lock while the commit runs.
pub struct Authorship {
    pub(super) store: Store,
    author: Author,
    before: Vec<(String, Option<Version>)>,
}

pub(super) fn paths_of(files: &[FileEdit]) -> Vec<PathBuf> {
    let targets =
        files.iter().flat_map(|file| [&file.snapshot.target].into_iter().chain(&file.placement.destination));
    targets.map(|target| target.real().into()).collect()
}

impl Authorship {
    pub(super) fn new(store: Store, author: Author, paths: Vec<PathBuf>) -> Self {
        let paths = paths.iter().filter(|path| path.starts_with(store.root()));
        let before = paths.map(|path| (guard::name_in(store.root(), path), Version::read(path))).collect();
        Self { store, author, before }
    }

    /// The blocking call that begins it. That, or this at the cost of a look, gives `None` where the store can work the
    /// commit out by itself.
    pub fn needed_for(
        request: &CheckedRequest,
        files: &[FileEdit],
        is_unreviewed: bool,
    ) -> Option<impl FnOnce() -> Result<Option<Self>> + use<>> {
        let (policy, folder) = (&request.policy, Folder::around(files[0].snapshot.target.root()).ok()?);
        let author = match policy.conversation.clone() {
            conversation if is_unreviewed => {
                Author::Agent { conversation: conversation.unwrap_or_default(), certainty: Certainty::Sure }
            }
            // A command that asks no one may be an agent's own.
            _ if policy.caller == CallerId::Commands && policy.approval == Approval::Given => return None,
            _ if !folder.has_state() => return None,
            Some(_) => Author::Accepted,
            None => Author::Person,
        };
        let paths = paths_of(files);
        Some(move || {
            let store = Store::open(&folder.root).map_err(|error| store_failure(&error))?;
            let is_marked = || paths.iter().any(|path| store.has_entry(&guard::name_in(store.root(), path)));
            let is_needed =
                is_unreviewed || store.needs_saves() || matches!(author, Author::Accepted) && is_marked();
            Ok(is_needed.then(|| Self::new(store, author, paths)))
        })
    }

    /// It blocks.
    pub fn end(mut self, report: &mut Report) {
        self.record(report);
        self.save(report);
    }

    pub(super) fn record(&mut self, report: &Report) {
        let store = &mut self.store;
        let with_now = |(name, before): (String, _)| Difference {
            after: Version::read(&store.path_of(&name)),
            name,
            before,
        };
        let mut differences: Vec<_> = std::mem::take(&mut self.before).into_iter().map(with_now).collect();
        let mut unsaved = Vec::new();
        // An agent's edit that only a buffer has gets its marks at once.
        for edit in report.edits.iter().filter(|_| matches!(self.author, Author::Agent { .. })) {
            let name = guard::name_in(store.root(), edit.snapshot.target.real());
            let is_unsaved = report
                .files
                .iter()
                .any(|file| matches!(file.state, FileState::Unsaved(_)) && file.name == edit.change.name);
            if let Some(difference) =
                differences.iter_mut().find(|difference| is_unsaved && difference.name == name)
            {
                let on_disk = difference.after.take().unwrap_or_else(|| Version::of_bytes("", None));
                difference.before = in_form_of(&edit.change.old, Some(&on_disk));
                difference.after = in_form_of(&edit.change.new_text(), Some(&on_disk));
                unsaved.push(name);
            }
        }
        store.record(differences, &self.author);
        unsaved.iter().for_each(|name| store.await_save(name));
    }

    pub(super) fn save(self, report: &mut Report) {
        if let Err(error) = self.store.save() {
            report.notes.push(Note::Remark(store_failure(&error).message));
        }
    }
}
