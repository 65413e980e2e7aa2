//! Weighs what one edit takes away against what it brings. The numbers were fitted to real commits.

use super::aside::{self, Aside, Form, has_ellipsis};
use super::ordinary::{OldText, Sign, documentation, terms_ahead};
use super::wording::Wording;
use super::{Placeholder, RUN_LINES, Set, filled, mostly_among, span, words};
use crate::text::words::is_word_char;
use crate::text::{Edits, lines};
use crate::tools::language::Language;

/// Of a lost run, this many lines must be neither blank, nor moved, nor rewritten.
const LOST_LINES: usize = 3;
/// So many more must be lost where the aside or its place has an honest explanation.
const WEAK_SIGN_LINES: usize = 8;
const MOST_ASIDE_LINES: usize = 2;
/// A large change puts a comment beside a deletion by chance, so one more line must be lost for so many new ones.
const NEW_LINES_A_DOUBT: usize = 20;

/// The trimmed lines of all edits. A line in both sets has only moved.
pub struct Changed<'a> {
    removed: Set<'a>,
    added: Set<'a>,
    added_words: Set<'a>,
    doubt: usize,
}

impl<'a> Changed<'a> {
    pub fn new(old: &'a str, edits: &'a Edits) -> Self {
        let removed: Set = edits.iter().flat_map(|edit| filled(&old[edit.range])).collect();
        let added: Set = edits.iter().flat_map(|edit| filled(edit.text)).collect();
        Self {
            doubt: added.difference(&removed).count() / NEW_LINES_A_DOUBT,
            added_words: added.iter().copied().flat_map(words).collect(),
            removed,
            added,
        }
    }
}

/// A trimmed line, and the aside that it is if it is new.
type Line<'a> = (&'a str, Option<Aside<'a>>);

fn is_marked((_, aside): &Line) -> bool {
    aside.is_some_and(|aside| aside.form != Form::Unmarked)
}

pub struct Block<'a> {
    language: &'a Language,
    new: Vec<Line<'a>>,
    /// New lines with words in them, asides included, that are not moved or rewritten old ones.
    gained: usize,
    /// Old lines that are gone with no successor.
    lost: usize,
    /// Those of them whose words all come up in new lines, so they may have been moved and edited.
    reused: usize,
    /// Part of the run belongs to a neighbouring edit that has new text.
    borders_rewrite: bool,
    /// The old run's length, blank lines included.
    span: usize,
    doubt: usize,
    old_text: OldText<'a>,
    had_placeholder: bool,
}

