//! Tells the store whose a commit is, so that it is not taken for someone else's.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::context::Context;
use super::plan::CheckedRequest;
use super::report::{FileState, Note, Report};
use super::request::{Approval, CallerId};
use super::snapshot::{FileEdit, text_bytes};
use super::unreviewed::store_failure;
use crate::failure::Result;
use crate::tasks::{SMALL_BYTES, off_thread};
use crate::text::Edits;
use crate::workspace::unreviewed::{Author, Certainty, Folder, Store, in_form_of};
use crate::workspace::version::{Difference, Version};
use crate::workspace::{guard, modes};

/// It holds the store's lock while the commit runs.
pub struct Authorship {
    pub(super) store: Store,
    author: Author,
    /// By name, the files whose edit does not tell all of their bytes, as they were.
    before: BTreeMap<String, Option<Version>>,
}

/// The files that an editor saves, and those that go with their permissions.
pub(super) fn paths_to_read(files: &[FileEdit]) -> Vec<PathBuf> {
    let files = files.iter().filter(|file| file.snapshot.buffer.is_some() || file.change.operation.removes());
    let targets =
        files.flat_map(|file| [&file.snapshot.target].into_iter().chain(&file.placement.destination));
    targets.map(|target| target.real().into()).collect()
}

/// What `file` has done to the disk.
fn difference(name: String, file: &FileEdit) -> Difference {
    let mode = modes::of(file.path());
    let version = |edits: &Edits| Version::of_text(&file.change.old, edits, file.snapshot.format, mode);
    Difference {
        name,
        before: (!file.change.is_new()).then(|| version(&Edits::default())),
        after: Some(version(&file.change.edits)),
    }
}

impl Authorship {
    pub(super) fn new(store: Store, author: Author, paths: Vec<PathBuf>) -> Self {
        let paths = paths.iter().filter(|path| path.starts_with(store.root()));
        let before = paths.map(|path| (guard::name_in(store.root(), path), Version::read(path))).collect();
        Self { store, author, before }
    }

    /// Returns the blocking call that opens the store. This function, or else that call, gives `None` where the store
    /// can work out by itself whose the commit is.
    pub fn needed_for(
        request: &CheckedRequest,
        files: &[FileEdit],
        is_unreviewed: bool,
        history_id: String,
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
        let (paths, to_read) =
            (Vec::from_iter(files.iter().map(|file| file.path().to_path_buf())), paths_to_read(files));
        Some(move || {
            let mut store = Store::open(&folder.root).map_err(|error| store_failure(&error))?;
            if let Author::Agent { conversation, .. } = &author {
                store.expect_commit(conversation, &history_id);
            }
            let is_marked = || paths.iter().any(|path| store.has_entry(&guard::name_in(store.root(), path)));
            let is_needed =
                is_unreviewed || store.needs_saves() || matches!(author, Author::Accepted) && is_marked();
            Ok(is_needed.then(|| Self::new(store, author, to_read)))
        })
    }

    /// A change that went straight to the disk is recorded after its report, if it is large or its caller stays. The
    /// store is locked until then, so no one finds it missing. A failure then goes with the next report.
    pub async fn end(
        mut self,
        context: &Arc<Context>,
        mut report: Report,
        caller: &CallerId,
    ) -> Result<Report> {
        report.notes.append(&mut context.late_notes.lock().unwrap());
        let is_worth_it = matches!(caller, CallerId::Process(_)) || text_bytes(&report.edits) >= SMALL_BYTES;
        if self.before.is_empty() && is_worth_it {
            let mut own =
                Report { edits: report.edits.clone(), files: report.files.clone(), ..Report::default() };
            let (recording, context) = (context.recording.clone().read_owned().await, context.clone());
            tokio::task::spawn_blocking(move || {
                self.record(&own);
                self.save(&mut own);
                context.late_notes.lock().unwrap().append(&mut own.notes);
                drop(recording);
            });
            return Ok(report);
        }
        off_thread(move || {
            self.record(&report);
            self.save(&mut report);
            report
        })
        .await
    }

    pub(super) fn record(&mut self, report: &Report) {
        let (store, mut differences, mut awaited) = (&mut self.store, BTreeMap::new(), Vec::new());
        for (name, before) in std::mem::take(&mut self.before) {
            differences.insert(
                name.clone(),
                Difference { after: Version::read(&store.path_of(&name)), name, before },
            );
        }
        let unsaved = report.files.iter().filter(|file| matches!(file.state, FileState::Unsaved(_)));
        let unsaved = foldhash::HashSet::from_iter(unsaved.map(|file| &file.name));
        for edit in report.edits.iter().filter(|edit| edit.snapshot.target.real().starts_with(store.root())) {
            let name = guard::name_in(store.root(), edit.snapshot.target.real());
            let is_saved = !unsaved.contains(&edit.change.name);
            // An agent's edit that only a buffer has gets its marks at once. Until that buffer is saved, the file's
            // entry follows it and not the disk.
            let follows_buffer = match is_saved {
                true => edit.snapshot.buffer.is_some() && store.awaits_save(&name),
                false => matches!(self.author, Author::Agent { .. }),
            };
            if follows_buffer {
                let on_disk =
                    Version::read(edit.path()).unwrap_or_else(|| Version::of_bytes(Vec::new(), None));
                let [before, after] =
                    [&*edit.change.old, &edit.change.new_text()].map(|text| in_form_of(text, Some(&on_disk)));
                let is_formatted = is_saved
                    && report
                        .files
                        .iter()
                        .any(|it| it.name == edit.change.name && it.changed_since.is_some());
                awaited.extend((!is_formatted && after != Some(on_disk)).then(|| name.clone()));
                differences.insert(name.clone(), Difference { name, before, after });
            } else if is_saved {
                differences.entry(name.clone()).or_insert_with(|| difference(name, edit));
            }
        }
        store.record(differences.into_values().collect(), &self.author);
        awaited.iter().for_each(|name| store.await_save(name));
    }

    pub(super) fn save(self, report: &mut Report) {
        if let Err(error) = self.store.save() {
            tracing::warn!(%error, "cannot save the unreviewed changes");
            report.notes.push(Note::Remark(store_failure(&error).message));
        }
    }
}
