//! The code action that takes the last change back. It is offered only on the lines that this change wrote.

use std::sync::Mutex;

use tower_lsp_server::gen_lsp_types::CodeAction;

use super::command_names::{self, REDO, REWRITE_KIND, UNDO};
use crate::change::Action;
use crate::session::{FileEdit, Report, text_bytes};
use crate::text::lines;
use crate::text::positions::Position;
use crate::workspace::buffer::Buffer;

/// A larger change is undone by command, so that its texts need not stay in memory.
const MOST_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct LastChange(Mutex<Option<(CodeAction, Vec<FileEdit>)>>);

impl LastChange {
    pub fn note(&self, report: &Report) {
        let Some(id) = &report.history_id else { return };
        let (next, command) = match &report.action {
            Action::Undo(summary) => (Action::Redo(summary.clone()), REDO),
            Action::Redo(summary) => (Action::Undo(summary.clone()), UNDO),
            action => (Action::Undo(action.done(&report.place)), UNDO),
        };
        let action =
            command_names::with_command(&next.asked(""), REWRITE_KIND, command, vec![id.as_str().into()]);
        *self.0.lock().unwrap() =
            (text_bytes(&report.edits) <= MOST_BYTES).then(|| (action, report.edits.clone()));
    }

    /// `line` counts from 0.
    pub fn action_at(&self, buffer: &Buffer, line: usize) -> Option<CodeAction> {
        let last = self.0.lock().unwrap();
        let (action, files) = last.as_ref()?;
        let change = &files.iter().find(|file| *file.path() == *buffer.path)?.change;
        let mirror = &buffer.mirror;
        let offset = |character| mirror.counting.offset(&mirror.rope, Position { line, character });
        let text = mirror.rope.slice(offset(0)?..offset(usize::MAX)?).to_string();
        let mut written = lines::split(change.diff().blocks.inserted()).map(lines::content);
        (!text.trim().is_empty() && written.any(|written| written == lines::content(&text)))
            .then(|| action.clone())
    }
}
