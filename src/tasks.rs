//! Runs work so that it neither delays typing nor, if it panics, ends the process.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tracing::Span;

use crate::failure::{Code, Failure, Result};

/// Work on less text than this is done sooner than another thread wakes up.
pub const SMALL_BYTES: usize = 64 << 10;

/// Runs slow work where it delays neither typing nor other calls. A panic in it fails this call alone.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let span = Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work)).await.map_err(|_| internal_error())
}

/// As `off_thread`, for work whose time goes with its `bytes` of text, and which waits for nothing.
pub async fn off_thread_if_large<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    if bytes < SMALL_BYTES { Ok(work()) } else { off_thread(work).await }
}

/// Turns a panic in `work` into this call's failure.
pub async fn contained<T>(work: impl Future<Output = T>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|_| internal_error())
}

fn internal_error() -> Failure {
    Code::Io.because(
        "redline hit an internal error. Check the state of the file, and please report this with the log that `redline doctor` names.",
    )
}

/// Runs a closure when dropped, unless it is disarmed first.
pub struct OnDrop<F: FnOnce()>(pub Option<F>);

impl<F: FnOnce()> OnDrop<F> {
    pub fn disarm(mut self) {
        self.0 = None;
    }
}

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        if let Some(action) = self.0.take() {
            action();
        }
    }
}
