//! `workspace/executeCommand`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{self, Error, ErrorCode};

use super::server::Server;
use super::workspace_edit;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::session::{
    Approval, Caller, OnDrop, Outcome, Request, Sending, Status, Ticket, off_thread_if_large, text_bytes,
};
use crate::tools::Call;
use crate::tools::definition::EDIT_TOOLS;
use crate::workspace::private;

pub const REVIEW: &str = "redline.review";
pub const ACCEPT: &str = "redline.accept";
pub const REJECT: &str = "redline.reject";
const PREFIX: &str = "redline.";
/// The protocol's code for a valid request that failed.
const REQUEST_FAILED: i64 = -32803;

const VERDICT_WAIT: Duration = Duration::from_secs(10);
/// Helix gives up on a request after 20 s, silently.
const LONGEST_ANSWER: Duration = Duration::from_secs(15);
const PROGRESS_PERIOD: Duration = Duration::from_millis(300);

pub fn of_tool(tool: &str) -> String {
    format!("{PREFIX}{tool}")
}

pub fn names() -> Vec<String> {
    EDIT_TOOLS
        .iter()
        .map(|tool| of_tool(tool.name))
        .chain([REVIEW, ACCEPT, REJECT].map(String::from))
        .collect()
}

pub fn as_error(outcome: &Outcome) -> Error {
    let message = outcome.error.as_ref().map_or_else(String::new, |failure| failure.message.clone());
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: message.into(),
        data: Some(json!(outcome)),
    }
}

#[derive(Deserialize)]
pub struct Params {
    command: String,
    #[serde(default)]
    arguments: Option<Vec<Value>>,
}

/// The second argument that our own code actions give a tool's command.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FromAction {
    Review,
    Form,
}

/// The calls whose progress is on show, by token.
#[derive(Default)]
pub struct Running(Mutex<HashMap<String, Control>>);

impl Running {
    pub fn cancel(&self, token: &Value) {
        if let Some(control) = token.as_str().and_then(|token| self.0.lock().unwrap().get(token).cloned()) {
            control.cancel();
        }
    }
}

impl Server {
    pub async fn execute(self: Arc<Self>, params: Params) -> jsonrpc::Result<Value> {
        if !names().contains(&params.command) {
            return Err(Error::invalid_params(format!(
                "There is no command {:?}. Use one of: {}.",
                params.command,
                names().join(", ")
            )));
        }
        let mut arguments = params.arguments.unwrap_or_default().into_iter();
        let (first, second) = (arguments.next().unwrap_or_default(), arguments.next().unwrap_or_default());
        let outcome = match params.command.as_str() {
            command @ (REVIEW | ACCEPT | REJECT) => {
                match self.run_review_command(command, &first, &second).await.transpose() {
                    None => return Ok(Value::Null),
                    Some(outcome) => {
                        outcome.unwrap_or_else(|failure| self.unannounced(Outcome::failed(failure)))
                    }
                }
            }
            command => self.mistakes.count(
                self.run_tool(&command[PREFIX.len()..], first, FromAction::deserialize(second).ok()).await,
            ),
        };
        if outcome.status == Status::Failed {
            return Err(as_error(&outcome));
        }
        let bytes = text_bytes(&outcome.files);
        let with_edit = move || {
            let mut result = json!(outcome);
            let fitted = outcome
                .files
                .into_iter()
                .map(|file| Ok(workspace_edit::fit(&self.profile, file)?.0))
                .collect::<Result<Vec<_>>>();
            if let Some(files) = fitted.ok().filter(|files| !files.is_empty()) {
                result["edit"] = workspace_edit::build(&self.profile, &files, Sending::Approved, "");
            }
            result
        };
        off_thread_if_large(bytes, with_edit).await.map_err(|failure| as_error(&Outcome::failed(failure)))
    }

    /// Shows an outcome that no proposal's end has shown, where the editor would not.
    fn unannounced(&self, outcome: Outcome) -> Outcome {
        match outcome.status {
            Status::Failed if self.profile.hides_errors_and_files => self.say_failed(&outcome),
            Status::Proposed if self.profile.hides_errors_and_files => self.say(&outcome.summary),
            _ => {}
        }
        outcome
    }

