//! An edit that has landed, and where it is by now: on disk, only in its buffer, or nowhere.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::report::{FileState, SaveAdvice};
use super::snapshot::FileEdit;
use crate::change::rebase::rebase;
use crate::change::{FileChange, Operation, unified};
use crate::text::endings::{same_lines, to_lf};
use crate::text::{Digest, diff};
use crate::workspace::baseline::SyncState;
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
    /// The disk is known to have had the edit.
    was_saved: bool,
    /// The digest of the text on disk then, which a formatter may have changed.
    saved_text: Option<Digest>,
}

/// How much of an edit a text has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trace {
    Whole,
    /// Some of it is missing, or its lines have changed further.
    Altered,
    None,
}

pub struct Whereabouts {
    pub state: FileState,
    /// See `FileReport::changed_since`.
    pub changed_since: Option<String>,
    /// The file's true text has all of the edit, or is as it was saved.
    pub is_intact: bool,
    /// The buffer is open and has not been saved since, so a dropped edit may yet come back.
    pub may_return: bool,
}

impl Landed {
    pub fn on_disk(file: &FileEdit) -> Self {
        Self { was_saved: true, ..Self::in_buffer(file, file.change.clone()) }
    }

    pub fn in_buffer(file: &FileEdit, change: Arc<FileChange>) -> Self {
        Self {
            path: file.placement.destination.as_ref().map_or(file.path(), |to| to.real()).into(),
            encoding: file.snapshot.encoding.map(|encoding| encoding.name().into()),
            change,
            revision: file.snapshot.revision.unwrap_or(0),
            was_saved: false,
            saved_text: None,
        }
    }

    fn trace(&self, text: Option<&str>) -> Trace {
        let change = &self.change;
        let text = match (text, &change.operation) {
            (None, Operation::Delete) => return Trace::Whole,
            (None, _) | (_, Operation::Delete) => return Trace::None,
            (Some(text), _) => text,
        };
        match rebase(&change.old, &change.edits, text) {
            Ok(left) if left.edits.is_empty() => Trace::Whole,
            _ if *change.old != text && same_lines(&change.new_text(), text) => Trace::Whole,
            Ok(left) if !left.partly_there => Trace::None,
            _ => Trace::Altered,
        }
    }

    /// It reads the disk.
    pub fn find(&mut self, context: &Context) -> Whereabouts {
        let buffer = context.buffers.checked(&self.path).filter(|_| !*context.is_closed.borrow());
        let is_saved_since =
            context.buffers.last_save(&self.path).is_some_and(|revision| revision > self.revision);
        let buffer_trace =
            || buffer.as_ref().and_then(|buffer| buffer.text("").ok()).map(|text| self.trace(Some(&text)));
        let in_buffer = buffer
            .as_ref()
            .filter(|buffer| buffer.sync_state().has_unsaved_text())
            .and_then(|_| buffer_trace());
        let encoding = self.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes()));
        let disk = disk::read(&self.path, "", encoding)
            .map(|stored| stored.map(|stored| stored.into_text(self.change.shows_bom())));
        let on_disk = match &disk {
            Ok(text) => self.trace(text.as_deref()),
            // In an unknown encoding, only the editor's report of the save tells.
            Err(_) if is_saved_since || self.was_saved => {
                buffer_trace().filter(|_| in_buffer.is_none()).unwrap_or(Trace::Whole)
            }
            Err(_) => Trace::None,
        };
        let is_unseen =
            context.unseen.lock().unwrap().get(&self.path).is_some_and(|then| *then == Stamp::of(&self.path));
        let was_unseen = context.unseen.lock().unwrap().contains_key(&self.path);
        let state = match (on_disk, in_buffer, &buffer) {
            (Trace::Whole, ..) => FileState::Saved,
            (Trace::Altered, None | Some(Trace::None), _)
                if is_saved_since || self.was_saved || was_unseen =>
            {
                FileState::Saved
            }
            (Trace::Altered, ..) if self.was_saved => FileState::Saved,
            (_, Some(Trace::Whole | Trace::Altered), Some(buffer)) => {
                FileState::Unsaved(match buffer.sync_state() {
                    SyncState::Diverged => SaveAdvice::MergeFirst,
                    _ if buffer.baseline.has_merged => SaveAdvice::ConfirmOverwrite,
                    _ => SaveAdvice::Save,
                })
            }
            (.., None) if is_unseen && !*context.is_closed.borrow() => FileState::Unsaved(SaveAdvice::Save),
            _ => FileState::Dropped,
        };
        let saved = disk.ok().flatten().filter(|_| state == FileState::Saved);
        let digest = saved.as_ref().map(Digest::of);
        if state == FileState::Saved && !std::mem::replace(&mut self.was_saved, true) {
            self.saved_text = digest;
        }
        Whereabouts {
            is_intact: state != FileState::Dropped
                && match in_buffer {
                    Some(trace) => trace == Trace::Whole,
                    None => {
                        on_disk == Trace::Whole
                            || is_unseen
                            || (digest.is_some() && digest == self.saved_text)
                    }
                },
            changed_since: saved
                .and_then(|saved| difference(&self.change.name, &self.change.new_text(), &saved)),
            may_return: state == FileState::Dropped && buffer.is_some() && !is_saved_since && !self.was_saved,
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
