//! Tells the caller what a reviewer kept, rewrote and dropped.

use std::sync::Arc;

use super::{Proposal, Taken, dropped};
use crate::change::unified::Patch;
use crate::change::{FileChange, Operation};
use crate::text::hunks::{LineDiff, whole_lines};
use crate::text::words::{counted, listed};
use crate::text::{Edits, diff};

#[derive(Debug, Default)]
pub struct ReviewSummary {
    /// The diff from the proposal to what was accepted.
    pub user_edits: String,
    /// How many of the proposed edits were not made: the reviewer kept their old lines.
    pub dropped_edits: usize,
    kept: usize,
    rewritten: usize,
    dropped: Vec<String>,
}

impl ReviewSummary {
    pub fn new(proposal: &Proposal, taken: &[Taken]) -> Self {
        let mut account = Self::default();
        if taken.iter().any(|taken| *taken != Taken::Whole) {
            proposal.changes.iter().zip(taken).for_each(|(change, taken)| account.add(change, taken));
        }
        account
    }

    fn add(&mut self, change: &Arc<FileChange>, taken: &Taken) {
        let none = Edits::default();
        let accepted = match taken {
            Taken::Whole => return self.kept += change.diff().hunks.len(),
            Taken::Nothing => &none,
            Taken::Edits(edits) => edits,
        };
        let proposed = change.new_text();
        let adjustments = LineDiff::new(&proposed, &diff::between(&proposed, &accepted.apply(&change.old)));
        Patch {
            name: &change.name,
            old: &proposed,
            diff: &adjustments,
            operation: &Operation::Edit,
            has_bom: change.has_bom,
        }
        .write(&mut self.user_edits, usize::MAX);

        let accepted = whole_lines(&change.old, accepted);
        self.dropped_edits += dropped::count(change, &accepted, &proposed, &adjustments.blocks);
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
    }

    pub fn is_modified(&self) -> bool {
        !self.user_edits.is_empty()
    }

    pub fn sentence(&self) -> String {
        let total = self.kept + self.rewritten + self.dropped.len();
        let mut parts = vec![format!("kept {}", self.kept)];
        parts.extend((self.rewritten > 0).then(|| format!("rewrote {}", self.rewritten)));
        parts.extend((!self.dropped.is_empty()).then(|| {
            format!("dropped {} (at {})", self.dropped.len(), listed(&self.dropped, self.dropped.len()))
        }));
        format!(
            "The reviewer changed your proposal. Of {} they {}.",
            counted(total, "hunk"),
            parts.join(", ")
        )
    }
}
