//! What frontends call. It ends calls and hands out their reports; `submission` starts them and `verdict` decides them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, SystemTime};

use serde_json::{Map, Value};
use tokio::time::{Instant, timeout, timeout_at};
use tracing::Instrument;

use super::agent_queries::AgentQueries;
use super::call::CallHandle;
use super::carry_out::{self, Finished};
use super::context::Context;
use super::diagnostics::Diagnostics;
use super::editor::{Editor, OtherEditors};
use super::loader::{Loader, Purpose};
use super::plan::Plan;
use super::read::{self, Reading};
use super::registry::CallRegistry;
use super::report::{Ending, Note, Report, Withdrawal};
use super::request::{CallerId, Direction};
use super::review::{Draft, Review};
use super::{merge, new_errors, repeats, summary, uncollected, undo, waiting};
use crate::control::Control;
use crate::failure::{Failure, Result};
use crate::tasks::{OnDrop, contained, off_thread, off_thread_if_large};
use crate::text::Digest;
use crate::workspace::buffers::Buffers;
use crate::workspace::history::Entry;

/// A commit is quick unless the editor is blocked, so it is worth this much past the caller's own wait.
const COMMIT_PATIENCE: Duration = Duration::from_secs(5);
/// With no review, no one may be there to save.
const SAVE_GRACE: Duration = Duration::from_secs(1);

/// Shows the person what happens to calls.
pub trait Observer: Send + Sync {
    /// A proposal has begun to wait.
    fn waiting(self: Arc<Self>, call: &Arc<CallHandle>);

    /// Closes the views of a call that has ended. Returns the files that keep adjustments which did not land.
    fn close_views(&self, call: &CallHandle, report: &Report) -> Vec<String>;

    fn ended(&self, call: &CallHandle, report: &Report);

    /// A caller has stopped waiting for the saves that `report` lacks.
    fn left_unsaved(&self, report: &Report);
}

/// One editor's server, or one process that found no editor.
pub struct Session {
    pub(super) context: Arc<Context>,
    pub calls: CallRegistry,
    observer: OnceLock<Weak<dyn Observer>>,
}

impl Session {
    /// `token` is this process's own, and starts every call's id.
    pub fn new(
        token: String,
        buffers: Buffers,
        editor: Option<Box<dyn Editor>>,
        other_editors: Box<dyn OtherEditors>,
    ) -> Arc<Self> {
        let (locks, handovers, diagnostics, unseen, recording, late_notes, is_closed) = Default::default();
        let context = Arc::new(Context {
            buffers,
            editor,
            other_editors,
            locks,
            handovers,
            diagnostics,
            unseen,
            recording,
            late_notes,
            is_closed,
        });
        Arc::new(Self { context, calls: CallRegistry::new(token), observer: OnceLock::new() })
    }

    pub fn observe(&self, observer: Weak<dyn Observer>) {
        let _ = self.observer.set(observer);
    }

    pub(super) fn observer(&self) -> Option<Arc<dyn Observer>> {
        self.observer.get()?.upgrade()
    }

    pub fn buffers(&self) -> &Buffers {
        &self.context.buffers
    }

    pub fn diagnostics(&self) -> &Diagnostics {
        &self.context.diagnostics
    }

    pub fn is_closed(&self) -> bool {
        *self.context.is_closed.borrow()
    }

    /// Whether a call with `key` would join one that this process has taken.
    pub async fn has_call(&self, call: Option<(Digest, CallerId)>) -> Result<bool> {
        let Some((key, caller)) = call else { return Ok(false) };
        let (calls, context) = (self.calls.meant_by(key, &caller), self.context.clone());
        if calls.is_empty() {
            return Ok(false);
        }
        off_thread(move || calls.iter().any(|call| repeats::answers_repeat(&context, call, &caller))).await
    }

    /// See `undo::list`.
    pub async fn history(&self, root: PathBuf, direction: Direction) -> Result<Vec<Entry>> {
        let context = self.context.clone();
        off_thread(move || undo::list(&context, &root, direction)).await?
    }

    /// The call with `key` that the dead server `token` has left a report of.
    pub fn left_by(&self, token: &str, key: Digest) -> Option<Arc<CallHandle>> {
        uncollected::by_key(key).filter(|call| call.id.starts_with(token))
    }

