//! Pairs up the items of two sequences, leaving out every pair that is open to doubt.

use foldhash::HashSet;

use crate::text::diff::unique_pairs;

/// An index into the old sequence and one into the new.
pub type Pair = (usize, usize);

const ADD_OR_REMOVE: u32 = 2;
/// Changing a line is likelier than removing it and adding one elsewhere.
const CHANGE: u32 = 3;
const UNREACHED: u32 = u32::MAX / 2;
const CELLS_PER_ITEM: usize = 256;
const MOST_CELLS: usize = 1 << 23;

/// The equal items that every shortest edit script pairs up, in order.
pub fn certain_pairs(old: &[u32], new: &[u32]) -> Vec<Pair> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    within_budget(old, new).unwrap_or_else(|| between_unique_items(old, new))
}

fn within_budget(old: &[u32], new: &[u32]) -> Option<Vec<Pair>> {
    if let Some(pairs) = changed_in_place(old, new) {
        return Some(pairs);
    }
    let budget = (CELLS_PER_ITEM * (old.len() + new.len())).min(MOST_CELLS);
    let mut slack = 2;
    loop {
        let band = Band { old, new, slack };
        if (old.len() + 1).saturating_mul(band.width()) > budget {
            return None;
        }
        let costs = band.costs_from_start();
        let best = costs[band.cell(old.len(), new.len())];
        // A script that leaves the band costs at least this much.
        let outside = ADD_OR_REMOVE as usize * (old.len().abs_diff(new.len()) + 2 * (slack + 1));
        if (best as usize) < outside || slack >= old.len().min(new.len()) {
            return Some(band.certain_pairs(&costs, best));
        }
        slack *= 2;
    }
}

/// The pairs, if the sequences differ only by items that the other lacks, each in place of another.
fn changed_in_place(old: &[u32], new: &[u32]) -> Option<Vec<Pair>> {
    if old.len() != new.len() {
        return None;
    }
    let differing = || old.iter().zip(new).filter(|(old, new)| old != new);
    let (removed, added): (HashSet<u32>, HashSet<u32>) = differing().map(|(old, new)| (*old, *new)).unzip();
    (!new.iter().any(|item| removed.contains(item)) && !old.iter().any(|item| added.contains(item)))
        .then(|| (0..old.len()).filter(|at| old[*at] == new[*at]).map(|at| (at, at)).collect())
}

/// Sequences too different to compare whole are cut at the unique items that no other one crosses.
fn between_unique_items(old: &[u32], new: &[u32]) -> Vec<Pair> {
    let unique = unique_pairs(old.iter().enumerate(), new.iter().enumerate());
    let mut new_order: Vec<usize> = unique.iter().map(|pair| pair.1).collect();
    new_order.sort_unstable();
    let mut highest = 0;
    let cuts = unique.into_iter().zip(new_order).filter_map(|(pair, in_order)| {
        highest = highest.max(pair.1);
        (pair.1 == in_order && pair.1 == highest).then_some(pair)
    });
    let (mut pairs, mut from) = (Vec::new(), (0, 0));
    for cut in cuts.chain([(old.len(), new.len())]) {
        let part = within_budget(&old[from.0..cut.0], &new[from.1..cut.1]).unwrap_or_default();
        pairs.extend(part.into_iter().map(|(old, new)| (from.0 + old, from.1 + new)).chain([cut]));
        from = (cut.0 + 1, cut.1 + 1);
    }
    pairs.pop();
    pairs
}

/// The cells of the edit distance table that lie within `slack` of the diagonals through its corners.
struct Band<'a> {
    old: &'a [u32],
    new: &'a [u32],
    slack: usize,
}

impl Band<'_> {
    fn width(&self) -> usize {
        (self.old.len().abs_diff(self.new.len()) + 2 * self.slack).min(self.new.len()) + 1
    }

    fn columns(&self, row: usize) -> std::ops::Range<usize> {
        let (old, new) = (self.old.len(), self.new.len());
        row.saturating_sub(old.saturating_sub(new) + self.slack)
            ..(row + new.saturating_sub(old) + self.slack).min(new) + 1
    }

    fn cell(&self, row: usize, column: usize) -> usize {
        row * self.width() + column - self.columns(row).start
    }

    fn step(&self, row: usize, column: usize) -> u32 {
        if self.old[row] == self.new[column] { 0 } else { CHANGE }
    }

    fn costs_from_start(&self) -> Vec<u32> {
        let width = self.width();
        let mut costs = vec![UNREACHED; (self.old.len() + 1) * width];
        let mut above = 0..0;
        for row in 0..=self.old.len() {
            let (columns, mut cost) = (self.columns(row), UNREACHED);
            for column in columns.clone() {
                let from_above = |column: usize| costs[(row - 1) * width + column - above.start];
                cost = if (row, column) == (0, 0) { 0 } else { cost + ADD_OR_REMOVE };
                if column < above.end {
                    cost = cost.min(from_above(column) + ADD_OR_REMOVE);
                }
                if row > 0 && column > above.start {
                    cost = cost.min(from_above(column - 1) + self.step(row - 1, column - 1));
                }
                costs[row * width + column - columns.start] = cost;
            }
            above = columns;
        }
        costs
    }

    /// Walks back from the end, and keeps each row that the best scripts all leave by the same match.
    fn certain_pairs(&self, from_start: &[u32], best: u32) -> Vec<Pair> {
        let (mut pairs, width) = (Vec::new(), self.width());
        let (mut to_end, mut to_end_below) = (vec![UNREACHED; width], vec![UNREACHED; width]);
        let mut below = 0..0;
        for row in (0..=self.old.len()).rev() {
            let (columns, mut cost) = (self.columns(row), UNREACHED);
            let (mut ways, mut matched) = (0, None);
            for column in columns.clone().rev() {
                let so_far = from_start[row * width + column - columns.start];
                cost =
                    if (row, column) == (self.old.len(), self.new.len()) { 0 } else { cost + ADD_OR_REMOVE };
                if below.contains(&column) {
                    let removing = to_end_below[column - below.start] + ADD_OR_REMOVE;
                    ways += usize::from(so_far + removing == best);
                    cost = cost.min(removing);
                }
                if below.contains(&(column + 1)) {
                    let pairing = to_end_below[column + 1 - below.start] + self.step(row, column);
                    if so_far + pairing == best {
                        ways += 1;
                        matched = (self.step(row, column) == 0).then_some((row, column));
                    }
                    cost = cost.min(pairing);
                }
                to_end[column - columns.start] = cost;
            }
            pairs.extend(matched.filter(|_| ways == 1));
            std::mem::swap(&mut to_end, &mut to_end_below);
            below = columns;
        }
        pairs.reverse();
        pairs
    }
}
