//! A report in one word, and the failure that it amounts to.

use serde::Serialize;

use crate::change::{Action, operation};
use crate::failure::{Code, Failure};
use crate::review::Comment;
use crate::session::Report;
use crate::session::report::{Ending, FileReport, FileState, Withdrawal};
use crate::text::words::{backticks_round, listed, shortened};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Applied,
    Rejected,
    Pending,
    Proposed,
    Failed,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Applied | Self::Proposed => 0,
            Self::Failed => 1,
            Self::Rejected => 3,
            Self::Pending => 4,
        }
    }
}

pub fn status(report: &Report) -> Status {
    match report.ending {
        Ending::Committed if report.files.iter().all(FileReport::has_edit) => Status::Applied,
        Ending::Committed | Ending::Withdrawn(_) | Ending::Failed(_) => Status::Failed,
        Ending::Rejected => Status::Rejected,
        Ending::StillPlanning | Ending::AwaitingVerdict | Ending::AwaitingEditor => Status::Pending,
        Ending::Proposed | Ending::Accepted(_) => Status::Proposed,
    }
}

/// Lists the files that `wanted` picks, if there are any.
pub fn names(report: &Report, wanted: impl Fn(&FileReport) -> bool) -> Option<String> {
    let names: Vec<&String> =
        report.files.iter().filter(|file| wanted(file)).map(|file| &file.name).collect();
    (!names.is_empty()).then(|| listed(&names, names.len()))
}

/// Names the files that were deleted, moved and created, where the summary only counts them.
pub fn operations(report: &Report) -> Option<String> {
    if !matches!(report.action, Action::Patch { .. }) {
        return None;
    }
    let files = report.files.iter().filter(|file| file.has_edit());
    operation::sentences(
        files.map(|file| (file.name.as_str(), &file.operation)),
        ["Deleted", "Moved", "Created"],
    )
}

pub fn failure(report: &Report) -> Option<Failure> {
    match &report.ending {
        Ending::Failed(failure) => Some(failure.clone()),
        Ending::Withdrawn(why) => {
            let why = match why {
                Withdrawal::CallerLeft => "Its caller gave up",
                Withdrawal::EditorQuit => "The editor quit",
                Withdrawal::Approved => "The same call was made with --yes",
                Withdrawal::Outdated => "The list of unreviewed changes changed",
            };
            let what = format!("{why} before a verdict, so this proposal changed nothing.");
            Some(
                Code::NotApplied
                    .because(format!("{what} Repeat the call to propose it again."))
                    .or_to_person(what),
            )
        }
        Ending::Committed if status(report) == Status::Failed => Some(shortfall(report)),
        _ => None,
    }
}

/// Says which files have the edit, and why the others do not.
fn shortfall(report: &Report) -> Failure {
    let lacking = names(report, |file| !file.has_edit()).unwrap_or_default();
    let cause = report.files.iter().find_map(|file| match &file.state {
        FileState::NotApplied(failure) => Some(failure),
        _ => None,
    });
    let dropped = |is_rewritten| {
        names(report, |file| file.state == FileState::Dropped && file.changed_since.is_some() == is_rewritten)
    };
    let dropped = [
        dropped(false).map(|names| {
            format!("The edit to {names} was undone or never saved, so the disk does not have it.")
        }),
        dropped(true)
            .map(|names| format!("The edit to {names} was made, but its lines have been rewritten since.")),
    ];
    let partly = names(report, FileReport::has_edit)
        .map(|have| format!("Only part of the edit is applied: it is in {have}, but not in {lacking}."));
    let join = |cause: Option<&str>| {
        partly
            .iter()
            .chain(dropped.iter().flatten())
            .map(String::as_str)
            .chain(cause)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let advice = match report.files.iter().all(|file| file.has_edit() || file.changed_since.is_some()) {
        true => "Keep that version.".into(),
        false => format!("Read {lacking} again, and redo the edit only where it is missing."),
    };
    Code::NotApplied
        .because(format!("{} {advice}", join(cause.map(|cause| &*cause.message))))
        .or_to_person(join(cause.map(Failure::to_person)))
}

/// `text` with a full stop, unless it ends a sentence already.
pub fn sentence(text: &str) -> String {
    let text = text.trim();
    format!("{text}{}", if text.ends_with(['.', '!', '?']) { "" } else { "." })
}

/// One line for each comment, for a model and for a person alike.
pub fn comments(comments: &[Comment]) -> Vec<String> {
    const MOST_QUOTED_CHARS: usize = 200;
    let worded = |Comment { name, line, line_text, text }: &Comment| {
        let quoted = line_text.as_deref().map(str::trim).filter(|line| !line.is_empty()).map(|line| {
            let ticks = backticks_round(line, 1);
            format!(" ({ticks}{}{ticks})", shortened(line, MOST_QUOTED_CHARS))
        });
        format!("The reviewer's comment on {name}:{line}{}: {}", quoted.unwrap_or_default(), text.trim())
    };
    comments.iter().map(worded).collect()
}

/// All that the reviewer said in words.
pub fn feedback(report: &Report) -> Vec<String> {
    let reason = report.reason.iter().map(|reason| format!("The reviewer's reason: {}", sentence(reason)));
    reason.chain(comments(&report.comments)).collect()
}