    /// `read_file`.
    pub async fn read(&self, roots: Vec<PathBuf>, arguments: Map<String, Value>) -> Result<Reading> {
        self.context.await_reopening().await;
        let context = self.context.clone();
        off_thread(move || read::read(&context, &roots, arguments)).await?
    }

    /// See `Review::open`.
    pub async fn open_review(
        &self,
        plans: Vec<Arc<Plan>>,
        earlier: Option<(Arc<Review>, Option<Draft>)>,
    ) -> Result<Arc<Review>> {
        self.context.await_reopening().await;
        let context = self.context.clone();
        let open = move || {
            Review::open(
                &context,
                &plans,
                earlier.as_ref().map(|(review, draft)| (&**review, draft.as_ref())),
            )
        };
        off_thread(open).await.map(Arc::new)
    }

    /// Whether this editor or another may have unsaved text in the file at the resolved `path`. It blocks.
    pub fn may_have_unsaved_text(&self, path: &Path) -> bool {
        let (context, paths) = (&self.context, [path.to_path_buf()]);
        context.buffers.checked(path).is_some_and(|buffer| buffer.sync_state().has_unsaved_text())
            || context.unseen.lock().unwrap().contains_key(path)
            || !matches!(Loader::new(context, &paths, Purpose::Reading).unsaved_in(path), Ok(None))
    }

    /// See `merge_disk_change`.
    pub async fn merge_disk_change(&self, root: &Path, path: &Path) -> Result<Option<usize>> {
        merge::merge_disk_change(&self.context, root, path, None).await
    }

    /// Ends a proposal with `failure`, if it still waits.
    pub fn fail(&self, call: &Arc<CallHandle>, failure: Failure) {
        if let Some(plan) = call.take_plan() {
            self.end(call, carry_out::outline(&plan, Ending::Failed(failure)).into());
        }
    }

    /// Ends a proposal that no one wants any more, so that its repeat is a new call. Returns whether it still waited.
    pub(super) fn withdraw(&self, call: &Arc<CallHandle>, why: Withdrawal) -> bool {
        call.take_plan()
            .map(|plan| self.end(call, carry_out::outline(&plan, Ending::Withdrawn(why)).into()))
            .is_some()
    }

    /// The process `caller` has ended. Proposals that no one else wants go with it.
    pub fn caller_left(&self, caller: &CallerId) {
        for call in self.calls.waiting() {
            let mut parties = call.parties.lock().unwrap();
            let was_last = parties.owed.remove(caller).is_some() && parties.owed.is_empty();
            drop(parties);
            if was_last {
                self.withdraw(&call, Withdrawal::CallerLeft);
            }
        }
    }

    /// The report, or a pending one after `wait`. Dropping the future withdraws a proposal that no one else
    /// wants, so that an edit whose caller gave up never lands.
    pub async fn wait_for_outcome(
        &self,
        call: &Arc<CallHandle>,
        caller: &CallerId,
        wait: Duration,
        control: &Control,
    ) -> Report {
        let deadline = Instant::now() + wait.min(Duration::from_secs(365 * 24 * 3600));
        let is_old = call.ending().is_some()
            && (call.policy.approval.needs_verdict()
                || call.is_owed()
                || call.parties.lock().unwrap().served.contains(caller));
        call.parties.lock().unwrap().owed.entry(caller.clone()).or_default().waiting += 1;
        let give_up = OnDrop(Some(|| {
            control.cancel();
            self.stop_waiting(call, caller, false);
        }));
        if call.plan().is_some() {
            control.report(format!("Waiting for review: {}", call.title));
        }
        let mut finished = timeout_at(deadline, call.finished()).await.ok();
        if finished.is_none() && call.plan().is_none() {
            // With no editor, the commit would die with the caller's process.
            let patience = if self.context.editor.is_some() { COMMIT_PATIENCE } else { Duration::MAX };
            finished = timeout(patience, call.finished()).await.ok();
        }
        let Some(mut finished) = finished else {
            give_up.disarm();
            self.stop_waiting(call, caller, true);
            let ending = if call.plan().is_some() { Ending::AwaitingVerdict } else { Ending::AwaitingEditor };
            return Report {
                id: Some(call.id.clone()),
                ending,
                title: call.title.clone(),
                ..Report::default()
            };
        };
        if call.policy.needs_disk {
            let grace = Instant::now() + if wait.is_zero() { Duration::ZERO } else { SAVE_GRACE };
            let until = if call.policy.approval.needs_verdict() { deadline.max(grace) } else { grace };
            finished = waiting::settle(&self.context, finished, is_old, until, control).await;
            call.update(finished.clone());
            if let Some(observer) = self.observer().filter(|_| finished.report.has_unsaved_file()) {
                observer.left_unsaved(&finished.report);
            }
        }
        give_up.disarm();
        let was_owed = call.is_owed();
        call.mark_served(caller);
        if let Some((_, at)) = call.ending().filter(|_| was_owed) {
            uncollected::sync(call, &finished, at);
        }
        self.calls.prune();
        let mut report = finished.report.clone();
        if let Some(conversation) = &call.policy.conversation {
            let has_landed = matches!(report.ending, Ending::Committed) && !is_old;
            let edited = if has_landed { new_errors::paths_of(&report.edits) } else { Vec::new() };
            let deadline = Instant::now() + new_errors::PATIENCE;
            report.new_errors = new_errors::collect(&self.context, conversation, edited, deadline).await;
        }
        report
    }

