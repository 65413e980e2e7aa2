//! Where text lives: roots and their guard, open buffers, the disk, and the undo history.

pub mod buffers;
pub mod disk;
pub mod format;
pub mod guard;
pub mod history;
pub mod large;
pub mod private;
pub mod recent;
mod record;
mod recovery;
mod rules;
pub mod transaction;
pub mod walk;
pub mod write;

use std::io::{self, ErrorKind};

use crate::failure::{Code, Failure};

/// `doing` reads as in "Cannot write app.ts".
pub fn io_failure(doing: &str, what: impl std::fmt::Display, error: &io::Error) -> Failure {
    let next_step = match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "Check the permissions of the file and its folder"
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => "Free some space",
        _ => "Check the path and the disk",
    };
    Code::Io.because(format!("Cannot {doing} {what}: {error}. {next_step}, then try again."))
}
