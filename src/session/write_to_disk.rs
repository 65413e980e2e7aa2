//! Hands the closed files of a change set to the disk's transaction.

use super::snapshot::FileEdit;
use crate::change::Operation;
use crate::failure::Result;
use crate::text::Edits;
use crate::workspace::history::Recorder;
use crate::workspace::transaction::{self, Permissions, Rewrite};

/// Returns for each file whether it was written. The others have changed since they were read.
pub fn write(files: &[FileEdit], recorder: &mut Recorder) -> Result<Vec<bool>> {
    let moves: Vec<_> = files
        .iter()
        .filter_map(|file| {
            let texts = |to| {
                (to, Edits::one(0..0, &file.change.new_text()), Edits::one(0..file.change.old.len(), ""))
            };
            Some((file, texts(file.placement.destination.as_ref()?)))
        })
        .collect();
    let mut rewrites = Vec::new();
    let mut removals = moves.iter().map(|(_, (_, _, removal))| removal);
    for file in files {
        let (operation, edits) = match file.placement.destination.as_ref().and_then(|_| removals.next()) {
            Some(removal) => (&Operation::Delete, removal),
            None => (&file.change.operation, &file.change.edits),
        };
        rewrites.push(Rewrite {
            path: file.path(),
            name: &file.change.name,
            format: file.snapshot.format,
            operation,
            old: &file.change.old,
            edits,
            permissions: file.placement.mode.map_or(Permissions::Usual, Permissions::Mode),
        });
    }
    rewrites.extend(moves.iter().map(|(file, (to, creation, _))| Rewrite {
        path: to.real(),
        name: to.name(),
        format: file.snapshot.format,
        operation: &Operation::Create,
        old: "",
        edits: creation,
        permissions: Permissions::Of(file.path()),
    }));
    let mut written = transaction::commit(&rewrites, recorder)?;
    written.truncate(files.len());
    Ok(written)
}
