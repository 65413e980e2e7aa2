//! Takes an approved plan to its outcome, trying again while its files change under it.

use std::sync::Arc;

use super::commit::paths;
use super::landing::keeps_changing;
use super::{Outcome, Placed, Plan, SMALL_BYTES, Session, off_thread, off_thread_if_large, text_bytes};
use crate::control::Control;
use crate::review::summary::ReviewSummary;
use crate::review::{Taken, Verdict};
use crate::workspace::history;
use crate::workspace::transaction::WriteError;

const MOST_ATTEMPTS: usize = 50;

/// The files of `plan` as the reviewer took them.
pub(super) fn accepted(plan: &Plan, taken: Vec<Taken>) -> Vec<Placed> {
    let file = |(file, taken): (&Placed, Taken)| {
        Some(Placed { place: file.place.clone(), change: file.change.as_taken(taken)? })
    };
    plan.files.iter().zip(taken).filter_map(file).collect()
}

/// Has another core make what a large outcome needs, while the commit waits for the disk or the editor.
fn prepare_outcome(plan: &Plan) {
    if text_bytes(&plan.files) >= SMALL_BYTES {
        let (order, changes) = (plan.order.clone(), plan.proposal.changes.clone());
        tokio::task::spawn_blocking(move || {
            let mut wanted = order.request.diff_bytes;
            for change in changes {
                if wanted > 0 {
                    wanted = wanted.saturating_sub(change.diff().blocks.inserted().len());
                }
                if order.request.tracks {
                    change.digests();
                }
            }
        });
    }
}

impl Session {
    /// No one saw this plan, so where a file has changed the tool simply runs again.
    pub(super) async fn commit_unreviewed(self: Arc<Self>, mut plan: Plan, control: Control) -> Outcome {
        prepare_outcome(&plan);
        let committed = async {
            let mut turn = self.turns.take(paths(&plan.files)).await;
            let mut turn_among_processes = None;
            for attempt in 1.. {
                control.check()?;
                match self.commit(&plan.order, plan.files.clone(), plan.replacements).await {
                    Ok(done) => return Ok(done),
                    Err(WriteError::Failed(failure)) => return Err(failure),
                    Err(WriteError::Stale(name)) if attempt == MOST_ATTEMPTS => {
                        return Err(keeps_changing(&name));
                    }
                    Err(WriteError::Stale(_)) => {}
                }
                if turn_among_processes.is_none() && plan.files[0].place.buffer.is_none() {
                    let path = plan.files[0].path().to_path_buf();
                    turn_among_processes = off_thread(move || history::take_turn(&path)).await?;
                }
                let before = paths(&plan.files);
                plan = self.plan_again(plan.order.clone(), plan.proposal.id.clone(), &control).await?;
                if paths(&plan.files) != before {
                    drop((turn, turn_among_processes.take()));
                    turn = self.turns.take(paths(&plan.files)).await;
                }
            }
            unreachable!("the last attempt returns")
        };
        let outcome = match committed.await {
            Ok(done) => {
                let bytes = text_bytes(&plan.files);
                off_thread_if_large(bytes, move || {
                    Outcome::applied(&plan, &plan.files, done, &ReviewSummary::default(), None)
                })
                .await
            }
            Err(failure) => Err(failure),
        };
        outcome.unwrap_or_else(Outcome::failed)
    }

    pub(super) async fn commit_verdict(self: Arc<Self>, plan: Arc<Plan>, verdict: Verdict) -> Outcome {
        let (taken, reason) = match verdict {
            Verdict::Reject { reason } => return Outcome::rejected(&plan, reason),
            Verdict::Accept { taken, reason } => (taken, reason),
        };
        let own_plan = plan.clone();
        let (account, files) = match off_thread(move || {
            (ReviewSummary::new(&own_plan.proposal, &taken), accepted(&own_plan, taken))
        })
        .await
        {
            Ok(accounted) => accounted,
            Err(failure) => return Outcome::failed(failure),
        };
        if files.is_empty() {
            return Outcome::rejected(&plan, reason);
        }
        let _turn = self.turns.take(paths(&files)).await;
        let mut committed = Err(WriteError::Stale(String::new()));
        for _ in 0..MOST_ATTEMPTS {
            committed = match self.rebase_all(&plan.order, &files).await {
                Ok(rebased) => {
                    self.commit(&plan.order, rebased, plan.replacements.saturating_sub(account.dropped_edits))
                        .await
                }
                Err(failure) => Err(failure.into()),
            };
            if !matches!(committed, Err(WriteError::Stale(_))) {
                break;
            }
        }
        let outcome = off_thread(move || match committed {
            Ok(done) => Outcome::applied(&plan, &files, done, &account, reason),
            Err(WriteError::Stale(name)) => {
                Outcome::failed_after_review(keeps_changing(&name), &files, &account)
            }
            Err(WriteError::Failed(failure)) => Outcome::failed_after_review(failure, &files, &account),
        });
        outcome.await.unwrap_or_else(Outcome::failed)
    }
}
