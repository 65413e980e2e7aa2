//! With no editor, the MCP client asks the person.

use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::{ElicitRequestParams, ElicitationAction, ElicitationSchema};
use rmcp::service::RequestContext;

use super::codex;
use crate::failure::{Code, Failure};
use crate::link::Reviewer;
use crate::review::Proposal;
use crate::text::words::{backticks_round, visible};

/// No one may accept what they were not shown. Claude Code shows three lines of a question, and cuts each at the
/// terminal's edge, which leaves this many of 80 columns.
const MOST_LINES: usize = 3;
const MOST_COLUMNS: usize = 72;
/// A diff that fits is far smaller, but for its context.
const MOST_DIFF_BYTES: usize = 16 << 10;
/// With approvals off, Codex declines by itself within milliseconds.
const LEAST_READING_TIME: Duration = Duration::from_millis(500);

pub fn reviewer(context: &RequestContext<RoleServer>, wait: Duration) -> Option<Reviewer> {
    // A client that names neither mode has forms.
    context.client_capabilities()?.elicitation.filter(|modes| modes.form.is_some() || modes.url.is_none())?;
    let (peer, may_decline_by_itself) = (context.peer.clone(), codex::is_calling(context));
    Some(Reviewer {
        wait,
        is_present: false,
        ask: Box::new(move |plan| {
            Box::pin(async move {
                // The question goes through the agent's own program.
                if plan.has_secrets && !plan.proposal.changes.iter().all(|change| change.is_new()) {
                    return Err(no_reviewer("the diff may show secrets"));
                }
                let message = question(&plan.proposal)
                    .ok_or_else(|| no_reviewer("the client's prompt cannot show this whole diff"))?;
                let requested_schema = ElicitationSchema::builder()
                    .optional_string_with("reason", |reason| {
                        reason.title("Reason").description("Optional, for the agent")
                    })
                    .build()
                    .map_err(no_reviewer)?;
                let params =
                    ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema };
                let asked = Instant::now();
                let answer = peer
                    .create_elicitation(params)
                    .await
                    .map_err(|cause| no_reviewer(&format!("the client could not ask: {cause}")))?;
                let is_automatic = may_decline_by_itself && asked.elapsed() < LEAST_READING_TIME;
                let reason = answer.content.and_then(|content| Some(content["reason"].as_str()?.to_string()));
                match answer.action {
                    ElicitationAction::Accept => Ok(plan.proposal.accepted_whole(reason)),
                    ElicitationAction::Decline if !is_automatic => Ok(plan.proposal.rejected(reason)),
                    _ => Err(no_reviewer(
                        "the client's question was closed unanswered, as it is in a headless run",
                    )),
                }
            })
        }),
    })
}

fn no_reviewer(cause: &str) -> Failure {
    Code::NoReviewer.because(format!(
        "No one has reviewed this edit, and nothing changed: no editor has the workspace open, and {cause}. Ask the \
         person to open it in an editor with redline, then repeat the call."
    ))
}

/// `None` unless all of the change fits.
fn question(proposal: &Proposal) -> Option<String> {
    let [change] = &proposal.changes[..] else { return None };
    if change.operation.removes() || change.diff().hunks.len() > 1 {
        return None;
    }
    let mut diff = String::new();
    change.write_patch(&mut diff, MOST_DIFF_BYTES);
    if diff.len() > MOST_DIFF_BYTES {
        return None;
    }
    let rows: Vec<&str> =
        diff.split_terminator('\n').skip_while(|row| !row.starts_with("@@")).skip(1).collect();
    let is_change = |row: &&str| row.starts_with(['-', '+']);
    let changed = &rows[rows.iter().position(is_change)?..=rows.iter().rposition(is_change)?];
    // A CR on only some lines is a change of endings, and stays to be shown.
    let crlf = changed.iter().all(|row| row.ends_with('\r'));
    let changed = changed.iter().map(|row| if crlf { &row[..row.len() - 1] } else { row });
    let head = match change.is_new() {
        true => format!("Create {}?", change.name),
        false => format!("Change {}:{}?", change.name, change.first_changed_line() + 1),
    };
    let lines = [&*head].into_iter().chain(proposal.notes.iter().map(String::as_str)).chain(changed);
    let lines: Vec<String> = lines.map(literal).collect();
    (lines.len() <= MOST_LINES && lines.iter().all(|line| most_columns(line) <= MOST_COLUMNS))
        .then(|| lines.join("\n"))
}

/// Some clients render Markdown, which would hide a tag, a link's target, or the sign before a blank.
fn literal(line: &str) -> String {
    let line = visible(line);
    if line.contains(['<', '[']) || line.chars().nth(1).is_some_and(char::is_whitespace) {
        let quote = backticks_round(&line, 1);
        let gap = if line.ends_with('`') { " " } else { "" };
        return format!("{quote}{gap}{line}{gap}{quote}");
    }
    line.into()
}

fn most_columns(line: &str) -> usize {
    line.chars().map(|c| if c == '\t' { 8 } else { 1 + usize::from(!c.is_ascii()) }).sum()
}
