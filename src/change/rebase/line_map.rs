//! Works out which line of one text is which line of a later one, also where code has moved.
//!
//! Scope by scope, nodes that can be recognised are paired first. The lines between them are paired
//! only by the nodes that they stand next to. A line in doubt is left unpaired.

use std::ops::Range;

use foldhash::HashMap;

use super::alignment::{Pair, certain_pairs};
use super::anchors::{self, LineCounts, Scope};
use super::outline::{Break, Outline};

const UNPAIRED: u32 = u32::MAX;

pub struct LineMap<'a> {
    pub old: &'a Outline<'a>,
    pub new: &'a Outline<'a>,
    new_of: Vec<u32>,
    old_of: Vec<u32>,
}

impl<'a> LineMap<'a> {
    /// `ids` is the number of different lines in the texts.
    pub fn new(old: &'a Outline<'a>, new: &'a Outline<'a>, ids: usize) -> Self {
        let map = Self { old, new, new_of: vec![UNPAIRED; old.len()], old_of: vec![UNPAIRED; new.len()] };
        let [mut in_text, in_scope] = [(); 2].map(|()| LineCounts::new(ids));
        in_text.count([(old, 0..old.len()), (new, 0..new.len())]);
        let mut matcher = Matcher { map, in_text, in_scope, scopes: Vec::new() };
        if old.text.contains('\0') && (0..old.len()).any(|line| old.is_unknown(line)) {
            matcher.match_excerpts();
        } else {
            matcher.scopes.push((0..old.len(), 0..new.len()));
            matcher.match_scopes();
            matcher.match_across_scopes();
        }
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

    fn is_free(&self, (old, new): Pair) -> bool {
        self.new_of[old] == UNPAIRED && self.old_of[new] == UNPAIRED
    }

    fn pair(&mut self, (old, new): Pair) {
        if self.old.ids[old] == self.new.ids[new] && self.is_free((old, new)) {
            (self.new_of[old], self.old_of[new]) = (new as u32, old as u32);
        }
    }
}

/// A range in the old text and one in the new.
type Ranges = (Range<usize>, Range<usize>);

struct Matcher<'a> {
    map: LineMap<'a>,
    in_text: LineCounts,
    in_scope: LineCounts,
    /// The lines inside paired nodes, still to be matched.
    scopes: Vec<Ranges>,
}

