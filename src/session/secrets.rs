//! Keeps the text of files that hold keys and passwords out of what an agent is told.

use super::report::{Note, Report};
use super::snapshot::Loaded;
use crate::failure::{Code, Failure};
use crate::workspace::guard::Guard;

const HOW_TO_ALLOW: &str = "The person can allow it with a line in .redlineignore: ! and the file's name.";
/// It stands for a diff.
const WITHHELD: &str = "(The text is not shown.)";

/// An agent may create a secret file, or fill an empty one.
pub(super) fn are_in(loaded: &Loaded, guard: &Guard) -> bool {
    loaded.text.as_ref().is_some_and(|text| !text.is_empty()) && loaded.is_secret(guard)
}

pub(super) fn unreadable(name: &str) -> Failure {
    Code::Ignored.because(format!("{name} may hold secrets, so its text is not shown. {HOW_TO_ALLOW}"))
}

/// Whether an edit's text is found tells what the file holds, one guess at a time. So no edit is tried.
pub(super) fn uneditable(code: Code, name: &str) -> Failure {
    code.because(format!(
        "{name} may hold secrets, so it cannot be read or changed. Tell the person what to change in it. {HOW_TO_ALLOW}"
    ))
}

/// Takes every diff out of a report on secret files.
pub fn withhold(report: &mut Report) {
    if !report.has_secrets {
        return;
    }
    let mut diffs: Vec<&mut String> = report.review.iter_mut().map(|review| &mut review.user_edits).collect();
    diffs.extend(
        report.files.iter_mut().flat_map(|file| file.saved_along.iter_mut().chain(&mut file.changed_since)),
    );
    // The caller does not know a text that has changes which it was not shown.
    if !diffs.is_empty() {
        report.known.clear();
    }
    diffs.into_iter().for_each(|diff| *diff = WITHHELD.into());
    report.files.iter_mut().for_each(|file| file.diff = 0..0);
    if !std::mem::take(&mut report.diff).is_empty() {
        report.notes.push(Note::Remark(unreadable(&report.place).message));
    }
}
