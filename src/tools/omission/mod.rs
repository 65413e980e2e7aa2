//! Finds a placeholder: a run of old lines is gone, and a short new aside stands in its place.

mod aside;
mod block;
mod ordinary;
mod run;
mod wording;

use std::cell::LazyCell;
use std::collections::HashSet;

use self::aside::{Aside, has_ellipsis};
use self::block::{Block, Changed};
use self::run::Run;
use self::wording::Wording;
use super::language::Language;
use crate::failure::{Code, Failure};
use crate::text::words::{counted, is_word_char, shortened};
use crate::text::{Edits, diff, lines};

/// With a run this long gone, an aside in its place is a placeholder whatever it says.
const RUN_LINES: usize = 5;
/// An edit that brings more lines than this is a rewrite, and may have any comment.
const MOST_NEW_LINES: usize = 100;
/// A long line counts as one line more for each so many bytes.
const LINE_BYTES: usize = 120;

type Set<'a> = HashSet<&'a str, foldhash::fast::RandomState>;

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

/// The first placeholder in the change from `old` to `new`.
pub fn between(language: &Language, old: &str, new: &str) -> Option<Placeholder> {
    let (head, tail) = diff::common_chars(old, new);
    let changed = |text| changed_lines(text, head, tail);
    let (was, is) = (changed(old), changed(new));
    // Most changes bring no aside, and need no diff.
    let may_hold_one = if loses_text(was, is) {
        has_cut_mark(is) || filled(is).any(|line| Aside::of(line, language).is_some())
    } else {
        lines::are_several(was)
            && filled(is).any(|line| {
                aside::comment(line, language).is_some() || has_ellipsis(line) || line.starts_with(['[', '('])
            })
    };
    may_hold_one.then(|| find(language, old, &diff::between(old, new)))?
}

fn changed_lines(text: &str, head: usize, tail: usize) -> &str {
    &text[lines::start(text, head)..lines::next_start(text, text.len() - tail)]
}

/// The first placeholder that `edits`, which replace whole lines, put into `old`.
pub fn find(language: &Language, old: &str, edits: &Edits) -> Option<Placeholder> {
    let changed = LazyCell::new(|| Changed::new(old, edits));
    let removed = LazyCell::new(|| edits.iter().flat_map(|edit| filled(&old[edit.range])).collect::<Set>());
    // A comment that has only gained a closing mark is the old one, wherever the diff has put it.
    let is_new = |found: &Placeholder| {
        found.line.strip_suffix([';', ',', ':']).is_none_or(|bare| !removed.contains(bare))
    };
    edits.iter().enumerate().filter(|(_, edit)| !edit.text.trim().is_empty()).find_map(|(index, edit)| {
        if let Some(found) = shortened_line(&old[edit.range], edit.text) {
            return Some(found);
        }
        let asides = || filled(edit.text).filter_map(|line| Aside::of(line, language));
        let is_plain = asides().map(|aside| Wording::is_plain(aside.text)).reduce(|a, b| a || b)?;
        let Run { range, brought } = Run::round(old, edits, index, is_plain);
        let replaced = &old[range.clone()];
        // Where much comes or little goes, only the words can give a placeholder away.
        let is_suspect = is_plain
            || (loses_text(replaced, edit.text)
                && lines::count(edit.text) <= MOST_NEW_LINES
                && (span(replaced) >= RUN_LINES
                    || asides().any(|aside| Wording::of(aside.text) >= Wording::Suggestive)));
        is_suspect.then(|| {
            Block::new(language, replaced, edit.text, &brought, &changed)
                .placeholder(&old[range.end..])
                .filter(is_new)
        })?
    })
}

/// How many lines `text` counts as, blank ones included.
fn span(text: &str) -> usize {
    lines::split(text).map(|line| 1 + line.trim().len() / LINE_BYTES).sum()
}

fn loses_text(old: &str, new: &str) -> bool {
    (old.len() >= new.len() + LINE_BYTES / 2 && old.len() > new.len() + new.len() / 4)
        || lines::count(old) > lines::count(new)
}

/// The lines of `text` that are not blank, trimmed.
fn filled(text: &str) -> impl Iterator<Item = &str> {
    lines::split(text).map(str::trim).filter(|line| !line.is_empty())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c)).filter(|word| !word.is_empty())
}

fn mostly_among<'a>(words: impl Iterator<Item = &'a str>, known: &Set) -> bool {
    let (shared, all) =
        words.fold((0, 0), |(shared, all), word| (shared + usize::from(known.contains(word)), all + 1));
    2 * shared > all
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
