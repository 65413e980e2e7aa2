//! Code actions that edit. An action cannot ask for text, so each takes it from what the person just did.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{self, Error};

use super::actions::{REWRITE_KIND, with_command};
use super::commands::{self, FromAction};
use super::server::Server;
use crate::session::off_thread;
use crate::text::positions::Span;
use crate::text::words::{counted, is_whole, is_word_char, shortened, visible};
use crate::text::{Edit, endings, lines};
use crate::tools::Call;
use crate::tools::definition::{self, SEARCH_AND_REPLACE};
use crate::workspace::buffers::Buffer;
use crate::workspace::guard::{Access, Guard, Target};
use crate::workspace::recent::Substitution;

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

/// The other places that still have the old text.
fn repeats<'a>(text: &'a str, change: &'a Substitution) -> impl Iterator<Item = Range<usize>> + 'a {
    places(text, &change.old, true)
        .filter(|place| place.end <= change.at.start || change.at.end <= place.start)
}

impl Server {
    pub fn rewrite_actions(&self, path: &Path, buffer: &Buffer, span: Span) -> Vec<Value> {
        let Some(range) = buffer
            .counting
            .range(&buffer.rope, span)
            .filter(|range| range.end <= buffer.text_len() || range.len() > 1)
        else {
            return Vec::new();
        };
        // Helix's cursor is a selection of one character.
        let is_selection =
            buffer.rope.slice(range.clone()).chars().nth(1).is_some() && range.len() <= MOST_CALL_BYTES;
        let selected =
            if is_selection { buffer.rope.slice(range.clone()).to_string() } else { String::new() };
        if let Some(action) = run_action(&selected) {
            return vec![action];
        }
        let change = buffer
            .recent_substitution()
            .filter(|change| places(&change.new, &change.old, true).next().is_none());
        let is_searchable = !selected.trim().is_empty()
            && selected.len() <= MOST_SEARCHED_BYTES
            && !endings::to_lf(&selected).contains('\r');
        if change.is_none() && !is_searchable {
            return Vec::new();
        }
        let (Ok(target), Ok(text)) =
            (Guard::new(Access::Edit).vet(&self.roots(), &path.to_string_lossy()), buffer.text(""))
        else {
            return Vec::new();
        };
        let range = range.start.min(text.len())..range.end.min(text.len());
        let mut actions = change
            .map_or(Vec::new(), |change| self.repeat_actions(&target, buffer, &text, &change, range.start));
        if is_searchable && !range.is_empty() {
            actions.extend(form_actions(&target, &text, range));
        }
        actions
    }

    /// Offered on a line that has the old or the new text.
    fn repeat_actions(
        &self,
        target: &Target,
        buffer: &Buffer,
        text: &str,
        change: &Substitution,
        cursor: usize,
    ) -> Vec<Value> {
        let Substitution { old, new, .. } = change;
        let line = &text[lines::start(text, cursor)..lines::next_start(text, cursor)];
        if places(line, new, false).chain(places(line, old, true)).next().is_none() {
            return Vec::new();
        }
        let mut actions = Vec::new();
        let count = repeats(text, change).count();
        if count > 0 {
            let mut action = json!({ "title": visible(&format!("Replace {count} more `{old}` with `{new}` in this file")), "kind": REWRITE_KIND });
            match self.profile.resolves_edits {
                true => {
                    action["data"] =
                        json!(Unresolved { uri: buffer.uri.to_string(), version: buffer.version })
                }
                false => action["edit"] = self.repeat_edit(buffer, text, change),
            }
            actions.push(action);
        }
        let arguments = json!({ "path": target.root(), "search": old, "replace": new, "whole_word": true });
        actions.push(search_action(
            &format!("Replace `{old}` with `{new}` in the workspace"),
            arguments,
            FromAction::Review,
        ));
        actions
    }

    fn repeat_edit(&self, buffer: &Buffer, text: &str, change: &Substitution) -> Value {
        self.buffer_edit(
            buffer,
            text,
            &repeats(text, change).map(|range| Edit { range, text: &change.new }).collect(),
        )
    }

    pub async fn resolve_action(self: Arc<Self>, mut action: Value) -> jsonrpc::Result<Value> {
        let Ok(Unresolved { uri, version }) = Unresolved::deserialize(&action["data"]) else {
            return Ok(action);
        };
        // The title stated the change for that version, and for no other.
        let buffer = self
            .session
            .buffers
            .by_uri(&uri)
            .map(|(_, buffer)| buffer)
            .filter(|buffer| buffer.version == version);
        let edit = off_thread(move || {
            let buffer = buffer?;
            Some(self.repeat_edit(&buffer, &buffer.text("").ok()?, &buffer.recent_substitution()?))
        });
        action["edit"] = edit.await.ok().flatten().ok_or_else(Error::content_modified)?;
        Ok(action)
    }
}

fn search_action(title: &str, arguments: Value, from: FromAction) -> Value {
    with_command(title, REWRITE_KIND, &commands::of_tool(SEARCH_AND_REPLACE.name), json!([arguments, from]))
}

fn form_actions(target: &Target, text: &str, range: Range<usize>) -> Vec<Value> {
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

fn run_action(selected: &str) -> Option<Value> {
    let call = selected.trim_start().starts_with(['{', '<', '`']).then(|| Call::parse(selected).ok())??;
    definition::edit_tool(&call.tool).ok()?;
    let title = format!("Run {} on {}", call.tool, shortened(call.path()?, 80));
    Some(with_command(
        &title,
        REWRITE_KIND,
        &commands::of_tool(&call.tool),
        json!([call.arguments, FromAction::Review]),
    ))
}
