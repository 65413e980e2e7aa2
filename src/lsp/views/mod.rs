//! Shows a proposal in the editor's best view, and takes the verdict from there.

mod file;
mod files;
mod folder;
mod plugin;
mod zed;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

pub use self::files::{Form, ProposalFile};
pub use self::zed::as_code;

use super::announce::Marks;
use super::profile::View;
use super::server::Server;
use super::uri;
use crate::failure::{Code, Result};
use crate::review::Verdict;
use crate::session::{Caller, Outcome, Placed, Plan, Ticket};

#[derive(Default)]
pub struct Views {
    pub files: files::Files,
    pub marks: Marks,
    offers: plugin::Offers,
    last_shown: Mutex<Option<String>>,
    /// A second preview would make VS Code ask which of the two to throw away.
    preview_turn: tokio::sync::Mutex<()>,
    queued_previews: Mutex<std::collections::HashSet<String>>,
}

impl Views {
    pub fn set_shown(&self, id: &str, is_shown: bool) {
        let mut last_shown = self.last_shown.lock().unwrap();
        if is_shown || last_shown.as_deref() == Some(id) {
            *last_shown = is_shown.then(|| id.into());
        }
    }
}

impl Server {
    /// The proposal last shown, if it still waits.
    pub fn last_shown(&self) -> Option<Arc<Ticket>> {
        let id = self.views.last_shown.lock().unwrap().clone()?;
        Some(self.session.desk.find_waiting(&id).ok()?.0)
    }

    /// The waiting proposal whose file is open. Of several, no editor says which one is in view.
    pub fn only_open(&self) -> Result<Option<Arc<Ticket>>> {
        let mut open =
            self.session.buffers.paths().into_iter().filter_map(|path| {
                Some(self.session.desk.find_waiting(&self.views.files.at(&path)?.id).ok()?.0)
            });
        match (open.next(), open.next()) {
            (only, None) => Ok(only),
            _ => Err(Code::InvalidParameter
                .because("Several proposals are open. Decide this one with a code action.")),
        }
    }

    /// Opens the review, and does not wait for a verdict.
    pub async fn show(self: &Arc<Self>, ticket: &Arc<Ticket>) -> Result<()> {
        let (ticket, plan) = self.session.desk.find_waiting(&ticket.id)?;
        let server = self.clone();
        match self.profile.view {
            View::Diff if !plan.order.request.is_form && self.views.files.get(&ticket.id).is_none() => {
                drop(tokio::spawn(server.offer_to_plugin(ticket, plan)))
            }
            View::Preview if self.can_preview(&plan) => drop(tokio::spawn(server.preview_in_turn(ticket))),
            _ => self.show_as_file(&ticket, plan).await?,
        }
        Ok(())
    }

    pub async fn show_or_say(self: &Arc<Self>, ticket: &Arc<Ticket>) {
        if let Err(failure) = self.show(ticket).await {
            self.say_failed(&Outcome::failed(failure));
        }
    }

    /// A preview applies what it shows, and only a call made in the editor may leave a closed file there.
    fn can_preview(&self, plan: &Plan) -> bool {
        let can_show = |file: &Placed| {
            self.session.buffers.get(file.path()).is_some()
                || (plan.order.request.caller == Caller::Editor
                    && self.can_edit_closed(file)
                    && !(file.change.is_new() && self.profile.creates_unasked))
        };
        !plan.order.request.is_form
            && self.views.files.get(&plan.proposal.id).is_none()
            && plan.files.iter().all(can_show)
    }

    async fn preview_in_turn(self: Arc<Self>, ticket: Arc<Ticket>) {
        if self.views.queued_previews.lock().unwrap().insert(ticket.id.clone()) {
            let _turn = self.views.preview_turn.lock().await;
            self.views.set_shown(&ticket.id, true);
            self.session.preview(&ticket).await;
            // The next one must be made for the text that this one leaves.
            ticket.outcome().await;
            self.views.queued_previews.lock().unwrap().remove(&ticket.id);
        }
    }

    /// Accepts the proposal as the person has it in its view, or rejects it. An error leaves it waiting.
    pub async fn decide_in_view(
        self: &Arc<Self>,
        ticket: &Arc<Ticket>,
        accepts: bool,
        reason: Option<String>,
    ) -> Result<Outcome> {
        self.decide_and_close(ticket, accepts, reason, None).await
    }

    /// As `decide_in_view`. `closing` gets the path of the proposal's buffer once the verdict is taken.
    pub async fn decide_and_close(
        self: &Arc<Self>,
        ticket: &Arc<Ticket>,
        accepts: bool,
        reason: Option<String>,
        closing: Option<oneshot::Sender<PathBuf>>,
    ) -> Result<Outcome> {
        let (_, plan) = self.session.desk.find_waiting(&ticket.id)?;
        let file = self.views.files.get(&ticket.id);
        let verdict = match &file {
            Some(file) => self.verdict_in_file(file, plan.clone(), accepts).await?,
            None if !accepts => Verdict::Reject { reason: None },
            None if plan.order.request.is_form => {
                return Err(
                    Code::InvalidParameter.because("This proposal has no replacement yet. Review it first.")
                );
            }
            None => self.views.offers.draft_verdict(&plan.proposal)?,
        };
        self.session.decide(ticket, verdict.with_reason(reason));
        // Helix applies no edit until it has this answer.
        if let (Some(closing), Some(path)) =
            (closing, file.as_ref().and_then(|file| uri::to_path(&self.uri_of_file(file))))
        {
            let _ = closing.send(path);
        }
        let outcome = ticket.outcome().await;
        if let Some(file) = file {
            self.leave_file(&file, &plan, &outcome).await;
        }
        Ok(Outcome::clone(&outcome))
    }

    pub fn close_view(self: &Arc<Self>, ticket: &Ticket) {
        self.views.set_shown(&ticket.id, false);
        self.views.offers.forget(&ticket.id);
        self.retire_file(&ticket.id);
    }
}