    pub fn agents(&self) -> AgentQueries<'_> {
        AgentQueries { context: &self.context, calls: &self.calls }
    }

    /// One request of `caller` ends without the report.
    fn stop_waiting(&self, call: &Arc<CallHandle>, caller: &CallerId, is_told_pending: bool) {
        let mut parties = call.parties.lock().unwrap();
        let Some(party) = parties.owed.get_mut(caller) else { return };
        party.waiting = party.waiting.saturating_sub(1);
        // One command cannot give up for another that was told to come back.
        party.will_return = is_told_pending || (party.will_return && *caller == CallerId::Commands);
        if party.waiting == 0 && !party.will_return && call.plan().is_some() {
            parties.owed.remove(caller);
            if parties.owed.is_empty() {
                drop(parties);
                self.withdraw(call, Withdrawal::CallerLeft);
            }
        }
    }

    /// The process is ending: nothing that waits will be applied, and a commit under way gets a moment.
    pub async fn close(&self) {
        self.context.is_closed.send_replace(true);
        for call in self.calls.waiting() {
            self.withdraw(&call, Withdrawal::EditorQuit);
        }
        for call in self.calls.committing() {
            let _ = timeout(
                Duration::from_secs(if self.context.editor.is_some() { 1 } else { 60 }),
                call.finished(),
            )
            .await;
        }
        drop(self.context.recording.write().await);
    }

    /// A commit runs to its end even if its caller goes away.
    pub(super) fn finish(
        self: &Arc<Self>,
        call: &Arc<CallHandle>,
        commit: impl Future<Output = Result<Finished>> + Send + 'static,
    ) {
        let (session, call, span) = (self.clone(), call.clone(), call.span.clone());
        let finish = async move {
            let finished = contained(commit).await.flatten().unwrap_or_else(Finished::from);
            if call.is_owed() {
                // Storing a large report is slow.
                let _ = off_thread_if_large(finished.bytes(), move || session.end(&call, finished)).await;
            } else {
                session.end(&call, finished);
            }
        };
        tokio::spawn(finish.instrument(span));
    }

    fn end(&self, call: &Arc<CallHandle>, mut finished: Finished) {
        (finished.report.id, finished.report.title) = (Some(call.id.clone()), call.title.clone());
        tracing::info!(parent: &call.span, title = summary::without_quotes(&call.title), "{}", finished.report.for_log());
        let observer = self.observer();
        let kept = observer.iter().flat_map(|observer| observer.close_views(call, &finished.report));
        finished.report.notes.extend(kept.map(Note::AdjustmentsKept).collect::<Vec<_>>());
        let finished = Arc::new(finished);
        if call.is_owed()
            && self.context.editor.is_some()
            && !matches!(
                finished.report.ending,
                Ending::Withdrawn(Withdrawal::CallerLeft | Withdrawal::Approved)
            )
        {
            uncollected::sync(call, &finished, SystemTime::now());
        }
        // Only now, as a person who sees the message may quit at once.
        observer.iter().for_each(|observer| observer.ended(call, &finished.report));
        call.end(finished);
        self.calls.prune();
    }
}
