//! Reads the `#` lines that a person has typed inside the hunks of a diff. Each is about the line above it.

use std::borrow::Cow;

use foldhash::HashSet;

use super::Comment;
use crate::change::FileChange;
use crate::text::hunks::Hunk;
use crate::text::{Edits, lines};

/// Every row of a hunk starts with its sign, so this is no line of the file.
pub fn is_comment(row: &str) -> bool {
    row.starts_with('#')
}

/// The comments in one file. `hunks` are those that are left, each with its rows, and `text` is what they give.
pub fn read<'a>(
    change: &FileChange,
    hunks: impl IntoIterator<Item = (&'a Hunk, Vec<&'a str>)>,
    text: impl FnOnce() -> String,
) -> Vec<Comment> {
    // Each comment comes with whether its line is in the new text.
    let (mut found, mut added, mut removed) = (Vec::<(Comment, bool)>::new(), 0, 0);
    for (hunk, rows) in hunks {
        let mut next_line = (hunk.old_lines.start + added).saturating_sub(removed).max(1);
        // A comment right below the `@@` line is about the first row.
        let mut above = (next_line, rows.iter().copied().find(|row| !is_comment(row)).unwrap_or_default());
        let mut is_continued = false;
        for row in rows {
            if !is_comment(row) {
                (above, is_continued) = ((next_line, row), false);
                next_line += usize::from(!row.starts_with('-'));
                added += usize::from(row.starts_with('+'));
                removed += usize::from(row.starts_with('-'));
                continue;
            }
            let said = row.trim_start_matches('#').trim();
            match found.last_mut().filter(|_| is_continued) {
                _ if said.is_empty() => continue,
                Some((comment, _)) => comment.text += &format!(" {said}"),
                None => {
                    let (line, row) = above;
                    let (name, line_text) = (change.name.clone(), Some(row.get(1..).unwrap_or("").into()));
                    found.push((Comment { name, line, line_text, text: said.into() }, !row.starts_with('-')));
                }
            }
            is_continued = true;
        }
    }
    let text = if found.is_empty() { String::new() } else { text() };
    let placed = |(comment, is_there): (Comment, bool)| {
        let line = is_there.then(|| nearest_line(&text, &comment)).flatten().unwrap_or(comment.line);
        Comment { line, ..comment }
    };
    found.into_iter().map(placed).collect()
}

/// A row that was deleted from the diff stays in the file, so counting rows may fall short.
fn nearest_line(text: &str, comment: &Comment) -> Option<usize> {
    let quoted = comment.line_text.as_deref()?.trim_end();
    let equal = (1..).zip(lines::split(text)).filter(|(_, line)| line.trim_end() == quoted);
    equal.map(|(number, _)| number).min_by_key(|number: &usize| number.abs_diff(comment.line))
}

/// The rows that have a `#` in them, with where they start. Most rows of a large diff are skipped unread.
fn rows_with_hash(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let at = end + memchr::memchr(b'#', &text.as_bytes()[end..])?;
        let start = lines::start(text, at);
        end = lines::next_start(text, at);
        Some((start, &text[start..end]))
    })
}

/// Whether a row after the first `@@` line is a comment.
pub fn has_any(text: &str) -> bool {
    let hunks =
        if text.starts_with("@@") { text } else { text.split_once("\n@@").map_or("", |(_, hunks)| hunks) };
    rows_with_hash(hunks).any(|(_, row)| is_comment(row))
}

/// `edited` without the indent that an editor gives a comment below a context line. A line of the file keeps its own.
pub fn outdented<'a>(written: &str, edited: &'a str) -> Cow<'a, str> {
    let rows = |text| rows_with_hash(text).map(|(_, row)| row);
    let known: HashSet<&str> = rows(written).filter_map(|row| Some(row.get(1..)?.trim())).collect();
    let is_typed =
        |row: &str| !is_comment(row) && is_comment(row.trim_start()) && !known.contains(row.trim());
    let mut outdents = Edits::default();
    for (start, row) in rows_with_hash(edited).filter(|(_, row)| is_typed(row)) {
        outdents.push(start..start + row.len() - row.trim_start().len(), "");
    }
    // Such a row may also be a comment of the file's that the person has tried to change.
    let has_lost_one = || {
        let left: HashSet<&str> = rows(edited).map(str::trim).collect();
        rows(written)
            .any(|row| row.starts_with(' ') && is_comment(row.trim_start()) && !left.contains(row.trim()))
    };
    if outdents.is_empty() || has_lost_one() { edited.into() } else { outdents.apply(edited).into() }
}
