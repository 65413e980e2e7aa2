//! Lets a Helix key close a proposal's buffer once its verdict is taken, and never otherwise.
//!
//! The key sends a verdict, then waits for `redline decided` to name the buffer to close.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tokio::sync::{Notify, oneshot};
use tokio::time::timeout;

/// How long the question waits for its verdict, which never comes from a file without redline.
const ARRIVAL: Duration = Duration::from_secs(1);
/// An older verdict was given by another key press, whose question never came.
const LIFE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Closing {
    pressed: Mutex<Option<(Instant, oneshot::Receiver<PathBuf>)>>,
    arrived: Notify,
}

impl Closing {
    /// A key has given a verdict. Send the buffer's path once that is taken; drop the sender to keep it open.
    pub fn begin(&self) -> oneshot::Sender<PathBuf> {
        let (sender, receiver) = oneshot::channel();
        *self.pressed.lock().unwrap() = Some((Instant::now(), receiver));
        self.arrived.notify_waiters();
        sender
    }

    pub async fn buffer(&self) -> Option<PathBuf> {
        let take = || self.pressed.lock().unwrap().take().filter(|(at, _)| at.elapsed() < LIFE);
        let arrived = self.arrived.notified();
        let (_, path) = match take() {
            Some(pressed) => pressed,
            None => timeout(ARRIVAL, arrived).await.ok().and_then(|()| take())?,
        };
        path.await.ok()
    }
}
