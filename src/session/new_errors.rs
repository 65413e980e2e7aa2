//! Has an edit's files checked by the editor's other language servers, and waits a moment for what they find.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::context::Context;
use super::diagnostics::{Edited, NewError};
use super::editor::Checking;
use super::plan::{CheckedRequest, Plan};
use super::snapshot::FileEdit;
use crate::text::lines::{self, Numbering};
use crate::workspace::guard::{Access, Guard};

/// How long a caller waits for errors. Later ones go with its next message.
pub const PATIENCE: Duration = Duration::from_secs(1);
/// Errors in several files come in several messages.
const QUIET: Duration = Duration::from_millis(100);
/// A rename across a project is not worth loading every file.
const MOST_CHECKED_FILES: usize = 10;

pub fn paths_of(files: &[FileEdit]) -> Vec<PathBuf> {
    files.iter().take(MOST_CHECKED_FILES).map(|file| file.new_path().into()).collect()
}

/// While the person reviews, the language servers have time to report the errors that are there already.
pub fn while_waiting(context: &Context, plan: &Plan) {
    if let Some(editor) = context
        .editor
        .as_ref()
        .filter(|editor| editor.reports_errors() && plan.request.policy.conversation.is_some())
    {
        tokio::spawn(editor.check(paths_of(&plan.files), Checking::BeforeEdit));
    }
}

pub fn before_edit(context: &Context, request: &CheckedRequest, files: &[FileEdit]) {
    let is_heard = context.editor.as_ref().is_some_and(|editor| editor.reports_errors());
    let Some(conversation) = request.policy.conversation.as_ref().filter(|_| is_heard) else { return };
    let changed_lines = |file: &FileEdit| {
        let (mut numbering, mut added, mut removed) = (Numbering::new(&file.change.old), 0, 0);
        let lines = file.change.edits.iter().map(|edit| {
            let first = numbering.line_at(edit.range.start) - 1 + added - removed;
            added += lines::count_breaks(edit.text);
            removed += lines::count_breaks(&file.change.old[edit.range]);
            first..first + lines::count(edit.text).max(1)
        });
        lines.collect()
    };
    let edited = files.iter().take(MOST_CHECKED_FILES).map(|file| Edited {
        path: file.path().into(),
        moves_to: file.placement.destination.as_ref().map(|to| to.real().into()),
        lines_if_unread: file.snapshot.revision.is_none().then(|| changed_lines(file)),
    });
    context.diagnostics.before_edit(conversation, &request.roots, edited.collect());
}

/// Waits until `deadline` at most for errors in the files that have just been `edited`, if anything checks those.
pub async fn collect(
    context: &Context,
    conversation: &str,
    edited: Vec<PathBuf>,
    deadline: Instant,
) -> Vec<NewError> {
    let mut changes = context.diagnostics.watch();
    if let Some(editor) =
        context.editor.as_ref().filter(|editor| editor.reports_errors() && !edited.is_empty())
        && timeout_at(
            deadline,
            editor.check(edited.into_iter().take(MOST_CHECKED_FILES).collect(), Checking::AfterEdit),
        )
        .await
            == Ok(true)
    {
        while Instant::now() < deadline {
            let has_new = context.diagnostics.has_new(conversation);
            let until = if has_new { deadline.min(Instant::now() + QUIET) } else { deadline };
            if timeout_at(until, changes.changed()).await.is_err() {
                break;
            }
        }
    }
    // A message may quote its file.
    let guard = Guard::new(Access::Read);
    context.diagnostics.take_new(conversation, |roots, path: &Path| {
        let target = guard.vet(roots, path.to_str()?).ok().filter(|target| !guard.is_secret(target, ""))?;
        Some(target.name().into())
    })
}
