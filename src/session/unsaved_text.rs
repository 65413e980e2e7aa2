//! A buffer's unsaved text, in a form that another process can judge an edit by.

use serde::{Deserialize, Serialize};

use super::disk_change::DiskChange;
use super::report::SaveAdvice;
use crate::change::rebase::rebase;
use crate::workspace::baseline::SyncState;
use crate::workspace::buffer::Buffer;

#[derive(Debug, Serialize, Deserialize)]
pub struct UnsavedText {
    /// What the file will hold if the person follows `advice`.
    pub text: String,
    pub advice: SaveAdvice,
}

impl UnsavedText {
    /// `None` where nothing is unsaved, or the text clashes with a change on disk. It may read the file.
    pub fn of(buffer: &Buffer) -> Option<Self> {
        let advice = match buffer.sync_state() {
            SyncState::Unsaved if buffer.baseline.has_merged => SaveAdvice::ConfirmOverwrite,
            SyncState::Unsaved => SaveAdvice::Save,
            SyncState::Diverged => SaveAdvice::MergeFirst,
            SyncState::Clean | SyncState::OutOfDate => return None,
        };
        let mut text = buffer.text("").ok()?;
        if advice == SaveAdvice::MergeFirst {
            let change = DiskChange::of(buffer).ok()?;
            text = rebase(&change.base, &change.edits, &text).ok()?.edits.apply(&text);
        }
        Some(Self { text, advice })
    }
}
