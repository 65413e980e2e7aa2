//! A handle on running work: its caller can cancel it and watch its progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::failure::{Code, Result};

#[derive(Clone, Debug, Default)]
pub struct Control(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    files_searched: AtomicUsize,
}

impl Control {
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Long loops call this now and then, and stop on an error.
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) {
            return Err(Code::NotApplied.because("The call was cancelled, and nothing changed."));
        }
        Ok(())
    }

    pub fn count_file(&self) {
        self.0.files_searched.fetch_add(1, Relaxed);
    }

    pub fn files_searched(&self) -> usize {
        self.0.files_searched.load(Relaxed)
    }
}
