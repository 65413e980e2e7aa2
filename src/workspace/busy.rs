//! Waits for a file that another program holds. On Windows, virus scanners and indexers open each new file for
//! a moment, and it cannot be renamed or removed meanwhile.

use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};

/// Runs `attempt` again while its file is held, for about two seconds.
pub fn patiently<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(2)).with_max_times(10);
    attempt.retry(pauses).when(is_held).call()
}

pub(super) fn is_held(error: &io::Error) -> bool {
    // These say that access is denied, as for a rename over an open file, and that sharing or a lock forbids it.
    cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32 | 33))
}

pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| fs::rename(&from, &to))
}

pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| fs::remove_file(&path))
}
