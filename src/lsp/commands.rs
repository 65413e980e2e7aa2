//! `workspace/executeCommand`.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::ExecuteCommandParams;
use tower_lsp_server::jsonrpc::{self, Error, ErrorCode};

use super::command_names::{
    self, ACCEPT, FromAction, MERGE, ON_CHANGES, PANEL, PREFIX, REDO, REJECT, REVIEW, Typed, UNDO, is_absent,
};
use super::server::Server;
use super::views::{Cause, Choice};
use super::{change_commands, panel, workspace_edit};
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::link::KeyPress;
use crate::present::{self, Outcome, Reader, Status, Vocabulary, person};
use crate::review::Rest;
use crate::session::report::Ending;
use crate::session::{Approval, Direction, Policy, Report, Request, Sending, Task, text_bytes};
use crate::tasks::off_thread_if_large;
use crate::tools::Call;

/// The protocol's code for a valid request that failed.
const REQUEST_FAILED: i64 = -32803;
const READER: Reader = Reader::Person(Vocabulary::Parameters);

const VERDICT_WAIT: Duration = Duration::from_secs(10);
/// Helix gives up on a request after 20 s, silently.
const LONGEST_ANSWER: Duration = Duration::from_secs(15);

fn as_error(outcome: &Outcome) -> Error {
    let message = outcome.error.as_ref().map_or_else(String::new, |error| error.message.clone());
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: message.into(),
        data: Some(json!(outcome)),
    }
}

pub fn failure_as_error(failure: Failure) -> Error {
    as_error(&Outcome::new(failure.into(), READER))
}

pub async fn execute(
    server: Arc<Server>,
    ExecuteCommandParams { command, arguments, .. }: ExecuteCommandParams,
) -> jsonrpc::Result<Value> {
    if !command_names::all().contains(&command) {
        let names = command_names::all().join(", ");
        return Err(Error::invalid_params(format!("There is no command {command:?}. Use one of: {names}.")));
    }
    if command == command_names::KEY {
        server.listener.iter().for_each(|listener| listener.keys.announce());
        return Ok(Value::Null);
    }
    // A verdict key that is pressed twice must not keep the next proposal from opening.
    match command.as_str() {
        ACCEPT | REJECT => server.window.mark_used(),
        _ => server.window.mark_action(),
    }
    let mut arguments = arguments.unwrap_or_default().into_iter();
    let (first, second) = (arguments.next().unwrap_or_default(), arguments.next().unwrap_or_default());
    let typed = Typed::deserialize(&second).ok();
    let from_action = FromAction::deserialize(&second).ok();
    // Only a model's failures count as mistakes, and not what a person has typed or picked.
    let mut may_be_model = false;
    let report = match command.as_str() {
        command @ (REVIEW | ACCEPT | REJECT) => review(&server, command, &first, &second).await,
        command if ON_CHANGES.contains(&command) => {
            match change_commands::execute(&server, command, first).await {
                Ok(result) => return Ok(result),
                Err(failure) => Err(failure),
            }
        }
        PANEL => match panel::execute(&server, first).await {
            Ok(panel::Answer::Opened(uri)) => return Ok(json!({ "uri": uri })),
            Ok(panel::Answer::Changed(report)) => Ok(Some(*report)),
            Ok(panel::Answer::Done) => Ok(None),
            Err(failure) => Err(failure),
        },
        MERGE => merge(&server, &first).await.map(|()| None),
        command @ (UNDO | REDO) => {
            let direction = if command == UNDO { Direction::Undo } else { Direction::Redo };
            let task = Task::Revert { direction, id: first.as_str().map(String::from) };
            let policy = Policy { saves_unreviewed: true, ..Policy::editor(Approval::Given) };
            let report = run(&server, task, policy, VERDICT_WAIT).await;
            if report.as_ref().is_ok_and(|report| !report.edits.is_empty()) {
                server.panels.outdate_receipts();
            }
            report.map(Some)
        }
        command => {
            may_be_model = typed.is_none() && from_action.is_none();
            run_tool(&server, &command[PREFIX.len()..], first, from_action, typed.is_some()).await.map(Some)
        }
    };
    // This failure came before any call began, so the announcer has not shown it.
    let report = report.inspect_err(|failure| {
        if server.client.profile.hides_errors {
            server.client.say_failed(failure);
        }
    });
    let Some(mut report) = report.unwrap_or_else(|failure| Some(failure.into())) else {
        return Ok(Value::Null);
    };
    let mut files = std::mem::take(&mut report.edits);
    // A `WorkspaceEdit` of ours deletes and moves nothing, and a client must not apply only the rest.
    if files.iter().any(|file| file.change.operation.removes()) {
        files.clear();
    }
    let sees_labels = typed == Some(Typed::Prompts) || from_action.is_some();
    let outcome = Outcome::new(report, if sees_labels { Reader::Person(Vocabulary::Labels) } else { READER });
    let outcome = if may_be_model { server.mistakes.count(outcome) } else { outcome };
    if outcome.status == Status::Failed {
        return Err(as_error(&outcome));
    }
    let bytes = text_bytes(&files);
    let with_edit = move || {
        let (mut result, profile) = (json!(outcome), &server.client.profile);
        let fitted = files.into_iter().map(|file| workspace_edit::fit(profile, file)?.0.for_buffer());
        if let Some(files) = fitted.collect::<Result<Vec<_>>>().ok().filter(|files| !files.is_empty()) {
            result["edit"] = json!(workspace_edit::build(profile, &files, Sending::Approved, ""));
        }
        result
    };
    off_thread_if_large(bytes, with_edit).await.map_err(failure_as_error)
}

