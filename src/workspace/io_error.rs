//! Turns an error of the operating system into a failure with a next step.

use std::io::{self, ErrorKind};

use super::busy;
use crate::failure::{Code, Failure};

/// `doing` reads as in "Cannot write app.ts".
pub fn io_failure(doing: &str, what: impl std::fmt::Display, error: &io::Error) -> Failure {
    let next_step = match error.kind() {
        _ if busy::is_held(error) => "Close any program that has it open, and check its permissions",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "Check the permissions of the file and its folder"
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => "Free some space",
        _ => "Check the path and the disk",
    };
    Code::Io.because(format!("Cannot {doing} {what}: {error}. {next_step}, then try again."))
}

/// Whether `error` says that nothing is at the path.
pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Whether `error` says that the disk has no such operation, and not that the operation went wrong.
pub(super) fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOSYS, libc::EINVAL, libc::ENOTTY, libc::ENOLCK];
    #[cfg(windows)]
    let codes = {
        use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED};
        [ERROR_INVALID_FUNCTION as i32, ERROR_NOT_SUPPORTED as i32]
    };
    error.kind() == ErrorKind::Unsupported || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}
