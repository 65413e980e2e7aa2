//! Picks the view for a proposal, and knows which proposal is on the screen.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use super::file::FileView;
use super::plugin::PluginView;
use super::proposal_file::ProposalFile;
use super::zed;
use crate::failure::{Code, Result};
use crate::lsp::client::Client;
use crate::lsp::marks::Marks;
use crate::lsp::profile::View;
use crate::lsp::roots::Roots;
use crate::lsp::{editor, uri};
use crate::review::Verdict;
use crate::session::{Approval, CallHandle, Decision, FileEdit, Opening, Plan, Report, Session};
use crate::tasks::off_thread;
use crate::workspace::baseline::SyncState;
use crate::workspace::guard;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Accept,
    Reject,
}

pub struct Views {
    client: Client,
    session: Arc<Session>,
    pub files: Arc<FileView>,
    pub plugin: PluginView,
    last_shown: Mutex<Option<String>>,
    /// A second preview would make VS Code ask which of the two to throw away.
    previewing: tokio::sync::Mutex<()>,
    queued_previews: Mutex<HashSet<String>>,
}

impl Views {
    pub fn new(client: Client, session: Arc<Session>, roots: Arc<Roots>, marks: Arc<Marks>) -> Arc<Self> {
        let files = FileView::new(client.clone(), session.clone(), roots.clone(), marks);
        let plugin = PluginView::new(client.clone(), session.clone(), roots);
        let (last_shown, previewing, queued_previews) = Default::default();
        Arc::new(Self { client, session, files, plugin, last_shown, previewing, queued_previews })
    }

    pub fn set_shown(&self, id: &str, is_shown: bool) {
        let mut last_shown = self.last_shown.lock().unwrap();
        if is_shown || last_shown.as_deref() == Some(id) {
            *last_shown = is_shown.then(|| id.into());
        }
    }

    /// The proposal last shown, if it still waits.
    pub fn last_shown(&self) -> Option<Arc<CallHandle>> {
        let id = self.last_shown.lock().unwrap().clone()?;
        Some(self.session.calls.find_waiting(&id).ok()?.0)
    }

    /// The waiting proposal whose file is open. Of several, no editor says which one is in view.
    pub fn only_open(&self) -> Result<Option<Arc<CallHandle>>> {
        let paths = self.session.buffers().paths().into_iter();
        let mut open =
            paths.filter_map(|path| Some(self.session.calls.find_waiting(&self.files.at(&path)?.id).ok()?.0));
        match (open.next(), open.next()) {
            (only, None) => Ok(only),
            _ => Err(Code::InvalidParameter
                .because("Several proposals are open. Decide this one with a code action.")),
        }
    }

    /// If the document `uri` is a proposal's file, the person is looking at that.
    pub fn document_opened(&self, uri: &str) -> Option<Arc<ProposalFile>> {
        let file = self.files.of_uri(uri)?;
        *self.last_shown.lock().unwrap() = self.files.at(&file.path).map(|file| file.id.clone());
        Some(file)
    }

    pub fn document_changed(&self, uri: &str) {
        self.document_opened(uri).into_iter().for_each(|file| self.files.changed(file));
    }

    /// Opens the review, and does not wait for a verdict.
    pub async fn show(self: &Arc<Self>, call: &Arc<CallHandle>) -> Result<()> {
        let (call, plan) = self.session.calls.find_waiting(&call.id)?;
        let needs_file = call.policy.approval == Approval::Form || self.files.get(&call.id).is_some();
        match self.client.profile.view {
            View::Diff if !needs_file => drop(tokio::spawn(self.clone().offer_to_plugin(call, plan))),
            View::Preview if !needs_file && self.can_preview(&plan) => {
                drop(tokio::spawn(self.clone().preview_in_turn(call)))
            }
            _ => self.show_as_file(&call, plan).await?,
        }
        Ok(())
    }

    pub async fn show_or_say(self: &Arc<Self>, call: &Arc<CallHandle>) {
        if let Err(failure) = self.show(call).await {
            self.client.say_failed(&failure);
        }
    }

    async fn offer_to_plugin(self: Arc<Self>, call: Arc<CallHandle>, plan: Arc<Plan>) {
        let offered = self.plugin.offer(&call, &plan, |is_shown| self.set_shown(&call.id, is_shown)).await;
        if let Some(failure) = offered.err().filter(|_| call.plan().is_some()) {
            self.client.say_failed(&failure);
            if let Err(failure) = self.show_as_file(&call, plan).await {
                self.client.say_failed(&failure);
            }
        }
    }

