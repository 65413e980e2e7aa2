//! Explains an edit that misses because it was made for the text that a waiting proposal would leave.

use std::sync::Arc;

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::patching;
use super::plan::{CheckedRequest, Plan, Work};
use super::rebasing::rebase_file;
use super::request::{CallerId, Opening};
use super::snapshot::FileEdit;
use crate::change::Operation;
use crate::control::Control;
use crate::failure::{Code, Failure};
use crate::tools::Source;
use crate::workspace::guard::{Access, Guard};

/// Returns `failure`, or better words for it if `request` fits once one of the `waiting` plans is applied.
pub fn explain(
    context: &Context,
    request: &CheckedRequest,
    waiting: &[Arc<Plan>],
    failure: Failure,
    control: &Control,
) -> Failure {
    if !matches!(failure.code, Code::NoMatch | Code::CountMismatch | Code::InvalidRange | Code::FileNotFound)
    {
        return failure;
    }
    let (guard, loader) = (Guard::new(Access::Edit), Loader::new(context, &request.roots, Purpose::Reading));
    // Whether a guess fits would tell what a secret file is to hold.
    let mut candidates = waiting.iter().rev().filter(|plan| !plan.has_secrets);
    let Some(plan) = candidates.find(|plan| fits_after(&loader, &guard, request, plan, control)) else {
        return failure;
    };
    let (id, title, policy) = (&plan.proposal.id, &plan.proposal.title, &request.policy);
    let has_tool = policy.applies && policy.caller != CallerId::Commands && policy.opening != Opening::Open;
    let how = if has_tool { " with wait_for_review" } else { "" };
    let what =
        format!("builds on proposal {id} ({title}), which still waits for review, so nothing changed.");
    let step = format!("Wait for that verdict{how}, and send this edit again if that one is accepted.");
    let for_person = format!("This {what} Decide that one first.");
    failure.code.because(format!("This edit {what} {step}")).or_to_person(for_person)
}

fn fits_after(
    loader: &Loader,
    guard: &Guard,
    request: &CheckedRequest,
    plan: &Plan,
    control: &Control,
) -> bool {
    let text_after = |file: &FileEdit| Some(rebase_file(loader, file).ok()??.change.new_text());
    let as_planned = |path: &std::path::Path| {
        let ends_at = |file: &&FileEdit| {
            file.placement.destination.as_ref().unwrap_or(&file.snapshot.target).real() == path
        };
        plan.files
            .iter()
            .filter(|file| file.change.operation != Operation::Delete)
            .find(ends_at)
            .and_then(text_after)
    };
    match &request.work {
        Work::Tool { job, .. } => guard.vet(&request.roots, &job.path).is_ok_and(|target| {
            as_planned(target.real()).is_some_and(|text| {
                job.run(Source { name: target.name(), text: Some(&text), has_bom: false }, control).is_ok()
            })
        }),
        Work::Patch(patch) => {
            patching::would_fit(loader, guard, patch, &request.roots, &request.policy, as_planned, control)
        }
        _ => false,
    }
}
