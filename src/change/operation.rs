//! The four things that a change can do to a file.

use serde::{Deserialize, Serialize};

use crate::text::words::listed;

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

/// Names the files that are deleted, moved and created, in a sentence each. `verbs` are in that order.
pub fn sentences<'a>(
    files: impl Iterator<Item = (&'a str, &'a Operation)>,
    verbs: [&str; 3],
) -> Option<String> {
    let mut kinds = verbs.map(|verb| (verb, Vec::new()));
    for (name, operation) in files {
        match operation {
            Operation::Edit => {}
            Operation::Delete => kinds[0].1.push(name.to_string()),
            Operation::Move { to } => kinds[1].1.push(format!("{name} to {to}")),
            Operation::Create => kinds[2].1.push(name.into()),
        }
    }
    let kinds = kinds.iter().filter(|(_, names)| !names.is_empty());
    let sentences =
        Vec::from_iter(kinds.map(|(verb, names)| format!("{verb} {}.", listed(names, names.len()))));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

impl Operation {
    /// Whether no file is left under the old name.
    pub fn removes(&self) -> bool {
        matches!(self, Self::Delete | Self::Move { .. })
    }

    pub fn destination(&self) -> Option<&str> {
        match self {
            Self::Move { to } => Some(to),
            _ => None,
        }
    }
}
