//! Takes a verdict to each proposal that it is about.

use std::sync::Arc;

use super::apply_in_editor;
use super::call::CallHandle;
use super::carry_out::{self, Approved};
use super::plan::Plan;
use super::preview::{self, Previewed};
use super::report::Ending;
use super::review::Decision;
use super::service::Session;
use crate::control::Control;
use crate::failure::Code;
use crate::review::{Feedback, Rest, Verdict};
use crate::workspace::unreviewed::{Folder, Store};

/// A call that has stopped waiting, with the verdict on it.
struct Decided {
    call: Arc<CallHandle>,
    plan: Arc<Plan>,
    verdict: Verdict,
}

impl Session {
    /// Carries out a verdict on `call` and on those that were reviewed with it, after calling `if_first`. Returns the
    /// calls that it has decided, which are none if `call` has had a verdict already.
    pub fn decide(
        self: &Arc<Self>,
        call: &Arc<CallHandle>,
        decision: Decision,
        if_first: impl FnOnce(),
    ) -> Vec<Arc<CallHandle>> {
        if call.take_plan().is_none() {
            return Vec::new();
        }
        if_first();
        let Decision { shares, reason, rest } = decision;
        let (mut decided, mut unclaimed) = (Vec::new(), Vec::new());
        for (plan, mut verdict) in shares {
            if plan.has_secrets {
                verdict.feedback.comments.iter_mut().for_each(|comment| comment.line_text = None);
            }
            let still_waiting =
                |id| self.calls.find_waiting(id).ok().filter(|(it, _)| it.take_plan().is_some());
            match &plan.proposal.id {
                id if *id == call.id => decided.push(Decided { call: call.clone(), plan, verdict }),
                id => match still_waiting(id) {
                    Some((call, _)) => decided.push(Decided { call, plan, verdict }),
                    None => unclaimed.extend(verdict.feedback.comments),
                },
            }
        }
        decided.extend(self.decide_rest(call, rest));
        share_feedback(&mut decided, Feedback { comments: unclaimed, ..reason.into() });

        let (mut calls, seen) = (Vec::<Arc<CallHandle>>::new(), decided.len());
        if rest == Some(Rest::Afterwards) && decided[0].verdict.is_accepted {
            decided.extend(self.let_rest_through(&decided[0]));
        }
        for (index, Decided { call, plan, verdict }) in decided.into_iter().enumerate() {
            tracing::info!(parent: &call.span, accepted = verdict.is_accepted, "decided");
            let (context, earlier) = (self.context.clone(), calls.last().cloned());
            self.finish(&call, async move {
                // They may share a file, and were checked to fit in this order.
                if let Some(earlier) = earlier {
                    earlier.finished().await;
                }
                match index < seen {
                    true => carry_out::verdict(context, plan, verdict).await,
                    false => {
                        carry_out::approval(context, Approved::let_through(plan), Control::default()).await
                    }
                }
            });
            calls.push(call);
        }
        calls
    }

    /// What a verdict on `call` says of its agent's other proposals.
    fn decide_rest(&self, call: &CallHandle, rest: Option<Rest>) -> Vec<Decided> {
        let reject = |call: Arc<CallHandle>| {
            let plan = call.take_plan()?;
            Some(Decided { call, verdict: plan.proposal.rejected(None), plan })
        };
        match rest {
            Some(Rest::Reject) => self.calls.others_of_agent(call).into_iter().filter_map(reject).collect(),
            Some(Rest::Afterwards) | None => Vec::new(),
        }
    }

    /// Lets the agent's edits land unreviewed until its turn ends, starting with those that wait.
    fn let_rest_through(&self, Decided { call, plan, .. }: &Decided) -> Vec<Decided> {
        // The agent goes on as soon as it has the verdict, so this cannot wait.
        let note = |conversation: &str| {
            let mut store = Store::open(&Folder::around(plan.files[0].snapshot.target.root())?.root)?;
            store.let_through(conversation);
            store.save()
        };
        if let Some(Err(error)) = call.policy.conversation.as_deref().map(note) {
            tracing::warn!(%error, "cannot let the rest of a turn through");
        }
        let accept = |call: Arc<CallHandle>| {
            let plan = call.take_plan()?;
            Some(Decided { call, verdict: plan.proposal.accepted_whole(None), plan })
        };
        self.calls.others_of_agent(call).into_iter().filter_map(accept).collect()
    }

    /// Shows `call` in the editor's own preview until it has a verdict. The caller queues previews.
    /// Returns `false` where its files have changed so that only another view can show it.
    pub async fn preview(self: &Arc<Self>, call: &Arc<CallHandle>) -> bool {
        let (context, Some(editor)) = (self.context.clone(), self.context.editor.as_deref()) else {
            return false;
        };
        while let Some(plan) = call.plan() {
            match preview::show(&context, editor, plan.clone()).await {
                Ok(Previewed::Outdated) => {}
                Ok(Previewed::Discarded) => {
                    let verdict = plan.proposal.rejected(None);
                    self.decide(call, Decision::on(plan, verdict), || {});
                }
                Ok(Previewed::Applied(applied)) if call.take_plan().is_some() => {
                    let (approved, commit) = *applied;
                    self.finish(call, async move {
                        carry_out::conclude(&context, approved, commit.record().await?).await
                    });
                    return true;
                }
                // A preview cannot be closed from here, so one that was withdrawn meanwhile can still be applied.
                Ok(Previewed::Applied(applied)) => {
                    if !matches!(call.finished().await.report.ending, Ending::Committed) {
                        apply_in_editor::take_back(&context, applied.0.files).await;
                    }
                }
                Err(failure) if failure.code == Code::Conflict => return false,
                Err(failure) => self.fail(call, failure),
            }
        }
        true
    }
}

/// A conversation hears `feedback` once. Commands may each come from another agent, so each gets the reason.
fn share_feedback(decided: &mut [Decided], feedback: Feedback) {
    let is_one_conversation = decided[0].call.policy.conversation.is_some();
    let has_words = !feedback.is_empty() || decided.iter().any(|it| !it.verdict.feedback.is_empty());
    for Decided { verdict, .. } in &mut decided[1..] {
        if !is_one_conversation {
            verdict.feedback.add(feedback.reason.clone());
        }
    }
    decided[0].verdict.feedback.add(feedback);
    for Decided { verdict, .. } in decided {
        verdict.feedback.is_elsewhere = has_words && is_one_conversation && verdict.feedback.is_empty();
    }
}