    async fn show_as_file(self: &Arc<Self>, call: &Arc<CallHandle>, plan: Arc<Plan>) -> Result<()> {
        let file = self.files.prepare(plan.clone()).await?;
        if call.plan().is_none() {
            self.files.discard(&file);
            return Ok(());
        }
        self.set_shown(&call.id, true);
        let is_open = self.files.open(&file).await;
        let prompt = self.client.profile.opens_by_zed.then(|| zed::prompt_for(&file, is_open)).flatten();
        if let Some(message) = prompt {
            tokio::spawn(self.clone().ask_in_prompt(call.clone(), file, is_open, message));
        } else if !is_open {
            self.set_shown(&call.id, false);
            self.client
                .warn(&format!("To review, open {}", guard::name_in(&self.files.root_of(&plan), &file.path)));
        }
        Ok(())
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
        while let Some(accepts) = zed::ask_verdict(&self.client, &message, is_unseen).await {
            let choice = if accepts { Choice::Accept } else { Choice::Reject };
            // Zed cannot withdraw a prompt, so the person may only be clearing an old one away.
            if call.plan().is_some() && self.files.at(&file.path).is_none() {
                return self
                    .client
                    .say("That question was for an older form of the proposal. Answer the newer one.");
            }
            match self.decide(&call, choice, None, None).await {
                Ok(_) => return,
                Err(failure) if call.plan().is_none() => return self.client.say(failure.to_person()),
                Err(failure) => self.client.say_failed(&failure),
            }
        }
    }

    /// A preview applies what it shows, and only a call made in the editor may leave a closed file there.
    fn can_preview(&self, plan: &Plan) -> bool {
        let profile = &self.client.profile;
        let can_show = |file: &FileEdit| match self.session.buffers().checked(file.path()) {
            // The editor would do these itself: a deletion with any unsaved text, and a new file with no mode.
            _ if file.change.operation.removes() || file.placement.mode.is_some() => false,
            // A preview could take one half of a move, and lose the text.
            _ if file.placement.takes_text_of.is_some() => false,
            Some(buffer) => matches!(buffer.sync_state(), SyncState::Clean | SyncState::Unsaved),
            None => {
                plan.request.policy.opening == Opening::Open
                    && editor::can_edit_closed(profile, file)
                    && !(file.change.is_new() && profile.creates_unasked)
            }
        };
        plan.files.iter().all(can_show)
    }

    async fn preview_in_turn(self: Arc<Self>, call: Arc<CallHandle>) {
        if self.queued_previews.lock().unwrap().insert(call.id.clone()) {
            let previewing = self.previewing.lock().await;
            self.set_shown(&call.id, true);
            if self.session.preview(&call).await {
                // The next one must be made for the text that this one leaves.
                call.finished().await;
            } else if let Some(plan) = call.plan() {
                drop(previewing);
                self.show_as_file(&call, plan)
                    .await
                    .unwrap_or_else(|failure| self.client.say_failed(&failure));
            }
            self.queued_previews.lock().unwrap().remove(&call.id);
        }
    }

    /// Accepts the proposal as the person has it in its view, or rejects it. An error leaves it waiting.
    /// `closing` gets the path of the proposal's buffer once the verdict is taken.
    pub async fn decide(
        &self,
        call: &Arc<CallHandle>,
        choice: Choice,
        reason: Option<String>,
        closing: Option<oneshot::Sender<PathBuf>>,
    ) -> Result<Report> {
        let (_, plan) = self.session.calls.find_waiting(&call.id)?;
        let (file, offered) = (self.files.get(&call.id), self.plugin.get(&call.id));
        let unseen = |verdict| Decision { plan: plan.clone(), verdict };
        let mut accepted = None;
        let mut decision = match (&file, choice) {
            (Some(file), Choice::Accept) => {
                let (decision, draft) = self.files.acceptance(file).await?;
                accepted = Some((&file.adjustments, (file.review.clone(), draft)));
                decision
            }
            (Some(file), Choice::Reject) => self.files.rejection(file).await,
            (None, Choice::Reject) => unseen(Verdict::Reject { reason: None }),
            (None, Choice::Accept) if call.policy.approval == Approval::Form => {
                return Err(
                    Code::InvalidParameter.because("This proposal has no replacement yet. Review it first.")
                );
            }
            (None, Choice::Accept) => {
                let own_offered = offered.clone();
                let acceptance =
                    off_thread(move || own_offered.map_or(Ok(None), |offered| offered.acceptance(None)));
                match acceptance.await??.zip(offered.as_ref()) {
                    Some(((decision, reviewed), offered)) => {
                        accepted = Some((&offered.adjustments, reviewed));
                        decision
                    }
                    None => unseen(plan.proposal.accepted_whole(None)),
                }
            }
        };
        decision.verdict = decision.verdict.with_reason(reason);
        let note_accepted =
            || accepted.into_iter().for_each(|(adjustments, reviewed)| adjustments.accept(reviewed));
        if !self.session.decide(call, decision, note_accepted) {
            self.session.calls.find_waiting(&call.id)?;
        }
        // Helix applies no edit until it has this answer.
        if let (Some(closing), Some(path)) =
            (closing, file.as_ref().and_then(|file| uri::to_path(&self.files.uri_of(file))))
        {
            let _ = closing.send(path);
        }
        let report = call.finished().await.report.clone();
        if let Some(file) = file {
            self.files.leave(&file, &report).await;
        }
        Ok(report)
    }

    /// The proposal `id` has ended. Names the files that keep adjustments which did not land.
    pub fn close(&self, id: &str, report: &Report) -> Vec<String> {
        self.set_shown(id, false);
        self.plugin.close(id, report).into_iter().chain(self.files.close(id, report)).collect()
    }
}
