//! A handle on running work: its caller can cancel it and watch its progress.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::failure::{Code, Result};

#[derive(Clone, Debug, Default)]
pub struct Control {
    state: Arc<State>,
    deadline: Option<Instant>,
}

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    files_searched: AtomicUsize,
    status: Mutex<Option<String>>,
}

impl Control {
    pub fn cancel(&self) {
        self.state.cancelled.store(true, Relaxed);
    }

    /// For side work that is not worth more than `time`.
    pub fn within(&self, time: Duration) -> Self {
        Self { state: self.state.clone(), deadline: Some(Instant::now() + time) }
    }

    /// Long loops call this now and then, and stop on an error.
    pub fn check(&self) -> Result<()> {
        if self.state.cancelled.load(Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() > deadline)
        {
            return Err(Code::NotApplied
                .because("The call was cancelled, and nothing changed.")
                .or_to_person("Cancelled. Nothing changed."));
        }
        Ok(())
    }

    pub fn count_file(&self) {
        self.state.files_searched.fetch_add(1, Relaxed);
    }

    /// Says what the work is waiting for.
    pub fn report(&self, status: String) {
        *self.state.status.lock().unwrap() = Some(status);
    }

    /// Whether the work is past its planning.
    pub fn is_waiting(&self) -> bool {
        self.state.status.lock().unwrap().is_some()
    }

    /// One line on how far the work has come.
    pub fn status(&self) -> Option<String> {
        let files = self.state.files_searched.load(Relaxed);
        self.state
            .status
            .lock()
            .unwrap()
            .clone()
            .or_else(|| (files > 0).then(|| format!("Files searched: {files}")))
    }

    /// Awaits `work`, and hands `tell` the status every `period` meanwhile.
    pub async fn watch<T>(
        &self,
        period: Duration,
        work: impl Future<Output = T>,
        mut tell: impl FnMut(String),
    ) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            match tokio::time::timeout(period, &mut work).await {
                Ok(done) => return done,
                Err(_) => self.status().map_or((), &mut tell),
            }
        }
    }
}
