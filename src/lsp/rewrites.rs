//! Code actions that edit. An action cannot ask for text, so each takes it from what the person just did.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::CodeAction;
use tower_lsp_server::jsonrpc::{self, Error};

use super::command_names::{self, FromAction, REWRITE_KIND, with_command};
use super::server::Server;
use super::{panel, workspace_edit};
use crate::control::Control;
use crate::tasks::off_thread;
use crate::text::positions::Span;
use crate::text::words::{is_whole, shortened};
use crate::text::{Edits, lines};
use crate::tools::definition::{self, SEARCH_AND_REPLACE};
use crate::tools::{Call, Job, Source, Tool};
use crate::workspace::buffer::Buffer;
use crate::workspace::guard::{Access, Guard, Target};
use crate::workspace::substitution::Substitution;

const MOST_CALL_BYTES: usize = 1 << 20;

/// What resolving an action needs.
#[derive(Serialize, Deserialize)]
struct Unresolved {
    uri: String,
    version: i32,
    reach: Reach,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Reach {
    AsTyped,
    /// `user_name` and `getUserName` too, for `userName`.
    EveryStyle,
}

fn places<'a>(text: &'a str, wanted: &'a str, whole_word: bool) -> impl Iterator<Item = Range<usize>> + 'a {
    memmem::find_iter(text.as_bytes(), wanted)
        .map(|at| at..at + wanted.len())
        .filter(move |place| !whole_word || is_whole(text, place.clone()))
}

/// The edits for the other places that still have the old text.
fn repeats(text: &str, change: &Substitution, reach: Reach) -> Option<Edits> {
    let job =
        Job::new(Call::new(&SEARCH_AND_REPLACE, repeat_arguments(Path::new("."), change, reach))).ok()?;
    let Tool::Search(search) = job.tool else { return None };
    let all = search.scan(Source { name: "", text: Some(text), has_bom: false }, &Control::default()).ok()?;
    let is_done = |range: &Range<usize>| {
        change.places.iter().any(|done| range.start < done.end && done.start < range.end)
    };
    Some(all.edits.iter().filter(|edit| !is_done(&edit.range)).collect())
}

/// The arguments of `search_and_replace` that make `change` in all of `folder`.
fn repeat_arguments(folder: &Path, change: &Substitution, reach: Reach) -> Value {
    match (reach, change.regex()) {
        (Reach::EveryStyle, _) => {
            json!({ "path": folder, "search": change.old, "replace": change.new, "case_styles": true })
        }
        (_, Some(regex)) => {
            json!({ "path": folder, "search": regex, "replace": change.new.replace('$', "$$"), "use_regex": true })
        }
        (_, None) => {
            json!({ "path": folder, "search": change.old, "replace": change.new, "whole_word": true })
        }
    }
}

/// Without `is_asked`, the editor only wants to know whether to draw a light bulb.
pub fn actions(server: &Server, buffer: &Buffer, span: Span, is_asked: bool) -> Vec<CodeAction> {
    let Some(range) = buffer.mirror.counting.range(&buffer.mirror.rope, span) else { return Vec::new() };
    // Helix's cursor is a selection of one character.
    let is_selection =
        buffer.mirror.rope.slice(range.clone()).chars().nth(1).is_some() && range.len() <= MOST_CALL_BYTES;
    let selected =
        if is_selection { buffer.mirror.rope.slice(range.clone()).to_string() } else { String::new() };
    if let Some(action) = run_action(&selected) {
        return vec![action];
    }
    let (change, opens_panel) = (buffer.mirror.recent_substitution(), is_asked || is_selection);
    if change.is_none() && !opens_panel {
        return Vec::new();
    }
    let Ok(target) = Guard::new(Access::Edit).vet(&server.roots.all(), &buffer.path.to_string_lossy()) else {
        return Vec::new();
    };
    let repeat = |change| {
        let text = buffer.text("").ok()?;
        Some(repeat_actions(server, &target, buffer, &text, &change, range.start.min(text.len())))
    };
    let mut actions = change.and_then(repeat).unwrap_or_default();
    actions.extend(opens_panel.then(|| panel::actions::to_open(buffer, range)));
    actions
}

/// Offered on a line that has the old or the new text.
fn repeat_actions(
    server: &Server,
    target: &Target,
    buffer: &Buffer,
    text: &str,
    change: &Substitution,
    cursor: usize,
) -> Vec<CodeAction> {
    let Substitution { old, new, .. } = change;
    let line = &text[lines::start(text, cursor)..lines::next_start(text, cursor)];
    if places(line, new, false).chain(places(line, old, true)).next().is_none() {
        return Vec::new();
    }
    let (plain, styled) = (repeats(text, change, Reach::AsTyped), repeats(text, change, Reach::EveryStyle));
    let count = |edits: &Option<Edits>| edits.as_ref().map_or(0, Edits::len);
    let styled =
        (count(&styled) > count(&plain)).then_some((Reach::EveryStyle, styled, ", in every case style"));
    let (mut in_file, mut in_workspace) = (Vec::new(), Vec::new());
    for (reach, edits, how) in [(Reach::AsTyped, plain, "")].into_iter().chain(styled) {
        let title = format!("Replace `{old}` with `{new}` in the workspace{how}");
        in_workspace.push(search_action(&title, repeat_arguments(target.root(), change, reach)));
        let Some(edits) = edits.filter(|edits| !edits.is_empty()) else { continue };
        let title = format!("Replace {} more `{old}` with `{new}` in this file{how}", edits.len());
        let mut action = command_names::action(&title, REWRITE_KIND);
        match server.client.profile.resolves_edits {
            true => {
                action.data =
                    Some(json!(Unresolved { uri: buffer.uri.to_string(), version: buffer.version, reach }))
            }
            false => {
                action.edit = Some(workspace_edit::of_buffer(&server.client.profile, buffer, text, &edits))
            }
        }
        in_file.push(action);
    }
    [in_file, in_workspace].concat()
}

pub async fn resolve(server: Arc<Server>, mut action: CodeAction) -> jsonrpc::Result<CodeAction> {
    let Some(Ok(Unresolved { uri, version, reach })) = action.data.as_ref().map(Unresolved::deserialize)
    else {
        return Ok(action);
    };
    // The title stated the change for that version, and for no other.
    let buffer = server.session.buffers().by_uri(&uri).filter(|buffer| buffer.version == version);
    let edit = off_thread(move || {
        let buffer = buffer?;
        let text = buffer.text("").ok()?;
        let edits = repeats(&text, &buffer.mirror.recent_substitution()?, reach)?;
        Some(workspace_edit::of_buffer(&server.client.profile, &buffer, &text, &edits))
    });
    action.edit = Some(edit.await.ok().flatten().ok_or_else(Error::content_modified)?);
    Ok(action)
}

fn search_action(title: &str, arguments: Value) -> CodeAction {
    with_command(
        title,
        REWRITE_KIND,
        &command_names::of_tool(SEARCH_AND_REPLACE.name),
        vec![arguments, json!(FromAction::Review)],
    )
}

fn run_action(selected: &str) -> Option<CodeAction> {
    let call = selected.trim_start().starts_with(['{', '<', '`']).then(|| Call::parse(selected).ok())??;
    definition::edit_tool(&call.tool).ok()?;
    let title = match call.is_patch() {
        true => format!("Run {}", call.tool),
        false => format!("Run {} on {}", call.tool, shortened(call.path()?, 80)),
    };
    Some(with_command(
        &title,
        REWRITE_KIND,
        &command_names::of_tool(&call.tool),
        vec![call.arguments.into(), json!(FromAction::Review)],
    ))
}
