//! Finds a placeholder: a run of old lines is gone, and a short new aside stands in its place.

mod aside;
mod block;
mod run;
mod wording;

use std::cell::LazyCell;

use self::aside::{Aside, has_ellipsis};
use self::block::{Block, Changed};
use self::run::Run;
use self::wording::Wording;
use super::language::Language;
use crate::failure::{Code, Failure};
use crate::text::words::{counted, shortened};
use crate::text::{Edits, diff, lines};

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
    edits.iter().enumerate().filter(|(_, edit)| !edit.text.trim().is_empty()).find_map(|(index, edit)| {
        if let Some(found) = shortened_line(&old[edit.range], edit.text) {
            return Some(found);
        }
        let mut asides = filled(edit.text).filter_map(|line| Aside::of(line, language)).peekable();
        asides.peek()?;
        let is_plain = asides.any(|aside| Wording::is_plain(aside.text));
        let Run { range, brought } = Run::round(old, edits, index, is_plain);
        let replaced = &old[range.clone()];
        // Where as much comes as goes, only plain words give a placeholder away.
        (loses_text(replaced, edit.text) || (is_plain && !replaced.is_empty())).then(|| {
            Block::new(language, replaced, edit.text, &brought, &changed).placeholder(&old[range.end..])
        })?
    })
}

fn loses_text(old: &str, new: &str) -> bool {
    old.len() >= new.len() + LINE_BYTES / 2 && old.len() > new.len() + new.len() / 4
        || lines::count(old) > lines::count(new)
}

/// The lines of `text` that are not blank, trimmed.
fn filled(text: &str) -> impl Iterator<Item = &str> {
    lines::split(text).map(str::trim).filter(|line| !line.is_empty())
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
