//! Lets a Helix key close a proposal's buffer once its verdict is taken, and reload what an agent then writes.
//!
//! The key sends a verdict, then runs `redline decided` for the argument of each further command.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use super::wire::KeyStep;
use crate::failure::{Code, Result};
use crate::session::{AgentWrite, Session};
use crate::workspace::baseline::SyncState;

/// How long the question waits for its verdict, which never comes from a file without redline.
const ARRIVAL: Duration = Duration::from_secs(1);
/// An older verdict was given by another key press, whose question never came.
const LIFE: Duration = Duration::from_secs(8);
/// `:reload` takes no argument, and so runs only if it is given the mark that ends its flags.
const NO_ARGUMENT: &str = "--";

struct Press {
    at: Instant,
    proposal: Shared<oneshot::Receiver<PathBuf>>,
    /// The buffers still to reload, each as `path:line`.
    to_open: Vec<String>,
    has_opened: bool,
    /// It is dropped with the press, once the key has had its last answer.
    _is_running: oneshot::Sender<()>,
}

/// A key's commands, which go on after its verdict.
pub struct KeyPress {
    /// Send the buffer's path once the verdict is taken; drop the sender to keep the buffer open.
    pub close: oneshot::Sender<PathBuf>,
    /// It ends with the key's last question. Helix shows nothing of ours before it has run that command.
    pub ended: BoxFuture<'static, ()>,
}

#[derive(Default)]
pub struct Closing {
    press: Mutex<Option<Press>>,
    arrived: Notify,
}

impl Closing {
    /// A key has given a verdict.
    pub fn begin(&self) -> KeyPress {
        let ((close, proposal), (_is_running, ended)) = (oneshot::channel(), oneshot::channel());
        let (at, proposal) = (Instant::now(), proposal.shared());
        *self.press.lock().unwrap() =
            Some(Press { at, proposal, to_open: Vec::new(), has_opened: false, _is_running });
        self.arrived.notify_waiters();
        KeyPress { close, ended: timeout_at(at + LIFE, ended).map(drop).boxed() }
    }

    fn with_press<T>(&self, read: impl FnOnce(&mut Press) -> T) -> Result<T> {
        let mut press = self.press.lock().unwrap();
        let recent = press.as_mut().filter(|press| press.at.elapsed() < LIFE);
        recent.map(read).ok_or_else(|| Code::NoChange.because("No key was pressed in this editor."))
    }

    /// When the key was pressed, and the proposal's buffer if the verdict was taken.
    async fn verdict(&self) -> Result<(Instant, Option<PathBuf>)> {
        let arrived = self.arrived.notified();
        if self.with_press(|_| ()).is_err() {
            let _ = timeout(ARRIVAL, arrived).await;
        }
        let (at, proposal) = self.with_press(|press| (press.at, press.proposal.clone()))?;
        Ok((at, proposal.await.ok()))
    }

    /// `None` where the step's command is not to run.
    pub async fn answer(&self, session: &Session, step: KeyStep) -> Result<Option<String>> {
        if step == KeyStep::OpenFirst {
            let writes = session.agents().writes_accepted(self.verdict().await?.0).await;
            let to_open = writes.iter().filter_map(|write| place_to_reload(session, write)).collect();
            self.with_press(|press| press.to_open = to_open)?;
        }
        match step {
            KeyStep::OpenFirst | KeyStep::OpenNext => self.with_press(|press| {
                press.has_opened = !press.to_open.is_empty();
                press.to_open.pop()
            }),
            KeyStep::Reload => {
                self.with_press(|press| std::mem::take(&mut press.has_opened).then(|| NO_ARGUMENT.into()))
            }
            KeyStep::Close => {
                let proposal = self.verdict().await?.1;
                *self.press.lock().unwrap() = None;
                Ok(proposal.map(|path| path.display().to_string()))
            }
        }
    }
}

/// A reload drops unsaved text, so only a buffer with none is named.
fn place_to_reload(session: &Session, write: &AgentWrite) -> Option<String> {
    let buffer = session.buffers().checked(&write.path)?;
    let path = url::Url::parse(&buffer.uri).ok()?.to_file_path().ok()?;
    (buffer.sync_state() == SyncState::OutOfDate && buffer.baseline.disk.stamp.is_some())
        .then(|| format!("{}:{}", path.display(), write.change.first_changed_line() + 1))
}
