//! Keeps the text of files that hold keys and passwords out of what an agent is told.

use super::report::{Note, Report};
use crate::failure::{Code, Failure};

const HOW_TO_ALLOW: &str = "The person can allow it with a line in .redlineignore: ! and the file's name.";
/// It stands for a diff.
const WITHHELD: &str = "(The text is not shown.)";

pub(super) fn unreadable(name: &str) -> Failure {
    Code::Ignored.because(format!("{name} may hold secrets, so its text is not shown. {HOW_TO_ALLOW}"))
}

pub(super) fn cannot_rewrite(name: &str) -> Failure {
    Code::Conflict.because(format!(
        "A rewrite would lose what {name} holds, which you cannot read. Use `replace` or `search_and_replace`. {}",
        unreadable(name)
    ))
}

pub(super) fn cannot_remove(name: &str) -> Failure {
    Code::Ignored.because(format!(
        "{name} may hold secrets, so a patch may not delete, move or copy it. {HOW_TO_ALLOW}"
    ))
}

/// `failure` of a tool on the secret file `name`, without what it may quote of that.
pub(super) fn without_quotes(failure: Failure, name: &str) -> Failure {
    let problem = match failure.code {
        Code::NoMatch => "The text was not found.",
        Code::Omission => "A placeholder stands where text would be lost.",
        Code::Truncated => "The content looks cut off.",
        _ => return failure,
    };
    failure.code.because(format!("{problem} {}", unreadable(name)))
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