async fn run_tool(
    server: &Arc<Server>,
    tool: &str,
    arguments: Value,
    from_action: Option<FromAction>,
    is_typed: bool,
) -> Result<Report> {
    let arguments = match arguments {
        Value::Object(arguments) => arguments,
        none if is_absent(&none) => serde_json::Map::new(),
        _ => {
            let command = command_names::of_tool(tool);
            return Err(Code::InvalidParameter
                .because(format!("{command} takes one object of parameters. Wrap them in {{ }}.")));
        }
    };
    let approval = match &server.client.profile {
        profile if !profile.applies_edits => Approval::DryRun,
        profile if profile.skips_review => Approval::Given,
        _ => Approval::Review,
    };
    // Zed misbehaves while a code action's command stays open.
    let wait = if from_action.is_some() { Duration::ZERO } else { VERDICT_WAIT };
    let policy = Policy { is_typed, ..Policy::editor(approval) };
    run(server, Call { tool: tool.into(), arguments }.into(), policy, wait).await
}

async fn run(server: &Arc<Server>, task: Task, policy: Policy, wait: Duration) -> Result<Report> {
    let (own_server, caller) = (server.clone(), policy.caller.clone());
    let request = Request { task, roots: server.roots.all(), policy };
    let mut running = Box::pin(async move {
        let (server, control) = (own_server, Control::default());
        let call = server.progress.show(&control, server.session.submit(request, &control)).await?;
        let report = server.session.wait_for_outcome(&call, &caller, wait, &control).await;
        if present::status(&report) == Status::Proposed && server.client.profile.hides_errors {
            server.client.say(&person::summary(&report));
        }
        Ok(report)
    });
    tokio::time::timeout(LONGEST_ANSWER, &mut running).await.unwrap_or_else(|_| {
        let client = server.client.clone();
        tokio::spawn(async move { running.await.inspect_err(|failure| client.say_failed(failure)) });
        Ok(Report { ending: Ending::StillPlanning, ..Report::default() })
    })
}

async fn merge(server: &Server, uri: &Value) -> Result<()> {
    let path = uri.as_str().and_then(|uri| server.session.buffers().path_of(uri));
    let path = path
        .ok_or_else(|| Code::InvalidParameter.because(format!("{MERGE} takes the URI of an open file.")))?;
    let root = server.roots.holding(&path).or_else(|| Some(path.parent()?.into())).unwrap_or_default();
    match server.session.merge_disk_change(&root, &path).await? {
        Some(line) => server
            .client
            .warn(&format!("Merged, with a conflict marked at line {line}. Resolve it, then save.")),
        None => server.client.say("Merged. Overwriting the file is safe now."),
    }
    Ok(())
}

/// `None` where it only opened a review, or found none.
async fn review(
    server: &Arc<Server>,
    command: &str,
    first: &Value,
    second: &Value,
) -> Result<Option<Report>> {
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(String::from);
    if !(is_absent(first) || first.is_string() || first.is_object()) {
        return Err(Code::InvalidParameter
            .because(format!("{command} takes a proposal's id as a string, or nothing.")));
    }
    let (views, calls, is_key) = (&server.views, &server.session.calls, first["close"] == true);
    let rest = Option::<Rest>::deserialize(&first["rest"])
        .map_err(|_| Code::InvalidParameter.because("`rest` must be \"reject\" or \"afterwards\"."))?;
    let key = server.listener.as_ref().ok().filter(|_| is_key).map(|listener| listener.closing.begin());
    let (name, reason) = (text(first).or(text(&first["id"])), text(&first["reason"]).or(text(second)));
    let id = name.as_ref().map(|name| views.files.id_of_name(name)).transpose()?;
    let named = id.as_ref().map(|id| calls.find_waiting(id)).transpose()?.map(|(call, _)| call);
    let in_view = if is_key && named.is_none() { views.only_open()? } else { views.last_shown() };
    let Some(call) = named.clone().or(in_view).filter(|_| command != REVIEW) else {
        drop(key);
        let cause = if command == REVIEW { Cause::Asked } else { Cause::Key };
        match named.or_else(|| views.oldest_proposal()) {
            Some(call) => views.show(&call, cause).await?,
            None if command == REVIEW && change_commands::review(server).await? => {}
            None if command == ACCEPT && !server.panels.all().is_empty() => server
                .client
                .say("No proposal is waiting. In the replace panel, use the code action \"Accept all\"."),
            None => server.client.say("No proposal is waiting."),
        }
        return Ok(None);
    };
    // A bare id comes from a menu. A key knows no id, or only the name of the buffer in front.
    if (id.is_none() || id != name) && views.following.ignores_key(&call.id) {
        server.client.say("This proposal has only just opened, so that key decided nothing.");
        if let Some(KeyPress { ended, .. }) = key {
            // Helix is frozen until then, with further presses queued.
            let views = views.clone();
            tokio::spawn(ended.map(move |()| views.following.visible(&call.id)));
        }
        return Ok(None);
    }
    let choice = Choice { is_accepted: command == ACCEPT, reason, rest };
    let pending = || Report {
        id: Some(call.id.clone()),
        title: call.title.clone(),
        ending: Ending::AwaitingEditor,
        ..Report::default()
    };
    tokio::time::timeout(LONGEST_ANSWER, views.decide(&call, choice, key))
        .await
        .unwrap_or_else(|_| Ok(pending()))
        .map(Some)
}
