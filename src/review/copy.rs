//! A proposal as a copy of the file with the change made, for an editor's own diff tab.

use super::{Change, Taken};
use crate::text::endings::to_lf;
use crate::text::{Edits, diff, lines};

pub fn write(change: &Change) -> String {
    to_lf(&change.new_text()).into()
}

/// `was_saved` says that the editor may have trimmed lines and tidied the end of the text.
pub fn read(change: &Change, edited: &str, was_saved: bool) -> Taken {
    let edited = to_lf(edited);
    if was_saved {
        change.taken_as(&untrimmed(&edited, [&write(change), &to_lf(&change.old)]))
    } else {
        change.taken_as(&edited)
    }
}

/// `edited`, where each line that is a line of a source less its trailing blanks has them back.
fn untrimmed(edited: &str, sources: [&str; 2]) -> String {
    fn trimmed<'a>(lines: &[&'a str]) -> Vec<&'a str> {
        lines.iter().map(|line| line.trim_end()).collect()
    }
    let edited_lines: Vec<&str> = edited.trim_end().split('\n').collect();
    let mut restored: Vec<Option<&str>> = vec![None; edited_lines.len()];
    let mut end = &edited[edited.trim_end().len()..];
    for source in sources.into_iter().rev() {
        let source_lines: Vec<&str> = source.trim_end().split('\n').collect();
        for (index, counterpart) in
            diff::counterparts(&trimmed(&source_lines), &edited_lines).into_iter().enumerate()
        {
            if let Some(line) =
                counterpart.map(|at| source_lines[at]).filter(|line| line.trim_end() == edited_lines[index])
            {
                restored[index] = Some(line);
            }
        }
        if source_lines.last() == edited_lines.last() {
            end = &source[source.trim_end().len()..];
        }
    }
    restored
        .iter()
        .zip(edited_lines)
        .map(|(restored, line)| restored.unwrap_or(line))
        .collect::<Vec<_>>()
        .join("\n")
        + end
}

/// The edit to `edited` that takes back the difference from the old text at or beside `line`, from 0.
pub fn rejecting_hunk(change: &Change, edited: &str, line: usize) -> Option<Edits> {
    let at = lines::offset_of(edited, line);
    let back = diff::between(edited, &to_lf(&change.old));
    let blocks = || back.iter();
    let block = blocks()
        .find(|block| block.range.contains(&at))
        .or_else(|| blocks().find(|block| (block.range.start..=block.range.end).contains(&at)))?;
    Some(Edits::one(block.range, block.text))
}
