//! The commands on unreviewed changes, and `redline.mode`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::command_names::{COMMENT, KEEP, MODE, NEXT, REVERT, is_absent};
use super::protocol::{CommentParams, CommentRequest};
use super::roots::no_folder;
use super::server::Server;
use super::uri;
use super::views::Cause;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::present::{self, Outcome, Reader, Vocabulary, person, unreviewed as words};
use crate::session::{
    Approval, Order, Place, Policy, Request, Saving, Selection, Tally, Task, Verb, store_failure,
};
use crate::workspace::guard;
use crate::workspace::unreviewed::{Folder, Mode};

/// A misspelt field must not turn one change into all of them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    path: Option<String>,
    line: Option<std::num::NonZeroUsize>,
    id: Option<String>,
    next: bool,
    backwards: bool,
    text: Option<String>,
    mode: Option<String>,
}

pub async fn execute(server: &Arc<Server>, command: &str, argument: Value) -> Result<Value> {
    let arguments = match argument {
        none if is_absent(&none) => Ok(Arguments::default()),
        Value::String(mode) if command == MODE => Ok(Arguments { mode: Some(mode), ..Arguments::default() }),
        argument => Arguments::deserialize(argument),
    };
    let arguments = arguments.map_err(|error| {
        Code::InvalidParameter
            .because(format!("{command} takes one object, with a `path` and a `line` from 1: {error}."))
    })?;
    server.change_marks.refresh().await;
    let path = arguments.path.as_deref().map(|path| resolve(server, path)).transpose()?;
    if command == MODE {
        return mode(server, path.as_deref(), arguments.mode.as_deref()).await;
    }
    let id = arguments.id.as_deref().map(|id| id.parse().unwrap_or_default());
    let selection = Selection { path, line: arguments.line.map(usize::from), id };
    let verb = match command {
        KEEP => Verb::Keep,
        REVERT => Verb::Revert { on_disk: reverts_on_disk(server), is_blocked: false },
        COMMENT => return comment(server, selection, arguments.text).await.map(|()| Value::Null),
        _ if arguments.backwards => Verb::Previous,
        _ => Verb::Next,
    };
    let tally = carry_out(server, selection, verb).await?;
    server.change_marks.refresh().await;
    if let Some(Place { path, line }) = tally.next.as_ref().filter(|_| arguments.next || command == NEXT) {
        server.views.files.show_place(path, line - 1).await;
    }
    match &tally.report {
        // The announcer has told of a revert.
        Some(_) if command == REVERT => {}
        Some(report) => {
            server.client.say(&format!("{}. {}", person::summary(report), words::left(tally.left)))
        }
        None if tally.next.is_none() => server.client.say(&words::left(0)),
        None => {}
    }
    let next = tally.next.map(|Place { path, line }| json!({ "uri": uri::from_path(&path), "line": line }));
    let outcome = tally.report.map(|report| Outcome::new(report, Reader::Person(Vocabulary::Parameters)));
    let mut result = outcome.map_or(json!({}), |outcome| json!(outcome));
    (result["count"], result["left"], result["next"]) = (tally.count.into(), tally.left.into(), next.into());
    Ok(result)
}

/// Zed cannot be made to save, and reloads by itself.
fn reverts_on_disk(server: &Server) -> bool {
    let profile = &server.client.profile;
    !profile.applies_edits || profile.saving == Saving::ByPerson && profile.reloads_buffers
}

fn resolve(server: &Server, path: &str) -> Result<PathBuf> {
    let roots = server.roots.all();
    let in_roots = || {
        let mut paths = roots.iter().map(|root| root.join(path));
        paths.clone().find(|path| path.exists()).or_else(|| paths.next())
    };
    let named = if path.starts_with("file:") { uri::to_path(path) } else { in_roots() };
    named.filter(|_| !path.is_empty()).and_then(|named| guard::resolve(&named).ok()).ok_or_else(|| {
        Code::InvalidParameter
            .because(format!("{path:?} is not a usable path. Name a file in the workspace."))
    })
}

/// The projects that a command on `path` concerns.
fn projects(server: &Server, path: Option<&Path>) -> Vec<PathBuf> {
    let mut roots = Vec::from_iter(server.change_marks.folders().into_iter().map(|folder| folder.root));
    if let Some(path) = path {
        roots = Vec::from_iter(roots.into_iter().find(|root| path.starts_with(root)));
    }
    if roots.is_empty() {
        let start = path.and_then(|path| server.roots.holding(path).or_else(|| Some(path.parent()?.into())));
        let start = start.or_else(|| server.roots.resolved().into_iter().next());
        roots.extend(start.and_then(|start| Folder::around(&start).ok()).map(|folder| folder.root));
    }
    roots
}

