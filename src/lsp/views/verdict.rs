//! Takes a verdict from a view to the session, and tidies up after it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::adjustments::Accepted;
use super::chooser::{Cause, Views};
use super::proposal_file::ProposalFile;
use super::zed;
use crate::failure::Result;
use crate::link::KeyPress;
use crate::lsp::uri;
use crate::present::{self, Status, person};
use crate::review::Rest;
use crate::session::report::{FileReport, FileState, SaveAdvice};
use crate::session::{CallHandle, CallRegistry, Decision, Report};
use crate::tasks::off_thread;
use crate::text::words::counted;
use crate::workspace::baseline::SyncState;

/// A verdict that comes without the view's text, as by a command.
#[derive(Default)]
pub struct Choice {
    pub is_accepted: bool,
    pub reason: Option<String>,
    pub rest: Option<Rest>,
}

impl Views {
    /// Decides the proposal as the person has it in its view. An error leaves it waiting.
    pub async fn decide(
        self: &Arc<Self>,
        call: &Arc<CallHandle>,
        Choice { is_accepted, reason, rest }: Choice,
        key: Option<KeyPress>,
    ) -> Result<Report> {
        let (_, plan) = self.session.calls.find_waiting(&call.id)?;
        let seen = match (self.files.get(&call.id), self.plugin.get(&call.id)) {
            (Some(file), _) => Some(self.files.verdict(&file, is_accepted).await?),
            (None, Some(offered)) => off_thread(move || offered.verdict(is_accepted)).await??,
            (None, None) => None,
        };
        let (mut decision, accepted) = seen.unwrap_or_else(|| {
            let verdict =
                if is_accepted { plan.proposal.accepted_whole(None) } else { plan.proposal.rejected(None) };
            (Decision::on(plan, verdict), None)
        });
        (decision.reason, decision.rest) = (reason.or(decision.reason), rest);
        let report = self.carry_out(call, decision, accepted, key).await;
        report.ok_or_else(|| CallRegistry::no_longer_waits(&call.id))
    }

    /// Asks for the verdict in a prompt beside `file`.
    pub(super) fn start_prompt(
        self: Arc<Self>,
        call: Arc<CallHandle>,
        file: Arc<ProposalFile>,
        has_tab: bool,
        message: String,
    ) {
        tokio::spawn(self.ask_in_prompt(call, file, has_tab, message));
    }

    /// A proposal that cannot be read leaves the question open.
    async fn ask_in_prompt(
        self: Arc<Self>,
        call: Arc<CallHandle>,
        file: Arc<ProposalFile>,
        has_tab: bool,
        message: String,
    ) {
        let is_unseen = || has_tab && call.plan().is_some() && !file.was_announced(self.session.buffers());
        while let Some(answer) = zed::ask_verdict(&self.client, &file, &message, is_unseen).await {
            // The second half of a double click may have met this prompt in the place of the last one.
            if self.following.ignores_key(&call.id) {
                continue;
            }
            // Zed cannot withdraw a prompt, so the person may only be clearing an old one away.
            if call.plan().is_some() && self.files.at(&file.path).is_none() {
                return self
                    .client
                    .say("That question was for an older form of the proposal. Answer the newer one.");
            }
            if answer == zed::Answer::Comment {
                file.needs_diff.store(true, Relaxed);
                return self.show_or_say(&call, Cause::Asked).await;
            }
            match self
                .decide(
                    &call,
                    Choice { is_accepted: answer == zed::Answer::Accept, ..Choice::default() },
                    None,
                )
                .await
            {
                Ok(_) => return,
                Err(failure) if call.plan().is_none() => return self.client.say(failure.to_person()),
                Err(failure) => self.client.say_failed(&failure),
            }
        }
    }

