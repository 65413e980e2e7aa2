//! One file's part of a change set.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::operation::Operation;
use super::unified::Patch;
use crate::text::endings::Endings;
use crate::text::hunks::LineDiff;
use crate::text::{BOM, Digest, Edit, Edits};

/// What happens to one file, with the text that it was made for.
#[derive(Debug, Serialize, Deserialize)]
pub struct FileChange {
    /// The file's path from the workspace root.
    pub name: String,
    pub operation: Operation,
    pub old: Arc<String>,
    pub edits: Edits,
    /// The file starts with a UTF-8 BOM, which `old` does not hold.
    pub has_bom: bool,
    /// It is computed once, because a diff that runs out of time varies between runs.
    #[serde(skip)]
    diff: OnceLock<LineDiff>,
    #[serde(skip)]
    digests: OnceLock<(Digest, Digest)>,
}

impl FileChange {
    pub fn new(name: String, operation: Operation, old: Arc<String>, edits: Edits) -> Self {
        Self { name, operation, old, edits, has_bom: false, diff: OnceLock::new(), digests: OnceLock::new() }
    }

    pub fn with_bom(self, has_bom: bool) -> Self {
        Self { has_bom, ..self }
    }

    /// A file that keeps any text is not deleted.
    pub fn with_edits(&self, edits: Edits) -> Self {
        let operation = match self.operation {
            Operation::Delete if edits.result_len(self.old.len()) > 0 => Operation::Edit,
            _ => self.operation.clone(),
        };
        Self::new(self.name.clone(), operation, self.old.clone(), edits).with_bom(self.has_bom)
    }

    /// The file's name afterwards.
    pub fn new_name(&self) -> &str {
        self.operation.destination().unwrap_or(&self.name)
    }

    pub fn is_new(&self) -> bool {
        self.operation == Operation::Create
    }

    /// Whether the old or the new text has the file's BOM as its first character.
    pub fn shows_bom(&self) -> bool {
        !self.has_bom && (self.old.starts_with(BOM) || self.new_starts_with_bom())
    }

    fn new_starts_with_bom(&self) -> bool {
        self.edits
            .pieces(&self.old)
            .find(|piece| !piece.is_empty())
            .is_some_and(|piece| piece.starts_with(BOM))
    }

    /// Whether it adds or removes the BOM, or gives lines the other kind of ending.
    pub fn converts(&self) -> bool {
        let swaps_endings = |edit: Edit| {
            matches!(
                (Endings::of(&self.old[edit.range]), Endings::of(edit.text)),
                (Endings::Lf, Endings::Crlf) | (Endings::Crlf, Endings::Lf)
            )
        };
        self.operation == Operation::Edit
            && (self.old.starts_with(BOM) != self.new_starts_with_bom()
                || self.edits.iter().any(swaps_endings))
    }

    /// The change that takes this one back.
    pub fn inverse(&self) -> Self {
        let (name, operation) = match &self.operation {
            Operation::Edit => (&self.name, Operation::Edit),
            Operation::Create => (&self.name, Operation::Delete),
            Operation::Delete => (&self.name, Operation::Create),
            Operation::Move { to } => (to, Operation::Move { to: self.name.clone() }),
        };
        Self::new(name.clone(), operation, self.new_text().into(), self.edits.inverse(&self.old))
            .with_bom(self.has_bom)
    }

    pub fn diff(&self) -> &LineDiff {
        self.diff.get_or_init(|| LineDiff::new(&self.old, &self.edits))
    }

    /// The digests of the old text and of the new.
    pub fn digests(&self) -> (Digest, Digest) {
        *self
            .digests
            .get_or_init(|| (Digest::of(self.old.as_str()), Digest::of_pieces(self.edits.pieces(&self.old))))
    }

    pub fn new_text(&self) -> String {
        self.edits.apply(&self.old)
    }

    /// The first line that changes, counted from 0.
    pub fn first_changed_line(&self) -> usize {
        let first = self.diff().hunks.first();
        first.map_or(0, |hunk| self.diff().changed_line(&self.old, hunk) - 1)
    }

    /// Appends the unified diff to `out`, and stops soon after that has grown past `most` bytes.
    pub fn write_patch(&self, out: &mut String, most: usize) {
        let Self { name, operation, old, has_bom, .. } = self;
        Patch { name, operation, old, diff: self.diff(), has_bom: *has_bom }.write(out, most);
    }
}
