//! Finds the way from a row of a hand-edited diff to the change that it shows.

use std::ops::Range;

use super::Proposal;
use super::editable_diff::{file_at, hunk_at, hunk_number, starts_file, starts_hunk};
use super::excerpt::excerpts;
use super::outline::Part;
use crate::change::{FileChange, Operation, unified};
use crate::text::hunks::{Hunk, Sign};
use crate::text::{Edits, lines};

/// The index of the change whose `diff --git` line is `header`. The search starts at the index `from`.
fn change_of(proposal: &Proposal, header: &str, from: usize) -> Option<usize> {
    (from..proposal.changes.len()).chain(0..from).find(|index| {
        let FileChange { name, operation, .. } = &*proposal.changes[*index];
        unified::git_header(name, operation).trim_end() == header.trim_end()
    })
}

fn hunk_of<'a>(change: &'a FileChange, header: &str) -> Option<&'a Hunk> {
    let (hunks, number) = (&change.diff().hunks, hunk_number(header)?);
    hunks.get(hunks.binary_search_by_key(&number, Hunk::header_number).ok()?)
}

fn is_old(row: &str) -> bool {
    row.starts_with([' ', '-', '\r', '\n'])
}

/// The index of the change that `line` of the diff `text` shows, and the line of its old text there. Both count from 0.
pub fn source_at(proposal: &Proposal, text: &str, line: usize) -> Option<(usize, usize)> {
    let header = file_at(text, line).and_then(|file| text[file].lines().next());
    let only = (proposal.changes.len() == 1).then_some(0);
    let index = only.or_else(|| change_of(proposal, header?, 0))?;
    let change = &proposal.changes[index];
    let Some(bytes) = hunk_at(text, line) else {
        return header.map(|_| (index, change.first_changed_line()));
    };
    let rows = Vec::from_iter(lines::split(&text[bytes.start..lines::offset_of(text, line + 1)]));
    let hunk = hunk_of(change, rows[0])?;
    // The person may have deleted rows, so each old one that is left is looked up.
    let (mut old_lines, mut found) = (lines::split(&change.old[hunk.old.clone()]).enumerate(), None);
    for row in rows[1..].iter().filter(|row| is_old(row)) {
        let mut ahead = old_lines.clone();
        if let Some((at, _)) = ahead.find(|(_, old)| old.trim_end() == row[1..].trim_end()) {
            (old_lines, found) = (ahead, Some(at));
        }
    }
    let first_change = || change.diff().changed_line(&change.old, hunk) - 1;
    Some((index, found.map_or_else(first_change, |at| hunk.old_lines.start - 1 + at)))
}

/// The `-` rows at `line` with the `+` rows that follow them, each with its bytes.
fn pair_at(text: &str, line: usize) -> Option<Vec<(Range<usize>, &str)>> {
    let (hunk, cursor) = (hunk_at(text, line)?, lines::offset_of(text, line));
    let (mut pair, mut at) = (Vec::<(Range<usize>, &str)>::new(), hunk.start);
    for row in lines::split(&text[hunk]) {
        let has_added = || pair.iter().any(|(_, row)| row.starts_with('+'));
        let ends_pair = !row.starts_with(['+', '-', '\\', '#']) || (row.starts_with('-') && has_added());
        if ends_pair && at > cursor {
            break;
        } else if ends_pair {
            pair.clear();
        }
        if row.starts_with(['+', '-', '\\']) {
            pair.push((at..at + row.len(), row));
        }
        at += row.len();
    }
    pair.iter().any(|(bytes, row)| bytes.start == cursor && row.starts_with(['+', '-'])).then_some(pair)
}

