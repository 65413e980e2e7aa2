//! A proposal and its verdict as whole LF texts, for a reviewer in another process.
//! `docs/protocol.md` makes these shapes public.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Comment, Feedback, Proposal, Rest, Taken, Verdict};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::text::diff;
use crate::text::endings::to_lf;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub id: String,
    pub title: String,
    pub added: usize,
    pub removed: usize,
    pub notes: Vec<String>,
    pub files: Vec<OfferedFile>,
    /// The ids of the further proposals that it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_ids: Vec<String>,
    /// The server opened it by itself, after a verdict.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unasked: bool,
    /// See `Proposal::is_unreviewed`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unreviewed: bool,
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
    pub comments: Option<Vec<LineComment>>,
    pub rest: Option<Rest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LineComment {
    /// An index into the offer's files.
    pub file: usize,
    /// It counts from 1, in the reviewer's text of that file.
    pub line: usize,
    pub text: String,
    /// The line to quote, where the reviewer's text does not have it.
    pub line_text: Option<String>,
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
            other_ids: Vec::new(),
            is_unasked: false,
            is_unreviewed: proposal.is_unreviewed,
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
        let changes = self.files.into_iter().map(change).collect();
        let stated_size = Some((self.added, self.removed));
        Proposal { stated_size, ..Proposal::new(self.id, self.title, self.notes, changes) }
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

/// What a reviewer has said who has `taken` of `changes`.
pub fn feedback_on(
    changes: &[Arc<FileChange>],
    taken: &[Taken],
    reason: Option<String>,
    comments: Option<Vec<LineComment>>,
) -> Feedback {
    let mut feedback = Feedback::from(reason);
    let comments = comments.into_iter().flatten().filter(|comment| !comment.text.trim().is_empty());
    for LineComment { file, line, text, line_text } in comments {
        let Some((change, taken)) = changes.get(file).zip(taken.get(file)) else {
            // The words still count where their place is not known.
            feedback.add(Some(text));
            continue;
        };
        let own = change.as_taken(taken.clone()).unwrap_or_else(|| change.clone());
        let comment = Comment::on(&change.name, &own.new_text(), line, text);
        feedback.comments.push(Comment { line_text: line_text.or(comment.line_text), ..comment });
    }
    feedback
}

impl Answer {
    pub fn new(proposal: &Proposal, Verdict { is_accepted, taken, feedback, rest }: Verdict) -> Self {
        let texts = proposal
            .changes
            .iter()
            .zip(taken)
            .map(|(change, taken)| Some(change.as_taken(taken)?.new_text()));
        let comments = feedback.comments.into_iter().filter_map(|Comment { name, line, line_text, text }| {
            let file = proposal.changes.iter().position(|change| change.name == name)?;
            Some(LineComment { file, line, text, line_text })
        });
        Self {
            verdict: if is_accepted { Choice::Accept } else { Choice::Reject },
            reason: feedback.reason,
            texts: Some(texts.collect()),
            comments: Some(comments.collect()),
            rest,
        }
    }

    /// This answer, with the words of a `refused` one unless it has its own.
    pub fn after(self, refused: Option<Self>) -> Self {
        let Some(refused) = refused else { return self };
        let comments = self.comments.filter(|comments| !comments.is_empty()).or(refused.comments);
        Self { reason: self.reason.or(refused.reason), comments, ..self }
    }

    /// `None` for `later`. `as_shown` is what an answer without `texts` takes.
    pub fn into_verdict(self, proposal: &Proposal, as_shown: Vec<Taken>) -> Result<Option<Verdict>> {
        let is_accepted = self.verdict == Choice::Accept;
        let taken = match self.texts.map(|texts| taken_as(proposal, texts)) {
            _ if self.verdict == Choice::Later => return Ok(None),
            Some(taken) if is_accepted || taken.is_ok() => taken?,
            _ => as_shown,
        };
        let feedback = feedback_on(&proposal.changes, &taken, self.reason, self.comments);
        Ok(Some(Verdict { is_accepted, taken, feedback, rest: self.rest }))
    }
}
