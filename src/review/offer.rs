//! A proposal and its verdict as whole LF texts, for a reviewer in another process.
//! `docs/protocol.md` makes these shapes public.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Proposal, Taken, Verdict};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::text::diff;
use crate::text::endings::to_lf;

#[derive(Debug, Serialize, Deserialize)]
pub struct Offer {
    pub id: String,
    pub title: String,
    pub added: usize,
    pub removed: usize,
    pub notes: Vec<String>,
    pub files: Vec<OfferedFile>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfferedFile {
    pub uri: String,
    pub path: String,
    pub is_new: bool,
    /// It is deleted, unless the reviewer leaves text in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_deleted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
    /// The reviewer dropped it before leaving the review for later.
    pub is_dropped: bool,
    /// The line of `new_text`, from 1, where its first clash is marked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clash_line: Option<usize>,
    pub old_text: String,
    pub new_text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    Accept,
    Reject,
    Later,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub verdict: Choice,
    pub reason: Option<String>,
    pub texts: Option<Vec<Option<String>>>,
}

impl Offer {
    /// Leaves each `uri` for the frontend that has one to fill in.
    pub fn new(proposal: &Proposal) -> Self {
        let file = |change: &Arc<FileChange>| OfferedFile {
            uri: String::new(),
            path: change.name.clone(),
            is_new: change.is_new(),
            is_deleted: change.operation == Operation::Delete,
            moved_to: change.operation.destination().map(String::from),
            is_dropped: false,
            clash_line: None,
            old_text: to_lf(&change.old).into(),
            new_text: to_lf(&change.new_text()).into(),
        };
        let (added, removed) = proposal.size();
        let files = proposal.changes.iter().map(file).collect();
        Self {
            id: proposal.id.clone(),
            title: proposal.title.clone(),
            added,
            removed,
            notes: proposal.notes.clone(),
            files,
        }
    }

    pub fn into_proposal(self) -> Proposal {
        let change = |file: OfferedFile| {
            let edits = diff::between(&file.old_text, &file.new_text);
            let operation = match file.moved_to {
                Some(to) => Operation::Move { to },
                None if file.is_deleted => Operation::Delete,
                None if file.is_new => Operation::Create,
                None => Operation::Edit,
            };
            Arc::new(FileChange::new(file.path, operation, file.old_text.into(), edits))
        };
        Proposal {
            id: self.id,
            title: self.title,
            notes: self.notes,
            changes: self.files.into_iter().map(change).collect(),
        }
    }
}

/// What a reviewer took who ended with `texts`. `None` stands for a dropped file.
pub fn taken_as(proposal: &Proposal, texts: Vec<Option<String>>) -> Result<Vec<Taken>> {
    if texts.len() != proposal.changes.len() {
        return Err(Code::InvalidParameter
            .because("`texts` must have one entry for each file. Review the proposal again."));
    }
    let taken = |(change, text): (&Arc<FileChange>, Option<String>)| {
        text.map_or(Taken::Nothing, |text| change.taken_as(&text))
    };
    Ok(proposal.changes.iter().zip(texts).map(taken).collect())
}

impl Answer {
    pub fn new(proposal: &Proposal, verdict: Verdict) -> Self {
        match verdict {
            Verdict::Reject { reason } => Self { verdict: Choice::Reject, reason, texts: None },
            Verdict::Accept { taken, reason } => {
                let texts = proposal
                    .changes
                    .iter()
                    .zip(taken)
                    .map(|(change, taken)| Some(change.as_taken(taken)?.new_text()));
                Self { verdict: Choice::Accept, reason, texts: Some(texts.collect()) }
            }
        }
    }

    /// `None` for `later`.
    pub fn into_verdict(self, proposal: &Proposal) -> Result<Option<Verdict>> {
        let reason = self.reason;
        let taken = match (self.verdict, self.texts) {
            (Choice::Later, _) => return Ok(None),
            (Choice::Reject, _) => return Ok(Some(Verdict::Reject { reason })),
            (Choice::Accept, None) => vec![Taken::Whole; proposal.changes.len()],
            (Choice::Accept, Some(texts)) => taken_as(proposal, texts)?,
        };
        Ok(Some(Verdict::Accept { taken, reason }))
    }
}
