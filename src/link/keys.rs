//! Brings a Helix key that acts at the cursor to the editor in which it was pressed.
//!
//! The key sends `redline.key` over LSP, then runs `redline key`, which alone can carry any file's name. A key of
//! Zed runs `redline zed-key`, and a proposal's file tells which editor it is meant for.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, timeout};

use super::closing::{ARRIVAL, LIFE, Script};
use super::wire::{AtCursor, PanelStart, TabKey};
use crate::failure::{Code, Failure, Result};
use crate::session::Session;

/// A key for the server to act on.
pub struct Pressed {
    pub key: AtCursor,
    /// The time since the key before it ended.
    pub pause: Duration,
    /// `None` leaves the key's further commands to a verdict that is on its way.
    pub script: oneshot::Sender<Option<Script>>,
}

/// It says whether the key's file is one of this editor's proposals.
type TabKeyHandler = Box<dyn Fn(TabKey) -> bool + Send + Sync>;

#[derive(Default)]
struct State {
    announced: Option<Instant>,
    ended: Option<Instant>,
    /// What the running key is to say last.
    message: Option<String>,
    server: Option<mpsc::UnboundedSender<Pressed>>,
    panel: Option<mpsc::UnboundedSender<PanelStart>>,
}

#[derive(Default)]
pub struct Keys {
    state: Mutex<State>,
    announcement: Notify,
    in_tab: OnceLock<TabKeyHandler>,
}

impl Keys {
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<Pressed> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.state.lock().unwrap().server = Some(sender);
        receiver
    }

    pub fn on_tab_key(&self, handler: TabKeyHandler) {
        let _ = self.in_tab.set(handler);
    }

    pub fn press_in_tab(&self, key: TabKey) -> Result<()> {
        let is_taken = self.in_tab.get().is_some_and(|handler| handler(key));
        is_taken.then_some(()).ok_or_else(elsewhere)
    }

    pub fn subscribe_to_panel(&self) -> mpsc::UnboundedReceiver<PanelStart> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.state.lock().unwrap().panel = Some(sender);
        receiver
    }

    /// It does not wait for the panel, as Helix is frozen meanwhile.
    pub fn open_panel(&self, start: PanelStart, editor_pid: Option<u32>) -> Result<()> {
        let state = self.state.lock().unwrap();
        let server = state.panel.as_ref().filter(|_| editor_pid.is_none() || editor_pid == parent_id());
        server.and_then(|server| server.send(start).ok()).ok_or_else(elsewhere)
    }

    /// `redline.key` has come, and with it all that was typed before the key.
    pub fn announce(&self) {
        self.state.lock().unwrap().announced = Some(Instant::now());
        self.announcement.notify_waiters();
    }

    fn take_announcement(&self) -> Option<Instant> {
        self.state.lock().unwrap().announced.take().filter(|at| at.elapsed() < LIFE)
    }

    /// It fails for a key that was pressed in another editor.
    pub async fn press(&self, session: &Session, key: AtCursor) -> Result<Option<Script>> {
        if Some(key.editor_pid) != parent_id() {
            return Err(elsewhere());
        }
        let (now, announcement) = (Instant::now(), self.announcement.notified());
        let mut at = self.take_announcement();
        // Helix sends nothing from a buffer that has no server.
        if at.is_none() && session.buffers().revision(&key.path).is_some() {
            let _ = timeout(ARRIVAL, announcement).await;
            at = self.take_announcement();
        }
        let (script, answer) = oneshot::channel();
        {
            let state = self.state.lock().unwrap();
            let pause = state.ended.map_or(Duration::MAX, |ended| at.unwrap_or(now) - ended);
            let _ = state.server.as_ref().ok_or_else(elsewhere)?.send(Pressed { key, pause, script });
        }
        let script = answer.await.map_err(|_| elsewhere())?;
        self.state.lock().unwrap().message = Some(script.iter().map(|it| it.message.as_str()).collect());
        Ok(script)
    }

    /// The key's last question.
    pub fn end(&self) -> Result<String> {
        let mut state = self.state.lock().unwrap();
        let message =
            state.message.take().ok_or_else(|| Code::NoChange.because("No key is running here."))?;
        state.ended = Some(Instant::now());
        Ok(message)
    }
}

fn elsewhere() -> Failure {
    Code::NoChange.because("That key was not pressed in this editor.")
}

/// These keys need a POSIX shell.
fn parent_id() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    None
}
