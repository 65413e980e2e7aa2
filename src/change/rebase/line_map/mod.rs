//! Works out which line of one text is which line of a later one, also where code has moved.
//!
//! Scope by scope, nodes that can be recognised are paired first. The lines between them are paired
//! only by the nodes that they stand next to. A line in doubt is left unpaired.

mod alignment;
mod anchors;
mod by_order;
mod excerpts;

use std::ops::Range;

use foldhash::HashSet;

use self::alignment::Pair;
use self::anchors::{LineCounts, Scope};
use super::outline::{Break, Outline};
use crate::text::diff;

/// How many unique lines show whose code it is, where no name does. Two look-alikes may share a value or two.
pub const LINES_OF_PROOF: usize = 3;
const MOST_COMPARED_LINES: usize = 200;
const UNPAIRED: u32 = u32::MAX;

pub struct LineMap<'a> {
    pub old: &'a Outline<'a>,
    pub new: &'a Outline<'a>,
    new_of: Vec<u32>,
    old_of: Vec<u32>,
}

impl<'a> LineMap<'a> {
    pub fn between(old: &'a Outline<'a>, new: &'a Outline<'a>) -> Self {
        Self::new(old, new, &vec![false; old.id_count])
    }

    /// `ignored` says for each line id whether such a line is no evidence of where its neighbours are.
    pub fn new(old: &'a Outline<'a>, new: &'a Outline<'a>, ignored: &[bool]) -> Self {
        let map = Self { old, new, new_of: vec![UNPAIRED; old.len()], old_of: vec![UNPAIRED; new.len()] };
        let [mut in_text, in_scope] = [(); 2].map(|()| LineCounts::new(ignored));
        in_text.count([(old, 0..old.len()), (new, 0..new.len())]);
        let mut matcher = Matcher { map, in_text, in_scope, scopes: Vec::new() };
        if old.has_unknown_lines() && !new.has_unknown_lines() {
            matcher.match_excerpts();
        } else {
            matcher.scopes.push((0..old.len(), 0..new.len()));
            matcher.match_scopes();
            matcher.match_across_scopes();
        }
        matcher.match_split_blocks();
        matcher.match_leftovers();
        matcher.unpair_replaced_blocks();
        matcher.map
    }

    pub fn new_of(&self, line: usize) -> Option<usize> {
        self.new_of.get(line).filter(|line| **line != UNPAIRED).map(|line| *line as usize)
    }

    pub fn old_of(&self, line: usize) -> Option<usize> {
        self.old_of.get(line).filter(|line| **line != UNPAIRED).map(|line| *line as usize)
    }

    /// The new position just after the line that is above the old position `at`.
    pub fn by_line_above(&self, at: usize) -> Option<usize> {
        at.checked_sub(1).map_or(Some(0), |above| Some(self.new_of(above)? + 1))
    }

    /// The new position just before the line that is below the old position `at`.
    pub fn by_line_below(&self, at: usize) -> Option<usize> {
        if at == self.old.len() { Some(self.new.len()) } else { self.new_of(at) }
    }

    /// The pairs of lines that are not blank, in the old order.
    pub fn filled_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let filled = (0..self.old.len()).filter(|line| !self.old.is_blank(*line));
        filled.filter_map(|line| Some((line, self.new_of(line)?)))
    }

    /// Whether the old line `from` is the new line `to`. Any equal blank line will do for a blank one.
    pub fn is_same_line(&self, (from, to): (usize, usize)) -> bool {
        self.new_of(from) == Some(to)
            || self.old.is_blank(from) && self.new.ids.get(to) == Some(&self.old.ids[from])
    }

    fn is_free(&self, (old, new): Pair) -> bool {
        self.new_of[old] == UNPAIRED && self.old_of[new] == UNPAIRED
    }

    fn unpair(&mut self, old: usize) {
        if let Some(new) = self.new_of(old) {
            (self.new_of[old], self.old_of[new]) = (UNPAIRED, UNPAIRED);
        }
    }

    fn pair(&mut self, (old, new): Pair) {
        if self.old.ids[old] == self.new.ids[new] && self.is_free((old, new)) {
            (self.new_of[old], self.old_of[new]) = (new as u32, old as u32);
        }
    }
}

