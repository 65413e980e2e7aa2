//! Picks the view for a proposal, and knows which proposal is on the screen.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use super::file::FileView;
use super::following::Following;
use super::plugin::PluginView;
use super::proposal_file::ProposalFile;
use super::zed;
use crate::failure::{Code, Result};
use crate::lsp::client::Client;
use crate::lsp::editor;
use crate::lsp::marks::Marks;
use crate::lsp::profile::View;
use crate::lsp::roots::Roots;
use crate::lsp::window::EditorWindow;
use crate::session::{CallHandle, FileEdit, Opening, Plan, Report, Session};
use crate::workspace::baseline::SyncState;
use crate::workspace::guard;

/// Why a review opens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Asked,
    /// A verdict key found no proposal on the screen.
    Key,
    /// It follows a verdict, at which the window had counted so many `actions`.
    Verdict {
        actions: u64,
    },
}

pub struct Views {
    pub(super) client: Client,
    pub(super) session: Arc<Session>,
    pub(super) window: Arc<EditorWindow>,
    pub following: Following,
    pub files: Arc<FileView>,
    pub plugin: PluginView,
    last_shown: Mutex<Option<String>>,
    /// A second preview would make VS Code ask which of the two to throw away.
    previewing: tokio::sync::Mutex<()>,
    queued_previews: Mutex<HashSet<String>>,
}