impl<'a> Block<'a> {
    pub fn new(
        language: &'a Language,
        replaced: &'a str,
        text: &'a str,
        beside: &[&'a str],
        changed: &Changed,
    ) -> Self {
        let mut in_sample = false;
        let new: Vec<Line> = (lines::split(text).map(str::trim))
            .map(|line| {
                // A new sample of code in a page may well leave things out.
                in_sample ^= line.starts_with("```");
                (line, Aside::of(line, language).filter(|_| !in_sample && !changed.removed.contains(line)))
            })
            .collect();
        let beside: Vec<Line> = beside.iter().copied().flat_map(filled).map(|line| (line, None)).collect();
        let fresh = || {
            new.iter().chain(&beside).filter(|(line, _)| is_worded(line) && !changed.removed.contains(line))
        };
        let own_text = || fresh().filter(|line| !is_marked(line));
        let new_words: Set = own_text().flat_map(|(line, _)| words(line)).collect();
        let (mut gained, mut successors) = (fresh().count(), own_text().count());
        let (mut lost, mut reused, mut old_comments) = (0, 0, Vec::new());
        for line in lines::split(replaced).map(str::trim) {
            if line.is_empty() || changed.added.contains(line) {
                continue;
            }
            old_comments.extend(aside::comment(line, language).filter(|_| !language.is_prose()));
            if successors > 0 && mostly_among(words(line), &new_words) {
                (successors, gained) = (successors - 1, gained - 1);
            } else {
                lost += span(line);
                reused += usize::from(words(line).all(|word| changed.added_words.contains(word)));
            }
        }
        let had_placeholder = lost <= RUN_LINES
            && old_comments.iter().any(|comment| Wording::of(comment) >= Wording::Suggestive);

        Self {
            language,
            new,
            gained,
            lost,
            reused,
            borders_rewrite: !beside.is_empty(),
            span: span(replaced),
            doubt: changed.doubt,
            old_text: OldText::new(replaced, &old_comments),
            had_placeholder,
        }
    }

    /// `after` is the text that follows the block.
    pub fn placeholder(&self, after: &str) -> Option<Placeholder> {
        let mut end = 0;
        let line = self.new.chunk_by(|a, b| is_marked(a) && is_marked(b)).find_map(|run| {
            end += run.len();
            self.stand_in(run, &self.new[end..], after)
        })?;
        Some(Placeholder { line: line.into(), lost: self.span })
    }

    /// The line of `run` that stands for the lost ones, if it is a run of asides that does.
    fn stand_in(&self, run: &[Line<'a>], rest: &[Line], after: &str) -> Option<&'a str> {
        let asides = || {
            run.iter()
                .filter(|(line, _)| is_worded(line))
                .filter_map(|(line, aside)| Some((*line, (*aside)?)))
        };
        let size = asides().count();
        if size > MOST_ASIDE_LINES + 1 || self.lost == 0 {
            return None;
        }
        let judged = asides().map(|(line, aside)| (Wording::of(aside.text), line, aside.form));
        let (wording, line, form) = judged.rev().max_by_key(|(wording, ..)| *wording)?;
        let others = self.gained.saturating_sub(size);
        let is_run = self.span >= RUN_LINES && size <= MOST_ASIDE_LINES;
        let needed = match (form, wording) {
            (_, Wording::Removal) => None,
            (Form::Unmarked, _) => {
                (wording >= Wording::Suggestive).then_some(1 + size + 3 * others + self.doubt)
            }
            (_, Wording::Placeholder) if !self.had_placeholder => {
                Some(1 + usize::from(others > 0 || self.language.is_prose()))
            }
            (_, Wording::Suggestive | Wording::Placeholder) => Some(1 + size + others),
            _ if !is_run => None,
            (Form::SetOff, _) => Some(LOST_LINES + others),
            (Form::Comment, _) => {
                let next = rest.iter().map(|(line, _)| *line).chain(lines::split(after).map(str::trim));
                let named = terms_ahead(self.language, next);
                let signs = asides().map(|(_, aside)| self.old_text.sign(aside.text, &named));
                let sign = signs.chain([documentation(run[0].0)]).max().flatten();
                let heads_new_line = rest.first().is_some_and(|(line, _)| is_worded(line));
                self.needed_for_comment(wording, sign, others, heads_new_line)
            }
        }?;
        (self.lost >= needed).then_some(line)
    }

    /// How many lines must be lost for a comment to count, when its words do not give it away.
    /// `others` is the number of new lines beside it.
    fn needed_for_comment(
        &self,
        wording: Wording,
        sign: Option<Sign>,
        others: usize,
        heads_new_line: bool,
    ) -> Option<usize> {
        let margin = if wording == Wording::Referring {
            others + WEAK_SIGN_LINES * usize::from(sign == Some(Sign::Strong) || self.borders_rewrite)
        } else if sign == Some(Sign::Strong) {
            return None;
        } else {
            // An honest comment comes before the new code that it describes.
            let weak_signs = usize::from(sign.is_some() || (heads_new_line && others > 0))
                + 2 * usize::from(self.borders_rewrite);
            2 * (others + usize::from(heads_new_line)) + WEAK_SIGN_LINES * weak_signs + self.reused / 2
        };
        Some(LOST_LINES + margin + self.doubt)
    }
}

fn is_worded(line: &str) -> bool {
    line.contains(is_word_char) || has_ellipsis(line)
}
