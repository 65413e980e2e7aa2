//! The one commit loop. It takes each approved file to its buffer or to the disk, and tries again
//! with those that change under it.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use super::apply_in_editor::{self, Observed, Reply};
use super::context::Context;
use super::editor::{Editor, Sending};
use super::loader::{Loader, Purpose};
use super::merge;
use super::plan::{Plan, Work};
use super::rebasing::{self, rebase_file};
use super::report::Note;
use super::request::{Approval, Opening};
use super::snapshot::{FileEdit, place_of, text_bytes};
use super::summary;
use super::write_to_disk;
use crate::change::Operation;
use crate::change::rebase::rebase;
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::tasks::{off_thread, off_thread_if_large};
use crate::tools::Tool;
use crate::workspace::guard::{Access, Guard};
use crate::workspace::history::{self, Recorder};

const MOST_ATTEMPTS: usize = 25;

/// How a file is brought up to date for the next attempt.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Refresh {
    /// It was made for the text that the file has now.
    None,
    /// No one has seen the edit, so the tool simply runs again.
    RunAgain,
    /// What a person accepted is never recomputed.
    Rebase,
    /// The editor was sent the edit just as the text changed, and may have applied it.
    RebaseSent,
}

pub struct Commit {
    context: Arc<Context>,
    plan: Arc<Plan>,
    control: Control,
    label: String,
    recorder: Recorder,
    pub on_disk: Vec<FileEdit>,
    pub in_editor: Vec<FileEdit>,
    pub failed: Vec<(FileEdit, Failure)>,
    pub notes: Vec<Note>,
    /// Keeps processes from overtaking each other again and again.
    process_lock: Option<File>,
}

impl Commit {
    /// `files` are those of `plan` as they were approved.
    pub fn new(
        context: Arc<Context>,
        plan: Arc<Plan>,
        files: &[FileEdit],
        history_id: String,
        control: Control,
    ) -> Self {
        let label = summary::of(&plan, files);
        let recorder = match &plan.request.work {
            Work::Revert { entry, .. } => Recorder::reverting(entry),
            _ => Recorder::new(label.clone()).with_id(history_id),
        };
        let (on_disk, in_editor, failed, notes, process_lock) = Default::default();
        Self { context, plan, control, label, recorder, on_disk, in_editor, failed, notes, process_lock }
    }

    /// The caller holds the files' locks. After an error nothing has changed.
    pub async fn run(mut self, files: Vec<FileEdit>) -> Result<Self> {
        let is_unseen = self.plan.request.policy.approval == Approval::Given;
        let again =
            if is_unseen && self.plan.request.job().is_some() { Refresh::RunAgain } else { Refresh::Rebase };
        let place = place_of(&files);
        let mut todo: Vec<_> =
            files.into_iter().map(|file| (file, if is_unseen { Refresh::None } else { again })).collect();
        for attempt in 1..=MOST_ATTEMPTS {
            if todo.is_empty() || self.is_given_up() {
                break;
            }
            if self.on_disk.is_empty()
                && self.in_editor.is_empty()
                && todo.iter().all(|(_, how)| *how != Refresh::RebaseSent)
            {
                self.control.check()?;
            }
            self.context.await_reopening().await;
            let for_editor;
            (self, todo, for_editor) = off_thread(move || {
                let files = self.refresh(todo, attempt);
                let (stale, for_editor) = self.write_closed(files);
                (self, stale.into_iter().map(|file| (file, again)).collect::<Vec<_>>(), for_editor)
            })
            .await?;
            let context = self.context.clone();
            if let Some(editor) = context.editor.as_deref().filter(|_| !for_editor.is_empty()) {
                todo.extend(self.send(editor, for_editor).await);
            }
        }
        let keeps_changing = |name: &str| {
            Code::Conflict.because(format!(
                "{name} keeps changing, so the edit was not applied. Try again in a moment."
            ))
        };
        self.failed
            .extend(todo.into_iter().map(|(file, _)| (file.clone(), keeps_changing(&file.change.name))));
        if self.is_given_up() {
            return off_thread(move || self.roll_back()).await?;
        }
        if self.on_disk.is_empty() && self.in_editor.is_empty() {
            return Err(already_made(&place));
        }
        self.record().await
    }

