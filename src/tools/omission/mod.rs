//! Finds a placeholder: a run of old lines is gone, and a short new aside stands in its place.

mod alignment;
mod aside;
mod comment;
mod evidence;
mod stretch;
mod suspect;
mod wording;

use std::cell::LazyCell;
use std::ops::Range;

use self::aside::{Aside, has_ellipsis};
use self::evidence::Stretch;
use self::stretch::{Changed, Sides};
use self::wording::Wording;
use super::language::Language;
use crate::failure::{Code, Failure};
use crate::text::words::{counted, is_word_char, shortened};
use crate::text::{Edits, diff, lines};

/// A stretch that brings more lines than this is a rewrite, and may have any comment.
const MOST_NEW_LINES: usize = 200;
/// So much text on either side shows what a comment there may speak of.
const NEARBY_BYTES: usize = 2000;
/// A long line counts as one line more for each so many bytes.
const LINE_BYTES: usize = 120;

pub struct Placeholder {
    line: String,
    /// How many lines it stands for.
    lost: usize,
}

impl Placeholder {
    /// `advice` tells a model how to send the lost text.
    pub fn refusal(&self, name: &str, advice: &str) -> Failure {
        let (line, lost) = (shortened(&self.line, 100), counted(self.lost, "line"));
        Code::Omission
            .because(format!(
                "`{line}` looks like a placeholder, and text of {name} would be lost in its place ({lost}). {advice} If the line is meant, set `raw`."
            ))
            .or_to_person(format!(
                "Not written: a placeholder would replace {lost} of {name}. If \"{line}\" is meant, use `raw`."
            ))
    }
}

/// The first placeholder in the change of `range` of `text` to `new`.
pub fn in_replacement(
    language: &Language,
    text: &str,
    range: Range<usize>,
    new: &str,
) -> Option<Placeholder> {
    let old = &text[range.clone()];
    // Most changes bring no aside, and need no diff.
    let (head, tail) = diff::common_lines(old, new);
    let changed = &new[head..new.len() - tail];
    if !has_cut_mark(changed) && !filled(changed).any(|line| Aside::of(line, language).is_some()) {
        return None;
    }
    let mut edits = Edits::default();
    edits.append(&diff::between(old, new), range.start);
    find(language, text, &edits)
}

/// The first placeholder that `edits` put into `old`. The text of each edit counts as whole lines.
pub fn find(language: &Language, old: &str, edits: &Edits) -> Option<Placeholder> {
    let changed = LazyCell::new(|| Changed::new(old, edits));
    let cut_line = edits.iter().find_map(|edit| shortened_line(&old[edit.range], edit.text));
    cut_line.or_else(|| {
        stretch::all(old, edits).find_map(|edits| {
            let new_lines = edits.iter().flat_map(|edit| filled(edit.text));
            let mut asides = new_lines.filter_map(|line| Aside::of(line, language));
            // Where no run can be gone or much is new, only the words can give a placeholder away.
            let is_by_place = edits.iter().any(|edit| may_lose_run(&old[edit.range.clone()], edit.text))
                && edits.iter().map(|edit| lines::count(edit.text)).sum::<usize>() <= MOST_NEW_LINES;
            asides.find(|aside| is_by_place || Wording::is_placeholder(aside.text))?;
            let sides = Sides::of(old, &edits);
            let (before, after) = (&old[..edits[0].range.start], &old[edits.last()?.range.end..]);
            // A `replace` often stops short of its last line's break.
            let ends_line = lines::is_start(old, old.len() - after.len());
            let after = after.strip_prefix('\n').filter(|_| !ends_line).unwrap_or(after);
            let round = [
                &before[before.ceil_char_boundary(before.len().saturating_sub(NEARBY_BYTES))..],
                &after[..after.floor_char_boundary(NEARBY_BYTES)],
            ];
            Stretch {
                language,
                changed: &changed,
                old: &sides.old,
                new: &sides.new,
                shrinkage: &sides.shrinkage,
                round,
            }
            .placeholder()
        })
    })
}

fn is_worded(line: &str) -> bool {
    line.bytes().any(|byte| byte.is_ascii_alphanumeric())
        || words(line).next().is_some()
        || has_ellipsis(line)
}

/// How many lines `text` counts as, blank ones included.
fn span(text: &str) -> usize {
    lines::split(text).map(|line| 1 + line.trim().len() / LINE_BYTES).sum::<usize>().max(1)
}

/// Whether the text shrinks, or several lines give way to more. A rewrite line for line does neither.
fn may_lose_run(old: &str, new: &str) -> bool {
    let (was, is) = (lines::count(old), lines::count(new));
    (old.len() >= new.len() + LINE_BYTES / 2 && old.len() > new.len() + new.len() / 4)
        || was > is
        || (3..is).contains(&was)
}

/// The lines of `text` that are not blank, trimmed.
fn filled(text: &str) -> impl Iterator<Item = &str> {
    lines::split(text).map(str::trim).filter(|line| !line.is_empty())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    // The first test spares most characters a search of Unicode's tables.
    let is_break = |c: char| (c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_') || !is_word_char(c);
    text.split(is_break).filter(|word| !word.is_empty())
}

/// A long line whose middle or end has given way to an ellipsis or a tool's notice.
fn shortened_line(replaced: &str, new: &str) -> Option<Placeholder> {
    const MOST_PAIRS: usize = 8;
    let long = || filled(replaced).filter(|line| line.len() >= LINE_BYTES).take(MOST_PAIRS);
    if replaced.len() < LINE_BYTES || !has_cut_mark(new) {
        return None;
    }
    let line = filled(new).filter(|line| has_cut_mark(line)).take(MOST_PAIRS).find(|line| {
        long().any(|was| {
            let (head, tail) = diff::common_chars(was, line);
            let (lost, mark) = (&was[head..was.len() - tail], &line[head..line.len() - tail]);
            head >= 8
                && mark.len() <= 48
                && has_cut_mark(mark)
                && !has_cut_mark(lost)
                && lost.len() >= 80.max(3 * mark.len())
        })
    })?;
    Some(Placeholder { line: line.into(), lost: 1 })
}

fn has_cut_mark(text: &str) -> bool {
    has_ellipsis(text) || text.contains("truncated")
}
