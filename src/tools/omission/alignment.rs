//! Pairs the new lines of a stretch with the old ones that they keep or rewrite, to find what lies between.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::words;

/// A larger stretch is not aligned, which keeps the check linear.
const MOST_PAIRS: usize = 250_000;
/// Each line of the gap scores too, so that a chance likeness does not cut a long run in two.
const GAP_SCORE: usize = 2;

/// The lines that have no partner, between the nearest pairs on either side of some new lines.
pub struct Gap {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// `scores[n][o]` is the best score for pairing the first `n` new lines with the first `o` old ones, in order.
type Scores = Vec<Vec<u16>>;

pub struct Alignment {
    from_start: Scores,
    /// The same with both sides reversed.
    from_end: Scores,
}

impl Alignment {
    pub fn new(old: &[&str], new: &[&str]) -> Option<Self> {
        if old.len().saturating_mul(new.len()) > MOST_PAIRS {
            return None;
        }
        let [old, new] = [old, new].map(|side| side.iter().map(|line| word_bits(line)).collect::<Vec<_>>());
        let mut pairs: Vec<u16> = Vec::with_capacity(old.len() * new.len());
        for new in &new {
            pairs.extend(old.iter().map(|old| likeness(*old, *new)));
        }
        let from_start = scores(&pairs, old.len(), new.len());
        pairs.reverse();
        Some(Self { from_start, from_end: scores(&pairs, old.len(), new.len()) })
    }

    /// The gap that the best alignment leaves round the new `lines`.
    pub fn gap(&self, lines: Range<usize>) -> Gap {
        let (new_len, old_len) = (self.from_start.len() - 1, self.from_start[0].len() - 1);
        let before = |new: usize, old: usize| self.from_start[new][old];
        let after = |new: usize, old: usize| self.from_end[new_len - new][old_len - old];
        // The best start for each end is among those seen so far, so one pass finds the best of both.
        let (mut start, mut best) = (0, (0, 0..0));
        let score = |Range { start, end }| {
            usize::from(before(lines.start, start) + after(lines.end, end)) + GAP_SCORE * (end - start)
        };
        for end in 0..=old_len {
            if score(end..end) > score(start..end) {
                start = end;
            }
            if score(start..end) >= best.0 {
                best = (score(start..end), start..end);
            }
        }
        let Range { start, end } = best.1;
        let (head, tail) = (before(lines.start, start), after(lines.end, end));
        let first = (0..lines.start).rev().take_while(|new| before(*new, start) == head).last();
        let last = (lines.end + 1..=new_len).take_while(|new| after(*new, end) == tail).last();
        Gap { old: start..end, new: first.unwrap_or(lines.start)..last.unwrap_or(lines.end) }
    }
}

/// `pairs` holds the likeness to each old line, for one new line after another.
fn scores(pairs: &[u16], old_len: usize, new_len: usize) -> Scores {
    let mut rows = vec![vec![0; old_len + 1]];
    for new in 0..new_len {
        let (above, mut row) = (&rows[new], vec![0; old_len + 1]);
        for (at, likeness) in pairs[new * old_len..][..old_len].iter().enumerate() {
            row[at + 1] = (above[at] + likeness).max(above[at + 1]).max(row[at]);
        }
        rows.push(row);
    }
    rows
}

/// One bit for each word, so that two lines compare in a few instructions.
fn word_bits(line: &str) -> u128 {
    words(line).fold(0, |bits, word| bits | 1 << (xxh3_64(word.as_bytes()) % 128))
}

/// Nothing unless the lines share most of their words. Longer lines make a surer pair.
fn likeness(a: u128, b: u128) -> u16 {
    let (shared, either) = ((a & b).count_ones(), (a | b).count_ones());
    if 5 * shared < 2 * either || shared == 0 {
        0
    } else {
        ((4 + shared.min(4)) * 4 * shared / either) as u16
    }
}
