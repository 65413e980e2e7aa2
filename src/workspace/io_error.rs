//! Turns an error of the operating system into a failure with a next step.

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
