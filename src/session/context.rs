//! What every step of an edit works with: this process's editor and its buffers, and the other editors.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use super::agent_writes::Handovers;
use super::diagnostics::Diagnostics;
use super::editor::{Editor, OtherEditors};
use super::path_locks::PathLocks;
use super::report::Note;
use super::snapshot::FileEdit;
use crate::workspace::buffers::Buffers;
use crate::workspace::stamp::Stamp;

pub struct Context {
    pub buffers: Buffers,
    pub editor: Option<Box<dyn Editor>>,
    pub other_editors: Box<dyn OtherEditors>,
    pub locks: PathLocks,
    pub handovers: Handovers,
    pub diagnostics: Diagnostics,
    /// Closed files whose edit the editor took and never showed us, with their stamp then.
    pub unseen: Mutex<HashMap<PathBuf, Option<Stamp>>>,
    /// It is held for reading while a reported change is still being recorded as unreviewed.
    pub recording: Arc<tokio::sync::RwLock<()>>,
    /// What went wrong with such a recording.
    pub late_notes: Mutex<Vec<Note>>,
    /// The process is ending, and unsaved text with it.
    pub is_closed: watch::Sender<bool>,
}

impl Context {
    /// Call it before the disk, which has the text `before`, gets the edit `file`.
    pub fn note_overwritten(&self, file: &FileEdit, before: &Arc<String>) {
        if let Some(editor) = &self.editor {
            let may_be_hidden = editor.hides_files() && file.snapshot.revision.is_none();
            self.buffers.note_overwritten(file.path(), before, may_be_hidden);
        }
    }

    pub async fn await_reopening(&self) {
        if let Some(lag) =
            self.editor.as_ref().map(|editor| editor.reopening_lag()).filter(|lag| !lag.is_zero())
        {
            tokio::time::sleep(lag).await;
        }
    }
}
