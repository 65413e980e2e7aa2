//! What Helix's keys do at the cursor. Helix is frozen meanwhile, so nothing here may wait for its answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::ExecuteCommandParams;

use super::change_commands::{carry_out, send_comment_file};
use super::command_names::{ACCEPT, COMMENT, REJECT};
use super::server::Server;
use super::views::{Cause, REPEAT_DELAY, TOO_SOON};
use super::{commands, panel, uri};
use crate::failure::{Code, Result};
use crate::link::wire::{AtCursor, KeyAction};
use crate::link::{Pressed, Script, Stop, is_safe_to_reload};
use crate::present::{person, unreviewed as words};
use crate::session::report::Note;
use crate::session::{Place, Selection, Tally, Verb};
use crate::workspace::{proposal_folder, stand_ins};

/// A key that comes sooner after the last one was doubled, or is held.
const GLANCE: Duration = Duration::from_millis(250);

pub async fn serve(server: Arc<Server>) {
    let (Ok(listener), views) = (&server.listener, server.views.clone()) else { return };
    listener.keys.on_tab_key(Box::new(move |key| views.take_tab_key(key)));
    let mut keys = listener.keys.subscribe();
    let mut least_pause = GLANCE;
    while let Some(Pressed { key, pause, script }) = keys.recv().await {
        let answer = if pause < least_pause && matches!(key.action, KeyAction::Yes | KeyAction::No) {
            Some(Script::saying(TOO_SOON))
        } else {
            let answer =
                act(&server, key).await.unwrap_or_else(|failure| Some(Script::saying(failure.to_person())));
            // A key that is held after a verdict would decide a change that no one has looked at.
            least_pause = if answer.is_none() { REPEAT_DELAY } else { GLANCE };
            answer
        };
        let _ = script.send(answer);
    }
}

/// Runs a command whose messages Helix takes once the key has ended.
fn send(server: &Arc<Server>, command: &str, argument: Value) {
    let params = ExecuteCommandParams {
        command: command.into(),
        arguments: Some(vec![argument]),
        ..Default::default()
    };
    tokio::spawn(commands::execute(server.clone(), params));
}

/// `None` where it has given a verdict on a proposal.
async fn act(server: &Arc<Server>, AtCursor { action, path, line, .. }: AtCursor) -> Result<Option<Script>> {
    if let Some(name) = path.file_name().filter(|_| server.views.files.at(&path).is_some()) {
        let argument = json!({ "close": true, "id": name.to_string_lossy() });
        match action {
            KeyAction::Yes => send(server, ACCEPT, argument),
            KeyAction::No => send(server, REJECT, argument),
            KeyAction::Comment => {
                return Ok(Some(Script::saying("To comment here, add a line that starts with #.")));
            }
            _ => return Ok(Some(Script::saying("This is a proposal. Accept it or reject it first."))),
        }
        return Ok(None);
    }
    server.window.mark_action();
    if let Some(panel) = server.panels.at(&path) {
        return panel::press(server, &panel, action).await.map(Some);
    }
    if server.comment_files.uri_of(&path).is_some() {
        return Ok(Some(in_comment_file(server, action, path).await));
    }
    server.change_marks.refresh().await;
    let is_verdict = matches!(action, KeyAction::Yes | KeyAction::No);
    if is_verdict && proposal_folder::holds(&path) && !path.exists() && !is_stand_in(server, &path) {
        return Ok(Some(Script::saying("This proposal no longer waits. Close it with :bc!")));
    }
    in_source_file(server, action, Place { path, line }).await.map(Some)
}

async fn in_comment_file(server: &Arc<Server>, action: KeyAction, path: PathBuf) -> Script {
    match action {
        KeyAction::Yes | KeyAction::Comment => send_comment_file(server.clone(), path.clone()).await,
        KeyAction::No => {}
        _ => return Script::saying("Send this comment, or drop it, first."),
    }
    Script { close: Some(path), ..Script::default() }
}

