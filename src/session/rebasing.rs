//! Carries a change over to the text that its file has now.

use std::sync::Arc;

use super::loader::Loader;
use super::snapshot::{FileEdit, Loaded, Placement};
use crate::change::rebase::rebase;
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Failure, Result};
use crate::limits;
use crate::text::Edits;
use crate::text::endings::same_lines;
use crate::workspace::guard::Target;

/// `what` reads as in "a.py was removed".
fn conflict(name: &str, what: &str) -> Failure {
    Code::Conflict
        .because(format!(
            "{name} {what} in the meantime, so nothing changed. Read it again and redo the edit."
        ))
        .or_to_person(format!("{name} {what} in the meantime, so nothing was applied."))
}

pub fn has_unsaved_text(name: &str) -> Failure {
    let what =
        format!("{name} has unsaved text, so it cannot be deleted, moved or replaced, and nothing changed.");
    Code::Conflict
        .because(format!("{what} Ask the person to save or discard it, then try again."))
        .or_to_person(format!("{what} Save or discard it, then try again."))
}

fn cannot_convert(name: &str) -> Failure {
    Code::Conflict
        .because(format!("{name} has unsaved text, and its line endings or BOM can be changed only on disk, so nothing changed. Ask the person to save it, then try again."))
        .or_to_person(format!("Save {name} first: its line endings or BOM can be changed only on disk."))
}

/// Loads the file of `change` from where that change must be made.
pub fn load_for(
    loader: &Loader,
    target: Target,
    encoding: Option<&'static encoding_rs::Encoding>,
    operation: &Operation,
    placement: &Placement,
) -> Result<Loaded> {
    if placement.needs_disk {
        let loaded = loader.load_preferring_disk(target, encoding)?;
        return if loaded.snapshot.buffer.is_some() {
            Err(cannot_convert(loaded.snapshot.target.name()))
        } else {
            Ok(loaded)
        };
    }
    match operation {
        Operation::Edit | Operation::Create if !placement.prefers_disk => loader.load(target, encoding),
        _ => loader.load_preferring_disk(target, encoding),
    }
}

pub fn reload(loader: &Loader, file: &FileEdit) -> Result<Loaded> {
    let FileEdit { snapshot, change, placement, .. } = file;
    let mut loaded =
        load_for(loader, snapshot.target.clone(), snapshot.encoding, &change.operation, placement)?;
    if change.shows_bom() {
        loaded.show_bom();
    }
    Ok(loaded)
}

/// `file` for the text that it has now, or `None` where that has the change already.
pub fn rebase_file(loader: &Loader, file: &FileEdit) -> Result<Option<FileEdit>> {
    // An editor may hold text for a file that is not on disk yet.
    if let Some(to) = file.placement.destination.as_ref().filter(|to| !to.real().exists())
        && loader.load_preferring_disk(to.clone(), None)?.snapshot.buffer.is_some()
    {
        return Err(has_unsaved_text(to.name()));
    }
    let rebased = carry_over(&file.change, &file.placement, reload(loader, file)?)?;
    Ok(rebased.map(|rebased| FileEdit { replacements: file.replacements, ..rebased }))
}

pub fn carry_over(
    change: &Arc<FileChange>,
    placement: &Placement,
    loaded: Loaded,
) -> Result<Option<FileEdit>> {
    let (name, exists) = (loaded.snapshot.target.name(), loaded.text.is_some());
    let current = loaded.text.as_deref().unwrap_or_default();
    let operation = match &change.operation {
        Operation::Delete if !exists => return Ok(None),
        Operation::Delete | Operation::Move { .. } if loaded.snapshot.buffer.is_some() => {
            return Err(has_unsaved_text(name));
        }
        Operation::Delete if !same_lines(current, &change.old) => return Err(conflict(name, "was changed")),
        Operation::Create if !current.is_empty() && current != change.new_text() => {
            return Err(conflict(name, "was created by someone else"));
        }
        Operation::Edit | Operation::Move { .. } if !exists && !change.old.is_empty() => {
            return Err(conflict(name, "was removed"));
        }
        Operation::Move { to } if placement.destination.as_ref().is_none_or(|to| to.real().exists()) => {
            return Err(conflict(to, "was created by someone else"));
        }
        // Rebasing passes over line endings, and would lose their change.
        _ if placement.needs_disk && current != *change.old => {
            return if current == change.new_text() { Ok(None) } else { Err(conflict(name, "was changed")) };
        }
        Operation::Edit | Operation::Create if exists => Operation::Edit,
        Operation::Edit => Operation::Create,
        operation => operation.clone(),
    };
    let file = if current == *change.old && operation == change.operation && name == change.name {
        if change.edits.is_empty() && operation == Operation::Edit {
            return Ok(None);
        }
        loaded.check_holds(&change.edits)?;
        // The same text keeps its change, whose diff may be known.
        FileEdit::new(loaded.snapshot, change.clone())
    } else {
        let edits = match operation {
            Operation::Delete => Edits::one(0..current.len(), ""),
            _ => {
                let clash = |line| conflict(name, &format!("was changed at line {line}"));
                rebase(&change.old, &change.edits, current).map_err(|found| clash(found.line))?.edits
            }
        };
        if edits.is_empty() && operation == Operation::Edit {
            return Ok(None);
        }
        if edits.result_len(current.len()) > limits::FILE_BYTES {
            return Err(limits::file_too_large(name));
        }
        loaded.check_holds(&edits)?;
        loaded.with_operation(operation, edits)
    };
    Ok(Some(FileEdit { placement: placement.clone(), ..file }))
}
