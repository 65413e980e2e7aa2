//! A proposal as a copy of the file with the change made, for an editor's own diff tab.

use super::Taken;
use crate::change::FileChange;
use crate::text::endings::to_lf;
use crate::text::markers::{self, Version};
use crate::text::{Edit, Edits, diff, lines};

pub fn write(change: &FileChange) -> String {
    to_lf(&change.new_text()).into()
}

/// `was_saved` says that the editor may have trimmed lines and tidied the end of the text.
pub fn read(change: &FileChange, edited: &str, was_saved: bool) -> Taken {
    let edited = to_lf(edited);
    if was_saved {
        change.taken_as(&untrimmed(&edited, [&write(change), &to_lf(&change.old)]))
    } else {
        change.taken_as(&edited)
    }
}

/// What Zed trims from a line's end on saving.
const BLANKS: [char; 2] = [' ', '\t'];

/// The lines up to the last that holds more than blanks, and all after that line's own blanks.
fn lines_and_end(text: &str) -> (Vec<&str>, &str) {
    let last = text.trim_end_matches([' ', '\t', '\n']).len();
    let end = text[last..].trim_start_matches(BLANKS);
    (text[..text.len() - end.len()].split('\n').collect(), end)
}

/// `edited`, with what saving took: the trailing blanks of each line that is otherwise the proposed
/// or the old one, and the end of the text.
fn untrimmed(edited: &str, [proposed, old]: [&str; 2]) -> String {
    fn trimmed<'a>(lines: &[&'a str]) -> Vec<&'a str> {
        lines.iter().map(|line| line.trim_end_matches(BLANKS)).collect()
    }
    let (edited_lines, edited_end) = lines_and_end(edited);
    let (mut lines, mut end) = (edited_lines.clone(), lines_and_end(proposed).1);
    // The proposal comes last, and so wins where both have the line.
    for source in [old, proposed] {
        let (source_lines, source_end) = lines_and_end(source);
        let bare = trimmed(&source_lines);
        for (index, at) in diff::counterparts(&bare, &trimmed(&edited_lines)).into_iter().enumerate() {
            if let Some(at) = at.filter(|at| bare[*at] == edited_lines[index]) {
                lines[index] = source_lines[at];
            }
        }
        if bare.last() == edited_lines.last() {
            end = source_end;
        }
    }
    // Saving leaves one final break, or only trims. Any other end is the person's.
    let is_tidied = edited_end == "\n" || edited_end == end.replace(BLANKS, "");
    lines.join("\n") + if is_tidied { end } else { edited_end }
}

/// The edit to `edited` that takes back the difference from the old text at or beside `line`, from 0.
pub fn rejecting_hunk(change: &FileChange, edited: &str, line: usize) -> Option<Edits> {
    let at = lines::offset_of(edited, line);
    let back = diff::between(edited, &to_lf(&change.old));
    let blocks = || back.iter();
    let block = blocks()
        .find(|block| block.range.contains(&at))
        .or_else(|| blocks().find(|block| (block.range.start..=block.range.end).contains(&at)))?;
    Some(Edits::one(block.range, block.text))
}

/// The edits to `text` that resolve the clash at `line`, from 0, to the proposed lines.
pub fn taking_proposed(text: &str, line: usize) -> Option<Edits> {
    resolving(text, line, Version::Proposed)
}

/// The edits to `text` that resolve the clash at `line`, from 0, to the lines that the file has.
pub fn keeping_current(text: &str, line: usize) -> Option<Edits> {
    resolving(text, line, Version::Now)
}

fn resolving(text: &str, line: usize, kept: Version) -> Option<Edits> {
    let all: Vec<&str> = lines::split(text).collect();
    let mut bytes = diff::byte_ranges(&all, 0);
    let mut dropped = Edits::default();
    markers::lines_to_drop(&all, line, kept)?.for_each(|line| dropped.push_joined(bytes(line..line + 1), ""));
    // A text that had no final break gets none.
    let mut edits = Edits::default();
    for Edit { mut range, .. } in dropped.iter() {
        if !lines::is_start(text, range.end) {
            range.start = lines::content(&text[..range.start]).len();
        }
        edits.push(range, "");
    }
    Some(edits)
}

#[cfg(test)]
mod tests {
    use super::untrimmed;

    #[test]
    fn saving_changes_no_line_that_the_person_left() {
        for (old, proposed, saved, meant) in [
            ("a \nb\nc\t", "a \nB\nc\t", "a\nmine\nc\n", "a \nmine\nc\t"),
            ("a\u{a0} \nb\n", "a\u{a0} \nB\n", "a\u{a0}\nB\n", "a\u{a0} \nB\n"),
            ("a\nb", "a\nB", "a\nmine\n", "a\nmine"),
            ("a\n \n\n", "A\n \n\n", "mine\n", "mine\n \n\n"),
            ("a\n \n\n", "A\n \n\n", "mine\n\n\n", "mine\n \n\n"),
            ("a\n", "A\n", "A\n\n\n", "A\n\n\n"),
            // The proposal's own trimming stays, and a rejected hunk gets its blanks back.
            ("a \nb \n", "a\nB\n", "a\nb\n", "a\nb \n"),
            // Blanks that outlived the save are the person's.
            ("a \nb\n", "a \nB\n", "a  \nB\n", "a  \nB\n"),
            ("a\n", "A\n", "", ""),
        ] {
            assert_eq!(untrimmed(saved, [proposed, old]), meant, "{saved:?}");
        }
    }
}
