//! The one path of an edit, for every frontend: plan, review, commit, outcome.

mod approved;
mod commit;
mod desk;
mod editor;
mod folder;
mod hearing;
mod landing;
mod outcome;
mod place;
mod plan;
mod preview;
mod rebasing;
mod request;
mod saving;
mod turns;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use futures_util::FutureExt;

pub use self::desk::{Desk, OUTCOME_LIFE, Ticket};
pub use self::editor::{Editor, Sending};
pub use self::outcome::{Known, Mistakes, Outcome, Status, UnappliedWork};
pub use self::place::{Place, Placed, text_bytes};
pub use self::plan::{Plan, Reading};
pub use self::request::{Approval, Caller, Request};

use self::plan::Order;
use self::turns::Turns;
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::review::Verdict;
use crate::workspace::buffers::Buffers;

/// Work on less text than this is done sooner than another thread wakes up.
const SMALL_BYTES: usize = 64 << 10;

/// One editor's server, or one command that found no editor.
#[derive(Default)]
pub struct Session {
    pub buffers: Buffers,
    pub desk: Desk,
    editor: Option<Box<dyn Editor>>,
    turns: Turns,
    /// Closed files whose edit the editor took and never showed us, with their time on disk then.
    unseen: Mutex<HashMap<PathBuf, Option<SystemTime>>>,
}

/// Runs slow work where it delays neither typing nor other calls. A panic in it fails this call alone.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| internal_error())
}

/// As `off_thread`, for work whose time goes with its `bytes` of text, and which waits for nothing.
pub async fn off_thread_if_large<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    if bytes < SMALL_BYTES { Ok(work()) } else { off_thread(work).await }
}

/// Turns a panic in `work` into this call's failure.
pub async fn contained<T>(work: impl Future<Output = T>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|_| internal_error())
}

fn internal_error() -> Failure {
    Code::Io.because("redline hit an internal error. Read the file to see its state, and please report this.")
}

/// Runs a closure when dropped, unless it is disarmed first.
pub struct OnDrop<F: FnOnce()>(pub Option<F>);

impl<F: FnOnce()> OnDrop<F> {
    pub fn disarm(mut self) {
        self.0 = None;
    }
}

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        if let Some(action) = self.0.take() {
            action();
        }
    }
}

impl Session {
    pub fn with_editor(buffers: Buffers, editor: Box<dyn Editor>) -> Self {
        Self { buffers, editor: Some(editor), ..Self::default() }
    }

    /// Plans a call and starts it on its way, or joins the same call made earlier. Dropping the future
    /// stops the planning.
    pub async fn submit(self: &Arc<Self>, request: Request, control: &Control) -> Result<Arc<Ticket>> {
        let key = (request.caller != Caller::Editor && !request.dry_run).then(|| request.key());
        if let Some(earlier) =
            key.and_then(|key| self.desk.repeated(key, |outcome| self.still_unsaved(outcome)))
        {
            // Approval given now takes the place of the review, so the edit cannot land twice.
            if request.approval == Approval::Review
                || !self.withdraw(&earlier, "The same call was made with --yes")
            {
                return Ok(earlier);
            }
        }
        let stop = OnDrop(Some(|| control.cancel()));
        let plan = self.plan(request, self.desk.next_id(), control).await?;
        stop.disarm();
        control.check()?;

        if plan.order.request.dry_run {
            return Ok(Ticket::ended(
                off_thread_if_large(text_bytes(&plan.files), move || Outcome::proposed(plan)).await?,
            ));
        }
        if plan.order.request.approval == Approval::Given {
            let ticket = self.desk.add_committing(key, &plan);
            self.finish(&ticket, self.clone().commit_unreviewed(plan, control.clone()));
            return Ok(ticket);
        }
        let (ticket, is_new) = self.desk.add_waiting(key, plan)?;
        if let Some(editor) = self.editor.as_ref().filter(|_| is_new) {
            editor.waiting(&ticket);
        }
        Ok(ticket)
    }

    /// Carries out a verdict, unless the proposal has one already. Either way `Ticket::outcome` tells.
    pub fn decide(self: &Arc<Self>, ticket: &Arc<Ticket>, verdict: Verdict) {
        if let Some(plan) = ticket.take_plan() {
            self.finish(ticket, self.clone().commit_verdict(plan, verdict));
        }
    }

    /// Ends a proposal with `failure`, if it still waits.
    pub fn fail(&self, ticket: &Arc<Ticket>, failure: Failure) {
        if ticket.take_plan().is_some() {
            self.end(ticket, Outcome::failed(failure));
        }
    }

    /// Ends a proposal that no one wants any more, so that its repeat is a new call. Returns whether it still waited.
    fn withdraw(&self, ticket: &Arc<Ticket>, why: &str) -> bool {
        let was_waiting = ticket.take_plan().is_some();
        if was_waiting {
            ticket.mark_heard();
            let failure = Code::NotApplied.because(format!(
                "{why} before a verdict, and nothing changed. Repeat the call to propose it again."
            ));
            self.end(ticket, Outcome { is_withdrawn: true, ..Outcome::failed(failure) });
        }
        was_waiting
    }

    /// The process is ending: nothing that waits will be applied, and a commit under way gets a moment.
    pub async fn close(&self) {
        for ticket in self.desk.waiting() {
            self.withdraw(&ticket, "The editor quit");
        }
        self.desk.close();
        for ticket in self.desk.committing() {
            let patience = std::time::Duration::from_secs(if self.editor.is_some() { 1 } else { 60 });
            let _ = tokio::time::timeout(patience, ticket.outcome()).await;
        }
    }

    /// A commit runs to its end even if its caller goes away.
    fn finish(
        self: &Arc<Self>,
        ticket: &Arc<Ticket>,
        commit: impl Future<Output = Outcome> + Send + 'static,
    ) {
        let (session, ticket) = (self.clone(), ticket.clone());
        tokio::spawn(async move {
            session.end(&ticket, contained(commit).await.unwrap_or_else(Outcome::failed));
        });
    }

    fn end(&self, ticket: &Arc<Ticket>, outcome: Outcome) {
        let outcome = Arc::new(Outcome { id: Some(ticket.id.clone()), ..outcome });
        self.desk.end(ticket, outcome.clone());
        if let Some(editor) = &self.editor {
            editor.ended(ticket, &outcome);
        }
    }
}