    /// After a failure the commit is rolled back, unless a buffer has taken its edit already.
    fn is_given_up(&self) -> bool {
        !self.failed.is_empty() && self.in_editor.is_empty()
    }

    fn refresh(&mut self, todo: Vec<(FileEdit, Refresh)>, attempt: usize) -> Vec<FileEdit> {
        if attempt == 2
            && let Some((closed, _)) = todo.iter().find(|(file, _)| file.snapshot.buffer.is_none())
        {
            self.process_lock = history::lock_among_processes(closed.path());
        }
        let (context, plan) = (self.context.clone(), self.plan.clone());
        let (guard, loader) =
            (Guard::new(Access::Edit), Loader::new(&context, &plan.request.roots, Purpose::Writing));
        let mut files = Vec::new();
        for (file, how) in todo {
            let refreshed = match (how, plan.request.job()) {
                (Refresh::None, _) => {
                    files.push(file);
                    continue;
                }
                (Refresh::RunAgain, Some(job)) => plan.run_again(job, &loader, &file, &self.control),
                (Refresh::RebaseSent, job) => left_to_send(&loader, &file).and_then(|left| {
                    self.in_editor.extend(left.is_none().then(|| file.clone()));
                    // A rewrite names no place, and a second run would lose the typing.
                    let is_unseen = plan.request.policy.approval == Approval::Given;
                    match job.filter(|job| is_unseen && left.is_some() && !matches!(job.tool, Tool::Write(_)))
                    {
                        Some(job) => plan.run_again(job, &loader, &file, &self.control),
                        None => Ok(left),
                    }
                }),
                _ => vet_again(&guard, &plan, &file).and_then(|()| rebase_file(&loader, &file)),
            };
            match refreshed {
                Ok(refreshed) => files.extend(refreshed),
                Err(failure) => self.failed.push((file, failure)),
            }
        }
        files
    }

    /// The disk comes first, as a write can be taken back. Returns the files that have changed meanwhile, and those for
    /// the editor.
    fn write_closed(&mut self, files: Vec<FileEdit>) -> (Vec<FileEdit>, Vec<(FileEdit, FileEdit)>) {
        let context = self.context.clone();
        if files.iter().any(|file| has_new_revision(&context, file)) {
            return (files, Vec::new());
        }
        let is_from_editor =
            self.plan.request.policy.opening == Opening::Open && self.plan.request.job().is_some();
        let (mut closed, mut for_editor) = (Vec::new(), Vec::new());
        for file in files {
            let takes_closed = |editor: &dyn Editor| {
                is_from_editor
                    && file.snapshot.revision.is_none()
                    && !file.placement.needs_disk
                    && editor.takes_closed(&file)
            };
            match context
                .editor
                .as_deref()
                .filter(|editor| file.snapshot.buffer.is_some() || takes_closed(*editor))
            {
                None => closed.push(file),
                Some(editor) => match editor
                    .fit(file.clone())
                    .and_then(|(fitted, note)| Ok((fitted.for_buffer()?, fitted, note)))
                {
                    Ok((sent, fitted, note)) => {
                        self.notes.extend(note.map(Note::Remark));
                        for_editor.push((fitted, sent));
                    }
                    Err(failure) => self.failed.push((file, failure)),
                },
            }
        }
        let mut stale = Vec::new();
        if !closed.is_empty() && !self.is_given_up() {
            closed.iter().for_each(|file| context.note_overwritten(file, &file.change.old));
            match write_to_disk::write(&closed, &mut self.recorder) {
                Ok(written) => {
                    for (file, is_written) in closed.drain(..).zip(written) {
                        if is_written { &mut self.on_disk } else { &mut stale }.push(file);
                    }
                }
                Err(failure) => self.failed.extend(closed.drain(..).map(|file| (file, failure.clone()))),
            }
        }
        if self.is_given_up() {
            // They count as not applied, should the rollback fall short.
            stale.extend(closed.into_iter().chain(for_editor.drain(..).map(|(file, _)| file)));
        }
        (stale, for_editor)
    }

