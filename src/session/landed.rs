//! An edit that has landed, and where it is by now: on disk, only in its buffer, or nowhere.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::report::{FileState, SaveAdvice};
use super::snapshot::FileEdit;
use super::unsaved_text::UnsavedText;
use crate::change::rebase::rebase;
use crate::change::trace::{Trace, has_rewording, trace};
use crate::change::{FileChange, Operation, unified};
use crate::failure::Result;
use crate::text::endings::to_lf;
use crate::text::{Digest, diff};
use crate::workspace::baseline::SyncState;
use crate::workspace::buffer::Buffer;
use crate::workspace::disk;
use crate::workspace::stamp::Stamp;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Landed {
    path: PathBuf,
    encoding: Option<String>,
    /// Its new text is what a save should leave on disk.
    pub change: Arc<FileChange>,
    /// The buffer's revision before the edit. A save at a later one had the edit.
    #[serde(skip)]
    revision: u64,
    /// The file's stamp before the edit, if it had a buffer.
    stamp: Option<Stamp>,
    /// The disk is known to have had the edit.
    was_saved: bool,
    /// It has just landed in this editor's buffer. The look that follows at once must not wait for other editors.
    #[serde(skip)]
    is_fresh: bool,
}

pub struct Whereabouts {
    pub state: FileState,
    /// See `FileReport::changed_since`.
    pub changed_since: Option<String>,
    /// It reached the disk by a save or a write, and not by another program's change.
    pub was_saved: bool,
    /// The buffer is open and has not been saved since, so a dropped edit may yet come back.
    pub may_return: bool,
}

impl Landed {
    pub fn on_disk(file: &FileEdit) -> Self {
        Self { was_saved: true, is_fresh: false, ..Self::in_buffer(file, file.change.clone()) }
    }

    pub fn in_buffer(file: &FileEdit, change: Arc<FileChange>) -> Self {
        Self {
            path: file.new_path().into(),
            encoding: file.snapshot.encoding.map(|encoding| encoding.name().into()),
            change,
            revision: file.snapshot.revision.unwrap_or(0),
            stamp: file.snapshot.buffer.as_ref().and_then(|buffer| buffer.baseline.disk.stamp),
            was_saved: false,
            is_fresh: true,
        }
    }

    fn trace(&self, text: Option<&str>) -> Trace {
        let change = &self.change;
        match (text, &change.operation) {
            (None, Operation::Delete) => Trace::Whole,
            (None, _) | (_, Operation::Delete) => Trace::None,
            (Some(text), _) => trace(&change.old, &change.edits, text),
        }
    }

    fn text_on_disk(&self) -> Result<Option<String>> {
        let encoding = self.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
        Ok(disk::read(&self.path, "", encoding)?.map(|stored| stored.into_text(self.change.shows_bom())))
    }

    /// Whether an edit that `find` calls dropped may live on: in other words, or in another editor's unsaved text.
    /// It blocks.
    pub fn may_live_on(&self, context: &Context) -> bool {
        let buffer =
            context.buffers.checked(&self.path).filter(|buffer| buffer.sync_state().has_unsaved_text());
        let text = buffer.map_or_else(|| self.text_on_disk().ok().flatten(), |buffer| buffer.text("").ok());
        let loader = Loader::new(context, std::slice::from_ref(&self.path), Purpose::Reading);
        self.change.operation == Operation::Edit
            && text.is_some_and(|text| has_rewording(&self.change.old, &self.change.edits, &text))
            || !matches!(loader.unsaved_in(&self.path), Ok(None))
    }

