//! Plans a call and starts it on its way, or joins it to the same call made earlier.

use std::sync::Arc;

use tokio::time::timeout;
use tracing::Instrument;

use super::call::{CallHandle, Stage};
use super::carry_out::{self, Approved};
use super::plan::{CheckedRequest, Plan};
use super::report::Withdrawal;
use super::request::{Approval, Opening, Request};
use super::service::Session;
use super::snapshot::text_bytes;
use super::{builds_on, hand_over, new_errors, repeats, summary};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::tasks::{OnDrop, off_thread, off_thread_if_large};
use crate::text::Digest;

enum Planned {
    Earlier(Arc<CallHandle>),
    New(Box<Plan>),
}

impl Session {
    /// Dropping the future stops the planning.
    pub async fn submit(self: &Arc<Self>, request: Request, control: &Control) -> Result<Arc<CallHandle>> {
        let (id, key) = (self.calls.next_id(), request.key());
        let span = tracing::info_span!(parent: None, "call", id);
        let stop = OnDrop(Some(|| control.cancel()));
        let planned = self.join_or_plan(request, key, id, control).instrument(span.clone()).await;
        stop.disarm();
        let plan = match planned
            .inspect_err(|failure| tracing::info!(parent: &span, code = %failure.code, "failed"))?
        {
            Planned::Earlier(call) => return Ok(call),
            Planned::New(plan) => plan,
        };
        control.check()?;
        match plan.request.policy.approval {
            Approval::DryRun => {
                let call = CallHandle::of(&plan, None, Stage::Committing);
                let report =
                    off_thread_if_large(text_bytes(&plan.files), move || carry_out::dry_run(&plan)).await?;
                call.end(Arc::new(report.into()));
                Ok(call)
            }
            Approval::Given => {
                let call = self.calls.add_committing(key, &plan);
                let approved = Approved::whole(Arc::from(plan));
                self.finish(&call, carry_out::approval(self.context.clone(), approved, control.clone()));
                Ok(call)
            }
            _ if self.is_closed() => {
                Err(Code::NotApplied.because("The editor is quitting, and nothing was applied. Try again."))
            }
            Approval::Review => {
                let (call, is_new) = self.calls.add_waiting(key, *plan)?;
                if is_new {
                    let title = summary::without_quotes(&call.title);
                    tracing::info!(parent: &span, title, "waiting for review");
                    call.plan().into_iter().for_each(|plan| new_errors::while_waiting(&self.context, &plan));
                    self.observer().into_iter().for_each(|observer| observer.waiting(&call));
                }
                Ok(call)
            }
        }
    }

    async fn join_or_plan(
        self: &Arc<Self>,
        request: Request,
        key: Option<Digest>,
        id: String,
        control: &Control,
    ) -> Result<Planned> {
        self.context.await_reopening().await;
        let mut typing = self.buffers().watch_changes();
        let plan = {
            let (session, control) = (self.clone(), control.clone());
            move |request: Arc<CheckedRequest>| {
                let (context, waiting) = (&session.context, session.calls.waiting_plans());
                let sharing = if request.policy.approval.needs_verdict() { &waiting[..] } else { &[] };
                let plan = Plan::new(context, request.clone(), id.clone(), sharing, &control)
                    .map_err(|failure| builds_on::explain(context, &request, &waiting, failure, &control))?;
                if !plan.request.policy.applies {
                    hand_over::check(&session.context, &plan)?;
                }
                Result::<_>::Ok(Planned::New(plan.into()))
            }
        };
        let (session, first_plan) = (self.clone(), plan.clone());
        let (request, planned) = off_thread(move || {
            let request = Arc::new(CheckedRequest::new(&session.context, request)?);
            let planned = session
                .earlier(key, &request)
                .map_or_else(|| first_plan(request.clone()), |call| Ok(Planned::Earlier(call)));
            Ok((request, planned))
        })
        .await??;
        // The person's command may be for text that they have just typed, and that has yet to reach us.
        let lag = self.context.editor.as_ref().map(|editor| editor.typing_lag());
        let lag = lag.filter(|lag| !lag.is_zero() && request.policy.opening == Opening::Open);
        let is_miss =
            |code| matches!(code, Code::NoMatch | Code::CountMismatch | Code::InvalidRange | Code::NoChange);
        match (planned, lag) {
            (Err(failure), Some(lag)) if is_miss(failure.code) => {
                match timeout(lag, typing.changed()).await {
                    Ok(_) => off_thread(move || plan(request)).await?,
                    Err(_) => Err(failure),
                }
            }
            (planned, _) => planned,
        }
    }

    fn earlier(&self, key: Option<Digest>, request: &CheckedRequest) -> Option<Arc<CallHandle>> {
        let (key, policy) = (key?, &request.policy);
        let earlier = (policy.approval != Approval::DryRun).then(|| {
            repeats::earlier_call(
                &self.context,
                self.calls.meant_by(key, &policy.caller),
                key,
                &policy.caller,
            )
        })??;
        // Approval given now takes the place of the review, so the edit cannot land twice.
        (policy.approval != Approval::Given || !self.withdraw(&earlier, Withdrawal::Approved))
            .then_some(earlier)
    }
}
