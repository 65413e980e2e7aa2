//! With no editor, the MCP client asks the person.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ElicitRequestParams, ElicitationAction, ElicitationSchema};
use rmcp::service::RequestContext;

use crate::failure::{Code, Result};
use crate::link::Reviewer;
use crate::review::{Proposal, Verdict};
use crate::text::words::{fenced, visible};

/// A prompt cannot show more, and no one may accept what they were not shown.
const MOST_DIFF_BYTES: usize = 256 << 10;

pub fn reviewer(context: &RequestContext<RoleServer>, wait: Duration) -> Option<Reviewer> {
    // A client that names neither mode has forms.
    context.client_capabilities()?.elicitation.filter(|modes| modes.form.is_some() || modes.url.is_none())?;
    let peer = context.peer.clone();
    Some(Reviewer {
        wait,
        is_present: false,
        ask: Box::new(move |plan| {
            Box::pin(async move {
                let no_reviewer = |cause: String| {
                    Code::NoReviewer.because(format!("The client could not ask the person ({cause}). Open the workspace in an editor with redline, then repeat the call."))
                };
                // The question goes through the agent's own program.
                if plan.has_secrets && !plan.proposal.changes.iter().all(|change| change.is_new()) {
                    return Err(no_reviewer("the diff may show secrets".into()));
                }
                let requested_schema = ElicitationSchema::builder()
                    .optional_string_with("reason", |reason| {
                        reason.title("Reason").description("Optional, for the agent")
                    })
                    .build()
                    .map_err(|cause| no_reviewer(cause.into()))?;
                let params = ElicitRequestParams::FormElicitationParams {
                    meta: None,
                    message: prompt(&plan.proposal).map_err(no_reviewer)?,
                    requested_schema,
                };
                let answer =
                    peer.create_elicitation(params).await.map_err(|cause| no_reviewer(cause.to_string()))?;
                let reason = answer.content.and_then(|content| Some(content["reason"].as_str()?.to_string()));
                Ok(match answer.action {
                    ElicitationAction::Accept => plan.proposal.accepted_whole(reason),
                    _ => Verdict::Reject { reason },
                })
            })
        }),
    })
}

fn prompt(proposal: &Proposal) -> Result<String, String> {
    let mut diff = String::new();
    proposal.changes.iter().for_each(|change| change.write_patch(&mut diff, MOST_DIFF_BYTES));
    if diff.len() > MOST_DIFF_BYTES {
        return Err(format!("the diff is over {} KiB", MOST_DIFF_BYTES >> 10));
    }
    let head = [format!("{}?", proposal.headline())].into_iter().chain(proposal.notes.iter().cloned());
    Ok(head.map(|line| format!("{}\n", visible(&line))).collect::<String>() + &fenced("diff", diff.lines()))
}