impl Views {
    pub fn new(
        client: Client,
        session: Arc<Session>,
        roots: Arc<Roots>,
        marks: Arc<Marks>,
        window: Arc<EditorWindow>,
    ) -> Arc<Self> {
        let files = FileView::new(client.clone(), session.clone(), roots.clone(), marks);
        let plugin = PluginView::new(client.clone(), session.clone(), roots);
        let (following, last_shown, previewing, queued_previews) = Default::default();
        Arc::new(Self {
            client,
            session,
            window,
            following,
            files,
            plugin,
            last_shown,
            previewing,
            queued_previews,
        })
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

    /// The proposal that has waited longest. A review of unreviewed changes does not count.
    pub fn oldest_proposal(&self) -> Option<Arc<CallHandle>> {
        let is_proposal =
            |call: &Arc<CallHandle>| call.plan().is_some_and(|plan| !plan.proposal.is_unreviewed);
        self.session.calls.waiting().into_iter().find(is_proposal)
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
        if let Some(file) = self.document_opened(uri) {
            self.following.seen(&file.id);
            self.files.changed(file);
        }
    }

    /// The waiting call whose view holds the proposal `id`.
    pub fn holder_of(&self, id: &str) -> Option<Arc<CallHandle>> {
        let holds = |call: &Arc<CallHandle>| {
            let review = self.files.get(&call.id).map(|file| file.review.clone());
            review.or_else(|| self.plugin.get(&call.id)?.review()).is_some_and(|review| review.holds(id))
        };
        self.session.calls.waiting().into_iter().filter(holds).min_by_key(|call| call.id != id)
    }

    /// `plan`, with its agent's other proposals that are in no other view.
    fn together_with(&self, plan: Arc<Plan>) -> Vec<Arc<Plan>> {
        let first = plan.proposal.id.clone();
        self.session
            .calls
            .together_with(plan, |id| self.holder_of(id).is_none_or(|holder| holder.id == first))
    }

    /// Opens the review, and does not wait for a verdict. After a verdict, it returns once the review is on its way.
    pub async fn show(self: &Arc<Self>, call: &Arc<CallHandle>, cause: Cause) -> Result<()> {
        let holder = self.holder_of(&call.id);
        let (call, plan) = self.session.calls.find_waiting(&holder.as_ref().unwrap_or(call).id)?;
        let needs_file = self.files.get(&call.id).is_some();
        match self.client.profile.view {
            View::Diff if !needs_file => {
                let (sending, sent) = oneshot::channel();
                tokio::spawn(self.clone().offer_to_plugin(call, plan, cause, sending));
                if matches!(cause, Cause::Verdict { .. }) {
                    let _ = sent.await;
                }
            }
            View::Preview if !needs_file && self.can_preview(&plan) => {
                drop(tokio::spawn(self.clone().preview_in_turn(call)))
            }
            _ => self.show_as_file(&call, plan, cause).await?,
        }
        Ok(())
    }

    pub async fn show_or_say(self: &Arc<Self>, call: &Arc<CallHandle>, cause: Cause) {
        if let Err(failure) = self.show(call, cause).await {
            self.client.say_failed(&failure);
        }
    }

    /// Call it at the last moment before the proposal `id` opens. It says no if the person has turned to something else.
    fn may_show(&self, id: &str, cause: Cause) -> bool {
        match cause {
            Cause::Verdict { actions } if *self.window.watch_actions().borrow() != actions => return false,
            Cause::Verdict { .. } => self.following.opening(id),
            Cause::Key => {
                self.following.note_key();
                self.following.opening(id);
            }
            Cause::Asked => self.following.seen(id),
        }
        self.set_shown(id, true);
        true
    }

    /// `sending` is dropped once the plugin has been sent the review.
    async fn offer_to_plugin(
        self: Arc<Self>,
        call: Arc<CallHandle>,
        plan: Arc<Plan>,
        cause: Cause,
        sending: oneshot::Sender<()>,
    ) {
        let (mut first, plans) = (Some((cause, sending)), self.together_with(plan.clone()));
        let may_show = || {
            let (cause, sending) = first.take().unzip();
            let may_show = self.may_show(&call.id, cause.unwrap_or(Cause::Asked));
            self.following.visible(&call.id);
            may_show.then_some(sending)
        };
        let offered =
            self.plugin.offer(&call, &plans, matches!(cause, Cause::Verdict { .. }), may_show).await;
        if first.is_none() {
            self.set_shown(&call.id, false);
        }
        match offered {
            Ok(Some((decision, accepted))) => drop(self.carry_out(&call, decision, accepted, None).await),
            Err(failure) if call.plan().is_some() => {
                self.client.say_failed(&failure);
                if let Err(failure) = self.show_as_file(&call, plan, cause).await {
                    self.client.say_failed(&failure);
                }
            }
            _ => {}
        }
    }

    async fn show_as_file(
        self: &Arc<Self>,
        call: &Arc<CallHandle>,
        plan: Arc<Plan>,
        cause: Cause,
    ) -> Result<()> {
        let is_new = self.files.get(&call.id).is_none();
        let file = self.files.prepare(self.together_with(plan.clone())).await?;
        if call.plan().is_none() || !self.may_show(&call.id, cause) {
            if is_new || call.plan().is_none() {
                self.files.discard(&file);
            }
            return Ok(());
        }
        let is_open = self.files.open(&file).await;
        self.following.visible(&call.id);
        let prompt = self.client.profile.opens_by_zed.then(|| zed::prompt_for(&file, is_open)).flatten();
        if let Some(message) = prompt {
            self.clone().start_prompt(call.clone(), file, is_open, message);
        } else if !is_open {
            self.set_shown(&call.id, false);
            self.client
                .warn(&format!("To review, open {}", guard::name_in(&self.files.root_of(&plan), &file.path)));
        }
        Ok(())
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
        !plan.proposal.is_unreviewed && plan.files.iter().all(can_show)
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
                self.show_as_file(&call, plan, Cause::Asked)
                    .await
                    .unwrap_or_else(|failure| self.client.say_failed(&failure));
            }
            self.queued_previews.lock().unwrap().remove(&call.id);
        }
    }

    /// The proposal `id` has ended. Names the files that keep adjustments which did not land.
    pub fn close(&self, id: &str, report: &Report) -> Vec<String> {
        self.set_shown(id, false);
        self.plugin.close(id, report).into_iter().chain(self.files.close(id, report)).collect()
    }
}