    async fn run_tool(
        self: &Arc<Self>,
        tool: &str,
        arguments: Value,
        from_action: Option<FromAction>,
    ) -> Outcome {
        let arguments = match arguments {
            Value::Object(arguments) => arguments,
            // Helix's picker sends none, and Lua has only one empty table.
            none if none.is_null() || none == json!([]) => serde_json::Map::new(),
            _ => {
                return self.unannounced(Outcome::failed(Code::InvalidParameter.because(format!(
                    "{} takes one object of parameters. Wrap them in {{ }}.",
                    of_tool(tool)
                ))));
            }
        };
        let is_form = from_action == Some(FromAction::Form);
        let approval = if self.profile.skips_review && !is_form { Approval::Given } else { Approval::Review };
        let request =
            Request::new(Call { tool: tool.into(), arguments }, self.roots(), Caller::Editor, approval);
        let request = Request { dry_run: !self.profile.applies_edits, is_form, ..request };
        // Zed misbehaves while a code action's command stays open.
        let wait = if from_action.is_some() { Duration::ZERO } else { VERDICT_WAIT };

        let server = self.clone();
        let mut running = Box::pin(async move { server.run_request(request, wait).await });
        tokio::time::timeout(LONGEST_ANSWER, &mut running).await.unwrap_or_else(|_| {
            let server = self.clone();
            tokio::spawn(async move { server.say_failed(&running.await) });
            let summary = "Still at work; the result will be shown as a message".to_string();
            Outcome { status: Status::Pending, llm_content: summary.clone(), summary, ..Outcome::default() }
        })
    }

    async fn run_request(self: &Arc<Self>, request: Request, wait: Duration) -> Outcome {
        let control = Control::default();
        let ticket = match self.submit_showing_progress(request, &control).await {
            Ok(ticket) => ticket,
            Err(failure) => return self.unannounced(Outcome::failed(failure)),
        };
        if ticket.plan().is_some() {
            let (server, ticket) = (self.clone(), ticket.clone());
            tokio::spawn(async move { server.show_or_say(&ticket).await });
        }
        match self.session.hear(&ticket, wait, &control).await {
            outcome if outcome.status == Status::Proposed => self.unannounced(outcome),
            outcome => outcome,
        }
    }

    async fn submit_showing_progress(
        self: &Arc<Self>,
        request: Request,
        control: &Control,
    ) -> Result<Arc<Ticket>> {
        let mut reporting = None;
        let (reports, statuses) = tokio::sync::watch::channel(String::new());
        let tell = |status| {
            reports.send_replace(status);
            if self.profile.shows_progress {
                reporting.get_or_insert_with(|| {
                    tokio::spawn(self.clone().report_progress(statuses.clone(), control.clone()))
                });
            }
        };
        control.watch(PROGRESS_PERIOD, self.session.submit(request, control), tell).await
    }

    /// Runs until the sender of `statuses` is dropped.
    async fn report_progress(
        self: Arc<Self>,
        mut statuses: tokio::sync::watch::Receiver<String>,
        control: Control,
    ) {
        let token = format!("redline-{}", private::token());
        if self.peer.request("window/workDoneProgress/create", json!({ "token": token })).await.is_err() {
            return;
        }
        let send = |value: Value| self.peer.notify("$/progress", json!({ "token": token, "value": value }));
        self.running.0.lock().unwrap().insert(token.clone(), control);
        let _end = OnDrop(Some(|| {
            self.running.0.lock().unwrap().remove(&token);
            send(json!({ "kind": "end" }));
        }));
        send(json!({ "kind": "begin", "title": "Search and replace", "cancellable": true }));
        while statuses.changed().await.is_ok() {
            send(json!({ "kind": "report", "message": *statuses.borrow() }));
        }
    }

    /// `None` where it only opened a review, or found none.
    async fn run_review_command(
        self: &Arc<Self>,
        command: &str,
        first: &Value,
        second: &Value,
    ) -> Result<Option<Outcome>> {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(String::from);
        if !(first.is_null() || first.is_string() || first.is_object() || *first == json!([])) {
            return Err(Code::InvalidParameter
                .because(format!("{command} takes a proposal's id as a string, or nothing.")));
        }
        let is_key = first["close"] == true;
        let closing = self.listener.as_ref().ok().filter(|_| is_key).map(|listener| listener.closing.begin());
        let (id, reason) = (text(first).or(text(&first["id"])), text(&first["reason"]).or(text(second)));
        let named = id
            .map(|id| {
                self.session.desk.find_waiting(self.views.files.id_of_name(&id).as_ref().unwrap_or(&id))
            })
            .transpose()?;
        let named = named.map(|(ticket, _)| ticket);
        let in_view = if is_key && named.is_none() { self.only_open()? } else { self.last_shown() };
        let Some(ticket) = named.clone().or(in_view).filter(|_| command != REVIEW) else {
            drop(closing);
            match named.or_else(|| self.session.desk.waiting().into_iter().next()) {
                Some(ticket) => self.show(&ticket).await?,
                None => self.say("No proposal is waiting."),
            }
            return Ok(None);
        };
        let decided = self.decide_and_close(&ticket, command == ACCEPT, reason, closing);
        tokio::time::timeout(LONGEST_ANSWER, decided)
            .await
            .unwrap_or_else(|_| Ok(Outcome::pending(&ticket)))
            .map(Some)
    }
}
