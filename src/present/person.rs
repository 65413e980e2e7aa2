//! A report for a person. The point comes first, as pop-ups and narrow screens cut the rest.

use super::ending::{failure, feedback, names, operations};
use crate::change::Action;
use crate::failure::Failure;
use crate::session::report::{Ending, FileReport, FileState, Note, SaveAdvice};
use crate::session::{Notice, Report, Written};
use crate::text::words::listed;

pub(super) fn would(title: &str) -> String {
    let (first, rest) = title.split_at(title.ceil_char_boundary(1));
    format!("Would {}{rest}", first.to_lowercase())
}

/// One line.
pub fn summary(report: &Report) -> String {
    let Report { title, place, .. } = report;
    match (failure(report), &report.ending) {
        (Some(failure), _) => failure.to_person().lines().next().unwrap_or_default().into(),
        (_, Ending::Committed) if matches!(report.action, Action::Move { .. }) => report.action.done(place),
        (_, Ending::Committed) => report.action.done(place.rsplit('/').next().unwrap_or(place)),
        (_, Ending::Accepted(_)) => format!("Accepted: {}", report.action.asked(place)),
        (_, Ending::Rejected) => format!("Rejected: {title}"),
        (_, Ending::AwaitingVerdict) => format!("Waiting for review: {title}"),
        (_, Ending::AwaitingEditor) => format!("Waiting for the editor: {title}"),
        (_, Ending::StillPlanning) => "Still at work; the result will be shown as a message".into(),
        _ => would(title),
    }
}

/// One line, with the code that the manual explains.
pub fn failure_line(failure: &Failure) -> String {
    format!("{} ({})", failure.to_person().lines().next().unwrap_or_default(), failure.code)
}

pub fn adjustments_kept(path: &str) -> String {
    format!("Your adjustments are kept in {path}.")
}

pub fn note(note: &Note) -> String {
    let list = |names: &[String]| listed(names, names.len());
    match note {
        Note::Remark(remark) => remark.clone(),
        Note::TemporaryHistory => {
            "Your home folder cannot be written, so the undo history is in the temporary folder.".into()
        }
        Note::NoHistory { cause } => format!("This change cannot be undone: {cause}."),
        Note::MayBeOpen(names) => format!(
            "If {} is open with no language, run :set-language plain-text there. A reload would drop unsaved text.",
            list(names)
        ),
        Note::WrittenUnderBuffer(names) => format!("The buffer of {} is out of date now.", list(names)),
        Note::Unseen(name) => {
            format!("The editor never showed redline the result in {name}. Check it there.")
        }
        Note::SaveFailed { name, cause } => {
            format!("{name} could not be saved: {}.", cause.trim_end_matches('.'))
        }
        Note::AdjustmentsKept(path) => adjustments_kept(path),
        Note::BuffersNotReverted(names) => {
            format!("That change also edited open buffers. Undo those in the editor: {}.", list(names))
        }
    }
}

/// Says which files still need saving. `key` is how this editor saves, such as `:w`.
pub fn saving_advice(report: &Report, key: Option<&str>) -> Vec<String> {
    let with = |advice: SaveAdvice| names(report, |file| file.state == FileState::Unsaved(advice.clone()));
    let key = |suffix: &str| key.map_or(String::new(), |key| format!(" ({key}{suffix})"));
    let is_several =
        report.files.iter().filter(|file| file.state == FileState::Unsaved(SaveAdvice::Save)).count() > 1;
    let advice = [
        with(SaveAdvice::MergeFirst).map(|names| {
            format!("Do not save {names} yet: it changed on disk. Run the code action \"Merge the change on disk\".")
        }),
        with(SaveAdvice::ConfirmOverwrite).map(|names| {
            format!("Save {names}{}: overwriting is safe, as the change on disk is merged in.", key("!"))
        }),
        with(SaveAdvice::Save).map(|names| format!("Save {names}{}.", key(if is_several { "a" } else { "" }))),
    ];
    advice.into_iter().flatten().collect()
}

/// Says what reached the disk besides the edit.
pub fn saved_extras(report: &Report) -> Vec<String> {
    let saved_with =
        |what: fn(&FileReport) -> bool| names(report, |file| file.state == FileState::Saved && what(file));
    let along = saved_with(|file| file.saved_along.is_some())
        .map(|names| format!("Your unsaved text in {names} was saved too."));
    let since = saved_with(|file| file.changed_since.is_some())
        .map(|names| format!("{names} changed further, on saving or by other edits."));
    along.into_iter().chain(since).collect()
}

/// For someone who waits in a terminal, and may not be the one who reviewed.
pub fn all_notes(report: &Report) -> Vec<String> {
    let advice = saving_advice(report, None)
        .into_iter()
        .map(|advice| format!("Not saved yet, so in the editor: {advice}"));
    operations(report)
        .into_iter()
        .chain(feedback(report))
        .chain(advice)
        .chain(saved_extras(report))
        .chain(report.notes.iter().map(note))
        .collect()
}

/// `save_key` is as for `saving_advice`.
pub fn notice(notice: &Notice, save_key: Option<&str>) -> String {
    match notice {
        Notice::NotAsAccepted { place, written, kept } => {
            let what = match written {
                None => {
                    format!("The agent has not written {place} yet. It may be asking you, or have stopped.")
                }
                Some(Written::NotAtAll) => {
                    format!("The agent did not write {place}. Its own output has the cause.")
                }
                Some(_) => {
                    format!("{place} differs from what you accepted. `redline undo` shows how.")
                }
            };
            kept.as_deref().map(adjustments_kept).into_iter().chain([what]).collect::<Vec<_>>().join(" ")
        }
        Notice::Merged { name, clash_line: Some(line) } => {
            format!("Resolve the conflict at {name}:{line}: the agent wrote where you were typing.")
        }
        Notice::Merged { name, .. } => {
            let key = save_key.map_or(String::new(), |key| format!(" ({key}!)"));
            format!("It is safe to overwrite {name}{key}: it has the agent's edit and your unsaved text.")
        }
        Notice::LateEdit { name, is_taken_back: true } => {
            format!("An edit to {name} came too late, and was taken back.")
        }
        Notice::LateEdit { name, .. } => {
            format!("Undo the last edit to {name}: its caller was told that it failed.")
        }
    }
}
