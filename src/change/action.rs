//! What a change set does, for its title and for the undo history.

use serde::{Deserialize, Serialize};

use crate::text::words::counted;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Replace(usize),
    Create,
    Rewrite,
    #[default]
    Change,
    /// These two hold the summary of the first change.
    Undo(String),
    Redo(String),
}

impl Action {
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
            Self::Undo(summary) => format!("{}: {summary}", ["Undo", "Undid"][tense]),
            Self::Redo(summary) => format!("{}: {summary}", ["Redo", "Redid"][tense]),
        }
    }
}
