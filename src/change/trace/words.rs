//! Looks for the words of a change in lines that have changed further.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::Trace;
use crate::change::rebase::line_map::LineMap;
use crate::change::rebase::outline::Outline;
use crate::text::diff::changed_runs;
use crate::text::words::is_word_char;

/// The words of `text`, and each other character that is not white space.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        let word = text.find(|c| !is_word_char(c)).unwrap_or(text.len());
        let token;
        (token, text) = text.split_at(word.max(first.len_utf8()));
        Some(token)
    })
}

pub fn has_words(text: &str) -> bool {
    text.contains(is_word_char)
}

fn counts<'a>(tokens: impl IntoIterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::default();
    tokens.into_iter().for_each(|token| *counts.entry(token).or_default() += 1);
    counts
}

/// `text` line for line, without the spacing and the kind of quotes that a formatter may change.
pub fn plain(text: &Outline) -> String {
    let (mut plain, mut depths) = (String::with_capacity(text.text.len()), Vec::with_capacity(text.len()));
    for line in 0..text.len() {
        depths.push(text.parent(line).map_or(0, |parent| depths[parent] + 1));
        plain.extend(std::iter::repeat_n(' ', if text.is_blank(line) { 0 } else { depths[line] }));
        for token in tokens(text.trimmed(line)) {
            if has_words(token) && plain.ends_with(is_word_char) {
                plain.push(' ');
            }
            plain.push_str(if token == "'" { "\"" } else { token });
        }
        plain.push('\n');
    }
    plain
}

/// A created file is known by its rarest words. One that has since become common is no evidence.
pub fn trace_created(created: &str, text: &str) -> Trace {
    let [then, now] = [created, text].map(|text| counts(tokens(text).filter(|it| has_words(it))));
    let Some(least) = then.values().min() else {
        return if text.contains(created.trim()) { Trace::Altered } else { Trace::None };
    };
    let rare = || then.iter().filter(|(_, count)| *count == least).map(|(word, _)| now.get(word));
    let (kept, lost) =
        (rare().filter(|now| *now <= Some(least)).flatten().count(), rare().filter(Option::is_none).count());
    match () {
        () if lost <= kept => Trace::Altered,
        () if lost <= 2 * kept => Trace::Partly,
        () => Trace::None,
    }
}

/// The tokens of the texts before and after the edits.
pub struct Vocabulary<'a> {
    old: HashSet<&'a str>,
    new: HashMap<&'a str, usize>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        Self { old: tokens(old).collect(), new: counts(tokens(new)) }
    }
}

/// Lines of the result that have all changed since, aligned token by token with what stands in their place.
pub struct Passage<'a> {
    pub lines: Range<usize>,
    /// The index of each line's first token, and the end of the last.
    starts: Vec<usize>,
    then: Vec<&'a str>,
    now: Vec<&'a str>,
    /// For each token of `then`, the part of `now` that equals it or replaces its run, and whether it equals it.
    places: Vec<(Range<usize>, bool)>,
    /// Other code stands here now.
    is_replaced: bool,
}

