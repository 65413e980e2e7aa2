//! The code actions and lenses on unreviewed changes.

use std::path::Path;

use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::{CodeAction, CodeLens, CodeLensParams, Position, Range};

use super::change_marks::Shown;
use super::command_names::{COMMENT, KEEP, NEXT, REVERT, REVIEW_KIND, with_command};
use super::server::Server;
use super::uri;
use crate::workspace::unreviewed::{Change, Kind};

/// The id makes sure that the verdict goes to the change that was on the screen.
fn argument(shown: &Shown, change: &Change, line: usize) -> Vec<Value> {
    vec![json!({ "path": shown.uri, "line": line + 1, "id": change.ids[0].to_string() })]
}

/// `line` counts from 0.
pub fn actions(server: &Server, path: &Path, line: usize) -> Vec<CodeAction> {
    let action = |title, command, arguments| with_command(title, REVIEW_KIND, command, arguments);
    if let Some(uri) = server.comment_files.uri_of(path) {
        return vec![action("Send this comment", COMMENT, vec![json!({ "path": uri })])];
    }
    let Some(shown) = server.change_marks.shown_in(path).filter(|shown| !shown.changes.is_empty()) else {
        let next = action("Next change", NEXT, vec![json!({ "path": uri::from_path(path) })]);
        return Vec::from_iter(server.change_marks.has_any().then_some(next));
    };
    let is_here = |change: &&Change| {
        matches!(change.kind, Kind::Deleted | Kind::NotText)
            || change.marked_lines(shown.line_count).contains(&line.min(shown.line_count.saturating_sub(1)))
    };
    let here = vec![json!({ "path": shown.uri, "line": line + 1 })];
    let next = action("Next change", NEXT, here.clone());
    let Some(change) = shown.changes.iter().find(is_here) else { return vec![next] };
    vec![
        action("Keep this change", KEEP, argument(&shown, change, line)),
        action("Revert this change", REVERT, argument(&shown, change, line)),
        action("Comment on this line", COMMENT, here),
        next,
        action("Keep all", KEEP, vec![json!({})]),
        action("Revert all", REVERT, vec![json!({})]),
    ]
}

pub fn lenses(server: &Server, params: &CodeLensParams) -> Vec<CodeLens> {
    let path = server.session.buffers().path_of(params.text_document.uri.as_ref());
    let Some(shown) = path.and_then(|path| server.change_marks.shown_in(&path)) else { return Vec::new() };
    let lenses = |change| {
        let line = Change::marked_lines(change, shown.line_count).start;
        let at = Position { line: line as u32, character: 0 };
        [("Keep", KEEP), ("Revert", REVERT)].map(|(title, command)| CodeLens {
            range: Range { start: at, end: at },
            command: with_command(title, REVIEW_KIND, command, argument(&shown, change, line)).command,
            data: None,
        })
    };
    shown.changes.iter().flat_map(lenses).collect()
}
