//! `redline.panel`, and what the keys of Helix and Zed do with the panel.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::accepting::{Extent, accept, refusal};
use super::opening;
use crate::failure::{Code, Result};
use crate::link::Script;
use crate::link::wire::{KeyAction, PanelStart};
use crate::lsp::command_names::{PANEL, is_absent};
use crate::lsp::panels::{Owed, Panel};
use crate::lsp::server::Server;
use crate::lsp::uri;
use crate::session::Report;
use crate::workspace::guard;

const AFTER_ANSWER: Duration = Duration::from_millis(50);

/// What a code action or a plugin's key does in the panel.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verb {
    Accept,
    AcceptListed,
    SearchAgain,
    BringBack,
    Close,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
struct Argument {
    path: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    selection: Option<String>,
    only_path: bool,
    lines: Option<[usize; 2]>,
    action: Option<Verb>,
}

pub enum Answer {
    /// It has the panel's URI.
    Opened(String),
    Changed(Box<Report>),
    Done,
}

pub async fn execute(server: &Arc<Server>, argument: Value) -> Result<Answer> {
    let argument = if is_absent(&argument) { json!({}) } else { argument };
    let Argument { path, line, column, selection, only_path, lines, action } =
        Argument::deserialize(argument).map_err(|error| {
            Code::InvalidParameter.because(format!("The argument of {PANEL} cannot be read: {error}."))
        })?;
    let path = path.and_then(|path| {
        let in_root = || Some(server.roots.all().first()?.join(&path));
        guard::resolve(&uri::to_path(&path).or_else(in_root)?).ok()
    });
    let Some(verb) = action else {
        let start = PanelStart { path, line, column, selection, is_scope: only_path, lines };
        // Zed shows the edits that come during a code action in a tab of their own, which would cover the panel.
        if server.client.profile.opens_by_zed {
            let server = server.clone();
            tokio::spawn(async move {
                tokio::time::sleep(AFTER_ANSWER).await;
                open_or_say(&server, start).await;
            });
            return Ok(Answer::Done);
        }
        return Ok(Answer::Opened(uri::from_path(&opening::open(server, start).await?.path)));
    };
    let Some(panel) = path.as_deref().and_then(|path| server.panels.at(path)) else {
        if verb != Verb::Close {
            return Err(refusal(opening::ENDED));
        }
        if let Some(path) =
            path.filter(|path| opening::has_ended(server, path) && server.client.profile.closes_panel)
        {
            server.views.files.close_document(&path).await;
        }
        return Ok(Answer::Done);
    };
    match verb {
        Verb::Accept | Verb::AcceptListed => {
            let extent = if verb == Verb::Accept { Extent::All } else { Extent::Listed };
            return Ok(Answer::Changed(
                accept(server, &panel, extent).await?.finish(server, false).await?.into(),
            ));
        }
        Verb::SearchAgain | Verb::BringBack => {
            panel.search_again(Owed::Rewrite { keeps_skips: verb == Verb::SearchAgain })
        }
        Verb::Close => opening::close(server, &panel).await,
    }
    Ok(Answer::Done)
}

/// A key of Helix that acts at the cursor.
pub async fn press(server: &Arc<Server>, panel: &Arc<Panel>, action: KeyAction) -> Result<Script> {
    let is_spent = panel.state.lock().unwrap().is_spent;
    match action {
        KeyAction::Yes if !is_spent => drop(accept(server, panel, Extent::All).await?.finish(server, true)),
        KeyAction::Yes | KeyAction::No => {}
        _ => return Ok(Script::saying("This is the replace panel. Accept it, or close it.")),
    }
    Ok(Script { close: Some(panel.path.clone()), ..Script::default() })
}

/// Opens the panel for the keys that ask over the socket.
pub async fn serve_keys(server: Arc<Server>) {
    let Ok(mut keys) = server.listener.as_ref().map(|listener| listener.keys.subscribe_to_panel()) else {
        return;
    };
    while let Some(start) = keys.recv().await {
        server.window.mark_action();
        open_or_say(&server, start).await;
    }
}

async fn open_or_say(server: &Arc<Server>, start: PanelStart) {
    if let Err(failure) = opening::open(server, start).await {
        server.client.say_failed(&failure);
    }
}
