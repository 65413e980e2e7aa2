//! A proposal whose replacement is still to be typed, once for all its places.

use std::collections::HashSet;
use std::fmt::Write;

use super::editable_diff::{self, ViewText};
use super::{Problem, Proposal, Taken, Verdict};
use crate::change::FileChange;
use crate::text::endings::{self, to_lf};
use crate::text::words::{shortened, visible};
use crate::text::{Edit, Edits, lines};

/// Each edit with its label, `name:line:column:`.
fn places(change: &FileChange) -> impl Iterator<Item = (String, Edit<'_>)> {
    let mut numbering = lines::Numbering::new(&change.old);
    let (mut line, mut line_start) = (0, 0);
    change.edits.iter().map(move |edit| {
        let now = numbering.line_at(edit.range.start);
        if now != std::mem::replace(&mut line, now) {
            line_start = lines::start(&change.old, edit.range.start);
        }
        (format!("{}:{line}:{}:", visible(&change.name), edit.range.start - line_start + 1), edit)
    })
}

fn searched(proposal: &Proposal) -> String {
    proposal
        .changes
        .first()
        .map_or_else(String::new, |change| to_lf(&change.old[change.edits.get(0).range]).into())
}

/// Each edit of `proposal` is one whole match. Its new text is ignored.
pub fn write(proposal: &Proposal, then: &str) -> ViewText {
    let mut text = format!(
        "# {}. Type the new text on the + line. Delete a place below to leave it.\n# {then}\n",
        visible(&proposal.title)
    );
    for note in &proposal.notes {
        let _ = writeln!(text, "# Note: {}", visible(note));
    }
    let searched = searched(proposal);
    let marked = |mark: char| searched.split('\n').map(|line| format!("{mark}{line}\n")).collect::<String>();
    text += &marked('-');
    let first_change = lines::count_breaks(&text);
    text += &marked('+');
    for change in &proposal.changes {
        for (label, edit) in places(change) {
            let old = &change.old;
            let near = &old[old.floor_char_boundary(edit.range.start.saturating_sub(60))
                ..old.ceil_char_boundary(edit.range.start + 120)];
            let at = edit.range.start - old.floor_char_boundary(edit.range.start.saturating_sub(60));
            let line = near[lines::start(near, at)..lines::next_start(near, at)].trim();
            let _ = writeln!(text, " {label} {}", visible(&shortened(line, 120)));
        }
    }
    ViewText { text, first_change }
}

pub fn read(proposal: &Proposal, written: &str, edited: &str) -> Result<Verdict, Problem> {
    let known: HashSet<&str> = written.lines().map(str::trim_end).collect();
    let (mut typed, mut typed_at, mut kept) = (Vec::new(), None, HashSet::new());
    for (number, line) in edited.lines().enumerate() {
        if let Some(text) = line.strip_prefix('+') {
            typed.push(text);
            typed_at.get_or_insert(number);
        } else if known.contains(line.trim_end()) {
            // A name may hold colons too, so any of them can end the label.
            kept.extend(
                line.match_indices(": ").map(|(at, _)| &line[1.min(at)..=at]).take(4).chain([line.trim()]),
            );
        } else if !line.trim_start().starts_with('#') && !line.trim().is_empty() {
            return Err(Problem {
                line: number,
                message: "Only the + line can be edited. Put this line back as it was, or delete it.",
            });
        }
    }
    let typed = typed.join("\n");
    let line = typed_at.ok_or(Problem {
        line: 0,
        message: "The + line is gone. Add one with the new text; a bare + deletes.",
    })?;
    if typed == searched(proposal) {
        return Err(Problem { line, message: "Type the new text here, then accept." });
    }
    let taken = proposal.changes.iter().map(|change| {
        let text = typed.replace('\n', endings::usual(&change.old));
        let edits = places(change)
            .filter(|(label, _)| kept.contains(label.as_str()))
            .map(|(_, edit)| Edit { text: &text, ..edit });
        Some(edits.collect()).filter(|edits: &Edits| !edits.is_empty()).map_or(Taken::Nothing, Taken::Edits)
    });
    Ok(Verdict::accepting(taken.collect(), editable_diff::reason(written, edited)))
}