/// A range in the old text and one in the new.
type Ranges = (Range<usize>, Range<usize>);

struct Matcher<'a, 'c> {
    map: LineMap<'a>,
    in_text: LineCounts<'c>,
    in_scope: LineCounts<'c>,
    /// The lines inside paired nodes, still to be matched.
    scopes: Vec<Ranges>,
}

impl Matcher<'_, '_> {
    fn pair_if_equal(&mut self, (old, new): Ranges) -> bool {
        let is_equal = self.map.old.ids[old.clone()] == self.map.new.ids[new.clone()];
        if is_equal {
            old.zip(new).for_each(|pair| self.map.pair(pair));
        }
        is_equal
    }

    fn pair_nodes(&mut self, (old, new): Ranges) {
        if !self.pair_if_equal((old.clone(), new.clone())) {
            self.map.pair((old.start, new.start));
            self.scopes.push((old.start + 1..old.end, new.start + 1..new.end));
        }
    }

    fn match_scopes(&mut self) {
        while let Some((old, new)) = self.scopes.pop() {
            if !self.pair_if_equal((old.clone(), new.clone())) {
                self.in_scope.count([(self.map.old, old.clone()), (self.map.new, new.clone())]);
                let old = Scope::new(self.map.old, old, &self.in_scope);
                self.match_scope(&old, &Scope::new(self.map.new, new, &self.in_scope));
            }
        }
    }

    fn match_scope(&mut self, old: &Scope, new: &Scope) {
        let anchors = anchors::find(old, new, &self.in_scope);
        let mut is_anchor = vec![false; new.nodes.len()];
        for &(from, to) in &anchors {
            is_anchor[to] = true;
            self.pair_nodes((old.nodes[from].clone(), new.nodes[to].clone()));
        }
        let loose = |scope: &Scope, is_paired: &dyn Fn(usize) -> bool| -> Vec<Range<usize>> {
            (0..scope.nodes.len())
                .filter(|node| !is_paired(*node))
                .map(|node| scope.nodes[node].clone())
                .collect()
        };
        let is_old_anchor = |node| anchors.binary_search_by_key(&node, |pair| pair.0).is_ok();
        let lost = self.names(0, loose(old, &is_old_anchor).into_iter().flatten());
        let names = lost.max(self.names(1, loose(new, &|node| is_anchor[node]).into_iter().flatten()));
        let (mut old_start, mut new_start) = (0, 0);
        for (old_end, new_end) in anchors.into_iter().chain([(old.nodes.len(), new.nodes.len())]) {
            if old_start < old_end {
                let after =
                    (new_start..new.nodes.len()).find(|node| is_anchor[*node]).unwrap_or(new.nodes.len());
                let before = (0..new_end).rfind(|node| is_anchor[*node]).map_or(0, |node| node + 1);
                self.match_gap(old, old_start..old_end, new, [new_start..after, before..new_end], names);
            }
            (old_start, new_start) = (old_end + 1, new_end + 1);
        }
    }

