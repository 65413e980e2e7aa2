//! The four things that a change can do to a file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    Edit,
    Create,
    /// The edits remove the whole text.
    Delete,
    /// The file gets the name `to`, and the edits as well.
    Move {
        to: String,
    },
}