impl Matcher<'_> {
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
                self.match_scope(&Scope::new(self.map.old, old), &Scope::new(self.map.new, new));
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
        let (mut old_start, mut new_start) = (0, 0);
        for (old_end, new_end) in anchors.into_iter().chain([(old.nodes.len(), new.nodes.len())]) {
            if old_start < old_end {
                let after =
                    (new_start..new.nodes.len()).find(|node| is_anchor[*node]).unwrap_or(new.nodes.len());
                let before = (0..new_end).rfind(|node| is_anchor[*node]).map_or(0, |node| node + 1);
                self.match_gap(old, old_start..old_end, new, [new_start..after, before..new_end]);
            }
            (old_start, new_start) = (old_end + 1, new_end + 1);
        }
    }

    /// Matches the nodes `gap` between two anchors. In the new scope, `after` follows the first anchor
    /// and `before` leads up to the second. They are the same nodes unless something has moved.
    fn match_gap(&mut self, old: &Scope, gap: Range<usize>, new: &Scope, [after, before]: [Range<usize>; 2]) {
        let lines = |scope: &Scope, nodes: &Range<usize>| scope.start(nodes.start)..scope.start(nodes.end);
        let (mut old_rest, mut new_rest) = (lines(old, &gap), new.start(after.start)..new.start(before.end));
        if after == before && self.pair_if_equal((old_rest.clone(), new_rest.clone())) {
            return;
        }
        // Lines go with an anchor that is in their paragraph, or else in their section.
        for level in [Break::Paragraph, Break::Section] {
            let cuts = |scope: &Scope, nodes: &Range<usize>| {
                let mut cuts = (nodes.start..=nodes.end).filter(|node| scope.breaks[*node] >= level);
                let first = cuts.next()?;
                let has_blocks = nodes.clone().any(|node| scope.is_block(node));
                (level == Break::Paragraph || !has_blocks)
                    .then(|| (scope.start(first), scope.start(cuts.next_back().unwrap_or(first))))
            };
            let Some((old_first, old_last)) = cuts(old, &gap) else { continue };
            if let Some((new_first, _)) = cuts(new, &after).filter(|_| gap.start > 0)
                && let Some(last) = self.align((old_rest.start..old_first, new_rest.start..new_first)).last()
            {
                (old_rest.start, new_rest.start) = (last.0 + 1, last.1 + 1);
            }
            if let Some((_, new_last)) = cuts(new, &before).filter(|_| gap.end < old.nodes.len())
                && let Some(first) = self.align((old_last..old_rest.end, new_last..new_rest.end)).first()
            {
                (old_rest.end, new_rest.end) = *first;
            }
        }
        if after == before {
            self.align((old_rest, new_rest));
        }
    }

    /// Pairs lines by their order alone, and returns the pairs.
    fn align(&mut self, (old, new): Ranges) -> Vec<Pair> {
        if old.is_empty() || new.is_empty() {
            return Vec::new();
        }
        let mut pairs = certain_pairs(&self.map.old.ids[old.clone()], &self.map.new.ids[new.clone()]);
        let mut verdicts = HashMap::default();
        pairs.retain_mut(|pair| {
            *pair = (old.start + pair.0, new.start + pair.1);
            self.map.is_free(*pair)
                && (self.map.old.is_blank(pair.0)
                    || self.has_same_parents(*pair, (old.start, new.start), &mut verdicts))
        });
        pairs.iter().for_each(|pair| self.map.pair(*pair));
        pairs
    }

    /// Whether two lines stand under the same lines, or under new wordings of them, up to `top`.
    fn has_same_parents(&self, mut pair: Pair, top: Pair, verdicts: &mut HashMap<Pair, bool>) -> bool {
        let (old, new) = (self.map.old, self.map.new);
        while let Some(parents) = old.parent(pair.0).zip(new.parent(pair.1))
            && (parents.0 >= top.0 || parents.1 >= top.1)
        {
            let is_same = *verdicts.entry(parents).or_insert_with(|| {
                let (was, is) = (old.ids[parents.0], new.ids[parents.1]);
                let lives_on =
                    self.in_text.unique(was).is_some() || matches!(self.in_scope.of(was), [1, 1 | 2]);
                was == is || !lives_on && self.in_scope.of(is)[0] == 0
            });
            if !is_same {
                return false;
            }
            pair = parents;
        }
        true
    }

    /// Follows code that has left its scope: a block with a unique first line, or unique lines in a row.
    fn match_across_scopes(&mut self) {
        let (old, new) = (self.map.old, self.map.new);
        let mut last: Option<Pair> = None;
        for from in 0..old.len() {
            let Some(to) = self.in_text.unique(old.ids[from]).filter(|to| self.map.is_free((from, *to)))
            else {
                continue;
            };
            let (old_node, new_node) = (old.node(from, old.len()), new.node(to, new.len()));
            if old_node.len() > 1 && old.ids[old_node.clone()] == new.ids[new_node.clone()] {
                self.pair_if_equal((old_node, new_node));
            } else if let Some(last) = last.filter(|last| last.1 < to) {
                self.pair_if_equal((last.0..from + 1, last.1..to + 1));
            }
            last = Some((from, to));
        }
    }

    /// Matches an old text of which only excerpts are known. What is unique in those may have a twin
    /// in the rest, so each has to be found whole, or by unique lines that all agree.
    fn match_excerpts(&mut self) {
        let (old, new) = (self.map.old, self.map.new);
        self.in_scope.count([(old, 0..old.len()), (new, 0..new.len())]);
        let lines: Vec<usize> = (0..old.len()).collect();
        let excerpts: Vec<Range<usize>> = lines
            .split(|line| old.is_unknown(*line))
            .filter_map(|lines| Some(*lines.first()?..lines.last()? + 1))
            .collect();
        for (excerpt, place) in excerpts.iter().zip(super::excerpts::find_whole(old, &excerpts, new)) {
            match place {
                Some(start) => excerpt.clone().zip(start..).for_each(|pair| self.map.pair(pair)),
                None => self.match_changed_excerpt(excerpt.clone()),
            }
        }
    }

    fn match_changed_excerpt(&mut self, excerpt: Range<usize>) {
        let (old, new) = (self.map.old, self.map.new);
        let unique: Vec<Pair> =
            excerpt.clone().filter_map(|line| Some((line, self.in_text.unique(old.ids[line])?))).collect();
        let (Some(first), Some(last)) = (unique.first(), unique.last()) else { return };
        if !unique.is_sorted_by_key(|pair| pair.1) {
            return;
        }
        let start = if excerpt.start == 0 { 0 } else { first.1.saturating_sub(first.0 - excerpt.start) };
        let end =
            if excerpt.end == old.len() { new.len() } else { new.len().min(last.1 + excerpt.end - last.0) };
        let pairs = self.align((excerpt.clone(), start..end));
        // A line or two in common is chance.
        if 2 * pairs.len() < excerpt.len() {
            for (from, to) in pairs {
                (self.map.new_of[from], self.map.old_of[to]) = (UNPAIRED, UNPAIRED);
            }
        }
    }
}
