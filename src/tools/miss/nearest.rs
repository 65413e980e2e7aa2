//! Finds the places in a text that are most like some text which is not there.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use memchr::memmem;

use crate::text::lines;
use crate::text::words::shortened;

/// So many whole lines are looked for, and as many words.
const MOST_CLUES: usize = 10;
const MOST_HITS_A_CLUE: usize = 10_000;
const MOST_ANCHORS: usize = 12;
/// How many lines in a row the caller may have left out.
const MOST_SKIPPED_LINES: usize = 30;

/// A part of the wanted text's line `line_index` stands at offset `at`.
#[derive(Clone, Copy)]
pub struct Anchor {
    at: usize,
    line_index: usize,
}

impl Anchor {
    /// As many lines as `wanted` has, and `margin` more on each side.
    pub fn window(self, text: &str, wanted: &str, margin: usize) -> Range<usize> {
        let Self { at, line_index } = self;
        let start = (0..line_index + margin)
            .fold(lines::start(text, at), |start, _| lines::start(text, start.saturating_sub(1)));
        let end = at + lines::offset_of(&text[at..], lines::count(wanted) - line_index + margin);
        self.within_reach(text, start..end, 4 * wanted.len() + 200)
    }

    /// From the line that stands for the first of `wanted` to the one that stands for its last,
    /// however many lines between them `wanted` lacks or adds.
    pub fn place(self, text: &str, wanted: &str) -> Range<usize> {
        let wanted_lines: Vec<&str> = wanted.lines().collect();
        let (before, after) = (&wanted_lines[..self.line_index], &wanted_lines[self.line_index + 1..]);
        let reach = 4 * wanted.len() + if wanted_lines.len() > 1 { 8000 } else { 200 };
        let near = self.within_reach(text, 0..text.len(), reach);
        let line =
            self.within_reach(text, lines::start(text, self.at)..lines::next_start(text, self.at), reach);
        let above = text[near.start..line.start].split_inclusive('\n').rev();
        let below = text[line.end..near.end].split_inclusive('\n');
        line.start - covered(above, before.iter().rev().copied())
            ..line.end + covered(below, after.iter().copied())
    }

    fn within_reach(self, text: &str, range: Range<usize>, reach: usize) -> Range<usize> {
        range.start.max(text.floor_char_boundary(self.at.saturating_sub(reach)))
            ..range.end.min(text.ceil_char_boundary(self.at + reach))
    }
}

/// How many bytes of `real` it takes to cover `wanted`. Both are lines, going away from an anchor.
fn covered<'a>(real: impl Iterator<Item = &'a str>, wanted: impl ExactSizeIterator<Item = &'a str>) -> usize {
    let (real, count): (Vec<&str>, usize) = (real.collect(), wanted.len());
    let (mut next, mut unmatched) = (0, 0);
    for (index, line) in wanted.enumerate() {
        // A blank line fits anywhere, so it says nothing of where the place ends.
        let reach = if line.trim().is_empty() { 1 } else { unmatched + MOST_SKIPPED_LINES + 1 };
        let ahead =
            || real[next..].iter().take(reach.min(4 * MOST_SKIPPED_LINES)).map(|real| lines::content(real));
        // The outermost line may be given in part, and nothing beyond it makes up for a slip in it.
        let resembles = |real: &str| real.contains(line.trim()) || likeness(real, line) > 0.6;
        let found = (ahead().position(|real| real == line))
            .or_else(|| ahead().position(|real| real.trim() == line.trim()))
            .or_else(|| ahead().position(|real| index + 1 == count && resembles(real)));
        (next, unmatched) = found.map_or((next, unmatched + 1), |skipped| (next + skipped + 1, 0));
    }
    real.iter().take(next + unmatched).map(|line| line.len()).sum()
}

/// From 0, for texts that share nothing, to 1.
pub fn likeness(a: &str, b: &str) -> f64 {
    strsim::sorensen_dice(&shortened(a, 2000), &shortened(b, 2000))
}

/// The longest distinct lines of `wanted`, and its longest runs of one sort of character, each with
/// the index of its line.
fn clues(wanted: &str) -> Vec<(usize, &str)> {
    let sort = |byte: &u8| (byte.is_ascii(), byte.is_ascii_alphanumeric(), byte.is_ascii_whitespace());
    let lines = || wanted.lines().take(200).map(str::trim).enumerate();
    let runs = lines().flat_map(|(index, line)| {
        let runs = line.as_bytes().chunk_by(move |a, b| sort(a) == sort(b)).take(200);
        runs.filter_map(move |run| Some((index, str::from_utf8(run).ok()?)))
    });
    let mut seen = HashSet::new();
    let longest = [lines().collect(), runs.collect()].map(|mut clues: Vec<(usize, &str)>| {
        clues.retain(|(_, clue)| !clue.trim().is_empty() && seen.insert(*clue));
        clues.sort_by_key(|(_, clue)| std::cmp::Reverse(clue.len()));
        clues.truncate(MOST_CLUES);
        clues
    });
    longest.concat()
}

/// The likeliest places, best first. Each hit of a clue votes for the line where `wanted` would
/// then start, and a rare clue weighs more, so the text is read a fixed number of times.
pub fn anchors(text: &str, wanted: &str) -> Vec<Anchor> {
    let mut hits = Vec::new();
    for (clue_index, (line_index, clue)) in clues(wanted).into_iter().enumerate() {
        let places: Vec<usize> = memmem::find_iter(text.as_bytes(), clue).take(MOST_HITS_A_CLUE).collect();
        // A clue that was not followed to the end would favour the start of the text.
        let weight = if places.len() == MOST_HITS_A_CLUE { 1e-6 } else { 1.0 / (places.len() as f64).sqrt() };
        hits.extend(places.into_iter().map(|at| (at, line_index, clue_index, weight)));
    }
    hits.sort_by_key(|(at, ..)| *at);

    #[derive(Default)]
    struct Tally {
        weight: f64,
        clues: u32,
        /// The rarest clue's weight, offset and line index.
        anchor: (f64, usize, usize),
    }
    let mut numbering = lines::Numbering::new(text);
    let mut tallies: BTreeMap<usize, Tally> = BTreeMap::new();
    for (at, line_index, clue_index, weight) in hits {
        let tally = tallies.entry(numbering.line_at(at).saturating_sub(line_index)).or_default();
        if tally.clues & (1 << clue_index) == 0 {
            tally.clues |= 1 << clue_index;
            tally.weight += weight;
            if weight > tally.anchor.0 {
                tally.anchor = (weight, at, line_index);
            }
        }
    }
    let mut tallies: Vec<Tally> = tallies.into_values().collect();
    tallies.sort_by(|a, b| b.weight.total_cmp(&a.weight));

    tallies.truncate(MOST_ANCHORS);
    tallies.into_iter().map(|Tally { anchor: (_, at, line_index), .. }| Anchor { at, line_index }).collect()
}