    /// Matches the nodes `gap` between two anchors. In the new scope, `after` follows the first anchor
    /// and `before` leads up to the second. They are the same nodes unless something has moved.
    fn match_gap(
        &mut self,
        old: &Scope,
        gap: Range<usize>,
        new: &Scope,
        [after, before]: [Range<usize>; 2],
        names: usize,
    ) {
        let lines = |scope: &Scope, nodes: &Range<usize>| scope.start(nodes.start)..scope.start(nodes.end);
        let (mut old_rest, mut new_rest) = (lines(old, &gap), new.start(after.start)..new.start(before.end));
        if after == before && self.pair_if_equal((old_rest.clone(), new_rest.clone())) {
            return;
        }
        // Lines go with an anchor that is in their paragraph, or else in their section.
        let is_copied = |node| {
            old.is_block(node)
                && anchors::was_copied(&old.text.ids[lines(old, &(node..node + 1))], &self.in_scope)
        };
        let levels = [Break::Block, Break::Paragraph, Break::Section];
        // Of two copies side by side, each has one of the original's neighbours.
        let is_in_doubt = after == before && gap.clone().any(is_copied);
        for level in levels.into_iter().filter(|_| !is_in_doubt) {
            let cuts = |scope: &Scope, nodes: &Range<usize>| {
                let mut cuts = (nodes.start..=nodes.end).filter(|node| scope.breaks[*node] >= level);
                let first = cuts.next()?;
                let has_blocks = nodes.clone().any(|node| scope.is_block(node));
                (level < Break::Section || !has_blocks)
                    .then(|| (scope.start(first), scope.start(cuts.next_back().unwrap_or(first))))
            };
            // Beside an anchor, changes to other blocks cast no doubt.
            let names =
                if level == Break::Block || !gap.clone().any(|node| old.is_block(node)) { 0 } else { names };
            let Some((old_first, old_last)) = cuts(old, &gap) else { continue };
            if let Some((new_first, _)) = cuts(new, &after).filter(|_| gap.start > 0)
                && let Some(last) =
                    self.align((old_rest.start..old_first, new_rest.start..new_first), names).last()
            {
                (old_rest.start, new_rest.start) = (last.0 + 1, last.1 + 1);
            }
            if let Some((_, new_last)) = cuts(new, &before).filter(|_| gap.end < old.nodes.len())
                && let Some(first) =
                    self.align((old_last..old_rest.end, new_last..new_rest.end), names).first()
            {
                (old_rest.end, new_rest.end) = *first;
            }
        }
        if after == before {
            self.align((old_rest, new_rest), names);
        }
    }

    /// Carries on where outer lines were put into the middle of a block, or taken out between two, which
    /// gives the lines below another parent.
    fn match_split_blocks(&mut self) {
        let (old, new) = (self.map.old, self.map.new);
        for from in 0..old.len() {
            let Some(to) = self.map.by_line_above(from).filter(|_| self.map.new_of(from).is_none()) else {
                continue;
            };
            let past = |text: &Outline, first: usize, is_kept: &dyn Fn(usize) -> bool| {
                let next = (first..text.len()).find(|line| !text.is_blank(*line) && is_kept(*line))?;
                let outer = (first..next).filter_map(|line| text.indent(line)).max();
                (outer < text.indent(next)).then_some((next, outer.is_some()))
            };
            let old_next = past(old, from, &|line| self.in_text.of(old.ids[line])[1] > 0);
            let new_next = past(new, to, &|line| self.in_text.of(new.ids[line])[0] > 0);
            let Some(((from, lost_lines), (to, gained_lines))) = old_next.zip(new_next) else { continue };
            if lost_lines == gained_lines || old.ids[from] != new.ids[to] || !self.map.is_free((from, to)) {
                continue;
            }
            let rest = |text: &Outline, first: usize, is_paired: &dyn Fn(usize) -> bool| {
                let is_outer = |line| !text.is_blank(line) && text.indent(line) < text.indent(first);
                first
                    ..(first..text.len())
                        .find(|line| is_outer(*line) || is_paired(*line))
                        .unwrap_or(text.len())
            };
            let old_rest = rest(old, from, &|line| self.map.new_of(line).is_some());
            let new_rest = rest(new, to, &|line| self.map.old_of(line).is_some());
            self.in_scope.count([(old, old_rest.clone()), (new, new_rest.clone())]);
            self.align((old_rest, new_rest), 0);
        }
    }

    /// Aligns what is left between lines that are still next to each other. A half-typed line can upset
    /// the nodes around it.
    fn match_leftovers(&mut self) {
        let (old, new) = (self.map.old, self.map.new);
        self.in_scope.count([(old, 0..old.len()), (new, 0..new.len())]);
        let names = self.names(0, 0..old.len()).max(self.names(1, 0..new.len()));
        let mut start = 0;
        for end in (0..=old.len()).filter(|end| self.map.by_line_below(*end).is_some()).collect::<Vec<_>>() {
            if let Some((first, last)) = self.map.by_line_above(start).zip(self.map.by_line_below(end))
                && !(start..end).any(|line| old.is_unknown(line))
                && start < end
                && (first..last).all(|line| self.map.old_of(line).is_none())
            {
                self.align_under((start..end, first..last), (0, 0), names);
            }
            start = end + 1;
        }
    }