    /// Each file comes with its form for the buffer. Returns those to try again.
    async fn send(
        &mut self,
        editor: &dyn Editor,
        files: Vec<(FileEdit, FileEdit)>,
    ) -> Vec<(FileEdit, Refresh)> {
        // What the edit takes back may be a change on disk that the buffer never had.
        let (idle, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(_, sent)| sent.change.edits.is_empty());
        for (file, _) in idle {
            file.snapshot
                .merged
                .iter()
                .for_each(|base| self.context.buffers.merged(file.path(), base.clone()));
            self.landed(file, false);
        }
        if files.is_empty() {
            return Vec::new();
        }
        let (files, mut sent): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let (reply, seen) = match merge::merge_first(&self.context, editor, &files, &mut sent).await {
            true => {
                apply_in_editor::apply(&self.context, editor, &sent, Sending::Approved, &self.label).await
            }
            false => (Reply::NoAnswer, files.iter().map(|_| Observed::Unchanged).collect()),
        };
        let mut again = Vec::new();
        for (file, seen) in files.into_iter().zip(seen) {
            let name = &file.change.name;
            let not_applied = |why: &str| {
                Code::NotApplied.because(format!(
                    "The editor did not apply the edit to {name} ({why}). Check that it can be edited and is saved, then try again."
                ))
            };
            let failure = match (seen, &reply) {
                (seen @ (Observed::Landed | Observed::Unseen), _) => {
                    self.landed(file, matches!(seen, Observed::Unseen));
                    continue;
                }
                (_, Reply::NoAnswer) => Code::Timeout.because(format!(
                    "The editor did not answer, so {name} is unchanged. It may be waiting for a key. Try again once it responds."
                )),
                // Typing that was undone again still moves the version.
                (Observed::Unchanged, Reply::Refused(why)) if !has_new_revision(&self.context, &file) => not_applied(why),
                (Observed::Unchanged, _) if !has_new_revision(&self.context, &file) => not_applied("it said so, but the text did not change"),
                _ => {
                    again.push((file, Refresh::RebaseSent));
                    continue;
                }
            };
            self.failed.push((file, failure));
        }
        again
    }

    pub fn history_id(&self) -> &str {
        self.recorder.id()
    }

    pub fn landed(&mut self, file: FileEdit, is_unseen: bool) {
        self.notes.extend(is_unseen.then(|| Note::Unseen(file.change.name.clone())));
        self.in_editor.push(file);
    }

    /// Takes back what was written. A file that someone has changed since keeps the edit, and the report says so.
    fn roll_back(mut self) -> Result<Self> {
        let inverse = |file: &FileEdit| {
            let mut inverse = file.with_change(file.change.inverse().into());
            if let Some(destination) = &mut inverse.placement.destination {
                std::mem::swap(destination, &mut inverse.snapshot.target);
            }
            inverse
        };
        let (inverses, mut recorder) =
            (Vec::from_iter(self.on_disk.iter().map(inverse)), Recorder::new(String::new()));
        let reverted =
            if inverses.is_empty() { Ok(Vec::new()) } else { write_to_disk::write(&inverses, &mut recorder) };
        recorder.discard();
        let failure = self.failed[0].1.clone();
        let mut reverted = reverted.unwrap_or_default().into_iter();
        let gone = self.on_disk.extract_if(.., |_| reverted.next() == Some(true));
        self.failed.extend(gone.map(|file| (file, failure.clone())));
        if self.on_disk.is_empty() {
            self.recorder.discard();
            return Err(failure);
        }
        Ok(self)
    }

