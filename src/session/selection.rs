//! Names some of a project's unreviewed changes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// With no field set, it means every change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    /// A resolved file or folder.
    pub path: Option<PathBuf>,
    /// It counts from 1.
    pub line: Option<usize>,
    /// The change that was on the screen at that line.
    pub id: Option<u64>,
}

impl Selection {
    pub fn is_one_change(&self) -> bool {
        self.line.is_some() || self.id.is_some()
    }
}
