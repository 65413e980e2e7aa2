//! Has the editor save the buffers that took an edit. Agents read and test from disk, so until then the
//! edit is only half done.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout, timeout_at};

use super::context::Context;
use super::editor::{Editor, Saving};
use super::landed::{Landed, difference};
use super::loader::{Loader, Purpose};
use super::plan::CheckedRequest;
use super::report::Note;
use super::snapshot::{FileEdit, text_bytes};
use crate::change::rebase::{moves_code, rebase};
use crate::change::{FileChange, Operation};
use crate::failure::Result;
use crate::tasks::{off_thread, off_thread_if_large};
use crate::text::hunks::whole_lines;
use crate::text::pairing::line_by_line;
use crate::text::{Edit, Edits, diff};
use crate::workspace::baseline::SyncState;
use crate::workspace::buffer::Buffer;

/// A formatter may run first.
const WRITE_PATIENCE: Duration = Duration::from_secs(10);
/// A plugin that saves whole buffers gives no answer, so the report waits this long for its saves.
const SAVE_PATIENCE: Duration = Duration::from_secs(1);

pub struct BufferEdit {
    pub landed: Landed,
    /// See `FileReport::saved_along`.
    pub saved_along: Option<String>,
    /// Its hunks cannot be told apart from the person's unsaved text, so the save is theirs to make.
    is_entangled: bool,
}

/// The text that the file had before `file`, if the buffer had unsaved text of the person's.
fn text_on_disk(file: &FileEdit) -> Option<String> {
    let buffer = file.snapshot.buffer.as_ref().filter(|buffer| buffer.has_persons_text())?;
    Some(file.snapshot.merged.as_ref().unwrap_or(buffer.baseline.base()).text.to_text())
}

/// `change` without the unsaved text round it, except where that lies under one of its hunks.
pub fn without_unsaved_text(change: &FileChange, on_disk: &str) -> Option<FileChange> {
    let made_for =
        |old: String, edits| FileChange::new(change.name.clone(), Operation::Edit, old.into(), edits);
    match rebase(&change.old, &change.edits, on_disk) {
        Ok(rebased) if !rebased.partly_there => return Some(made_for(on_disk.into(), rebased.edits)),
        _ if moves_code(&change.old, on_disk) => return None,
        _ => {}
    }
    let (hunks, unsaved) = (whole_lines(&change.old, &change.edits), diff::between(&change.old, on_disk));
    let mut hunks = hunks.iter().peekable();
    let mut reverted = Edits::default();
    for block in unsaved.iter().flat_map(|block| independent_parts(&change.old, block)) {
        while hunks.next_if(|hunk| hunk.range.end <= block.range.start).is_some() {}
        if hunks.peek().is_none_or(|hunk| hunk.range.start >= block.range.end) {
            reverted.push(block.range, block.text);
        } else if has_several_blocks(&change.old[block.range]) {
            return None;
        }
    }
    if splits_a_move(change, &reverted) {
        return None;
    }
    let old = reverted.apply(&change.old);
    let edits = rebase(&change.old, &change.edits, &old).ok().filter(|rebased| !rebased.partly_there)?.edits;
    Some(made_for(old, edits))
}

/// `block` line by line, with each run of lines that only one side has as one part. It stays whole where a part
/// changes the nesting, as that part alone would not be sound code.
fn independent_parts<'a>(typed: &str, block: Edit<'a>) -> Vec<Edit<'a>> {
    let (mut parts, mut taken) = (Vec::<Edit>::new(), 0);
    let is_one_sided = |part: &Edit| part.range.is_empty() || part.text.is_empty();
    for step in line_by_line(typed, block.clone()) {
        taken += step.text.len();
        match parts.last_mut().filter(|last| is_one_sided(last) && is_one_sided(&step)) {
            Some(last) => {
                last.text = &block.text[taken - step.text.len() - last.text.len()..taken];
                last.range.end = step.range.end;
            }
            None => parts.push(step),
        }
    }
    let depth = |text: &str| {
        text.matches(['(', '[', '{']).count().wrapping_sub(text.matches([')', ']', '}']).count())
    };
    let indent = |text: &str| text.len() - text.trim_start().len();
    let keeps_nesting = |part: &Edit| {
        let now = &typed[part.range.clone()];
        depth(now) == depth(part.text) && (is_one_sided(part) || indent(now) == indent(part.text))
    };
    if parts.iter().all(keeps_nesting) { parts } else { vec![block] }
}

/// Whether `typed` has two functions or the like side by side, of which a hunk needs only one.
fn has_several_blocks(typed: &str) -> bool {
    let indents: Vec<usize> =
        typed.lines().filter_map(|line| line.find(|c: char| !c.is_whitespace())).collect();
    let outermost = indents.iter().min();
    indents.windows(2).filter(|pair| Some(&pair[0]) == outermost && pair[1] > pair[0]).nth(1).is_some()
}

