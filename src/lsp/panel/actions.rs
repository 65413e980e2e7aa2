//! The code action that opens the panel, and those inside it.

use std::ops::Range;

use serde_json::json;
use tower_lsp_server::gen_lsp_types::CodeAction;

use super::commands::Verb;
use super::opening::MOST_SELECTED_BYTES;
use crate::lsp::command_names::{PANEL, REVIEW_KIND, REWRITE_KIND, UNDO, action, with_command};
use crate::lsp::panels::{Panel, State};
use crate::lsp::server::Server;
use crate::lsp::{skip_actions, workspace_edit};
use crate::review::panel::{Field, OPTIONS};
use crate::text::words::counted;
use crate::text::{Edits, lines};
use crate::workspace::buffer::Buffer;

/// `range` is the selection, in bytes.
pub fn to_open(buffer: &Buffer, range: Range<usize>) -> CodeAction {
    let rope = &buffer.mirror.rope;
    let line = rope.byte_to_line_idx(range.start, ropey::LineType::LF);
    let column = rope.slice(rope.line_to_byte_idx(line, ropey::LineType::LF)..range.start).chars().count();
    let selection = (range.len() <= MOST_SELECTED_BYTES).then(|| rope.slice(range).to_string());
    let argument =
        json!({ "path": *buffer.uri, "line": line + 1, "column": column + 1, "selection": selection });
    with_command("Search and replace…", REWRITE_KIND, PANEL, vec![argument])
}

/// `selection` is in bytes of the panel.
pub fn inside(server: &Server, panel: &Panel, buffer: &Buffer, selection: Range<usize>) -> Vec<CodeAction> {
    let command = |title: &str, verb: Verb| {
        with_command(title, REVIEW_KIND, PANEL, vec![json!({ "path": *buffer.uri, "action": verb })])
    };
    let close = server.client.profile.closes_panel.then(|| command("Close the panel", Verb::Close));
    let Some(parsed) = buffer.text("").ok().and_then(|text| panel.parse(text).ok()) else {
        return [command("Accept all", Verb::Accept)].into_iter().chain(close).collect();
    };
    let edit = |title: &str, edits: Edits| {
        let edit = Some(workspace_edit::of_buffer(&server.client.profile, buffer, &parsed.text, &edits));
        CodeAction { edit, ..action(title, REVIEW_KIND) }
    };
    let (reading, cursor, mut actions) =
        (parsed.reading(), selection.start.min(parsed.text.len()), Vec::new());
    match &*panel.state.lock().unwrap() {
        State { undo: Some((id, summary)), .. } => {
            let title = format!("Undo: {}", summary.trim_end_matches('.'));
            actions.push(with_command(&title, REVIEW_KIND, UNDO, vec![id.as_str().into()]));
        }
        State { is_spent: true, .. } => {}
        _ => actions.push(command("Accept all", Verb::Accept)),
    }
    let skips = skip_actions::at_ends(&parsed.text, &selection, |at| Some(reading.skipping_match(at)?.0));
    actions.extend(skips.into_iter().map(|(title, edits)| edit(title, edits)));
    let of_line = reading.skipping_match(cursor).and_then(|(_, of_line)| of_line);
    actions.extend(of_line.map(|edits| edit("Skip this line", edits)));
    actions.extend(reading.skipping_file(cursor).map(|edits| edit("Skip this file", edits)));
    if lines::count_breaks(&parsed.text[..cursor]) == parsed.head.line_of(Field::Options) {
        for (name, _) in OPTIONS {
            let title =
                format!("Turn {} {name}", if parsed.head.fields.has_option(name) { "off" } else { "on" });
            actions.extend(parsed.head.toggling(name).map(|edits| edit(&title, edits)));
        }
    }
    if reading.unlisted > 0 && reading.count > reading.unlisted {
        let title = format!("Accept only the {} listed", reading.count - reading.unlisted);
        actions.push(command(&title, Verb::AcceptListed));
    }
    if reading.skipped() > 0 {
        let title = format!("Bring back {}", counted(reading.skipped(), "skipped occurrence"));
        actions.push(command(&title, Verb::BringBack));
    }
    actions.push(command("Search again", Verb::SearchAgain));
    actions.extend(close);
    actions
}
