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
use super::workspace_edit;
use crate::control::Control;
use crate::tasks::off_thread;
use crate::text::positions::Span;
use crate::text::words::{counted, is_whole, is_word_char, shortened};
use crate::text::{Edits, endings, lines};
use crate::tools::Call;
use crate::tools::definition::{self, SEARCH_AND_REPLACE};
use crate::tools::pattern::{Flags, Pattern, Replacement};
use crate::workspace::buffer::Buffer;
use crate::workspace::guard::{Access, Guard, Target};
use crate::workspace::substitution::Substitution;

const MOST_SEARCHED_BYTES: usize = 1000;
const MOST_CALL_BYTES: usize = 1 << 20;

/// What resolving an action needs.
#[derive(Serialize, Deserialize)]
struct Unresolved {
    uri: String,
    version: i32,
}

fn is_identifier(text: &str) -> bool {
    text.chars().all(is_word_char)
}

fn places<'a>(text: &'a str, wanted: &'a str, whole_word: bool) -> impl Iterator<Item = Range<usize>> + 'a {
    memmem::find_iter(text.as_bytes(), wanted)
        .map(|at| at..at + wanted.len())
        .filter(move |place| !whole_word || is_whole(text, place.clone()))
}

/// The edits for the other places that still have the old text.
fn repeats(text: &str, change: &Substitution) -> Option<Edits> {
    let regex = change.regex();
    let flags = Flags { regex: regex.is_some(), whole_word: true, ..Flags::default() };
    let pattern = Pattern::new(regex.as_ref().unwrap_or(&change.old), flags).ok()?;
    let all = pattern.replace_all(text, &Replacement::literal(&change.new), &Control::default()).ok()?;
    let is_done = |range: &Range<usize>| {
        change.places.iter().any(|done| range.start < done.end && done.start < range.end)
    };
    Some(all.edits.iter().filter(|edit| !is_done(&edit.range)).collect())
}

/// The arguments of `search_and_replace` that make `change` in all of `folder`.
fn repeat_arguments(folder: &Path, change: &Substitution) -> Value {
    match change.regex() {
        Some(regex) => {
            json!({ "path": folder, "search": regex, "replace": change.new.replace('$', "$$"), "use_regex": true })
        }
        None => json!({ "path": folder, "search": change.old, "replace": change.new, "whole_word": true }),
    }
}

pub fn actions(server: &Server, buffer: &Buffer, span: Span) -> Vec<CodeAction> {
    let Some(range) = buffer
        .mirror
        .counting
        .range(&buffer.mirror.rope, span)
        .filter(|range| range.end <= buffer.mirror.text_len() || range.len() > 1)
    else {
        return Vec::new();
    };
    // Helix's cursor is a selection of one character.
    let is_selection =
        buffer.mirror.rope.slice(range.clone()).chars().nth(1).is_some() && range.len() <= MOST_CALL_BYTES;
    let selected =
        if is_selection { buffer.mirror.rope.slice(range.clone()).to_string() } else { String::new() };
    if let Some(action) = run_action(&selected) {
        return vec![action];
    }
    let change = buffer.mirror.recent_substitution();
    let is_searchable = !selected.trim().is_empty()
        && selected.len() <= MOST_SEARCHED_BYTES
        && !endings::to_lf(&selected).contains('\r');
    if change.is_none() && !is_searchable {
        return Vec::new();
    }
    let (Ok(target), Ok(text)) =
        (Guard::new(Access::Edit).vet(&server.roots.all(), &buffer.path.to_string_lossy()), buffer.text(""))
    else {
        return Vec::new();
    };
    let range = range.start.min(text.len())..range.end.min(text.len());
    let mut actions = change
        .map_or(Vec::new(), |change| repeat_actions(server, &target, buffer, &text, &change, range.start));
    if is_searchable && !range.is_empty() {
        actions.extend(form_actions(&target, &text, range));
    }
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
    let mut actions = Vec::new();
    if let Some(edits) = repeats(text, change).filter(|edits| !edits.is_empty()) {
        let count = edits.len();
        let mut action = command_names::action(
            &format!("Replace {count} more `{old}` with `{new}` in this file"),
            REWRITE_KIND,
        );
        match server.client.profile.resolves_edits {
            true => {
                action.data = Some(json!(Unresolved { uri: buffer.uri.to_string(), version: buffer.version }))
            }
            false => {
                action.edit = Some(workspace_edit::of_buffer(&server.client.profile, buffer, text, &edits))
            }
        }
        actions.push(action);
    }
    actions.push(search_action(
        &format!("Replace `{old}` with `{new}` in the workspace"),
        repeat_arguments(target.root(), change),
        FromAction::Review,
    ));
    actions
}

pub async fn resolve(server: Arc<Server>, mut action: CodeAction) -> jsonrpc::Result<CodeAction> {
    let Some(Ok(Unresolved { uri, version })) = action.data.as_ref().map(Unresolved::deserialize) else {
        return Ok(action);
    };
    // The title stated the change for that version, and for no other.
    let buffer = server.session.buffers().by_uri(&uri).filter(|buffer| buffer.version == version);
    let edit = off_thread(move || {
        let buffer = buffer?;
        let text = buffer.text("").ok()?;
        let edits = repeats(&text, &buffer.mirror.recent_substitution()?)?;
        Some(workspace_edit::of_buffer(&server.client.profile, &buffer, &text, &edits))
    });
    action.edit = Some(edit.await.ok().flatten().ok_or_else(Error::content_modified)?);
    Ok(action)
}

fn search_action(title: &str, arguments: Value, from: FromAction) -> CodeAction {
    with_command(
        title,
        REWRITE_KIND,
        &command_names::of_tool(SEARCH_AND_REPLACE.name),
        vec![arguments, json!(from)],
    )
}

fn form_actions(target: &Target, text: &str, range: Range<usize>) -> Vec<CodeAction> {
    let selected = &text[range.clone()];
    let whole_word = is_identifier(selected) && is_whole(text, range);
    let shown = shortened(selected.trim_end_matches(['\r', '\n']), 40);
    // Any other text will do until the person types theirs.
    let arguments = |path: &Path| json!({ "path": path, "search": selected, "replace": format!("{selected}?"), "whole_word": whole_word });
    let count = places(text, selected, whole_word).count();
    let in_file = format!("Replace {} of `{shown}` in this file…", counted(count, "occurrence"));
    let in_file = (count > 1).then(|| search_action(&in_file, arguments(target.real()), FromAction::Form));
    in_file
        .into_iter()
        .chain([search_action(
            &format!("Replace `{shown}` in the workspace…"),
            arguments(target.root()),
            FromAction::Form,
        )])
        .collect()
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
