//! Weighs what is lost round a new aside against the signs that it is an ordinary comment.

use foldhash::HashSet;

use super::alignment::{Alignment, Gap};
use super::aside::{self, Aside, Form};
use super::comment::{Terms, holds_code, is_documentation, is_ruled, is_task, is_title};
use super::stretch::Changed;
use super::suspect::{self, Suspect};
use super::wording::Wording;
use super::{Placeholder, filled, is_worded, span, words};
use crate::text::lines;
use crate::tools::language::Language;

/// So many lines, blank ones included, make a run.
const RUN_LINES: usize = 5;

pub struct Stretch<'a> {
    pub language: &'a Language,
    pub changed: &'a Changed<'a>,
    pub old: &'a [&'a str],
    pub new: &'a [&'a str],
    pub shrinkage: &'a [usize],
    /// Some of the text before the stretch, and some of that after it.
    pub round: [&'a str; 2],
}

/// The changes in a stretch that can be no part of a placeholder.
struct Elsewhere {
    /// The lost lines that no aside stands for.
    lost: f32,
    /// The new asides that stand for no lost line.
    asides: usize,
}

impl<'a> Stretch<'a> {
    pub fn placeholder(&self) -> Option<Placeholder> {
        let mut suspects = suspect::among(self.new, self.language, self.changed);
        if suspects.is_empty() {
            return None;
        }
        let alignment = Alignment::new(self.old, self.new);
        if alignment.is_none() {
            // With no alignment they all have the same gap, so the most telling one answers for all.
            suspects = Vec::from_iter(suspects.into_iter().rev().max_by_key(|suspect| suspect.wording));
        }
        let gap_of = |suspect: &Suspect| match &alignment {
            Some(alignment) => alignment.gap(suspect.lines.clone()),
            None => Gap { old: 0..self.old.len(), new: 0..self.new.len() },
        };
        let gaps: Vec<Gap> = suspects.iter().map(gap_of).collect();
        let mut outside = self.old.to_vec();
        gaps.iter().for_each(|gap| outside[gap.old.clone()].fill(""));
        let loses_nothing = |gap: &&Gap| self.lost(self.old[gap.old.clone()].iter().copied()) < 1.;
        let elsewhere = Elsewhere {
            lost: self.lost(outside.into_iter()),
            asides: gaps.iter().filter(loses_nothing).count(),
        };
        let (suspect, gap) =
            suspects.iter().zip(&gaps).find(|(suspect, gap)| self.stands_in(suspect, gap, &elsewhere))?;
        Some(Placeholder { line: suspect.line.into(), lost: gap.old.len() })
    }

    fn stands_in(&self, suspect: &Suspect, gap: &Gap, elsewhere: &Elsewhere) -> bool {
        let Suspect { lines, form, wording, text, .. } = suspect;
        let gone = &self.old[gap.old.clone()];
        let lost = self.lost(gone.iter().copied());
        let is_run = gone.iter().map(|line| span(line)).sum::<usize>() >= RUN_LINES;
        let least = match wording {
            Wording::Placeholder | Wording::Suggestive => 1.,
            _ if is_run => 2.,
            _ => 3.,
        };
        if lost < least {
            return false;
        }
        let [new_before, new_after] = [gap.new.start..lines.start, lines.end..gap.new.end]
            .map(|beside| self.gained(self.new[beside].iter().copied()).count() as f32);
        let had_placeholder = lost <= RUN_LINES as f32
            && self.lost_comments(gone).any(|text| Wording::of(text) >= Wording::Suggestive);
        let is_alone = new_before + new_after == 0. && !self.language.is_prose();
        if *wording == Wording::Placeholder
            && *form != Form::Unmarked
            && !had_placeholder
            && (is_alone || lost >= 2.)
        {
            return true;
        }

        let first_gone = gone.iter().find(|line| is_worded(line)).filter(|line| self.comment(line).is_some());
        let succeeds_comment =
            first_gone.is_some_and(|line| line.chars().next() == suspect.line.chars().next());
        // Samples of output and of code have bare ellipses too.
        let refers =
            *wording >= Wording::Referring && (*form == Form::Comment || words(text).next().is_some());
        let count = f32::ln_1p;
        let score = weigh([
            (1.25, 1.),
            // Much is lost.
            (2.5, is_run.into()),
            (0.6, count(self.shrinkage[lines.start] as f32)),
            // The lines round it are being reworked.
            (-0.9, count(elsewhere.lost) + count(elsewhere.asides as f32)),
            // New lines take its place.
            (-1.4, count(new_before) + count(new_after)),
            // It follows an old comment.
            (-1.6, succeeds_comment.into()),
            (-1.6, had_placeholder.into()),
            // Its form and its words.
            (-2.7, is_task(text).into()),
            (-3.9, (*form != Form::SetOff && is_documentation(self.new[lines.start])).into()),
            (-3.2, (*form == Form::Unmarked).into()),
            (2.7, refers.into()),
        ]);
        // Comparing words takes most of the time, and can only lower the score.
        score > 0. && score > self.doubt(suspect, gap)
    }

