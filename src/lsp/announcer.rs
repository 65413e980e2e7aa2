//! Tells the person what waits and how it ended, without taking their keys.

use std::sync::Arc;

use tower_lsp_server::gen_lsp_types::{DiagnosticSeverity, MessageType};

use super::client::Client;
use super::marks::{Marks, diagnostic};
use super::moved;
use super::orphans::Orphans;
use super::profile::View;
use super::protocol::{StatusNotification, StatusParams, Waiting};
use super::views::{Cause, Views, as_code};
use super::workspace_edit::uri_of;
use crate::change::Action;
use crate::present::{self, person};
use crate::session::report::{Ending, Note};
use crate::session::{CallHandle, Observer, Opening, Report, Session, titles};
use crate::text::words::visible;

/// A change to more files than this marks only its first ones.
const MOST_MARKED_FILES: usize = 50;

pub struct Announcer {
    pub client: Client,
    pub session: Arc<Session>,
    pub views: Arc<Views>,
    pub marks: Arc<Marks>,
    pub orphans: Arc<Orphans>,
}

impl Announcer {
    fn send_status(&self) {
        if self.client.profile.view == View::Diff {
            let plans = self.session.calls.waiting_plans();
            let titles = titles(&plans, |plan| plan.proposal.title.clone());
            let waiting =
                plans.iter().zip(titles).map(|(plan, title)| Waiting { id: plan.proposal.id.clone(), title });
            let waiting = waiting.collect();
            self.client.notify::<StatusNotification>(StatusParams { waiting });
        }
    }

    /// A prompt cannot be withdrawn, so none is shown for a proposal that the person will come to anyway.
    async fn ask_to_review(self: Arc<Self>, call: Arc<CallHandle>, headline: String) {
        let calls = &self.session.calls;
        let earlier = calls.waiting().into_iter().take_while(|other| other.id != call.id);
        for earlier in earlier.filter(|other| other.policy.is_same_agent(&call.policy)) {
            earlier.finished().await;
        }
        self.views.await_opening(&call).await;
        if call.plan().is_none() || self.views.holder_of(&call.id).is_some() {
            return;
        }
        if self.client.ask(format!("To review: {headline}"), &["Review"]).await.is_some() {
            let oldest = calls.waiting().into_iter().find(|other| other.policy.is_agents());
            let meant = oldest.filter(|_| call.plan().is_none()).unwrap_or(call);
            self.views.show_or_say(&meant, Cause::Asked).await;
        }
    }

    /// What the person must do comes first, as a narrow screen cuts the rest.
    fn say_ending(&self, call: &CallHandle, report: &Report) {
        let is_urgent = |note: &Note| matches!(note, Note::AdjustmentsKept(_) | Note::SaveFailed { .. });
        let (urgent, notes): (Vec<_>, Vec<_>) = report.notes.iter().cloned().partition(is_urgent);
        let mut parts = Vec::from_iter(urgent.iter().map(person::note));
        // Only a command with no review leaves the person looking at the one file that it changed.
        let is_in_sight = report.files.len() == 1 && !call.policy.approval.needs_verdict();
        if call.policy.needs_disk
            || !is_in_sight
            || matches!(report.action, Action::Decide { .. } | Action::Undo(_) | Action::Redo(_))
        {
            parts.extend(person::saving_advice(report, self.client.profile.save_key));
        }
        parts.extend(person::saved_extras(report));
        let waiting = self.session.calls.waiting().len();
        let others = if waiting > 0 && call.policy.approval.needs_verdict() {
            format!(" ({waiting} more waiting)")
        } else {
            String::new()
        };
        let kind = match (&report.ending, present::failure(report)) {
            (Ending::Withdrawn(_), _) => {
                parts.push(format!("Withdrawn: {}{others}.", call.title));
                MessageType::Info
            }
            (_, Some(failure)) => {
                parts.push(person::failure_line(&failure));
                MessageType::Error
            }
            _ => {
                parts.push(format!("{}{others}.", person::summary(report)));
                MessageType::Info
            }
        };
        parts.extend(notes.iter().map(person::note));
        let kind = if kind == MessageType::Info && !urgent.is_empty() { MessageType::Warning } else { kind };
        match urgent.is_empty() {
            true => self.client.show_message(kind, &parts.join(" ")),
            false => self.client.show_lasting(kind, &parts.join(" ")),
        }
    }
}

impl Observer for Announcer {
    fn waiting(self: Arc<Self>, call: &Arc<CallHandle>) {
        self.send_status();
        let Some(plan) = call.plan() else { return };
        let (opening, call) = (call.policy.opening, call.clone());
        if opening != Opening::Open {
            let message = format!(
                "Waiting for review: {}. Use the code action \"Review\".",
                visible(&plan.proposal.headline())
            );
            let marks = plan.files.iter().take(MOST_MARKED_FILES).map(|file| {
                (
                    uri_of(file),
                    diagnostic(
                        file.change.first_changed_line(),
                        DiagnosticSeverity::Warning,
                        message.clone(),
                    ),
                )
            });
            self.marks.set(&call.id, marks);
        }
        self.views.note_arrival(&call);
        if opening != Opening::MarkAndAnnounce {
            tokio::spawn(async move { self.views.show_or_say(&call, Cause::Asked).await });
        } else if self.client.profile.announces_by_prompt {
            let headline = plan.proposal.headline();
            let headline = if self.client.profile.renders_markdown {
                as_code(&headline)
            } else {
                self.client.as_message(&headline)
            };
            tokio::spawn(self.ask_to_review(call, headline));
        } else if !self.client.profile.announces_itself {
            self.client.say(&format!("To review: {}", plan.proposal.headline()));
        }
    }

    fn close_views(&self, call: &CallHandle, report: &Report) -> Vec<String> {
        if call.policy.approval.needs_verdict() { self.views.close(&call.id, report) } else { Vec::new() }
    }

    fn ended(&self, call: &CallHandle, report: &Report) {
        if call.policy.approval.needs_verdict() {
            self.marks.set(&call.id, []);
            self.send_status();
        }
        for (file, to) in
            report.edits.iter().filter_map(|file| Some((file, file.placement.destination.as_ref()?)))
        {
            if let Some(buffer) = self.session.buffers().get(file.path()) {
                moved::announce(&self.client, &buffer, to.written());
            }
        }
        // An agent's own edit that waits for no one gets a mark, and no message.
        if call.policy.applies || call.policy.approval.needs_verdict() {
            self.say_ending(call, report);
        }
        for note in &report.notes {
            if let Note::AdjustmentsKept(name) = note {
                tokio::spawn(self.orphans.clone().leave_if_unheard(name.clone()));
            }
        }
    }

    fn left_unsaved(&self, report: &Report) {
        let advice = person::saving_advice(report, self.client.profile.save_key).join(" ");
        self.client.warn(&format!("{advice} The edit is not on disk yet."));
    }
}
