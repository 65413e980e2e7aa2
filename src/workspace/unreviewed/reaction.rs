//! What a person has done about an agent's changes, for its model to hear.

use serde::{Deserialize, Serialize};

/// A `diff` leads from the agent's text to the person's. There is none for a file that is secret or not text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Reaction {
    /// `outcome` says in a sentence that the file is gone, back or moved.
    Reverted {
        name: String,
        outcome: Option<String>,
        diff: Option<String>,
        is_saved: bool,
    },
    RevertUndone {
        name: String,
    },
    Rewrote {
        name: String,
        diff: Option<String>,
    },
    /// The person has deleted or moved the file.
    Removed {
        name: String,
    },
    Note {
        text: String,
    },
    /// `line` counts from 1, and `quote` is its text.
    Comment {
        name: String,
        line: Option<usize>,
        quote: Option<String>,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Untold {
    pub to: String,
    #[serde(flatten)]
    pub reaction: Reaction,
}

/// The `outcome` for a file that is back, under `old_name` if it had been moved.
pub fn return_of(old_name: Option<&str>) -> String {
    old_name.map_or("It is back.".into(), |old_name| format!("It is {old_name} again."))
}

/// Past this many, feedback comes without its diff.
const MOST_WITH_DIFF: usize = 100;
/// Someone who saves often would otherwise send a diff for each save.
const MOST_REWRITES_OF_A_FILE: usize = 3;

pub(super) fn add(all: &mut Vec<Untold>, to: &str, mut reaction: Reaction) {
    let is_for = |untold: &Untold| untold.to == to;
    let is_crowded = all.len() >= MOST_WITH_DIFF;
    match &mut reaction {
        Reaction::RevertUndone { name } => {
            let is_undone = |untold: &Untold| match &untold.reaction {
                Reaction::Reverted { name: other, .. }
                | Reaction::Rewrote { name: other, .. }
                | Reaction::Removed { name: other } => is_for(untold) && other == name,
                _ => false,
            };
            if let Some(index) = all.iter().rposition(is_undone) {
                all.remove(index);
                return;
            }
        }
        Reaction::Rewrote { name, diff } => {
            let is_same = |untold: &&Untold| {
                is_for(untold)
                    && matches!(&untold.reaction, Reaction::Rewrote { name: other, .. } if other == name)
            };
            diff.take_if(|_| is_crowded || all.iter().filter(is_same).count() >= MOST_REWRITES_OF_A_FILE);
        }
        Reaction::Reverted { diff, .. } => _ = diff.take_if(|_| is_crowded),
        _ => {}
    }
    let untold = Untold { to: to.into(), reaction };
    if !(matches!(untold.reaction, Reaction::Rewrote { diff: None, .. }) && all.contains(&untold)) {
        all.push(untold);
    }
}
