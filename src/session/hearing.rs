//! A caller waiting for an outcome.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::{Approval, Caller, OnDrop, Outcome, Session, Status, Ticket};
use crate::control::Control;
use crate::text::Digest;

/// A commit is quick unless the editor is blocked, so it is worth this much past the caller's own wait.
const COMMIT_PATIENCE: Duration = Duration::from_secs(5);
/// With no review, no one may be there to save.
const UNREVIEWED_SAVE_GRACE: Duration = Duration::from_secs(1);

impl Session {
    /// The outcome, or `pending` after `wait`. Dropping the future withdraws a proposal that no one else
    /// waits for, so that an edit whose caller gave up never lands.
    pub async fn hear(self: &Arc<Self>, ticket: &Arc<Ticket>, wait: Duration, control: &Control) -> Outcome {
        let deadline = Instant::now() + wait.min(Duration::from_secs(365 * 24 * 3600));
        ticket.hearers.fetch_add(1, Relaxed);
        let give_up = OnDrop(Some(|| {
            control.cancel();
            self.abandon(ticket);
        }));
        let _leave = OnDrop(Some(|| _ = ticket.hearers.fetch_sub(1, Relaxed)));
        if ticket.plan().is_some() {
            control.report(format!("Waiting for review: {}", ticket.title));
        }
        let mut heard = timeout_at(deadline, ticket.outcome()).await.ok();
        if heard.is_none() && ticket.plan().is_none() {
            // With no editor, the commit would die with the caller's process.
            let patience = if self.editor.is_some() { COMMIT_PATIENCE } else { Duration::MAX };
            heard = tokio::time::timeout(patience, ticket.outcome()).await.ok();
        }
        let outcome = match heard {
            None => {
                ticket.mark_told_pending();
                Outcome::pending(ticket)
            }
            Some(outcome) => {
                let mut outcome = Outcome::clone(&outcome);
                if outcome.status == Status::Applied && !outcome.saved {
                    let until = match (ticket.caller, ticket.approval) {
                        (Caller::Editor, _) => None,
                        (_, Approval::Given) => Some(Instant::now() + UNREVIEWED_SAVE_GRACE),
                        (_, Approval::Review) => Some(deadline.max(Instant::now() + UNREVIEWED_SAVE_GRACE)),
                    };
                    self.await_save(&mut outcome, until, control).await;
                }
                ticket.mark_heard();
                outcome
            }
        };
        give_up.disarm();
        outcome
    }

    /// A caller has gone for good.
    pub fn abandon(&self, ticket: &Arc<Ticket>) {
        if ticket.hearers.load(Relaxed) == 0 {
            self.withdraw(ticket, "Its caller gave up");
        }
    }

    /// Whether a call with `key` would join an earlier one.
    pub fn knows(&self, key: Digest) -> bool {
        self.desk.repeated(key, |outcome| self.still_unsaved(outcome)).is_some()
    }
}