    /// Completes the change's entry in the undo history, and notes what the person and the caller must know.
    pub async fn record(mut self) -> Result<Self> {
        self.process_lock = None;
        off_thread_if_large(text_bytes(&self.in_editor), move || {
            if !self.in_editor.is_empty() {
                self.recorder.add_buffers(&Vec::from_iter(
                    self.in_editor.iter().map(|file| (file.path(), &*file.change)),
                ));
            }
            if let (Work::Revert { entry, .. }, []) = (&self.plan.request.work, &self.failed[..]) {
                entry.mark_reverted();
            }
            self.notes
                .extend(self.recorder.error.take().map(|error| Note::NoHistory { cause: error.to_string() }));
            self.notes.extend(self.recorder.is_in_temporary_folder.then_some(Note::TemporaryHistory));
            self.note_hidden_buffers();
            self
        })
        .await
    }

    fn note_hidden_buffers(&mut self) {
        if !self.context.editor.as_ref().is_some_and(|editor| editor.hides_files()) {
            return;
        }
        let mut names: HashMap<bool, Vec<String>> = HashMap::new();
        for file in self.on_disk.iter().filter(|file| file.change.operation == Operation::Edit) {
            let is_open = file.snapshot.revision.is_some();
            if is_open || self.context.buffers.is_new_kind(file.path()) {
                names.entry(is_open).or_default().push(file.change.name.clone());
            }
        }
        self.notes.extend(names.remove(&true).map(Note::WrittenUnderBuffer));
        self.notes.extend(names.remove(&false).map(Note::MayBeOpen));
    }
}

pub fn already_made(place: &str) -> Failure {
    Code::NoChange
        .because(format!("{place} got the same change in the meantime. There is nothing left to do."))
}

/// Links and ignore files can change while a person decides.
fn vet_again(guard: &Guard, plan: &Plan, file: &FileEdit) -> Result<()> {
    let mut targets = [&file.snapshot.target].into_iter().chain(&file.placement.destination);
    match plan.request.work {
        Work::Revert { .. } | Work::Unreviewed { .. } => {
            targets.try_for_each(|target| Guard::vet_recorded(target.root(), target.real()).map(drop))
        }
        _ => targets.try_for_each(|target| guard.vet_again(target)),
    }
}

/// Whether `file` was opened, changed or closed since its text was taken.
fn has_new_revision(context: &Context, file: &FileEdit) -> bool {
    context.buffers.revision(file.path()) != file.snapshot.revision
}

/// `None` where the text has the edit after all, among other changes.
fn left_to_send(loader: &Loader, sent: &FileEdit) -> Result<Option<FileEdit>> {
    let loaded = rebasing::reload(loader, sent)?;
    match rebase(&sent.change.old, &sent.change.edits, loaded.text.as_deref().unwrap_or_default()) {
        Ok(left) if left.edits.is_empty() => Ok(None),
        Ok(left) if !left.partly_there && loaded.text.is_some() => Ok(Some(loaded.with_edits(left.edits, sent.replacements))),
        _ => Err(Code::Conflict.because(format!(
            "{} changed on the same lines just as the edit was sent, and does not have the text that was meant. Check the file before you try again.",
            sent.change.name
        ))),
    }
}

/// `files` as they would be committed now, for a caller that does the writing itself.
pub fn rebase_all(context: &Context, plan: &Plan, files: &[FileEdit]) -> Result<Vec<FileEdit>> {
    let (guard, loader) =
        (Guard::new(Access::Edit), Loader::new(context, &plan.request.roots, Purpose::Proposing));
    let rebased = |file| vet_again(&guard, plan, file).and_then(|()| rebase_file(&loader, file));
    files.iter().filter_map(|file| rebased(file).transpose()).collect()
}
