//! Tells the caller what a reviewer kept, rewrote and dropped.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Proposal, Taken, dropped};
use crate::change::unified::Patch;
use crate::change::{FileChange, Operation};
use crate::text::hunks::{LineDiff, whole_lines};
use crate::text::{Edits, diff};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ReviewSummary {
    /// The diff from the proposal to what was accepted.
    pub user_edits: String,
    /// The hunks that stayed as they were, and those that the reviewer rewrote.
    pub kept: usize,
    pub rewritten: usize,
    /// Where each dropped hunk is, as `name:line`, or words such as `the deletion of a.py`.
    pub dropped: Vec<String>,
    #[serde(skip)]
    dropped_edits: Vec<usize>,
}

impl ReviewSummary {
    pub fn new(proposal: &Proposal, taken: &[Taken]) -> Self {
        let mut summary = Self::default();
        if taken.iter().any(|taken| *taken != Taken::Whole) {
            summary.dropped_edits = proposal
                .changes
                .iter()
                .zip(taken)
                .map(|(change, taken)| summary.add(change, taken))
                .collect();
        }
        summary
    }

    /// Returns how many of the edits were dropped.
    fn add(&mut self, change: &Arc<FileChange>, taken: &Taken) -> usize {
        let none = Edits::default();
        let accepted = match taken {
            Taken::Whole => {
                self.kept += change.diff().hunks.len().max(1);
                return 0;
            }
            // Hunks alone would not show that the file stays where it is.
            _ if (change.operation.removes() || change.diff().hunks.is_empty())
                && change.as_taken(taken.clone()).is_none() =>
            {
                change.inverse().write_patch(&mut self.user_edits, usize::MAX);
                self.dropped.push(match &change.operation {
                    Operation::Move { to } => format!("the move of {} to {to}", change.name),
                    Operation::Delete => format!("the deletion of {}", change.name),
                    _ => change.name.clone(),
                });
                return change.edits.len();
            }
            Taken::Nothing => &none,
            Taken::Edits(edits) => edits,
        };
        let proposed = change.new_text();
        let adjustments = LineDiff::new(&proposed, &diff::between(&proposed, &accepted.apply(&change.old)));
        let is_spared = change.operation == Operation::Delete && !adjustments.hunks.is_empty();
        self.rewritten += usize::from(change.diff().hunks.is_empty());
        Patch {
            name: change.new_name(),
            old: &proposed,
            diff: &adjustments,
            operation: if is_spared { &Operation::Create } else { &Operation::Edit },
            has_bom: change.has_bom,
        }
        .write(&mut self.user_edits, usize::MAX);

        let accepted = whole_lines(&change.old, accepted);
        let dropped_edits = dropped::count(change, &accepted, &proposed, &adjustments.blocks);
        let mut accepted = accepted.iter().peekable();
        for hunk in &change.diff().hunks {
            let range = change.diff().changed_range(hunk);
            while accepted.next_if(|block| block.range.end < range.start).is_some() {}
            let mut here = accepted.clone().take_while(|block| block.range.start <= range.end).peekable();
            if here.peek().is_none() {
                self.dropped.push(format!(
                    "{}:{}",
                    change.name,
                    change.diff().changed_line(&change.old, hunk)
                ));
            } else if here.eq(change.diff().blocks_of(hunk)) {
                self.kept += 1;
            } else {
                self.rewritten += 1;
            }
        }
        dropped_edits
    }

    pub fn is_modified(&self) -> bool {
        !self.user_edits.is_empty()
    }

    /// How many of the edits proposed for file `index` were not made, as the reviewer kept their old lines.
    pub fn dropped_in(&self, index: usize) -> usize {
        self.dropped_edits.get(index).copied().unwrap_or(0)
    }
}
