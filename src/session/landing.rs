//! Sends edits to the editor and learns from the documents' text, never from its answer, what landed.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::{Editor, Placed, Sending, Session, off_thread};
use crate::change::rebase::rebase;
use crate::failure::{Code, Failure, Result};
use crate::workspace::buffers::Expectation;
use crate::workspace::disk;

/// How long an editor may take to report a change that it says it made.
const REPORT_PATIENCE: Duration = Duration::from_secs(3);
/// After some other change, or for a file that it has not announced, ours follows within this.
const FOLLOW_UP: Duration = Duration::from_millis(400);
const MOST_ATTEMPTS: usize = 6;

/// What became of one file's edit.
pub(super) enum Seen {
    Landed,
    /// The editor never showed us the file.
    Unseen,
    Unchanged,
    /// It has this text, which is neither the old nor the new.
    Other(String),
}

#[derive(Default)]
pub(super) struct Landing {
    pub landed: Vec<Placed>,
    pub failures: Vec<Failure>,
    pub notes: Vec<String>,
}

impl Session {
    /// Sends `files` once. Returns the editor's word, and what each document then showed.
    pub(super) async fn send_and_watch(
        self: &Arc<Self>,
        editor: &dyn Editor,
        files: &[Placed],
        sending: Sending,
        label: &str,
    ) -> (Result<(), String>, Vec<Seen>) {
        let expectations: Vec<_> = files
            .iter()
            .map(|file| self.buffers.expect(file.path(), &file.change.old, &file.change.edits))
            .collect();
        let answer = editor.send(files, sending, label).await;
        let answered = Instant::now();
        let mut seen = Vec::new();
        for (file, expectation) in files.iter().zip(expectations) {
            seen.push(self.watch(file, &expectation, answered, answer.is_ok()).await);
        }
        (answer, seen)
    }

    async fn watch(
        &self,
        file: &Placed,
        expectation: &Expectation,
        answered: Instant,
        is_claimed: bool,
    ) -> Seen {
        let mut changes = self.buffers.watch_changes();
        let old = file.change.old.as_str();
        let mut changed_at = None;
        let buffer = loop {
            let buffer = self.buffers.get(file.path());
            if expectation.is_met() {
                return Seen::Landed;
            }
            let deadline = match &buffer {
                Some(buffer) if buffer.rope.slice(..buffer.text_len()) != old => {
                    *changed_at.get_or_insert_with(Instant::now) + FOLLOW_UP
                }
                Some(_) if is_claimed => answered + REPORT_PATIENCE,
                _ => answered + FOLLOW_UP,
            };
            if timeout_at(deadline, changes.changed()).await.is_err() {
                break buffer;
            }
        };
        let on_disk = || {
            disk::read(file.path(), "", None)
                .ok()
                .flatten()
                .map(|stored| stored.text)
                .filter(|text| text != old && !text.is_empty())
        };
        match buffer.map_or_else(on_disk, |buffer| buffer.text("").ok()) {
            _ if expectation.is_met() => Seen::Landed,
            Some(text) if text == old => Seen::Unchanged,
            Some(text) => Seen::Other(text),
            None if is_claimed && file.place.buffer.is_none() => Seen::Unseen,
            None => Seen::Unchanged,
        }
    }

    /// Remembers that the editor holds text of `file` that we cannot see, and says so.
    pub(super) fn note_unseen(&self, file: &Placed) -> String {
        self.unseen.lock().unwrap().insert(file.path().into(), disk::modified(file.path()));
        format!(
            "The editor took the edit to {} but never showed redline the result. Check it there, and save it.",
            file.change.name
        )
    }

    /// Applies `files`, and rebases and resends any that the editor passed over because of typing.
    pub(super) async fn land(
        self: &Arc<Self>,
        editor: &dyn Editor,
        mut files: Vec<Placed>,
        label: &str,
    ) -> Landing {
        let mut landing = Landing::default();
        for attempt in 1..=MOST_ATTEMPTS {
            if files.is_empty() {
                break;
            }
            let (answer, seen) = self.send_and_watch(editor, &files, Sending::Approved, label).await;
            for (file, seen) in std::mem::take(&mut files).into_iter().zip(seen) {
                let name = file.change.name.clone();
                match seen {
                    Seen::Landed => landing.landed.push(file),
                    Seen::Unseen => {
                        landing.notes.push(self.note_unseen(&file));
                        landing.landed.push(file);
                    }
                    // Typing that was undone again still moves the version.
                    Seen::Unchanged if !self.has_moved(&file) || attempt == MOST_ATTEMPTS => {
                        let why =
                            answer.clone().err().unwrap_or("it said so, but the text did not change".into());
                        landing.failures.push(Code::NotApplied.because(format!(
                            "The editor did not apply the edit to {name} ({why}). Check that it can be edited and is saved, then try again."
                        )));
                    }
                    Seen::Unchanged | Seen::Other(_) => {
                        let (session, sent) = (self.clone(), file.clone());
                        match off_thread(move || session.left_to_send(&sent)).await.flatten() {
                            Ok(None) => landing.landed.push(file),
                            Ok(Some(_)) if attempt == MOST_ATTEMPTS => {
                                landing.failures.push(keeps_changing(&name))
                            }
                            Ok(Some(moved)) => files.push(moved),
                            Err(failure) => landing.failures.push(failure),
                        }
                    }
                }
            }
        }
        landing
    }

    /// Whether `file` was opened, changed or closed since its text was taken.
    pub fn has_moved(&self, file: &Placed) -> bool {
        self.buffers.get(file.path()).map(|buffer| buffer.revision)
            != file.place.buffer.as_ref().map(|buffer| buffer.revision)
    }

    /// `None` where the text has the edit after all, among other changes.
    fn left_to_send(&self, sent: &Placed) -> Result<Option<Placed>> {
        let loaded = self.load(sent.place.target.clone(), None)?;
        match rebase(&sent.change.old, &sent.change.edits, loaded.text.as_deref().unwrap_or_default()) {
            Ok(left) if left.edits.is_empty() => Ok(None),
            Ok(left) if !left.partly_there && loaded.place.buffer.is_some() => Ok(Some(loaded.with_edits(left.edits))),
            _ => Err(Code::Conflict.because(format!(
                "{} changed on the same lines just as the edit was sent, and does not have the text that was meant. Read it again before you retry.",
                sent.change.name
            ))),
        }
    }
}

pub(super) fn keeps_changing(name: &str) -> Failure {
    Code::Conflict
        .because(format!("{name} keeps changing, so the edit was not applied. Try again in a moment."))
}
