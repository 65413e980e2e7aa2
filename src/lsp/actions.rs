//! Code actions: the verdicts in a proposal's file, and the way to a waiting review from any other.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{self, Error};

use super::server::Server;
use super::views::{Form, ProposalFile};
use super::{commands, workspace_edit};
use crate::review::{copy, editable_diff};
use crate::session::{Plan, off_thread_if_large};
use crate::text::Edits;
use crate::text::positions::Span;
use crate::text::words::visible;
use crate::workspace::buffers::Buffer;

/// Helix sorts this kind first, and preselects the first.
pub const REVIEW_KIND: &str = "quickfix";
pub const REWRITE_KIND: &str = "refactor.rewrite";
const MOST_REVIEW_ACTIONS: usize = 5;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    text_document: Document,
    range: Span,
    #[serde(default)]
    context: Context,
}

#[derive(Deserialize)]
struct Document {
    uri: String,
}

#[derive(Default, Deserialize)]
struct Context {
    only: Option<Vec<String>>,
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

/// Zed does not run the command of an action that has an edit too, so each has one or the other.
pub fn with_command(title: &str, kind: &str, command: &str, arguments: Value) -> Value {
    let title = visible(title);
    json!({ "title": title, "kind": kind, "command": { "title": title, "command": command, "arguments": arguments } })
}

impl Server {
    pub async fn code_actions(self: Arc<Self>, params: Params) -> jsonrpc::Result<Vec<Value>> {
        let Some((path, buffer)) = self.session.buffers.by_uri(&params.text_document.uri) else {
            return Ok(Vec::new());
        };
        let bytes = buffer.rope.len();
        let actions = move || {
            let (wants_review, mut actions) = (params.context.wants(REVIEW_KIND), Vec::new());
            if let Some(file) = self.views.files.at(&path) {
                self.views.set_shown(&file.id, true);
                return if wants_review {
                    self.verdict_actions(&file, &buffer, params.range.start.line)
                } else {
                    actions
                };
            }
            if wants_review {
                actions = self.review_actions(&path);
            }
            if params.context.wants(REWRITE_KIND) {
                actions.extend(self.rewrite_actions(&path, &buffer, params.range));
            }
            actions
        };
        off_thread_if_large(bytes, actions).await.map_err(|_| Error::internal_error())
    }

    fn review_actions(&self, path: &Path) -> Vec<Value> {
        let mut plans = self.session.desk.waiting_plans();
        plans.sort_by_cached_key(|plan| !plan.files.iter().any(|file| file.path() == path));
        let action = |plan: &Arc<Plan>| {
            let title = if plan.order.request.is_form {
                plan.proposal.title.clone()
            } else {
                plan.proposal.headline()
            };
            with_command(
                &format!("Review proposal: {title}"),
                REVIEW_KIND,
                commands::REVIEW,
                json!([plan.proposal.id]),
            )
        };
        plans.iter().take(MOST_REVIEW_ACTIONS).map(action).collect()
    }

    fn verdict_actions(&self, file: &ProposalFile, buffer: &Buffer, line: usize) -> Vec<Value> {
        let verdict = |title, command| with_command(title, REVIEW_KIND, command, json!([file.id]));
        let mut actions = vec![verdict("Accept all", commands::ACCEPT)];
        if let (Ok((_, plan)), Ok(text)) = (self.session.desk.find_waiting(&file.id), buffer.text("")) {
            let removals = match file.form {
                Form::Diff => {
                    let whole_file = editable_diff::file_at(&text, line).filter(|_| plan.files.len() > 1);
                    [editable_diff::hunk_at(&text, line), whole_file]
                        .map(|part| part.map(|range| Edits::one(range, "")))
                }
                Form::Copy => [copy::rejecting_hunk(&plan.proposal.changes[0], &text, line), None],
                Form::Replacement => [None, None],
            };
            for (title, edits) in ["Reject this hunk", "Reject this file"].into_iter().zip(removals) {
                actions.extend(edits.map(|edits| json!({ "title": title, "kind": REVIEW_KIND, "edit": self.buffer_edit(buffer, &text, &edits) })));
            }
        }
        actions.push(verdict("Reject all", commands::REJECT));
        actions
    }

    /// A `WorkspaceEdit` of one open document, whose text is `text`.
    pub fn buffer_edit(&self, buffer: &Buffer, text: &str, edits: &Edits) -> Value {
        let edits = workspace_edit::text_edits(&self.profile, buffer, text, edits);
        workspace_edit::from_changes(
            &self.profile,
            vec![workspace_edit::document_change(&buffer.uri, Some(buffer.version), edits)],
        )
    }
}
