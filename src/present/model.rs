//! A report for a model: what happened, what the person changed and why, and what to do next.

use super::ending::{failure, feedback, names, operations, sentence};
use crate::review::summary::ReviewSummary;
use crate::session::report::{Ending, FileState, Note, SaveAdvice};
use crate::session::{NewError, Report};
use crate::text::words::{counted, listed, shortened};

/// How much of a diff a model is shown.
const MOST_QUOTED_CHARS: usize = 4000;
/// Past this many files, what else was saved is only named.
const MOST_QUOTED_FILES: usize = 5;
pub const KEEP_ADJUSTMENTS: &str = "Keep their changes when you redo the edit:";
const CHANGED_FIRST: &str =
    "They had begun to change your proposal, and their version was not applied either.";
const MOST_ERRORS: usize = 5;
const MOST_ERROR_CHARS: usize = 300;

pub fn quoted(diff: &str) -> String {
    shortened(diff.trim_end_matches('\n'), MOST_QUOTED_CHARS).into()
}

/// Whether a model that has read the report knows all that the reviewer changed.
pub fn quotes_adjustments_whole(report: &Report) -> bool {
    report.review.as_ref().is_none_or(|review| review.user_edits.chars().nth(MOST_QUOTED_CHARS).is_none())
}

pub fn adjustments(review: &ReviewSummary, advice: &str) -> String {
    let ReviewSummary { kept, rewritten, dropped, user_edits, .. } = review;
    let mut parts = vec![format!("kept {kept}")];
    parts.extend((*rewritten > 0).then(|| format!("rewrote {rewritten}")));
    parts.extend(
        (!dropped.is_empty())
            .then(|| format!("dropped {} (at {})", dropped.len(), listed(dropped, dropped.len()))),
    );
    let hunks = counted(kept + rewritten + dropped.len(), "hunk");
    format!(
        "The reviewer changed your proposal. Of {hunks} they {}. {advice}\n{}",
        parts.join(", "),
        quoted(user_edits)
    )
}

fn note(note: &Note) -> String {
    let list = |names: &[String]| listed(names, names.len());
    match note {
        Note::Remark(remark) => remark.clone(),
        Note::TemporaryHistory => {
            "The home folder cannot be written, so the undo history is in the temporary folder.".into()
        }
        Note::NoHistory { cause } => format!("The change could not be added to the undo history: {cause}."),
        Note::MayBeOpen(names) => format!(
            "Written to disk. If the editor has {} open with no language, it shows the old text, and a reload would drop unsaved text there.",
            list(names)
        ),
        Note::WrittenUnderBuffer(names) => {
            format!("Written to disk. The editor's buffer of {} is marked as out of date.", list(names))
        }
        Note::Unseen(name) => {
            format!("The editor took the edit to {name} but never showed redline the result.")
        }
        Note::SaveFailed { name, cause } => format!("The editor could not save {name}: {}", sentence(cause)),
        Note::AdjustmentsKept(path) => {
            format!("The reviewer's adjustments were not applied, and are kept in {path}.")
        }
        Note::BuffersNotReverted(names) => {
            format!("That change also edited the buffers of {}, which are not reverted.", list(names))
        }
    }
}

pub fn new_errors(errors: &[NewError]) -> Option<String> {
    let line = |NewError { name, line, message }: &NewError| {
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("\n{name}:{line}: {}", shortened(&message, MOST_ERROR_CHARS))
    };
    let lines: String = errors.iter().take(MOST_ERRORS).map(line).collect();
    let which = if errors.len() > MOST_ERRORS { format!(". The first {MOST_ERRORS}") } else { String::new() };
    (!errors.is_empty()).then(|| {
        format!("The editor reports {} since your edits{which}:{lines}", counted(errors.len(), "new error"))
    })
}

/// The reviewer's reason and comments, the notes, and what a caller must know of saving.
pub fn notes(report: &Report) -> Vec<String> {
    let mut notes = feedback(report);
    notes.extend(report.notes.iter().map(note));
    let needs_merge = FileState::Unsaved(SaveAdvice::MergeFirst);
    notes.extend(names(report, |file| matches!(file.state, FileState::Unsaved(_)) && file.state != needs_merge).map(|names| format!(
        "The edit is in the editor, but {names} is not saved, so the disk does not have it yet. Do not repeat that edit: ask the person to save before you build or test."
    )));
    notes.extend(names(report, |file| file.state == needs_merge).map(|names| format!(
        "The edit to {names} is in the editor and not saved, and the file has changed on disk since. Do not repeat that edit: ask the person to run the code action \"Merge the change on disk\" first, since saving now would erase that change."
    )));
    let saved =
        report.files.iter().filter(|file| matches!(file.state, FileState::Saved | FileState::Dropped));
    let extras =
        saved.flat_map(|file| {
            let along =
                file.saved_along.as_ref().filter(|_| file.state == FileState::Saved).map(|diff| {
                    (format!("The person's unsaved text in {} was saved with it", file.name), diff)
                });
            let since = file.changed_since.as_ref().map(|diff| {
                (format!("{} has changed further, on saving or by other edits", file.name), diff)
            });
            along.into_iter().chain(since)
        });
    notes.extend(extras.enumerate().map(|(index, (what, diff))| match index < MOST_QUOTED_FILES {
        true => format!("{what}:\n{}", quoted(diff)),
        false => format!("{what}. Read it again."),
    }));
    notes.extend(new_errors(&report.new_errors));
    notes
}

pub fn content(report: &Report) -> String {
    let Report { id, title, place, .. } = report;
    let pending = |state| format!("Pending as {}: {title}. {state}", id.as_deref().unwrap_or_default());
    let mut lines = vec![match (failure(report), &report.ending) {
        (Some(failure), _) => format!("Failed ({}): {}", failure.code, failure.message),
        (_, Ending::AwaitingVerdict) => {
            pending("A person has yet to decide, and nothing has changed so far.")
        }
        (_, Ending::AwaitingEditor) => pending("The edit was sent, and the editor has yet to answer."),
        (_, Ending::StillPlanning) => super::person::summary(report),
        (_, Ending::Rejected) => {
            let advice = match () {
                () if !feedback(report).is_empty() || report.review.is_some() => "",
                () if report.has_feedback_elsewhere => {
                    " They decided several of your edits at once, and their words are in the result of another."
                }
                () => " They gave no reason: ask before you try it again.",
            };
            format!("The reviewer rejected the edit, so it was not applied to {place}.{advice}")
        }
        (_, Ending::Committed) => sentence(&report.action.done(place)),
        _ if report.diff.is_empty() => format!("{}. Nothing has changed.", super::person::would(title)),
        _ => format!("{}. Nothing has changed.\n{}", super::person::would(title), quoted(&report.diff)),
    }];
    lines.extend(operations(report));
    let has_landed = report.files.iter().any(|file| file.has_edit());
    let advice =
        if has_landed { "The file has their version; do not change it back:" } else { KEEP_ADJUSTMENTS };
    lines.extend(report.review.as_ref().map(|review| match report.ending {
        Ending::Rejected => format!("{CHANGED_FIRST} {advice}\n{}", quoted(&review.user_edits)),
        _ => adjustments(review, advice),
    }));
    if report.files.iter().any(|file| file.in_editor)
        && report.files.iter().all(|file| file.state == FileState::Saved)
    {
        lines.push("It is saved to disk.".into());
    }
    lines.extend(notes(report));
    lines.join("\n")
}
