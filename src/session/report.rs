//! What became of a call, as typed facts. `present/` turns them into words.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::agent_writes::BareWrite;
use super::diagnostics::NewError;
use super::snapshot::FileEdit;
use crate::change::{Action, Operation};
use crate::failure::Failure;
use crate::review::Comment;
use crate::review::summary::ReviewSummary;
use crate::text::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Withdrawal {
    CallerLeft,
    EditorQuit,
    /// The same call came again with its approval given.
    Approved,
    /// It showed unreviewed changes, which are others by now.
    Outdated,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Ending {
    /// The commit ran, and `files` says how far each file got.
    Committed,
    /// The verdict is yes, and the caller is to do the writing.
    Accepted(Vec<BareWrite>),
    Rejected,
    StillPlanning,
    AwaitingVerdict,
    AwaitingEditor,
    /// A dry run.
    #[default]
    Proposed,
    Withdrawn(Withdrawal),
    /// Nothing changed.
    Failed(Failure),
}

/// What saving a buffer would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SaveAdvice {
    Save,
    /// The editor will warn of a change on disk, which the buffer has taken in.
    ConfirmOverwrite,
    /// A save would erase a change on disk.
    MergeFirst,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileState {
    /// The disk has the edit.
    Saved,
    /// Only the buffer has it.
    Unsaved(SaveAdvice),
    /// It landed, and was then undone or closed without saving.
    Dropped,
    NotApplied(Failure),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileReport {
    pub name: String,
    pub operation: Operation,
    pub state: FileState,
    /// The edit went to a buffer, and not straight to the disk.
    pub in_editor: bool,
    pub replacements: usize,
    /// Where its part of the report's diff lies.
    pub diff: Range<usize>,
    /// The diff of the person's earlier unsaved text that a save takes along.
    pub saved_along: Option<String>,
    /// The diff from the text that the edit gave to what the disk has, as after a formatter.
    pub changed_since: Option<String>,
}

impl FileReport {
    pub fn has_edit(&self) -> bool {
        matches!(self.state, FileState::Saved | FileState::Unsaved(_))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Note {
    /// A tool or an editor says what it did differently, in words that suit every reader.
    Remark(String),
    TemporaryHistory,
    NoHistory {
        cause: String,
    },
    /// These files were written on disk, and the editor may hold them without having said so.
    MayBeOpen(Vec<String>),
    /// These files were written on disk under a buffer that had no unsaved text.
    WrittenUnderBuffer(Vec<String>),
    /// The editor took the edit to this file, and never showed the result.
    Unseen(String),
    SaveFailed {
        name: String,
        cause: String,
    },
    /// The reviewer's adjustments did not land, and are in this file.
    AdjustmentsKept(String),
    BuffersNotReverted(Vec<String>),
}

/// A caller that knew the text `before` now knows the text `after`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Known {
    pub path: PathBuf,
    pub before: Digest,
    pub after: Digest,
    /// The caller gave the whole text.
    pub is_whole: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// A call that failed before it had a proposal has none.
    pub id: Option<String>,
    pub ending: Ending,
    /// What was asked for, such as `Replace 2 occurrences in a.py`.
    pub title: String,
    /// What was done or proposed. Its count leaves out the files that lack the edit.
    pub action: Action,
    /// Names one file, or counts several.
    pub place: String,
    pub files: Vec<FileReport>,
    /// The unified diff of what changed, which stops soon after `diff_bytes`.
    pub diff: String,
    pub diff_bytes: usize,
    /// The diffs are of files that may hold secrets.
    pub has_secrets: bool,
    /// How the reviewer changed the proposal.
    pub review: Option<ReviewSummary>,
    pub reason: Option<String>,
    pub comments: Vec<Comment>,
    /// See `Feedback::is_elsewhere`.
    pub has_feedback_elsewhere: bool,
    /// The caller itself said that a person had changed its text.
    pub was_modified_before: bool,
    pub notes: Vec<Note>,
    pub known: Vec<Known>,
    /// What the editor's other language servers have found since the caller last heard.
    pub new_errors: Vec<NewError>,
    /// No person has seen the edit, which is an agent's.
    pub is_unreviewed: bool,
    /// The id of its entry in the undo history.
    pub history_id: Option<String>,
    /// What that entry is called.
    pub history_summary: String,
    /// The edits made or proposed. They stay in the process that made them.
    #[serde(skip)]
    pub edits: Vec<FileEdit>,
}

impl From<Failure> for Report {
    fn from(failure: Failure) -> Self {
        Self { ending: Ending::Failed(failure), ..Self::default() }
    }
}

impl Report {
    pub fn is_pending(&self) -> bool {
        matches!(self.ending, Ending::AwaitingVerdict | Ending::AwaitingEditor)
    }

    pub fn has_unsaved_file(&self) -> bool {
        self.files.iter().any(|file| matches!(file.state, FileState::Unsaved(_)))
    }

    pub fn replacements(&self) -> usize {
        match self.action {
            Action::Replace(count) => count,
            _ => 0,
        }
    }

    /// Says how the call ended, with no text of any file.
    pub(super) fn for_log(&self) -> String {
        match &self.ending {
            Ending::Committed => {
                let count =
                    |wanted: fn(&FileReport) -> bool| self.files.iter().filter(|file| wanted(file)).count();
                let (saved, applied) =
                    (count(|file| file.state == FileState::Saved), count(FileReport::has_edit));
                format!("applied to {applied} of {} files, {saved} saved", self.files.len())
            }
            Ending::Failed(failure) => format!("failed with {}", failure.code),
            Ending::Accepted(_) => "accepted".into(),
            other => format!("{other:?}"),
        }
    }

    /// Gives file `index` another state, and keeps the count of replacements true.
    pub fn set_state(&mut self, index: usize, state: FileState) {
        let file = &mut self.files[index];
        let counted = |file: &FileReport| if file.has_edit() { file.replacements } else { 0 };
        let before = counted(file);
        file.state = state;
        if let Action::Replace(count) = &mut self.action {
            *count = (*count + counted(file)).saturating_sub(before);
        }
    }
}