    /// Returns the report of `call`, or `None` if that has had a verdict already.
    pub(super) async fn carry_out(
        self: &Arc<Self>,
        call: &Arc<CallHandle>,
        decision: Decision,
        accepted: Option<Accepted>,
        key: Option<KeyPress>,
    ) -> Option<Report> {
        let (file, mut next) = (self.files.get(&call.id), None);
        let calls = self.session.decide(call, decision, || {
            accepted.iter().for_each(|(adjustments, reviewed)| adjustments.accept(reviewed.clone()));
            file.iter().for_each(|file| file.adjustments.pass_on_feedback());
            self.plugin.get(&call.id).iter().for_each(|offered| offered.adjustments.pass_on_feedback());
            next = Some(self.follow(call));
        });
        let next = next?;
        let key_ended = key.map(|KeyPress { close, ended }| {
            // Helix applies no edit until it has this answer.
            if let Some(path) = file.as_ref().and_then(|file| uri::to_path(&self.files.uri_of(file))) {
                let _ = close.send(path);
            }
            ended
        });
        let mut reports = Vec::new();
        for call in &calls {
            reports.push(call.finished().await.report.clone());
        }
        let all = Report {
            files: reports.iter().flat_map(|report| report.files.clone()).collect(),
            edits: reports.iter().flat_map(|report| report.edits.clone()).collect(),
            ..Report::default()
        };
        let kept =
            accepted.and_then(|(adjustments, _)| adjustments.end_all(&reports, !self.session.is_closed()));
        self.say_sum(&reports, &all, kept);
        // Once Zed's tab is closed, the person is back where they were, and only a save is worth another tab.
        let needs_save = all.files.iter().any(|file| matches!(file.state, FileState::Unsaved(_)));
        let is_back =
            |file: &ProposalFile| self.client.profile.opens_by_zed && self.closed_at(file).is_some();
        if let Some(file) = file.filter(|file| needs_save || !is_back(file)) {
            self.files.leave(&file, &all).await;
        }
        tokio::spawn(async move {
            if let Some(ended) = key_ended {
                ended.await;
            }
            next.send(all).ok()
        });
        reports.into_iter().next()
    }

    /// Each file that `all` left unsaved, once. A later proposal or a write to the disk outdates earlier advice.
    fn unsaved_now(&self, all: &Report) -> Report {
        let mut files = Vec::<FileReport>::new();
        for file in all.files.iter().filter(|file| file.has_edit()) {
            files.retain(|earlier| earlier.name != file.name);
            files.push(file.clone());
        }
        for file in files.iter_mut().filter(|file| matches!(file.state, FileState::Unsaved(_))) {
            let edit = all.edits.iter().find(|edit| edit.change.name == file.name);
            let buffer = edit.and_then(|edit| self.session.buffers().checked(edit.path()));
            if buffer.is_some_and(|buffer| buffer.sync_state() == SyncState::Diverged) {
                file.state = FileState::Unsaved(SaveAdvice::MergeFirst);
            }
        }
        Report { files, ..Report::default() }
    }

    /// Each proposal has had a message of its own, of which an editor may show only the last.
    fn say_sum(&self, reports: &[Report], all: &Report, kept: Option<String>) {
        let mut parts = Vec::from_iter(kept.as_deref().map(person::adjustments_kept));
        if reports.len() > 1 {
            parts.extend(person::saving_advice(&self.unsaved_now(all), self.client.profile.save_key));
            let failures: Vec<_> = reports.iter().filter_map(present::failure).collect();
            parts.extend(failures.first().map(|first| {
                let total = counted(reports.len(), "proposal");
                format!("{} of {total} failed. {}", failures.len(), person::failure_line(first))
            }));
        }
        let rejected = reports.iter().filter(|report| present::status(report) == Status::Rejected).count();
        let total = reports.len();
        match kept {
            Some(_) => self.client.say_kept(&parts.join(" ")),
            None if parts.is_empty() && total > 1 => self.client.say(&match rejected {
                0 => format!("Accepted {total} proposals."),
                _ if rejected == total => format!("Rejected {total} proposals."),
                _ => format!("Accepted {} of {total} proposals.", total - rejected),
            }),
            None if parts.is_empty() => {}
            None => self.client.warn(&parts.join(" ")),
        }
    }
}
