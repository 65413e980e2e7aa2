//! The names of our commands, and the code actions that run them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::gen_lsp_types::{CodeAction, CodeActionKind, Command};

use crate::text::words::visible;
use crate::tools::definition::EDIT_TOOLS;

pub const PREFIX: &str = "redline.";
pub const REVIEW: &str = "redline.review";
pub const ACCEPT: &str = "redline.accept";
pub const REJECT: &str = "redline.reject";
pub const UNDO: &str = "redline.undo";
pub const REDO: &str = "redline.redo";
pub const MERGE: &str = "redline.merge";
pub const PANEL: &str = "redline.panel";
pub const KEY: &str = "redline.key";
pub const KEEP: &str = "redline.keep";
pub const REVERT: &str = "redline.revert";
pub const NEXT: &str = "redline.next";
pub const COMMENT: &str = "redline.comment";
pub const MODE: &str = "redline.mode";
pub const ON_CHANGES: [&str; 5] = [KEEP, REVERT, NEXT, COMMENT, MODE];

/// Helix sorts this kind first, and preselects the first.
pub const REVIEW_KIND: CodeActionKind = CodeActionKind::QuickFix;
pub const REWRITE_KIND: CodeActionKind = CodeActionKind::RefactorRewrite;

/// The second argument that our own code actions give a tool's command.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FromAction {
    Review,
}

/// The second argument of a tool's command whose parameters a person has typed.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Typed {
    /// They gave options by the parameters' names.
    Command,
    /// They saw only labels.
    Prompts,
}

/// Whether a command's argument was left out. Helix's picker sends none, and Lua sends an empty object as a list.
pub fn is_absent(argument: &Value) -> bool {
    argument.is_null() || argument.as_array().is_some_and(Vec::is_empty)
}

pub fn of_tool(tool: &str) -> String {
    format!("{PREFIX}{tool}")
}

pub fn all() -> Vec<String> {
    let others = [REVIEW, ACCEPT, REJECT, UNDO, REDO, MERGE, PANEL, KEY]
        .into_iter()
        .chain(ON_CHANGES)
        .map(String::from);
    EDIT_TOOLS.iter().map(|tool| of_tool(tool.name)).chain(others).collect()
}

pub fn action(title: &str, kind: CodeActionKind) -> CodeAction {
    CodeAction { title: visible(title).into(), kind: Some(kind), ..CodeAction::default() }
}

/// Zed does not run the command of an action that has an edit too, so each has one or the other.
pub fn with_command(title: &str, kind: CodeActionKind, command: &str, arguments: Vec<Value>) -> CodeAction {
    let action = action(title, kind);
    let command = Command {
        title: action.title.clone(),
        tooltip: None,
        command: command.into(),
        arguments: Some(arguments),
    };
    CodeAction { command: Some(command), ..action }
}
