//! Code actions: the verdicts in a proposal's file, and the way to a waiting review from any other.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::Deserialize;
use serde_json::json;
use tower_lsp_server::gen_lsp_types::{CodeAction, CodeActionTriggerKind, TextDocumentIdentifier};
use tower_lsp_server::jsonrpc::{self, Error};

use super::command_names::{ACCEPT, MERGE, REJECT, REVIEW, REVIEW_KIND, action, with_command};
use super::server::Server;
use super::views::{Form, ProposalFile};
use super::{change_actions, panel, rewrites, skip_actions, undo_action, workspace_edit};
use crate::review::{Rest, copy, diff_rows, editable_diff};
use crate::session::{Plan, titles};
use crate::tasks::off_thread_if_large;
use crate::text::positions::Span;
use crate::text::{Edits, lines};
use crate::workspace::baseline::SyncState;
use crate::workspace::buffer::Buffer;

const MOST_REVIEW_ACTIONS: usize = 5;

/// It leaves out other servers' diagnostics, one of which could otherwise make the whole request unreadable.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    text_document: TextDocumentIdentifier,
    range: Span,
    #[serde(default)]
    context: Context,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    only: Option<Vec<String>>,
    trigger_kind: Option<CodeActionTriggerKind>,
}

impl Context {
    fn wants(&self, kind: &str) -> bool {
        let covers = |only: &String| {
            only.is_empty()
                || kind
                    .strip_prefix(only.as_str())
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.only.as_ref().is_none_or(|only| only.is_empty() || only.iter().any(covers))
    }
}

pub async fn code_actions(
    server: Arc<Server>,
    Params { text_document, range, context }: Params,
) -> jsonrpc::Result<Vec<CodeAction>> {
    match context.trigger_kind {
        Some(CodeActionTriggerKind::Invoked) => server.window.mark_action(),
        _ => server.window.mark_used_unless_echo(),
    }
    let Some(buffer) = server.session.buffers().by_uri(text_document.uri.as_ref()) else {
        return Ok(Vec::new());
    };
    let bytes = buffer.mirror.rope.len();
    let reverting = match context.wants("refactor.rewrite") {
        true => undo_action::actions(&server, &buffer, range.start.line).await,
        false => Vec::new(),
    };
    let actions = move || {
        let (wants_review, mut actions) = (context.wants("quickfix"), Vec::new());
        let offset = |place| buffer.mirror.counting.offset(&buffer.mirror.rope, place).unwrap_or(bytes);
        let selection = offset(range.start)..offset(range.end);
        if let Some(file) = server.views.files.at(&buffer.path) {
            server.views.set_shown(&file.id, true);
            return if wants_review { verdict_actions(&server, &file, &buffer, selection) } else { actions };
        }
        if let Some(panel) = server.panels.at(&buffer.path) {
            return if wants_review {
                panel::actions::inside(&server, &panel, &buffer, selection)
            } else {
                actions
            };
        }
        if wants_review {
            actions = review_actions(&server, &buffer.path);
            actions.extend(merge_action(&server, &buffer.path));
            actions.extend(change_actions::actions(&server, &buffer.path, range.start.line));
        }
        if context.wants("refactor.rewrite") {
            let is_asked = context.trigger_kind != Some(CodeActionTriggerKind::Automatic);
            actions.extend(rewrites::actions(&server, &buffer, range, is_asked));
            actions.extend(reverting);
        }
        actions
    };
    off_thread_if_large(bytes, actions).await.map_err(|_| Error::internal_error())
}

fn merge_action(server: &Server, path: &Path) -> Option<CodeAction> {
    let buffer = server.session.buffers().checked(path)?;
    let can_merge = buffer.baseline.has_disk_changed()
        && buffer.baseline.disk.stamp.is_some()
        && buffer.sync_state() == SyncState::Diverged;
    can_merge
        .then(|| with_command("Merge the change on disk", REVIEW_KIND, MERGE, vec![(*buffer.uri).into()]))
}

fn review_actions(server: &Server, path: &Path) -> Vec<CodeAction> {
    let plans = server.session.calls.waiting_plans();
    let titles = titles(&plans, |plan| plan.proposal.headline());
    let mut listed: Vec<_> = plans.iter().zip(titles).collect();
    listed.sort_by_cached_key(|(plan, _)| !plan.files.iter().any(|file| file.path() == path));
    let action = |(plan, title): (&Arc<Plan>, String)| {
        let id = plan.proposal.id.as_str();
        with_command(&format!("Review proposal: {title}"), REVIEW_KIND, REVIEW, vec![id.into()])
    };
    listed.into_iter().take(MOST_REVIEW_ACTIONS).map(action).collect()
}

/// It is offered where the agent has proposals besides those in `file`.
fn rest_action(server: &Server, file: &ProposalFile) -> Option<CodeAction> {
    let calls = &server.session.calls;
    let others = calls.others_of_agent(&calls.find_waiting(&file.id).ok()?.0);
    let argument = json!({ "id": file.id, "rest": Rest::Reject });
    let has_more = others.iter().any(|call| !file.review.holds(&call.id));
    has_more.then(|| with_command("Reject the rest", REVIEW_KIND, REJECT, vec![argument]))
}

fn verdict_actions(
    server: &Server,
    file: &ProposalFile,
    buffer: &Buffer,
    selection: Range<usize>,
) -> Vec<CodeAction> {
    let verdict = |title, command| with_command(title, REVIEW_KIND, command, vec![file.id.as_str().into()]);
    let text = buffer.text("").unwrap_or_default();
    let (changes, cursor) = (&file.review.shown.changes, selection.start.min(text.len()));
    let line = lines::count_breaks(&text[..cursor]);
    let removal = |part: Option<_>| part.map(|range| Edits::one(range, ""));
    let (resolutions, removals) = match file.form {
        Form::Diff => (
            [editable_diff::taking_proposed(&text, line), editable_diff::keeping_current(&text, line)],
            [
                editable_diff::hunk_at(&text, line),
                editable_diff::file_at(&text, line).filter(|_| changes.len() > 1),
            ]
            .map(removal),
        ),
        Form::Copy => (
            [copy::taking_proposed(&text, line), copy::keeping_current(&text, line)],
            [copy::rejecting_hunk(&changes[0], &text, line).filter(|_| !text.is_empty()), None],
        ),
    };
    let skips = skip_actions::at_ends(&text, &selection, |at| {
        (file.form == Form::Diff).then(|| diff_rows::skipping_match(&file.review.shown, &text, at))?
    });
    let edit = |(title, edits): (&str, Option<Edits>)| {
        let edit = Some(workspace_edit::of_buffer(&server.client.profile, buffer, &text, &edits?));
        Some(CodeAction { edit, ..action(title, REVIEW_KIND) })
    };
    let edits =
        |titles: [&'static str; 2], edits: [Option<Edits>; 2]| titles.into_iter().zip(edits).filter_map(edit);
    let [accept, skip_ending, hunk, whole_file, reject] = match file.review.shown.is_unreviewed {
        true => [
            "Keep all that is left here",
            ", to revert it",
            "Drop this hunk, to revert it",
            "Drop this file, to revert it",
            "Revert all",
        ],
        false => ["Accept all", "", "Reject this hunk", "Reject this file", "Reject all"],
    };
    let afterwards = file.review.plan.request.policy.conversation.is_some().then(|| {
        let argument = json!({ "id": file.id, "rest": Rest::Afterwards });
        with_command("Accept, and review the rest afterwards", REVIEW_KIND, ACCEPT, vec![argument])
    });
    let again = file.has_new_clash.load(Relaxed).then(|| verdict("Review again", REVIEW));
    again
        .into_iter()
        .chain(edits(["Take the proposed lines", "Keep the current lines"], resolutions))
        .chain([verdict(accept, ACCEPT)])
        .chain(
            skips
                .into_iter()
                .filter_map(|(title, edits)| edit((&format!("{title}{skip_ending}"), Some(edits)))),
        )
        .chain(edits([hunk, whole_file], removals))
        .chain([verdict(reject, REJECT)])
        .chain(afterwards)
        .chain(rest_action(server, file))
        .collect()
}
