//! Lets a Helix key close a proposal's buffer once its verdict is taken, and reload what an agent then writes.
//!
//! The key sends a verdict, then runs `redline decided` for the argument of each further command.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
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
pub(super) const ARRIVAL: Duration = Duration::from_secs(1);
/// An older verdict was given by another key press, whose question never came.
pub(super) const LIFE: Duration = Duration::from_secs(8);
/// `:reload` takes no argument, and so runs only if it is given the mark that ends its flags.
const NO_ARGUMENT: &str = "--";

/// A place that the key opens.
pub struct Stop {
    /// It reads `path:line`.
    place: String,
    reloads: bool,
}

impl Stop {
    pub fn new(path: &Path, line: usize, reloads: bool) -> Self {
        Self { place: format!("{}:{line}", path.display()), reloads }
    }
}

/// What the commands of a key are to do, in this order.
#[derive(Default)]
pub struct Script {
    pub stops: Vec<Stop>,
    pub close: Option<PathBuf>,
    pub message: String,
}

impl Script {
    pub fn saying(message: &str) -> Self {
        Self { message: message.into(), ..Self::default() }
    }
}

struct Press {
    at: Instant,
    proposal: Shared<oneshot::Receiver<PathBuf>>,
    to_open: VecDeque<Stop>,
    /// Whether the buffer that was opened last is to be reloaded.
    may_reload: bool,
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
            Some(Press { at, proposal, to_open: VecDeque::new(), may_reload: false, _is_running });
        self.arrived.notify_waiters();
        KeyPress { close, ended: timeout_at(at + LIFE, ended).map(drop).boxed() }
    }

    /// Has the running key's commands follow `script`, and answers the first one.
    pub fn play(&self, script: Script) -> Result<Option<String>> {
        let key = self.begin();
        if let Some(path) = script.close {
            let _ = key.close.send(path);
        }
        self.with_press(|press| press.to_open = script.stops.into())?;
        self.open_next()
    }

    fn open_next(&self) -> Result<Option<String>> {
        self.with_press(|press| {
            let stop = press.to_open.pop_front();
            press.may_reload = stop.as_ref().is_some_and(|stop| stop.reloads);
            stop.map(|stop| stop.place)
        })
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
        match step {
            KeyStep::OpenFirst => {
                let writes = session.agents().writes_accepted(self.verdict().await?.0).await;
                let to_open =
                    writes.iter().rev().filter_map(|write| stop_to_reload(session, write)).collect();
                self.with_press(|press| press.to_open = to_open)?;
                self.open_next()
            }
            KeyStep::OpenNext => self.open_next(),
            KeyStep::Reload => {
                self.with_press(|press| std::mem::take(&mut press.may_reload).then(|| NO_ARGUMENT.into()))
            }
            KeyStep::Say => Ok(None),
            KeyStep::Close => {
                let proposal = self.verdict().await?.1;
                *self.press.lock().unwrap() = None;
                Ok(proposal.map(|path| path.display().to_string()))
            }
        }
    }
}

/// A reload drops unsaved text, so only a buffer with none, whose file has changed, may get one.
pub fn is_safe_to_reload(session: &Session, path: &Path) -> bool {
    let buffer = session.buffers().checked(path);
    buffer.is_some_and(|buffer| {
        buffer.sync_state() == SyncState::OutOfDate && buffer.baseline.disk.stamp.is_some()
    })
}

fn stop_to_reload(session: &Session, write: &AgentWrite) -> Option<Stop> {
    let buffer = session.buffers().get(&write.path).filter(|_| is_safe_to_reload(session, &write.path))?;
    let path = url::Url::parse(&buffer.uri).ok()?.to_file_path().ok()?;
    Some(Stop::new(&path, write.change.first_changed_line() + 1, true))
}
