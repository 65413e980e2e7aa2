//! The four things that a change can do to a file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    #[default]
    Edit,
    Create,
    /// The edits remove the whole text.
    Delete,
    /// The file gets the name `to`, and the edits as well.
    Move {
        to: String,
    },
}

impl Operation {
    pub fn destination(&self) -> Option<&str> {
        match self {
            Self::Move { to } => Some(to),
            _ => None,
        }
    }
}