    /// How much the words of `suspect` and of its gap's lines tell of an honest change.
    fn doubt(&self, suspect: &Suspect, gap: &Gap) -> f32 {
        let Suspect { lines, form, wording, text, .. } = suspect;
        let gone = &self.old[gap.old.clone()];
        // One placeholder must not vouch for the next.
        let is_new_aside = |line: &str| {
            self.changed.is_new(line)
                && Aside::of(line, self.language).is_some_and(|aside| aside.form != Form::Unmarked)
        };
        let others = || {
            self.new
                .iter()
                .enumerate()
                .filter(|(at, line)| !lines.contains(at) && !is_new_aside(line))
                .map(|(_, line)| *line)
        };
        let nearby = || others().chain(self.round.into_iter().flat_map(filled));
        let (terms, lost_terms) = (Terms::of([text.as_str()]), Terms::of(gone.iter().copied()));
        let next_code = self.code_from(lines.end);
        let names_next_code = terms.meet(&next_code);
        let is_banner = || {
            let mut lines_round = nearby().chain(gone.iter().copied());
            let is_boxed = self.lines_from(lines.end).next().is_some_and(is_ruled)
                && filled(self.round[0])
                    .chain(self.new[..lines.start].iter().copied())
                    .last()
                    .is_some_and(is_ruled);
            (is_boxed || self.new[lines.clone()].iter().any(|line| is_ruled(line)))
                && (is_title(text) || lines_round.any(|line| self.comment(line).is_some() && is_ruled(line)))
        };
        // A term that the lost lines have too may as well stand for those.
        if (*wording, *form) == (Wording::Neutral, Form::Comment)
            && (holds_code(text) || terms.meet(&next_code.without(&lost_terms)) || is_banner())
        {
            return f32::INFINITY;
        }

        let share_lost = |is_among: &dyn Fn(&str) -> bool| {
            self.lost(gone.iter().copied().filter(|line| is_among(line))) / self.lost(gone.iter().copied())
        };
        let successors = self.new[lines.end..gap.new.end].iter().copied().take(2);
        let successors = Terms::of(self.gained(successors.take_while(|line| !line.is_empty())));
        let is_condensed = share_lost(&|line| Terms::of([line]).meet(&successors)) > 0.75;
        let old_words: HashSet<_> = self.lost_comments(gone).flat_map(words).collect();
        let repeated = words(text).filter(|word| old_words.contains(word)).count();
        weigh([
            // The lost lines come back in another shape.
            (3.7, share_lost(&|line| self.changed.is_reused(line))),
            (4.5, is_condensed.into()),
            // The aside speaks of what is still there.
            (1.4, names_next_code.into()),
            (1.8, terms.meet(&Terms::of(self.gained(others()))).into()),
            (2.8, terms.share_in(&Terms::of(nearby()).without(&lost_terms))),
            // It rewords an old comment.
            (1.9, terms.share_in(&Terms::of(self.lost_comments(gone)))),
            (3.3, repeated as f32 / words(text).count().max(1) as f32),
        ])
    }

    fn lost_comments(&self, gone: &[&'a str]) -> impl Iterator<Item = &'a str> {
        gone.iter().filter(|line| self.changed.lost(line) > 0.).filter_map(|line| self.comment(line))
    }

    /// How many of `lines` have words and come back nowhere.
    fn lost(&self, lines: impl Iterator<Item = &'a str>) -> f32 {
        lines.filter(|line| is_worded(line)).map(|line| self.changed.lost(line) * span(line) as f32).sum()
    }

    /// Those of `lines` that have words and are new.
    fn gained(&self, lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
        lines.filter(|line| is_worded(line) && self.changed.is_new(line))
    }

    fn comment(&self, line: &'a str) -> Option<&'a str> {
        aside::comment(line, self.language).filter(|_| !self.language.is_prose())
    }

    fn lines_from(&self, index: usize) -> impl Iterator<Item = &'a str> {
        self.new[index..].iter().copied().chain(lines::split(self.round[1]).map(str::trim))
    }

    /// The terms of the code that starts at the new line `index`.
    fn code_from(&self, index: usize) -> Terms {
        let next = self.lines_from(index).take(2).take_while(|line| !line.is_empty());
        Terms::of(next.filter(|line| !self.language.is_prose() && self.comment(line).is_none()))
    }
}

/// Adds up pairs of a weight and a sign. The weights start from a logistic regression: real commits against the
/// same with a placeholder put in.
fn weigh<const N: usize>(signs: [(f32, f32); N]) -> f32 {
    signs.iter().map(|(weight, sign)| weight * sign).sum()
}
