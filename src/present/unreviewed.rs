//! Unreviewed changes in words for a person, and the person's feedback in words for a model.

use super::ending::comments;
use super::model::quoted;
use crate::review::Comment;
use crate::text::lines;
use crate::text::words::{counted, shortened};
use crate::workspace::unreviewed::{Change, Kind, Mode, Reaction};

/// Agents put a longer text of a hook in a file, or cut it.
const MOST_FEEDBACK_BYTES: usize = 6000;
const MOST_OLD_LINES: usize = 20;
const MOST_LINE_CHARS: usize = 200;

/// What the marks on its lines do not show of a change.
pub fn note(change: &Change) -> Option<String> {
    let what = match &change.kind {
        Kind::Lines => None,
        Kind::New => Some("New file".into()),
        Kind::Deleted => Some("Deleted file".into()),
        Kind::Moved { from } => Some(format!("Moved from {from}")),
        Kind::Permissions => Some("Permissions changed".into()),
        Kind::NotText => Some("Changed, and not shown as text".into()),
    };
    let parts = Vec::from_iter(what.into_iter().chain((!change.is_sure).then(|| "May be yours".into())));
    (!parts.is_empty()).then(|| parts.join(". "))
}

/// The text of a change's mark, with the lines that it has replaced.
pub fn mark(change: &Change) -> String {
    let (added, removed) = (change.lines.len(), lines::count(&change.old));
    let size = (added + removed > 0).then(|| format!("+{added} -{removed}"));
    let mut text = format!("Unreviewed: {}", Vec::from_iter(size.into_iter().chain(note(change))).join(". "));
    for line in lines::split(&change.old).take(MOST_OLD_LINES) {
        text += &format!("\n-{}", shortened(lines::content(line), MOST_LINE_CHARS));
    }
    if removed > MOST_OLD_LINES {
        text += &format!("\nand {} more", counted(removed - MOST_OLD_LINES, "line"));
    }
    text
}

pub fn left(count: usize) -> String {
    if count == 0 {
        "Nothing is left to review.".into()
    } else {
        format!("{} left.", counted(count, "change"))
    }
}

pub fn mode(mode: Mode) -> String {
    let meaning = match mode {
        Mode::Before => "an agent's edit waits for your verdict",
        Mode::After => "an agent's edit lands at once, and you review it afterwards",
        Mode::Off => "the hooks leave agents alone",
    };
    format!("Mode {}: {meaning}.", mode.name())
}

fn sentence(feedback: &Reaction, with_diff: bool) -> String {
    let rest = |diff: &Option<String>| match diff.as_ref().filter(|_| with_diff) {
        Some(diff) => format!("\n{}", quoted(diff)),
        None => " Read it again.".into(),
    };
    match feedback {
        Reaction::Reverted { name, outcome, diff, is_saved } => {
            let rest = outcome.as_ref().map_or_else(|| rest(diff), |outcome| format!(" {outcome}"));
            let unsaved = if *is_saved { "" } else { " in their editor, and may not have saved that yet" };
            format!(
                "The person reverted your change to {name}{unsaved}. Do not redo it unless they ask.{rest}"
            )
        }
        Reaction::RevertUndone { name } => {
            format!("The person undid their revert: {name} has your change again.")
        }
        Reaction::Rewrote { name, diff } => {
            format!("The person changed what you wrote in {name}. Keep their version.{}", rest(diff))
        }
        Reaction::Removed { name } => format!("The person deleted or moved {name}, which you had changed."),
        Reaction::Note { text } => format!("The reviewer's note on your changes: {text}"),
        Reaction::Comment { name, line: Some(line), quote, text } => comments(&[Comment {
            name: name.clone(),
            line: *line,
            line_text: quote.clone(),
            text: text.clone(),
        }])
        .concat(),
        Reaction::Comment { name, text, .. } => format!("The reviewer's comment on {name}: {text}"),
    }
}

/// What the person wrote comes first, and diffs go where there is no room for them.
pub fn feedback(all: &[Reaction]) -> Option<String> {
    let is_written =
        |feedback: &&Reaction| matches!(feedback, Reaction::Note { .. } | Reaction::Comment { .. });
    let (written, done): (Vec<_>, Vec<_>) = all.iter().partition(is_written);
    let (mut parts, mut bytes, mut untold) = (Vec::new(), 0, 0);
    for feedback in written.into_iter().chain(done) {
        let mut forms = [true, false].into_iter().map(|with_diff| sentence(feedback, with_diff));
        match forms.find(|part| is_written(&feedback) || bytes + part.len() <= MOST_FEEDBACK_BYTES) {
            Some(part) => {
                bytes += part.len();
                parts.push(part);
            }
            None => untold += 1,
        }
    }
    parts.extend((untold > 0).then(|| {
        format!(
            "They also reverted or changed your work in {}. Read each file before you edit it.",
            counted(untold, "more place")
        )
    }));
    (!parts.is_empty()).then(|| parts.join("\n"))
}