async fn in_source_file(server: &Arc<Server>, action: KeyAction, here: Place) -> Result<Script> {
    let is_in_project = server.roots.holding(&here.path).is_some()
        || server.change_marks.folders().iter().any(|folder| here.path.starts_with(&folder.root));
    let selection = Selection { path: Some(here.path.clone()), line: Some(here.line), id: None };
    let go = async |verb| {
        let from = if is_in_project { selection.clone() } else { Selection::default() };
        let tally = carry_out(server, from, verb).await?;
        Ok(Script { stops: stops_for(server, tally.next), ..Script::saying(&words::left(tally.left)) })
    };
    let verb = match action {
        KeyAction::Next => return go(Verb::Next).await,
        KeyAction::Previous => return go(Verb::Previous).await,
        _ if is_safe_to_reload(&server.session, &here.path) => {
            let stops = stops_for(server, Some(here));
            return Ok(Script {
                stops,
                ..Script::saying("The file had changed, and is reloaded. Look again.")
            });
        }
        KeyAction::Comment if !is_in_project => {
            return Ok(Script::saying("This file is not in the project."));
        }
        KeyAction::Comment => {
            send(server, COMMENT, json!({ "path": uri::from_path(&here.path), "line": here.line }));
            return Ok(Script::saying("Type your comment. This key again sends it."));
        }
        KeyAction::Yes => Verb::Keep,
        KeyAction::No => Verb::Revert { on_disk: true, is_blocked: true },
    };
    let had_file = here.path.exists();
    if is_in_project {
        match carry_out(server, selection.clone(), verb).await {
            Ok(tally) => return Ok(after_deciding(server, here, had_file, tally).await),
            Err(failure) if failure.code != Code::NoChange => return Err(failure),
            Err(_) => {}
        }
    }
    // With nothing at the cursor, the key goes to what there is to decide.
    match server.views.oldest_proposal() {
        Some(call) => {
            let views = server.views.clone();
            tokio::spawn(async move { views.show_or_say(&call, Cause::Key).await });
            Ok(Script::default())
        }
        None => go(Verb::Next).await,
    }
}

async fn after_deciding(server: &Arc<Server>, here: Place, had_file: bool, tally: Tally) -> Script {
    let Some(report) = &tally.report else {
        return Script::saying("Reverting in the buffer, as it has unsaved text.");
    };
    server.change_marks.refresh().await;
    let message = format!("{}. {}", person::summary(report), words::left(tally.left));
    // A revert has been announced as leaving its buffer out of date, which this key is about to mend.
    if report.notes.iter().all(|note| matches!(note, Note::WrittenUnderBuffer(_) | Note::MayBeOpen(_))) {
        server.client.say(&message);
    }
    let is_gone = had_file && !here.path.exists() || is_stand_in(server, &here.path);
    let is_typed_in =
        server.session.buffers().checked(&here.path).is_none_or(|it| it.sync_state().has_unsaved_text());
    let close = (is_gone && !is_typed_in).then(|| here.path.clone());
    let must_reload = is_safe_to_reload(&server.session, &here.path);
    let mut stops = Vec::from_iter(must_reload.then(|| Stop::new(&here.path, here.line, true)));
    stops.extend(stops_for(server, tally.next));
    Script { stops, close, message }
}

fn is_stand_in(server: &Server, path: &Path) -> bool {
    server.change_marks.folders().iter().any(|folder| stand_ins::original(&folder.root, path).is_some())
}

/// A buffer that is reloaded is opened again, as the line is one of its new text.
fn stops_for(server: &Server, place: Option<Place>) -> Vec<Stop> {
    let Some(Place { path, line }) = place else { return Vec::new() };
    let reloads = is_safe_to_reload(&server.session, &path);
    let open = server.session.buffers().get(&path).and_then(|buffer| uri::to_path(&buffer.uri));
    let stop = |reloads| Stop::new(open.as_ref().unwrap_or(&path), line, reloads);
    reloads.then(|| stop(true)).into_iter().chain([stop(false)]).collect()
}
