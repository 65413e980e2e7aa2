//! What every step of an edit works with: this process's editor and its buffers, and the other editors.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use tokio::sync::watch;

use super::diagnostics::Diagnostics;
use super::editor::{Editor, OtherEditors};
use super::handovers::Handovers;
use super::path_locks::PathLocks;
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
    /// The process is ending, and unsaved text with it.
    pub is_closed: watch::Sender<bool>,
}

impl Context {
    pub async fn await_reopening(&self) {
        if let Some(lag) =
            self.editor.as_ref().map(|editor| editor.reopening_lag()).filter(|lag| !lag.is_zero())
        {
            tokio::time::sleep(lag).await;
        }
    }
}