impl<'a> Passage<'a> {
    pub fn around(
        lines: &Range<usize>,
        map: &LineMap,
        result: &Outline<'a>,
        text: &Outline<'a>,
        vocabulary: &Vocabulary,
    ) -> Self {
        let is_kept = |line: &usize| !result.is_blank(*line) && map.new_of(*line).is_some();
        let is_old = |line: &usize| !text.is_blank(*line) && map.old_of(*line).is_some();
        // What follows a block that is still there is no part of a passage in it.
        let parents = std::iter::successors(Some(lines.start).filter(|_| !lines.is_empty()), |line| {
            result.parent(*line)
        });
        let block = parents.skip(1).find(is_kept).map(|parent| result.node(parent, result.len()));
        let limit = block.map_or(result.len(), |block| block.end.max(lines.end));
        let lines = (0..lines.start).rfind(is_kept).map_or(0, |line| line + 1)
            ..(lines.end..limit).find(is_kept).unwrap_or(limit);
        // The lines above and below may have parted.
        let (first, last) =
            (map.by_line_above(lines.start).unwrap_or(0), map.by_line_below(lines.end).unwrap_or(0));
        let after = first..(first..text.len()).find(is_old).unwrap_or(text.len());
        let before = (0..last).rfind(is_old).map_or(0, |line| line + 1)..last;
        let runs = [Some(before).filter(|before| *before != after), Some(after)];
        let now: Vec<&str> =
            runs.into_iter().rev().flatten().flat_map(|run| tokens(text.slice(run))).collect();
        let (mut then, mut starts) = (Vec::new(), vec![0]);
        for line in lines.clone() {
            then.extend(tokens(result.trimmed(line)));
            starts.push(then.len());
        }

        // The passage is known by the words that only it had, apart from those of the edits.
        let present: HashSet<&str> = now.iter().copied().collect();
        let is_name = |it: &&&str| {
            has_words(it) && vocabulary.new.get(**it) == Some(&1) && vocabulary.old.contains(**it)
        };
        let (kept, lost): (Vec<&str>, Vec<&str>) =
            then.iter().filter(is_name).partition(|it| present.contains(**it));
        // The body of a block that is still there is known by that block's first line.
        let is_body = (lines.clone().filter(|line| !result.is_blank(*line)))
            .all(|line| result.parent(line).is_some_and(|parent| parent < lines.start));
        let is_replaced =
            !is_body && lines.len() > 1 && lost.len() > kept.len() && (lost.len() > 1 || lines.len() > 2);
        let (mut places, mut next) = (Vec::with_capacity(then.len()), 0);
        let runs = if is_replaced { vec![(0..then.len(), 0..now.len())] } else { changed_runs(&then, &now) };
        for (from, to) in runs.into_iter().chain([(then.len()..then.len(), now.len()..now.len())]) {
            places.extend((next..to.start).map(|at| (at..at + 1, true)));
            places.resize(from.end, (to.clone(), false));
            next = to.end;
        }
        Self { lines, starts, then, now, places, is_replaced }
    }

    /// What is left of the change of the line `old` into the `lines` of the result, which are one or none.
    pub fn trace(&self, old: &str, lines: &Range<usize>, vocabulary: &Vocabulary) -> Trace {
        let own = self.starts[lines.start - self.lines.start]..self.starts[lines.end - self.lines.start];
        let (old, new) = (tokens(old).collect::<Vec<_>>(), &self.then[own.clone()]);
        let (mut removed, mut inserted) = (Vec::new(), Vec::new());
        for (from, to) in changed_runs(&old, new) {
            removed.extend(&old[from]);
            inserted.extend(own.start + to.start..own.start + to.end);
        }
        // Words say more than punctuation, and those that the file did not have say most.
        let is_unchanged = |at: &usize| inserted.binary_search(at).is_err();
        let context: Vec<usize> =
            own.clone().filter(is_unchanged).filter(|at| has_words(self.then[*at])).collect();
        if inserted.iter().map(|at| &self.then[*at]).chain(&removed).any(|token| has_words(token)) {
            inserted.retain(|at| has_words(self.then[*at]));
            removed.retain(|token| has_words(token));
        }
        let is_novel = |at: &usize| !vocabulary.old.contains(self.then[*at]);
        let has_novel = inserted.iter().any(is_novel);
        inserted.retain(|at| !has_novel || is_novel(at));

        let left = |tokens: &[usize]| tokens.iter().filter(|at| self.places[**at].1).count();
        let has_inserted = inserted.is_empty() || 2 * left(&inserted) > inserted.len();
        let has_line = has_novel || 2 * left(&context) >= context.len();
        let edge = |at: usize, side: fn(&Range<usize>) -> usize, other: fn(&Range<usize>) -> usize| {
            self.places.get(at).map(|(place, is_same)| if *is_same { side(place) } else { other(place) })
        };
        let start = own.start.checked_sub(1).and_then(|at| edge(at, |it| it.end, |it| it.start)).unwrap_or(0);
        let end = edge(own.end, |it| it.start, |it| it.end).unwrap_or(self.now.len());
        let now = counts(self.now[start..end].iter().copied().take(4 * (old.len() + new.len())));
        let then = counts(new.iter().copied());
        let back = removed.iter().filter(|token| now.get(**token) > then.get(**token)).count();
        match self.is_replaced || !has_inserted || !has_line || 2 * back > removed.len() {
            true => Trace::None,
            false if lines.is_empty() => Trace::Whole,
            false => Trace::Altered,
        }
    }
}