/// In a workspace of several projects, "everything" is that of each.
pub async fn carry_out(server: &Server, selection: Selection, verb: Verb) -> Result<Tally> {
    let (mut total, mut nothing) = (None::<Tally>, None);
    for root in projects(server, selection.path.as_deref()) {
        match server
            .session
            .carry_out_order(Order { root, selection: selection.clone(), verb: verb.clone() })
            .await
        {
            Ok(tally) => {
                tally.report.as_ref().and_then(present::failure).map_or(Ok(()), Err)?;
                total = Some(total.into_iter().fold(tally, Tally::joined));
            }
            Err(failure) if failure.code == Code::NoChange => nothing = Some(failure),
            Err(failure) => return Err(failure),
        }
    }
    total.ok_or_else(|| nothing.unwrap_or_else(no_folder))
}

async fn comment(server: &Arc<Server>, selection: Selection, text: Option<String>) -> Result<()> {
    if let Some(text) = text {
        record_comment(server, selection, text).await?;
    } else if let Some(path) =
        selection.path.as_ref().filter(|path| server.comment_files.uri_of(path).is_some())
    {
        send_comment_file(server.clone(), path.clone()).await;
    } else if server.client.profile.shows_changes {
        // A command must be answered before a person has typed a sentence.
        let server = server.clone();
        tokio::spawn(async move {
            let params =
                CommentParams { uri: selection.path.as_deref().map(uri::from_path), line: selection.line };
            if let Ok(Some(answer)) = server.client.request::<CommentRequest>(params).await {
                record_comment_or_say(&server, selection, answer.text).await;
            }
        });
    } else {
        let root = projects(server, selection.path.as_deref()).into_iter().next().unwrap_or_default();
        let (path, line) = server.comment_files.open(&root, selection)?;
        server.views.files.show_place(&path, line).await;
    }
    Ok(())
}

async fn record_comment(server: &Server, selection: Selection, text: String) -> Result<()> {
    carry_out(server, selection, Verb::Comment(text)).await?;
    server.client.say("The agent will hear your comment.");
    Ok(())
}

async fn record_comment_or_say(server: &Server, selection: Selection, text: String) {
    if let Err(failure) = record_comment(server, selection, text).await {
        server.client.say_failed(&failure);
    }
}

/// Sends what the person has typed in the comment file at `path`, unless that is sent already.
pub async fn send_comment_file(server: Arc<Server>, path: PathBuf) {
    let typed = server.session.buffers().get(&path).and_then(|buffer| buffer.text("").ok());
    if let Some((selection, text)) = typed.and_then(|typed| server.comment_files.take(&path, &typed)) {
        record_comment_or_say(&server, selection, text).await;
    }
}

async fn mode(server: &Arc<Server>, path: Option<&Path>, word: Option<&str>) -> Result<Value> {
    let starts = path.map_or_else(|| server.roots.resolved(), |path| projects(server, Some(path)));
    let roots = Vec::from_iter(starts.iter().filter_map(|start| Some(Folder::around(start).ok()?.root)));
    let current = roots.first().map_or(Mode::default(), |root| Mode::of(root));
    let mode = match word {
        None => current,
        Some("toggle") if current == Mode::Before => Mode::After,
        Some("toggle") => Mode::Before,
        Some(word) => Mode::deserialize(json!(word)).map_err(|_| {
            Code::InvalidParameter.because(format!("There is no mode {word:?}. Use before, after or off."))
        })?,
    };
    if word.is_some() {
        roots.iter().try_for_each(|root| mode.set(root)).map_err(|error| store_failure(&error))?;
        server.change_marks.refresh().await;
    }
    server.client.say(&words::mode(mode));
    Ok(json!({ "mode": mode }))
}

/// Opens all unreviewed changes as one review. Returns `false` where there are none.
pub async fn review(server: &Arc<Server>) -> Result<bool> {
    server.change_marks.refresh().await;
    for root in projects(server, None) {
        let policy =
            Policy { needs_disk: reverts_on_disk(server), diff_bytes: 0, ..Policy::editor(Approval::Review) };
        let request = Request { task: Task::Unreviewed(Selection::default()), roots: vec![root], policy };
        match server.session.review_unreviewed(request, &Control::default()).await {
            Ok(Some(earlier)) => return server.views.show(&earlier, Cause::Asked).await.map(|()| true),
            Ok(None) => return Ok(true),
            Err(failure) if failure.code == Code::NoChange => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(false)
}