/// Whether `reverted` brings back a line that the person has moved under a hunk, so that a save would have it twice.
fn splits_a_move(change: &FileChange, reverted: &Edits) -> bool {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    change.old.lines().for_each(|line| *counts.entry(line.trim()).or_default() += 1);
    let brought_back: HashSet<&str> =
        reverted.iter().flat_map(|block| block.text.lines()).map(str::trim).collect();
    whole_lines(&change.old, &change.edits)
        .iter()
        .flat_map(|hunk| change.old[hunk.range].lines().map(str::trim))
        .any(|line| !line.is_empty() && counts.get(line) == Some(&1) && brought_back.contains(line))
}

fn describe(file: &FileEdit, saving: Saving) -> BufferEdit {
    let on_disk = text_on_disk(file);
    let apart = on_disk
        .as_ref()
        .filter(|_| saving == Saving::GivenText)
        .map(|on_disk| without_unsaved_text(&file.change, on_disk));
    let is_entangled = matches!(apart, Some(None));
    let change = apart.flatten().map_or_else(|| file.change.clone(), Arc::new);
    let saved_along = on_disk.and_then(|on_disk| difference(&change.name, &on_disk, &change.old));
    BufferEdit { landed: Landed::in_buffer(file, change), saved_along, is_entangled }
}

/// Saves what the policy allows of `files`, which have just landed in buffers. The caller holds their locks.
pub async fn save(
    context: &Arc<Context>,
    files: &[FileEdit],
    request: &Arc<CheckedRequest>,
    notes: &mut Vec<Note>,
) -> Result<Vec<BufferEdit>> {
    let Some(editor) = context.editor.as_deref().filter(|_| !files.is_empty()) else { return Ok(Vec::new()) };
    let (own_files, saving) = (files.to_vec(), editor.saving());
    let describe_all = move || own_files.iter().map(|file| describe(file, saving)).collect::<Vec<_>>();
    let edits = off_thread_if_large(text_bytes(files), describe_all).await?;
    let (policy, mut whole) = (&request.policy, Vec::new());
    for (file, edit) in files.iter().zip(&edits).filter(|_| saving != Saving::ByPerson) {
        // With no acceptance, the person's own unsaved text is not ours to save.
        let may_save = match request.is_of_unreviewed() {
            true => saving != Saving::GivenText || edit.saved_along.is_none(),
            false => {
                policy.approval.needs_verdict() || (policy.saves_unreviewed && edit.saved_along.is_none())
            }
        };
        if !may_save || edit.is_entangled {
            continue;
        }
        // For a buffer that had no unsaved text itself, the loader has asked already.
        if file.snapshot.buffer.as_ref().is_some_and(|buffer| buffer.sync_state().has_unsaved_text())
            && let Ok(Some(editor)) = unsaved_elsewhere(context, file.path()).await
        {
            let cause = format!("it has unsaved text in {editor} too");
            notes.push(Note::SaveFailed { name: file.change.name.clone(), cause });
            continue;
        }
        // Nor may a save erase a change on disk.
        let buffer =
            context.buffers.checked(file.path()).filter(|buffer| buffer.sync_state() == SyncState::Unsaved);
        // The text to write was made from the disk as it was before the edit.
        let has_same_disk = |now: &Buffer| {
            file.snapshot
                .buffer
                .as_ref()
                .is_none_or(|then| then.baseline.disk.stamp == now.baseline.disk.stamp)
        };
        match buffer {
            Some(buffer) if saving == Saving::GivenText && !has_same_disk(&buffer) => {}
            Some(buffer) if saving == Saving::GivenText => {
                if let Err(cause) = write(context, editor, &buffer, edit.landed.change.new_text()).await {
                    notes.push(Note::SaveFailed { name: file.change.name.clone(), cause });
                }
            }
            Some(buffer) if !buffer.baseline.has_merged => whole.push(buffer),
            _ => {}
        }
    }
    if !whole.is_empty() {
        let (mut saves, deadline) = (context.buffers.watch_saves(), Instant::now() + SAVE_PATIENCE);
        editor.save(&whole);
        let is_saved = |buffer: &Buffer| context.buffers.last_save(&buffer.path) > Some(buffer.revision);
        while !whole.iter().all(is_saved) && timeout_at(deadline, saves.changed()).await.is_ok() {}
    }
    Ok(edits)
}

/// Names another editor with unsaved text in the file at `path`. One that cannot be asked is an error.
pub async fn unsaved_elsewhere(context: &Arc<Context>, path: &Path) -> Result<Option<String>> {
    let (context, paths) = (context.clone(), [path.to_path_buf()]);
    off_thread(move || Loader::new(&context, &paths, Purpose::Writing).unsaved_in(&paths[0])).await?
}

pub async fn write(
    context: &Context,
    editor: &dyn Editor,
    buffer: &Buffer,
    text: String,
) -> Result<(), String> {
    let written = timeout(WRITE_PATIENCE, editor.write(buffer, text.clone()));
    written.await.unwrap_or(Err("the editor has not answered".into()))?;
    // Only an ordinary save is reported.
    if context.buffers.last_save(&buffer.path) <= Some(buffer.revision) {
        context.buffers.save_other_text(&buffer.uri, &text);
    }
    Ok(())
}
