//! Tells the person what waits and how it ended, without taking their keys.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::profile::View;
use super::server::Server;
use super::workspace_edit::uri_of;
use crate::session::{Approval, Caller, Outcome, Status, Ticket};
use crate::text::positions::{Position, Span};
use crate::text::words::{shortened, visible};

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFO: u8 = 3;
/// A change to more files than this marks only its first ones.
const MOST_MARKED_FILES: usize = 50;

/// By URI, the id and the diagnostic of each proposal that waits on that file.
#[derive(Default)]
pub struct Marks(Mutex<HashMap<String, Vec<(String, Value)>>>);

/// Helix shows only errors and warnings in its status line.
pub fn diagnostic(line: usize, is_error: bool, message: &str) -> Value {
    let at = Position { line, character: 0 };
    json!({ "range": Span { start: at, end: Position { character: 1, ..at } }, "severity": if is_error { ERROR } else { WARNING }, "source": "redline", "message": message })
}

/// `text`, escaped where Markdown would act on it. It leaves an underscore inside a word alone.
fn as_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let is_in_word = text[..at].ends_with(char::is_alphanumeric)
            && text[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        if "\\`*[]<&~".contains(c) || (c == '_' && !is_in_word) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

impl Server {
    /// The first line of `text`, in a form that the editor shows and does not act on.
    fn as_message(&self, text: &str) -> String {
        let line = visible(text.lines().next().unwrap_or_default());
        // No character is wider than two columns, and none before the CJK ranges is wider than one.
        let mut columns = 0;
        let fits = |c: &char| {
            columns += if *c < '\u{1100}' { 1 } else { 2 };
            columns < self.profile.message_columns
        };
        let line = shortened(&line, line.chars().take_while(fits).count());
        match () {
            () if self.profile.is_zed => as_markdown(&line),
            () if self.profile.links_in_messages => line.replace("](", "] ("),
            () => line.into(),
        }
    }

    fn show_message(&self, level: u8, text: &str) {
        self.peer.notify("window/showMessage", json!({ "type": level, "message": self.as_message(text) }));
    }

    pub fn say(&self, text: &str) {
        self.show_message(INFO, text);
    }

    pub fn warn(&self, text: &str) {
        self.show_message(WARNING, text);
    }

    pub fn say_failed(&self, outcome: &Outcome) {
        if let Some(failure) = &outcome.error {
            self.show_message(ERROR, &format!("{}: {}", failure.code, failure.message));
        }
    }

    pub fn publish_diagnostics(&self, uri: &str, diagnostics: Vec<Value>) {
        self.peer
            .notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": diagnostics }));
    }

    pub fn announce_waiting(self: &Arc<Self>, ticket: &Arc<Ticket>) {
        self.send_status();
        let Some(plan) = ticket.plan().filter(|_| ticket.caller != Caller::Editor) else { return };
        let headline = plan.proposal.headline();
        let message = format!("Waiting for review: {}. Use the code action \"Review\".", visible(&headline));
        let marks = plan
            .files
            .iter()
            .take(MOST_MARKED_FILES)
            .map(|file| (uri_of(file), diagnostic(file.change.first_changed_line(), false, &message)));
        self.set_marks(&ticket.id, marks.collect());

        let (server, ticket) = (self.clone(), ticket.clone());
        if ticket.caller == Caller::Terminal {
            tokio::spawn(async move { server.show_or_say(&ticket).await });
        } else if self.profile.announces_by_prompt {
            let headline = if self.profile.is_zed {
                super::views::as_code(&headline)
            } else {
                self.as_message(&headline)
            };
            let prompt = json!({ "type": INFO, "message": format!("To review: {headline}"), "actions": [{ "title": "Review" }] });
            tokio::spawn(async move {
                if server
                    .peer
                    .request("window/showMessageRequest", prompt)
                    .await
                    .is_ok_and(|choice| choice["title"] == "Review")
                {
                    server.show_or_say(&ticket).await;
                }
            });
        } else {
            self.say(&format!("To review: {headline}"));
        }
    }

    pub fn announce_end(self: &Arc<Self>, ticket: &Arc<Ticket>, outcome: &Arc<Outcome>) {
        let kept = outcome.unapplied_work.as_ref().and_then(|work| self.keep_work(ticket, work));
        let mut others = String::new();
        if ticket.approval == Approval::Review {
            self.set_marks(&ticket.id, BTreeMap::new());
            self.close_view(ticket);
            self.send_status();
            others.extend(
                Some(self.session.desk.waiting().len())
                    .filter(|count| *count > 0)
                    .map(|count| format!(" ({count} more waiting)")),
            );
        }
        let awaits_save =
            !outcome.saved && ticket.caller != Caller::Editor && self.profile.view != View::Diff;
        match (outcome.status, kept) {
            (Status::Failed, Some(kept)) => {
                let code = outcome.error.as_ref().map_or(String::new(), |failure| failure.code.to_string());
                self.show_message(ERROR, &format!("{code}: kept yours in {kept}. {}", outcome.summary));
            }
            (Status::Failed, None) if outcome.is_withdrawn => {
                self.say(&format!("Withdrawn: {}", ticket.title))
            }
            (Status::Failed, None) => self.say_failed(outcome),
            (Status::Applied, _) if awaits_save => {
                let how = if self.profile.saves_by_colon_w { " (:w)" } else { "" };
                let who = if ticket.caller == Caller::Agent { "agent" } else { "command" };
                // The request comes first, as a narrow screen cuts the rest.
                self.say(&format!("Save it{how} for the {who}. {}{others}", outcome.summary));
            }
            _ => {
                // Zed reloads a file by itself.
                let notes =
                    outcome.notes.iter().filter(|note| !(self.profile.is_zed && note.contains("reload it")));
                let notes: String = notes.map(|note| format!(". {}", note.trim_end_matches('.'))).collect();
                self.say(&format!("{}{others}{notes}", outcome.summary));
            }
        }
    }

    /// Replaces the marks of proposal `id`.
    fn set_marks(&self, id: &str, mut new: BTreeMap<String, Value>) {
        let mut marks = self.views.marks.0.lock().unwrap();
        new.keys().for_each(|uri| _ = marks.entry(uri.clone()).or_default());
        marks.retain(|uri, on_file| {
            let before = on_file.len();
            on_file.retain(|(owner, _)| owner != id);
            let is_changed = on_file.len() < before || new.contains_key(uri);
            on_file.extend(new.remove(uri).map(|mark| (id.to_string(), mark)));
            if is_changed {
                self.publish_diagnostics(uri, on_file.iter().map(|(_, mark)| mark.clone()).collect());
            }
            !on_file.is_empty()
        });
    }

    fn send_status(&self) {
        if self.profile.view == View::Diff {
            let waiting: Vec<Value> = self
                .session
                .desk
                .waiting()
                .iter()
                .map(|ticket| json!({ "id": ticket.id, "title": ticket.title }))
                .collect();
            self.peer.notify("redline/status", json!({ "waiting": waiting }));
        }
    }
}