/// The edits to the diff `text` that leave the match at its byte `cursor` as it is in the file. In a change that no
/// search has made, the changed line stands for the match.
pub fn skipping_match(proposal: &Proposal, text: &str, cursor: usize) -> Option<Edits> {
    let line = lines::count_breaks(&text[..cursor]);
    let (pair, (index, old_line)) = (pair_at(text, line)?, source_at(proposal, text, line)?);
    let change = &proposal.changes[index];
    if matches!(change.operation, Operation::Create | Operation::Delete) {
        return None;
    }
    if let Some(edits) = skipping_one_of_several(change, old_line, &pair, cursor) {
        return Some(edits);
    }
    let (mut edits, mut is_after_added) = (Edits::default(), false);
    for (bytes, row) in pair {
        is_after_added = row.starts_with('+') || (is_after_added && row.starts_with('\\'));
        match row.starts_with('-') {
            true => edits.push_joined(bytes.start..bytes.start + 1, " "),
            false if is_after_added => edits.push_joined(bytes, ""),
            false => {}
        }
    }
    Some(edits)
}

/// `None` unless `pair` is one line that keeps another of its matches.
fn skipping_one_of_several(
    change: &FileChange,
    old_line: usize,
    pair: &[(Range<usize>, &str)],
    cursor: usize,
) -> Option<Edits> {
    let rows = Vec::from_iter(pair.iter().filter(|(_, row)| !row.starts_with('\\')));
    let [(old_bytes, old), (new_bytes, new)] = rows[..] else { return None };
    let (old, new) = (lines::content(old.strip_prefix('-')?), lines::content(new.strip_prefix('+')?));
    let line = lines::offset_of(&change.old, old_line);
    let line = line..line + lines::content(&change.old[line..lines::next_start(&change.old, line)]).len();
    // A long line has several excerpts.
    let mut parts = excerpts(change)
        .skip_while(|it| it.range.end < line.start)
        .take_while(|it| it.range.start <= line.end);
    let mut excerpt = parts.next().filter(|first| first.range.start >= line.start)?;
    if let Some(last) = parts.last() {
        (excerpt.range.end, excerpt.matches.end) = (last.range.end, last.matches.end);
    }
    excerpt.range = (excerpt.range.end <= line.end).then_some(line)?;
    let mut skipped = excerpt.skips_giving(new).filter(|_| excerpt.before().trim_end() == old.trim_end())?;
    let is_after = new_bytes.contains(&cursor);
    let within = cursor.saturating_sub(if is_after { new_bytes.start } else { old_bytes.start } + 1);
    let nearest = excerpt.match_at(&skipped, is_after, within)?;
    skipped[nearest] = true;
    let start = new_bytes.start + 1;
    skipped.contains(&false).then(|| Edits::one(start..start + new.len(), &excerpt.after(&skipped)))
}

/// The files and hunks that the diff `text` still has.
pub fn outline(proposal: &Proposal, text: &str) -> Vec<Part> {
    let (mut files, mut change) = (Vec::<Part>::new(), None);
    for (number, row) in text.lines().enumerate() {
        let lines = number..number + 1;
        if starts_file(row) {
            change = change_of(proposal, row, change.unwrap_or(0));
            let name = change.map_or(row, |index| &proposal.changes[index].name).into();
            files.push(Part { name, lines: lines.clone(), parts: Vec::new() });
        }
        let Some(file) = files.last_mut() else { continue };
        if starts_hunk(row)
            && let Some(change) = change.map(|index| &proposal.changes[index])
            && let Some(hunk) = hunk_of(change, row)
        {
            let first = |wanted| change.diff().rows(&change.old, hunk).find(|(sign, _)| *sign == wanted);
            let quoted = first(Sign::Added).or_else(|| first(Sign::Removed)).map_or("", |(_, row)| row);
            let line = change.diff().changed_line(&change.old, hunk);
            file.parts.push(Part::of_change(&change.name, line, quoted, lines.clone()));
        }
        file.lines.end = lines.end;
        file.parts.last_mut().into_iter().for_each(|hunk| hunk.lines.end = lines.end);
    }
    files
}
