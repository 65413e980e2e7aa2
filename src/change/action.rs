//! What a change set does, for its title and for the undo history.

use serde::{Deserialize, Serialize};

use super::operation::Operation;
use crate::text::words::counted;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Replace(usize),
    Create,
    Rewrite,
    #[default]
    Change,
    Delete,
    Move {
        to: String,
    },
    /// Several files, of which so many are not just edited.
    Patch {
        created: usize,
        deleted: usize,
        moved: usize,
    },
    /// So many unreviewed changes are shown.
    Review(usize),
    /// Some are taken back or rewritten.
    Revert,
    /// What became of them.
    Decide {
        kept: usize,
        reverted: usize,
        rewritten: usize,
    },
    /// These two hold the summary of the first change.
    Undo(String),
    Redo(String),
}

impl Action {
    pub fn of<'a>(operations: impl Iterator<Item = &'a Operation>) -> Self {
        let operations: Vec<_> = operations.collect();
        let count = |wanted: fn(&Operation) -> bool| operations.iter().filter(|found| wanted(found)).count();
        match &operations[..] {
            [Operation::Create] => Self::Create,
            [Operation::Delete] => Self::Delete,
            [Operation::Move { to }] => Self::Move { to: to.clone() },
            all if all.iter().all(|operation| **operation == Operation::Edit) => Self::Change,
            _ => Self::Patch {
                created: count(|operation| *operation == Operation::Create),
                deleted: count(|operation| *operation == Operation::Delete),
                moved: count(|operation| matches!(operation, Operation::Move { .. })),
            },
        }
    }

    /// `place` is a file's name, or a count of files.
    pub fn asked(&self, place: &str) -> String {
        self.spelled(0, place)
    }

    pub fn done(&self, place: &str) -> String {
        self.spelled(1, place)
    }

    fn spelled(&self, tense: usize, place: &str) -> String {
        match self {
            Self::Replace(count) => {
                format!("{} {} in {place}", ["Replace", "Replaced"][tense], counted(*count, "occurrence"))
            }
            Self::Create => format!("{} {place}", ["Create", "Created"][tense]),
            Self::Rewrite => format!("{} {place}", ["Rewrite", "Rewrote"][tense]),
            Self::Change => format!("{} {place}", ["Change", "Changed"][tense]),
            Self::Delete => format!("{} {place}", ["Delete", "Deleted"][tense]),
            Self::Move { to } => format!("{} {place} to {to}", ["Move", "Moved"][tense]),
            Self::Patch { created, deleted, moved } => {
                let kinds = [(deleted, "deleted"), (moved, "moved"), (created, "new")].into_iter();
                let counts: Vec<_> = kinds
                    .filter(|(count, _)| **count > 0)
                    .map(|(count, kind)| format!("{count} {kind}"))
                    .collect();
                format!("{}: {}", Self::Change.spelled(tense, place), counts.join(", "))
            }
            Self::Review(count) => format!("{} in {place}", counted(*count, "unreviewed change")),
            Self::Revert => format!("{} an agent's work in {place}", ["Revert", "Reverted"][tense]),
            Self::Decide { kept, reverted, rewritten } => {
                let kinds = [("kept", kept), ("reverted", reverted), ("rewrote", rewritten)];
                let kinds = kinds.into_iter().filter(|(_, count)| **count > 0);
                let parts = Vec::from_iter(
                    kinds.map(|(verb, count)| format!("{verb} {}", counted(*count, "change"))),
                );
                let text = if parts.is_empty() { "changed nothing".into() } else { parts.join(", ") };
                text[..1].to_uppercase() + &text[1..]
            }
            Self::Undo(summary) => format!("{}: {summary}", ["Undo", "Undid"][tense]),
            Self::Redo(summary) => format!("{}: {summary}", ["Redo", "Redid"][tense]),
        }
    }
}