    /// Where several blocks have lost or gained their first line, or one has moved too, it takes full proof to
    /// show which look-alike became which. Even a single block with a new name needs one unique line, or it
    /// may be a look-alike that took the old one's place.
    fn unpair_replaced_blocks(&mut self) {
        let (old, new) = (self.map.old, self.map.new);
        let headers = |text: &Outline, alone: [u8; 2]| -> Vec<usize> {
            let is_alone =
                |line: &usize| self.in_text.of(text.ids[*line]) == alone && !text.is_unknown(*line);
            let opens = |line: &usize| text.node(*line, text.len().min(line + 3)).len() > 1;
            (0..text.len()).filter(is_alone).filter(opens).collect()
        };
        let (lost, gained) = (headers(old, [1, 0]), headers(new, [0, 1]));
        if gained.is_empty() {
            return;
        }
        let is_single = lost.len() + gained.len() < 3;
        let names: HashSet<&str> = gained.iter().filter_map(|line| new.name(*line)).collect();
        for header in lost.into_iter().filter(|line| old.name(*line).is_none_or(|name| !names.contains(name)))
        {
            let block = old.node(header, old.len());
            let counts = |line: usize| self.in_text.of(old.ids[line]);
            let is_clue =
                |line: &usize| counts(*line) == [1, 1] && old.trimmed(*line).contains(char::is_alphanumeric);
            let proof = if is_single && !self.has_moved(&block) { 1 } else { LINES_OF_PROOF };
            if block.clone().filter(is_clue).count() < proof
                && block.clone().any(|line| counts(line).contains(&2))
            {
                block.for_each(|line| self.map.unpair(line));
            }
        }
    }

    /// Whether the old `lines` have another known line above them than they had, and another below them.
    fn has_moved(&self, lines: &Range<usize>) -> bool {
        let (map, old, new) = (&self.map, self.map.old, self.map.new);
        let Some(place) = lines.clone().find_map(|line| map.new_of(line)) else { return false };
        let kept = |line: usize| map.new_of(line).filter(|_| !old.is_blank(line));
        let is_other = |line: &usize| {
            map.old_of(*line).is_some_and(|from| !lines.contains(&from) && !old.is_blank(from))
        };
        (0..lines.start).rev().find_map(kept) != (0..place).rfind(is_other)
            && (lines.end..old.len()).find_map(kept) != (place..new.len()).find(is_other)
    }

    /// Whether the block that had the old line `from` still has it, in a changed form. Then `to` may be a copy.
    fn is_changed_in_place(&self, (from, to): Pair) -> bool {
        let (old, new) = (self.map.old, self.map.new);
        let Some(header) = old.parent(from).and_then(|parent| self.in_text.unique(old.ids[parent])) else {
            return false;
        };
        let (block, text) =
            (new.node(header, new.len().min(header + MOST_COMPARED_LINES)), old.trimmed(from));
        let is_like = |line: usize| {
            let (head, tail) = diff::common_chars(text, new.trimmed(line));
            self.in_text.of(new.ids[line])[0] == 0 && 4 * (head + tail) >= 3 * text.len()
        };
        !block.contains(&to) && block.into_iter().any(is_like)
    }

    /// Follows code that has left its scope: a block with a unique first line, or unique lines in a row.
    fn match_across_scopes(&mut self) {
        let (old, new) = (self.map.old, self.map.new);
        let mut last: Option<Pair> = None;
        let is_nameless = anchors::under_lost_names(old, 0..old.len(), &self.in_text);
        for from in 0..old.len() {
            let Some(to) = self.in_text.unique(old.ids[from]).filter(|to| self.map.is_free((from, *to)))
            else {
                continue;
            };
            if self.is_changed_in_place((from, to)) {
                last = None;
                continue;
            }
            let (old_node, new_node) = (old.node(from, old.len()), new.node(to, new.len()));
            // The end of an outer block says nothing about whose line the one above it is.
            if let Some(last) = last
                .filter(|last| !is_nameless[last.0] && last.1 < to && old.indent(last.0) <= old.indent(from))
            {
                self.pair_if_equal((last.0..from + 1, last.1..to + 1));
            }
            if old_node.len() > 1 {
                self.pair_if_equal((old_node, new_node));
            }
            last = Some((from, to));
        }
    }
}
