//! Opens the next proposal after a verdict, as long as the person has done nothing else.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::chooser::{Cause, Views};
use super::following::Awaited;
use crate::lsp::profile::View;
use crate::session::report::FileState;
use crate::session::{CallHandle, FileEdit, Report, Saving};

/// By now the person has turned to something else, which an editor may not have shown us.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// Edits that an agent sends at once arrive within this, and so open as one review.
const GATHERING: Duration = Duration::from_millis(100);

impl Views {
    /// Call it at the verdict on `call`, and send the report through the result once the editor has applied the verdict.
    pub(super) fn follow(self: &Arc<Self>, call: &CallHandle) -> oneshot::Sender<Report> {
        let (sender, report) = oneshot::channel();
        let (views, since, waiting) = (self.clone(), Instant::now(), self.session.calls.waiting());
        self.window.mark_decided();
        let mut actions = self.window.watch_actions();
        let awaited = self.following.begin(call.policy.clone(), *actions.borrow_and_update());
        // A preview takes its verdict itself, so a repeated key could not be held back there.
        let is_followed = call.policy.is_agents() && self.client.profile.view != View::Preview;
        tokio::spawn(async move {
            let mut is_over = awaited.is_over.subscribe();
            let next = async { Some(views.await_next(&awaited, report.await.ok()?, since, waiting).await) };
            let next = tokio::select! {
                biased;
                () = async {}, if !is_followed => None,
                _ = actions.changed() => None,
                _ = is_over.wait_for(|is_over| *is_over) => None,
                () = tokio::time::sleep(LONGEST_WAIT) => None,
                next = next => next,
            };
            if let Some(next) = next.filter(|_| !views.plugin.is_any_open()) {
                views.show_or_say(&next, Cause::Verdict { actions: awaited.actions }).await;
            }
            awaited.is_over.send_replace(true);
        });
        sender
    }

    /// Of other agents' proposals, only those open that were `waiting` at the verdict. A later one has been announced.
    async fn await_next(
        &self,
        awaited: &Awaited,
        report: Report,
        since: Instant,
        waiting: Vec<Arc<CallHandle>>,
    ) -> Arc<CallHandle> {
        if self.client.profile.saving == Saving::ByPerson {
            self.await_saves(&report).await;
        }
        let is_own = |call: &Arc<CallHandle>| call.policy.is_same_agent(&awaited.policy);
        let other = waiting.into_iter().find(|call| call.policy.is_agents() && call.plan().is_some());
        let mut next = self.session.calls.waiting().into_iter().find(is_own).or(other);
        loop {
            if let Some((call, plan)) = next.and_then(|call| Some((call.clone(), call.plan()?))) {
                // It must be shown on the text that the agent is about to write.
                let was_edited = |file: &FileEdit| report.edits.iter().any(|edit| edit.path() == file.path());
                if plan.files.iter().any(was_edited) {
                    self.session.agents().writes_accepted(since).await;
                }
                return call;
            }
            awaited.arrived.notified().await;
            tokio::time::sleep(GATHERING).await;
            next = self.session.calls.waiting().into_iter().find(is_own);
        }
    }

    /// The caller waits for these saves, and the next proposal would take the key that makes them.
    async fn await_saves(&self, report: &Report) {
        let buffers = self.session.buffers();
        let is_unsaved = |edit: &FileEdit| {
            let mut files = report.files.iter().filter(|file| file.name == edit.change.name);
            files.any(|file| matches!(file.state, FileState::Unsaved(_)))
                && buffers.get(edit.path()).is_some_and(|buffer| buffer.sync_state().has_unsaved_text())
        };
        let mut saves = buffers.watch_saves();
        while report.edits.iter().any(is_unsaved) && saves.changed().await.is_ok() {}
    }

    /// `call` has begun to wait.
    pub fn note_arrival(&self, call: &CallHandle) {
        self.following.awaiting(&call.policy).iter().for_each(|awaited| awaited.arrived.notify_one());
    }

    /// Returns once the last verdict has opened what follows it for the agent of `call`, or will open nothing.
    pub async fn await_opening(&self, call: &CallHandle) {
        while let Some(awaited) = self.following.awaiting(&call.policy) {
            let _ = awaited.is_over.subscribe().wait_for(|is_over| *is_over).await;
        }
    }
}
