//! A review's result for a model that has called its own tool, and knows nothing of redline's.

use super::event::Names;
use crate::failure::{Code, Failure};
use crate::present::{self, model};
use crate::session::report::{Ending, Note};
use crate::session::{AgentWrite, Report};

/// A sentence with one of these has advice that does not help an agent's own tool.
const UNKNOWN: [&str; 6] = [
    "`raw`",
    "`encoding`",
    "`line_count`",
    "`directory`",
    "pen the file in the editor",
    "open it in the editor",
];

pub fn joined(parts: impl IntoIterator<Item = String>) -> Option<String> {
    Some(parts.into_iter().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

/// `failure` in the terms of the agent's own tool.
/// It leaves out the lines that quote the file, which the agent's own rules may keep from the model.
pub fn failure(failure: &Failure, names: &Names) -> String {
    let [_, old, new, all] = names.parameters;
    let line = failure.message.lines().next().unwrap_or_default();
    let sentence = |(index, sentence): (usize, &str)| match sentence.split_once("`expected_replacements`") {
        Some((start, _)) => Some(format!("{start}`{all}`. ")),
        None if sentence.ends_with(':') && index > 0 => {
            Some("Read the file again, and copy the text exactly.".into())
        }
        None => (index == 0 || !UNKNOWN.iter().any(|name| sentence.contains(name))).then(|| sentence.into()),
    };
    let line: String = line.split_inclusive(". ").enumerate().filter_map(sentence).collect();
    let line = [
        ("`old_string`", format!("`{old}`")),
        ("`new_string`", format!("`{new}`")),
        ("write_to_file", names.write_tool.into()),
        ("`replace`", names.edit_tool.into()),
    ]
    .iter()
    .fold(line, |line, (ours, theirs)| line.replace(ours, theirs));
    let advice = match failure.code {
        Code::Omission => " If the line is meant, send the same call again.",
        Code::NotATextFile if !line.contains("shell") => " Use a shell command that keeps its bytes.",
        _ => "",
    };
    format!("The edit was not made ({}): {}{advice}", failure.code, line.trim_end())
}

pub fn refusal(report: &Report, names: &Names) -> String {
    let Some(cause) = present::failure(report).filter(|_| !matches!(report.ending, Ending::Rejected)) else {
        return format!("A person reviewed this edit in their editor. {}", model::content(report));
    };
    let adjustments = report.review.iter().map(|review| model::adjustments(review, model::KEEP_ADJUSTMENTS));
    joined([failure(&cause, names)].into_iter().chain(adjustments).chain(model::notes(report)))
        .unwrap_or_default()
}

/// What the model must know of an edit that was accepted. A plain one needs no word.
/// `have_changed` names the files that changed on disk during the review.
pub fn acceptance(report: &Report, writes: &[AgentWrite], have_changed: &[&str]) -> Option<String> {
    let advice = if model::quotes_adjustments_whole(report) {
        "The file gets their version, not yours; do not change it back:"
    } else {
        "The file gets their version, not yours; read it again, and do not change it back. It starts:"
    };
    let adjustments = report.review.iter().map(|review| model::adjustments(review, advice));
    let along = writes.iter().filter_map(|write| {
        // The person may have given their own lines up in a clash.
        let text = write.saved_along.is_some().then(|| write.change.new_text())?;
        let is_written =
            |line: &str| line.strip_prefix('+').is_some_and(|typed| text.lines().any(|line| line == typed));
        let diff = write.saved_along.as_deref().filter(|diff| diff.lines().any(is_written))?;
        let diff = if report.has_secrets { "" } else { diff };
        let name = &write.change.name;
        Some(format!(
            "The person's unsaved text under your edit in {name} is written with it.\n{}",
            model::quoted(diff)
        ))
    });
    let changed =
        have_changed.iter().map(|name| format!("{name} also changed during the review. Read it again."));
    joined(adjustments.chain(model::notes(report)).chain(along).chain(changed))
}

/// Whether the tools have left the model's text as it was, with nothing to remark.
pub fn has_no_remark(report: &Report) -> bool {
    !report.notes.iter().any(|note| matches!(note, Note::Remark(_)))
}

pub fn not_recorded(error: &std::io::Error) -> String {
    format!(
        "redline could not note your changes for review ({error}). Tell the person, who will not see them marked."
    )
}

pub fn not_written(names: &str) -> String {
    format!(
        "The person accepted your edit to {names}, but your tool did not write it. The file lacks that edit."
    )
}

pub fn overwritten(name: &str) -> String {
    format!(
        "Your tool wrote over lines that the person had just saved in {name}. Tell them that `redline undo` brings those back."
    )
}

pub fn differs(name: &str, diff: Option<&str>) -> String {
    let diff = diff
        .map_or(" Read it again.".into(), |diff| format!(" From that to the file:\n{}", model::quoted(diff)));
    format!("{name} does not hold the text that the person accepted.{diff}")
}