    /// It reads the disk, and may ask the other editors.
    pub fn find(&mut self, context: &Context) -> Whereabouts {
        let is_fresh = std::mem::take(&mut self.is_fresh);
        let is_closed = *context.is_closed.borrow();
        let buffer = context.buffers.checked(&self.path).filter(|_| !is_closed);
        let unseen =
            context.unseen.lock().unwrap().get(&self.path).map(|then| *then == Stamp::of(&self.path));
        // An editor that never showed us the file does not report its save either.
        let was_saved = self.was_saved
            || context.buffers.last_save(&self.path) > Some(self.revision)
            || unseen == Some(false);
        let disk = self.text_on_disk();
        let has_edit =
            |buffer: &&Buffer| buffer.text("").is_ok_and(|text| self.trace(Some(&text)) != Trace::None);
        let is_on_disk = match disk.as_ref().map(|text| self.trace(text.as_deref())) {
            Ok(Trace::Whole | Trace::Altered) => true,
            Ok(Trace::Partly) => was_saved,
            Ok(Trace::None) => false,
            // In an unknown encoding, only the editor's report of the save tells.
            Err(_) => {
                was_saved
                    && buffer
                        .as_ref()
                        .filter(|buffer| buffer.sync_state() == SyncState::Clean)
                        .is_none_or(|buffer| has_edit(&buffer))
            }
        };
        let advice =
            |unsaved: UnsavedText| (self.trace(Some(&unsaved.text)) != Trace::None).then_some(unsaved.advice);
        let in_own_buffer = || match &buffer {
            // Once the disk has had the edit and lost it, only the merged text tells whether the buffer keeps it.
            Some(buffer) if buffer.sync_state() == SyncState::Diverged && !was_saved => {
                has_edit(&buffer).then_some(SaveAdvice::MergeFirst)
            }
            Some(buffer) => UnsavedText::of(buffer).and_then(advice),
            None => (unseen == Some(true) && !is_closed).then_some(SaveAdvice::Save),
        };
        // A redo goes to the editor in use, which need not be the one that took the edit.
        let in_other_editor = || match is_fresh {
            true => None,
            false => context.other_editors.unsaved_texts(&self.path).into_iter().find_map(advice),
        };
        let state = match is_on_disk {
            true => FileState::Saved,
            false => in_own_buffer().or_else(in_other_editor).map_or(FileState::Dropped, FileState::Unsaved),
        };
        self.was_saved |= is_on_disk && was_saved;
        // A file that had the edit all along differs only by the person's unsaved text, which is no change to it.
        let is_written = was_saved || self.stamp != Stamp::of(&self.path);
        // An edit that no longer fits either was not just undone: other text stands in its place.
        let is_rewritten = |text: &String| {
            let FileChange { old, edits, operation, .. } = &*self.change;
            state == FileState::Dropped
                && was_saved
                && *operation == Operation::Edit
                && rebase(old, edits, text).is_err()
        };
        let saved = disk.ok().flatten().filter(|text| is_on_disk && is_written || is_rewritten(text));
        Whereabouts {
            changed_since: saved
                .and_then(|saved| difference(&self.change.name, &self.change.new_text(), &saved)),
            may_return: state == FileState::Dropped && buffer.is_some() && !was_saved,
            was_saved,
            state,
        }
    }
}

/// Identifies a file's bytes together with its unsaved text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileVersion {
    path: PathBuf,
    on_disk: Option<Digest>,
    unsaved: Option<Digest>,
}

impl FileVersion {
    pub fn of(context: &Context, path: &Path) -> Self {
        let buffer = context.buffers.checked(path).filter(|buffer| buffer.sync_state().has_unsaved_text());
        Self {
            path: path.into(),
            on_disk: disk::read_bytes(path, "").ok().flatten().map(Digest::of),
            unsaved: buffer.and_then(|buffer| buffer.text("").ok()).map(Digest::of),
        }
    }

    pub fn is_unchanged(&self, context: &Context) -> bool {
        *self == Self::of(context, &self.path)
    }
}

/// The unified diff between two texts, line endings aside, if they differ.
pub fn difference(name: &str, old: &str, new: &str) -> Option<String> {
    let (old, new) = (to_lf(old), to_lf(new));
    (old != new).then(|| unified::render(name, &old, &diff::between(&old, &new)))
}
