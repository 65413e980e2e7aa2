//! Brings a change on disk into a buffer that has unsaved text.

use std::path::Path;
use std::sync::Arc;

use super::apply_in_editor::{self, Observed, Reply};
use super::context::Context;
use super::disk_change::DiskChange;
use super::editor::{Editor, Saving, Sending};
use super::saving;
use super::snapshot::{FileEdit, FileSnapshot, Loaded};
use crate::change::rebase::rebase_marking;
use crate::failure::{Code, Result};
use crate::tasks::off_thread;
use crate::text::Edits;
use crate::text::endings::{LfView, to_lf};
use crate::workspace::baseline::{Content, SyncState};
use crate::workspace::buffer::Buffer;
use crate::workspace::guard::Guard;

const LABEL: &str = "Merge the change on disk";

/// Has the editor make `merge`. Returns its reply, and whether the merge landed.
async fn send(context: &Arc<Context>, editor: &dyn Editor, merge: FileEdit) -> Result<(Reply, bool)> {
    let merge = editor.fit(merge)?.0;
    let (reply, seen) = apply_in_editor::apply(context, editor, &[merge], Sending::Approved, LABEL).await;
    Ok((reply, matches!(seen[..], [Observed::Landed])))
}

/// Makes each merge that `files` need an undo step of its own, so that undoing the edit keeps the change on disk.
/// `sent` are the same files as they will go to the editor, and follow their buffers. Returns `false` if the editor
/// has stopped answering.
pub async fn merge_first(
    context: &Arc<Context>,
    editor: &dyn Editor,
    files: &[FileEdit],
    sent: &mut [FileEdit],
) -> bool {
    for (file, sent) in files.iter().zip(sent).filter(|(file, _)| file.snapshot.merged.is_some()) {
        let merge = file.with_edits(Edits::default()).for_buffer().ok();
        let Some(merge) = merge.filter(|merge| !merge.change.edits.is_empty()) else { continue };
        if let Ok((Reply::NoAnswer, false)) = send(context, editor, merge).await {
            return false;
        }
        let is_merged = |now: &Buffer| now.text("").is_ok_and(|text| text == *file.change.old);
        if let Some(buffer) = context.buffers.get(file.path()).filter(is_merged) {
            let (revision, buffer) = (Some(buffer.revision), Some(buffer.into()));
            let snapshot = FileSnapshot { buffer, revision, merged: None, ..file.snapshot.clone() };
            *sent = FileEdit { snapshot, ..file.clone() };
        }
    }
    true
}

/// Returns the line, from 1, of the first clash that it has marked. `path` and `root` are resolved.
/// `made_on` is the text that the change was made on, where that is not the buffer's base.
pub async fn merge_disk_change(
    context: &Arc<Context>,
    root: &Path,
    path: &Path,
    made_on: Option<Arc<String>>,
) -> Result<Option<usize>> {
    let _locks = context.locks.lock(vec![path.into()]).await;
    let (own_context, target) = (context.clone(), Guard::vet_recorded(root, path)?);
    let (file, clash_line) = off_thread(move || {
        let name = target.name();
        let buffer = own_context
            .buffers
            .checked(target.real())
            .filter(|buffer| buffer.sync_state() == SyncState::Diverged);
        let buffer = buffer
            .ok_or_else(|| Code::NoChange.because(format!("{name} has no change on disk to merge.")))?;
        let (change, text) =
            (DiskChange::of(&buffer).map_err(|obstacle| obstacle.failure(name))?, buffer.text(name)?);
        let resolved = match made_on {
            Some(base) => {
                let edits = LfView::new(&base).rewrite(&to_lf(&change.merged.text.to_text()));
                rebase_marking(&base, &edits, &text)
            }
            None => rebase_marking(&change.base, &change.edits, &text),
        };
        let (revision, format, merged) =
            (Some(buffer.revision), buffer.baseline.disk.format(), Some(change.merged));
        let snapshot =
            FileSnapshot { target, buffer: Some(buffer.into()), merged, revision, format, encoding: None };
        Ok((Loaded { snapshot, text: Some(text) }.with_edits(resolved.marked, 0), resolved.clash_line))
    })
    .await??;
    match (context.editor.as_deref(), file.snapshot.merged.clone()) {
        (Some(editor), _) if !file.change.edits.is_empty() => {
            if !send(context, editor, file).await?.1 {
                return Err(Code::NotApplied.because("The editor did not take the merge. Try again."));
            }
        }
        (_, merged) => merged.into_iter().for_each(|base| context.buffers.merged(path, base)),
    }
    // Writing the disk's own text again spares the person Neovim's question at their next save.
    let editor = context.editor.as_deref().filter(|editor| editor.saving() == Saving::GivenText);
    if let Some(editor) = editor
        && let Ok(None) = saving::unsaved_elsewhere(context, path).await
        && let Some(buffer) =
            context.buffers.checked(path).filter(|buffer| !buffer.baseline.has_disk_changed())
        && let text = buffer.baseline.base().text.to_text()
        && buffer.baseline.disk.content == Content::of_text(&text, buffer.baseline.disk.format())
    {
        let _ = saving::write(context, editor, &buffer, text).await;
    }
    Ok(clash_line)
}
