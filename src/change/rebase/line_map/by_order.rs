//! Pairs lines that have only their order to go by, unless something shows them to be twins.

use std::ops::Range;

use foldhash::HashMap;

use super::alignment::{Pair, certain_pairs};
use super::{LINES_OF_PROOF, Matcher, Ranges};
use crate::change::rebase::outline::Outline;

impl Matcher<'_, '_> {
    /// Pairs lines by their order alone, and returns the pairs. Their parents from the start of the ranges
    /// on must agree.
    pub(super) fn align(&mut self, ranges: Ranges, names_around: usize) -> Vec<Pair> {
        let top = (ranges.0.start, ranges.1.start);
        self.align_under(ranges, top, names_around)
    }

    /// How many runs of `lines` of the old text (`side` 0) or the new (1) are found nowhere else. The name of a
    /// look-alike that came or went is such a run.
    pub(super) fn names(&self, side: usize, lines: impl Iterator<Item = usize>) -> usize {
        let (text, alone) = [(self.map.old, [1, 0]), (self.map.new, [0, 1])][side];
        let mut next = None;
        let lone = lines.filter(|line| self.in_scope.of(text.ids[*line]) == alone);
        lone.filter(|line| next.replace(line + 1) != Some(*line)).count()
    }

    /// As `align`, where the parents must agree from the lines `top` on. `names_around` is how many names the
    /// enclosing scope has lost or gained, whichever is more.
    pub(super) fn align_under(&mut self, (old, new): Ranges, top: Pair, names_around: usize) -> Vec<Pair> {
        if old.is_empty() || new.is_empty() {
            return Vec::new();
        }
        let (old_ids, new_ids) = (&self.map.old.ids[old.clone()], &self.map.new.ids[new.clone()]);
        // Of a line and its copy, the one among fewer changes need not be the original.
        let mut copies: HashMap<u32, usize> = HashMap::default();
        for id in new_ids.iter().filter(|id| self.in_scope.of(**id) == [1, 2]) {
            *copies.entry(*id).or_default() += 1;
        }
        let (mut pairs, mut verdicts) = (certain_pairs(old_ids, new_ids), HashMap::default());
        let near_old = self.near_moved_lines(self.map.old, old.clone(), pairs.iter().map(|pair| pair.0));
        let near_new = self.near_moved_lines(self.map.new, new.clone(), pairs.iter().map(|pair| pair.1));
        pairs.retain(|pair| !near_old[pair.0] && !near_new[pair.1]);
        pairs.retain_mut(|pair| {
            let is_single = copies.get(&old_ids[pair.0]).is_none_or(|count| *count == 1);
            *pair = (old.start + pair.0, new.start + pair.1);
            is_single
                && self.map.is_free(*pair)
                && (self.map.old.is_blank(pair.0) || self.has_same_parents(*pair, top, &mut verdicts))
        });
        // One name in place of another is a rename. With more, these may be other look-alikes altogether.
        let (lost, gained) = (self.names(0, old.clone()), self.names(1, new));
        if lost.min(gained) > 0 && lost.max(gained).max(names_around) > 1 {
            let repeats =
                |line: &usize| matches!(self.in_scope.of(self.map.old.ids[*line]), [2, 1 | 2] | [1, 2]);
            let repeated = old.filter(repeats).count();
            pairs.retain(|pair| !repeats(&pair.0));
            let clues = pairs.iter().filter(|pair| !self.map.old.is_blank(pair.0)).count();
            if repeated > 0 && (clues <= repeated || clues < LINES_OF_PROOF * lost) {
                pairs.clear();
            }
        }
        pairs.iter().for_each(|pair| self.map.pair(*pair));
        pairs
    }

    /// For each of `lines`, whether it repeats and stands beside a unique line that has moved in or out. It
    /// may have moved with that line. `paired` counts from the first of `lines`.
    fn near_moved_lines(
        &self,
        text: &Outline,
        lines: Range<usize>,
        paired: impl Iterator<Item = usize>,
    ) -> Vec<bool> {
        let is_unique = |at: usize| self.in_scope.unique(text.ids[lines.start + at]).is_some();
        let mut has_moved: Vec<bool> = (0..lines.len()).map(is_unique).collect();
        paired.for_each(|at| has_moved[at] = false);
        let mut is_near = vec![false; lines.len()];
        for moved in (0..lines.len()).filter(|at| has_moved[*at]) {
            let goes_along = |at: &usize| !text.is_blank(lines.start + at) && !is_unique(*at);
            let (above, below) =
                ((0..moved).rev().take_while(goes_along), (moved + 1..lines.len()).take_while(goes_along));
            above.chain(below).for_each(|at| is_near[at] = true);
        }
        is_near
    }

    /// Whether two lines stand in the same blocks, as far up as the lines `top`.
    fn has_same_parents(&self, mut pair: Pair, top: Pair, verdicts: &mut HashMap<Pair, bool>) -> bool {
        let (old, new) = (self.map.old, self.map.new);
        // A block's first and last lines go with what is between them.
        let openers = old.opener(pair.0).zip(new.opener(pair.1)).unwrap_or(pair);
        let id = old.ids[openers.0];
        if id == new.ids[openers.1]
            && self.in_text.unique(id).is_none()
            && !self.has_same_unique_lines(openers)
        {
            return false;
        }
        while let Some(parents) = self.map.old.parent(pair.0).zip(self.map.new.parent(pair.1))
            && (parents.0 >= top.0 || parents.1 >= top.1)
            && self.map.new_of(parents.0) != Some(parents.1)
            && !self.map.old.is_unknown(parents.0)
        {
            if !*verdicts.entry(parents).or_insert_with(|| self.may_be_same_block(parents)) {
                return false;
            }
            pair = parents;
        }
        true
    }

    /// Whether nothing tells apart the blocks that start at these lines, which may have been reworded.
    fn may_be_same_block(&self, (from, to): Pair) -> bool {
        let (old, new) = (self.map.old, self.map.new);
        let (was, is) = (old.ids[from], new.ids[to]);
        let lives_on = self.in_text.unique(was).is_some() || matches!(self.in_scope.of(was), [1, 1 | 2]);
        self.map.is_free((from, to))
            && if was == is {
                self.has_same_unique_lines((from, to))
            } else {
                !lives_on && self.in_scope.of(is)[0] == 0
            }
    }

    /// Whether the new block at `to` has most of the unique lines of the old block at `from`.
    fn has_same_unique_lines(&self, (from, to): Pair) -> bool {
        let (old, new) = (self.map.old, self.map.new);
        let block = new.node(to, new.len());
        let places = old.node(from, old.len()).filter_map(|line| self.in_scope.unique(old.ids[line]));
        let (inside, outside) = places.fold((0, 0), |(inside, outside), line| {
            if block.contains(&line) { (inside + 1, outside) } else { (inside, outside + 1) }
        });
        outside < inside.max(1)
    }
}
