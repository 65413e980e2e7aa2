//! The code actions `Undo: …` and `Redo: …`. Each is offered only on the lines that it would change.

use tower_lsp_server::gen_lsp_types::CodeAction;

use super::command_names::{self, REDO, REWRITE_KIND, UNDO};
use super::server::Server;
use crate::change::Action;
use crate::session::{Direction, Reversible};
use crate::workspace::buffer::Buffer;

/// `line` counts from 0.
pub async fn actions(server: &Server, buffer: &Buffer, line: usize) -> Vec<CodeAction> {
    let action = |Reversible { direction, id, summary, .. }| {
        let (action, command) = match direction {
            Direction::Undo => (Action::Undo(summary), UNDO),
            Direction::Redo => (Action::Redo(summary), REDO),
        };
        command_names::with_command(&action.asked(""), REWRITE_KIND, command, vec![id.into()])
    };
    let found = server.reversals.at(&server.session, server.roots.all(), buffer, line).await;
    found.into_iter().map(action).collect()
}
