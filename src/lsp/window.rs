//! Whether the person is at work in this editor, as far as its messages show.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use futures_util::future::BoxFuture;
use tokio::sync::watch;

use super::client::Client;
use super::process;
use super::protocol::{Empty, PingRequest};
use crate::link::Window;
use crate::workspace::buffers::Author;
use crate::workspace::stamp::since_1970;

/// An editor follows a reload or our edit with requests and saves of its own, within this time.
const ECHO: Duration = Duration::from_millis(1500);
const PING_PATIENCE: Duration = Duration::from_millis(1500);
/// Zed reopens a document within this of closing it for no reason.
const REOPENING: Duration = Duration::from_millis(250);

struct Times {
    used: SystemTime,
    changed_by_program: Option<Instant>,
    decided: Option<Instant>,
    closed_a_document: Option<Instant>,
}

pub struct EditorWindow {
    client: Client,
    times: Mutex<Times>,
    /// It counts what only the person can have done, verdicts aside.
    actions: watch::Sender<u64>,
    /// When the ping that is still unanswered was sent.
    ping: Arc<watch::Sender<Option<tokio::time::Instant>>>,
}

impl EditorWindow {
    pub fn new(client: Client) -> Self {
        let times = Times {
            used: SystemTime::now(),
            changed_by_program: None,
            decided: None,
            closed_a_document: None,
        };
        Self { client, times: times.into(), actions: Default::default(), ping: Arc::default() }
    }

    pub fn mark_used(&self) {
        self.times.lock().unwrap().used = SystemTime::now();
    }

    /// The person has typed, or asked for something.
    pub fn mark_action(&self) {
        self.mark_used();
        self.actions.send_modify(|count| *count += 1);
    }

    pub fn watch_actions(&self) -> watch::Receiver<u64> {
        self.actions.subscribe()
    }

    pub fn mark_decided(&self) {
        self.times.lock().unwrap().decided = Some(Instant::now());
    }

    /// A plugin also says this when a closing review or a reload moves the cursor.
    pub fn mark_active(&self) {
        let Times { changed_by_program, decided, .. } = *self.times.lock().unwrap();
        match changed_by_program.max(decided).is_some_and(|at| at.elapsed() <= ECHO) {
            true => self.mark_used(),
            false => self.mark_action(),
        }
    }

    pub fn mark_changed(&self, author: Author) {
        match author {
            Author::Person => self.mark_action(),
            Author::Program => self.times.lock().unwrap().changed_by_program = Some(Instant::now()),
        }
    }

    /// An editor also opens files because we asked it to show or check them.
    pub fn mark_opened(&self, author: Author) {
        match author {
            Author::Person => self.mark_used(),
            Author::Program => self.mark_changed(author),
        }
    }

    /// For a message that the editor also sends by itself.
    pub fn mark_used_unless_echo(&self) {
        if self.times.lock().unwrap().changed_by_program.is_none_or(|at| at.elapsed() > ECHO) {
            self.mark_used();
        }
    }

    pub fn mark_closed_a_document(&self) {
        self.times.lock().unwrap().closed_a_document = Some(Instant::now());
    }

    /// How long to wait before believing that a file is closed.
    pub fn reopening_lag(&self) -> Duration {
        let closed =
            self.times.lock().unwrap().closed_a_document.filter(|_| self.client.profile.reopens_documents);
        closed.map_or(Duration::ZERO, |at| REOPENING.saturating_sub(at.elapsed()))
    }
}

impl Window for EditorWindow {
    fn last_used(&self) -> Duration {
        since_1970(self.times.lock().unwrap().used)
    }

    fn is_suspended(&self) -> bool {
        process::is_parent_stopped()
    }

    fn is_gone(&self) -> BoxFuture<'_, bool> {
        Box::pin(async {
            if !self.client.profile.answers_ping {
                return false;
            }
            let mut sent = tokio::time::Instant::now();
            let is_first = self.ping.send_if_modified(|ping| {
                let is_first = ping.is_none();
                sent = *ping.get_or_insert(sent);
                is_first
            });
            if is_first {
                let (client, ping) = (self.client.clone(), self.ping.clone());
                tokio::spawn(async move {
                    let _ = client.request::<PingRequest>(Empty {}).await;
                    ping.send_replace(None);
                });
            }
            let mut ping = self.ping.subscribe();
            tokio::time::timeout_at(sent + PING_PATIENCE, ping.wait_for(|ping| *ping != Some(sent)))
                .await
                .is_err()
        })
    }

    fn hides_files(&self) -> bool {
        self.client.profile.hides_stale_files
    }

    fn reloads_buffers(&self) -> bool {
        self.client.profile.reloads_buffers
    }
}
