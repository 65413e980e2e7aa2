//! The one model behind every view.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Feedback;
use crate::change::{FileChange, Operation, operation};
use crate::text::endings::{LfView, to_lf};
use crate::text::hunks::Hunk;
use crate::text::{Edits, diff};

impl FileChange {
    /// What a reviewer took, given the text that they ended with, which has LF endings.
    pub fn taken_as(&self, lf_text: &str) -> Taken {
        let proposed = self.new_text();
        // Against the proposal first, so that lines which the person left keep their proposed endings.
        let view = LfView::new(&proposed);
        // An editor may give CRLF all the same. Only where the view itself has a CR before a break is that content.
        let lf_text = &*if view.text().contains("\r\n") { lf_text.into() } else { to_lf(lf_text) };
        let adjustments = view.rewrite(lf_text);
        if adjustments.is_empty() {
            return Taken::Whole;
        }
        if !self.is_new() && to_lf(&self.old) == lf_text {
            return self.without_hunks();
        }
        let text = adjustments.apply(&proposed);
        Taken::Edits(
            self.diff().subset_giving(&self.old, &text).unwrap_or_else(|| diff::between(&self.old, &text)),
        )
    }

    /// What is left once every hunk is dropped. A move does not need any.
    pub fn without_hunks(&self) -> Taken {
        if self.operation.destination().is_some() { Taken::Edits(Edits::default()) } else { Taken::Nothing }
    }

    /// `None` where the file is left out.
    pub fn as_taken(self: &Arc<Self>, taken: Taken) -> Option<Arc<Self>> {
        match taken {
            Taken::Whole => Some(self.clone()),
            Taken::Edits(edits)
                if edits.is_empty() && matches!(self.operation, Operation::Edit | Operation::Delete) =>
            {
                None
            }
            Taken::Edits(edits) => Some(self.with_edits(edits).into()),
            Taken::Nothing => None,
        }
    }
}

#[derive(Debug)]
pub struct Proposal {
    pub id: String,
    pub title: String,
    pub notes: Vec<String>,
    pub changes: Vec<Arc<FileChange>>,
    /// The files have these changes already. Accepting keeps them, and dropping one reverts it.
    pub is_unreviewed: bool,
    /// It stands in for the size of `changes` where those hold conflict markers, which are no part of the change.
    pub(super) stated_size: Option<(usize, usize)>,
}

impl Proposal {
    pub fn new(id: String, title: String, notes: Vec<String>, changes: Vec<Arc<FileChange>>) -> Self {
        Self { id, title, notes, changes, is_unreviewed: false, stated_size: None }
    }

    /// This view of `proposed`, with the size and the `is_unreviewed` of that. It makes the diffs of both, which is slow.
    pub fn sized_as(self, proposed: &Self) -> Self {
        self.size();
        Self { stated_size: Some(proposed.size()), is_unreviewed: proposed.is_unreviewed, ..self }
    }

    /// Lines added and removed.
    pub fn size(&self) -> (usize, usize) {
        let hunks = self.changes.iter().flat_map(|change| &change.diff().hunks);
        let sum = |(added, removed), hunk: &Hunk| (added + hunk.added, removed + hunk.removed);
        self.stated_size.unwrap_or_else(|| hunks.fold((0, 0), sum))
    }

    pub fn headline(&self) -> String {
        let (added, removed) = self.size();
        format!("{} (+{added} -{removed})", self.title)
    }

    /// The notes, after one that names what is deleted and moved. Among several files that is easy to overlook.
    pub fn notes_for_reviewer(&self) -> Vec<String> {
        let removed =
            self.changes.iter().filter(|change| self.changes.len() > 1 && change.operation.removes());
        let overview = operation::sentences(
            removed.map(|change| (change.name.as_str(), &change.operation)),
            ["Deletes", "Moves", "Creates"],
        );
        overview.into_iter().chain(self.notes.iter().cloned()).collect()
    }

    pub fn accepted_whole(&self, reason: Option<String>) -> Verdict {
        Verdict::accepting(vec![Taken::Whole; self.changes.len()], reason)
    }

    pub fn rejected(&self, reason: Option<String>) -> Verdict {
        Verdict { is_accepted: false, ..self.accepted_whole(reason) }
    }
}

/// What a reviewer took of one file's change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Taken {
    Whole,
    Nothing,
    /// In place of the proposed ones, to the same old text.
    Edits(Edits),
}

/// What a verdict says of the agent's other proposals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rest {
    Reject,
    Afterwards,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub is_accepted: bool,
    /// What the reviewer has made of each change. In a rejection it is only advice to the caller.
    pub taken: Vec<Taken>,
    pub feedback: Feedback,
    pub rest: Option<Rest>,
}

impl Verdict {
    pub fn accepting(taken: Vec<Taken>, feedback: impl Into<Feedback>) -> Self {
        Self { is_accepted: true, taken, feedback: feedback.into(), rest: None }
    }
}

/// Why an edited proposal file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// From 0.
    pub line: usize,
    pub message: &'static str,
}
