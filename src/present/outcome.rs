//! The public form of a report: the same object at every frontend. `docs/outcome.md` describes it.

use serde::Serialize;

use super::ending::{Status, failure, status};
use super::vocabulary::Vocabulary;
use super::{model, person};
use crate::change::Operation;
use crate::failure::Code;
use crate::session::Report;
use crate::session::report::{Ending, FileState};
use crate::text::lines;

/// Who reads `summary`, `notes` and `error`. `llmContent` is always for a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Model,
    Person(Vocabulary),
}

#[derive(Clone, Debug, Serialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileOutcome {
    path: String,
    state: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_to: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub summary: String,
    pub llm_content: String,
    pub return_display: String,
    pub replacements: usize,
    pub notes: Vec<String>,
    pub modified_by_user: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_edits: Option<String>,
    pub saved: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileOutcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    pub consecutive_mistakes: usize,
    #[serde(skip)]
    pub(super) reader: Reader,
}

impl Outcome {
    pub fn new(report: Report, reader: Reader) -> Self {
        let (mut notes, error) = match reader {
            Reader::Model => {
                (model::notes(&report), failure(&report).map(|failure| (failure.code, failure.message)))
            }
            Reader::Person(words) => (
                person::all_notes(&report).iter().map(|note| words.translate(note)).collect(),
                failure(&report).map(|failure| (failure.code, words.translate(failure.to_person()))),
            ),
        };
        let first_line = error.as_ref().and_then(|(_, message)| message.lines().next()).map(String::from);
        let (status, llm_content) = (status(&report), model::content(&report));
        let (summary, replacements) =
            (first_line.unwrap_or_else(|| person::summary(&report)), report.replacements());
        let saved = matches!(report.ending, Ending::Committed)
            && report.files.iter().all(|file| file.state == FileState::Saved);
        let most = report.diff_bytes;
        let mut cut = |mut diff: String, field: &str| {
            if most > 0 && diff.len() > most {
                diff.truncate(lines::start(&diff, most));
                notes.push(format!("{field} is cut at {} KiB.", most >> 10));
            }
            diff
        };
        let mut diff = report.diff;
        let dropped = report.files.iter().rev().filter(|file| file.state == FileState::Dropped);
        dropped.for_each(|file| diff.replace_range(file.diff.clone(), ""));
        let return_display = cut(diff, "returnDisplay");
        let user_edits = report.review.map(|review| cut(review.user_edits, "userEdits"));
        let files = report.files.into_iter().map(|file| {
            let state = match file.state {
                FileState::Saved => "saved",
                FileState::Unsaved(_) => "unsaved",
                FileState::Dropped => "dropped",
                FileState::NotApplied(_) => "not_applied",
            };
            let deleted = file.operation == Operation::Delete;
            FileOutcome {
                path: file.name,
                state,
                deleted,
                moved_to: file.operation.destination().map(String::from),
            }
        });
        Self {
            status,
            id: report.id,
            summary,
            llm_content,
            return_display,
            replacements,
            notes,
            modified_by_user: user_edits.is_some() || report.was_modified_before,
            user_edits,
            saved,
            files: files.collect(),
            error: error.map(|(code, message)| Error { code, message }),
            consecutive_mistakes: 0,
            reader,
        }
    }
}
