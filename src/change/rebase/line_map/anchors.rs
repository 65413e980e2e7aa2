//! Finds the nodes of a scope that can be recognised wherever they stand in it.

use std::ops::Range;

use foldhash::HashMap;

use super::LINES_OF_PROOF;
use super::alignment::Pair;
use crate::change::rebase::outline::{Break, Outline};
use crate::text::diff::unique_pairs;

/// The nodes directly inside one node, or those at the top of a text.
pub struct Scope<'a> {
    pub text: &'a Outline<'a>,
    pub lines: Range<usize>,
    pub nodes: Vec<Range<usize>>,
    /// The break before each node, and the one after the last.
    pub breaks: Vec<Break>,
}

impl<'a> Scope<'a> {
    pub fn new(text: &'a Outline<'a>, lines: Range<usize>, counts: &LineCounts) -> Self {
        let nodes = text.nodes(lines.clone());
        let mut breaks: Vec<Break> =
            (0..=nodes.len()).map(|index| text.break_before(&nodes, index)).collect();
        // A heading that repeats is a part of the section above it.
        for (node, before) in nodes.iter().zip(&mut breaks).skip(1) {
            if counts.of(text.ids[node.start]).contains(&2) {
                *before = Break::Paragraph.min(*before);
            }
        }
        Self { text, lines, nodes, breaks }
    }

    /// The first line of a node, or the end of the scope.
    pub fn start(&self, node: usize) -> usize {
        self.nodes.get(node).map_or(self.lines.end, |node| node.start)
    }

    pub fn is_block(&self, node: usize) -> bool {
        self.nodes[node].len() > 1
    }

    fn node_at(&self, line: usize) -> usize {
        self.nodes.partition_point(|node| node.end <= line)
    }

    fn first_lines(&self) -> impl Iterator<Item = (usize, u32)> {
        let filled = self.nodes.iter().enumerate().filter(|(_, node)| !self.text.is_blank(node.start));
        filled.map(|(index, node)| (index, self.text.ids[node.start]))
    }

    fn blocks(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let blocks = (0..self.nodes.len()).filter(|node| self.is_block(*node));
        blocks.map(|node| (node, &self.text.ids[self.nodes[node].clone()]))
    }

    /// Each block's first line up to its parameters.
    fn names(&self) -> impl Iterator<Item = (usize, &str)> {
        self.blocks().filter_map(|(node, _)| Some((node, self.text.name(self.start(node))?)))
    }

    /// The node after the paragraph or section that starts at `node`.
    fn part_end(&self, node: usize, level: Break) -> usize {
        (node + 1..self.nodes.len()).find(|next| self.breaks[*next] >= level).unwrap_or(self.nodes.len())
    }

    /// The paragraphs of several nodes, each by its first.
    fn paragraphs(&self) -> impl Iterator<Item = (usize, &[u32])> {
        (0..self.nodes.len())
            .filter(|node| self.breaks[*node] > Break::None && self.breaks[node + 1] == Break::None)
            .map(|node| {
                (node, &self.text.ids[self.start(node)..self.start(self.part_end(node, Break::Block))])
            })
    }

    /// For each node, the first node of its paragraph or section.
    fn starts(&self, level: Break) -> Vec<usize> {
        let starts = (0..self.nodes.len()).scan(0, |first, node| {
            if self.breaks[node] >= level {
                *first = node;
            }
            Some(*first)
        });
        starts.collect()
    }
}

/// How often each line occurs in a part of the old text and in a part of the new.
pub struct LineCounts<'a> {
    /// By id, the lines that are no evidence. They count as frequent.
    ignored: &'a [bool],
    counts: Vec<[u8; 2]>,
    last_new: Vec<u32>,
    counted: Vec<u32>,
}

impl<'a> LineCounts<'a> {
    pub fn new(ignored: &'a [bool]) -> Self {
        Self {
            ignored,
            counts: vec![[0; 2]; ignored.len()],
            last_new: vec![0; ignored.len()],
            counted: Vec::new(),
        }
    }

    pub fn count(&mut self, parts: [(&Outline, Range<usize>); 2]) {
        self.counted.drain(..).for_each(|id| self.counts[id as usize] = [0; 2]);
        for (side, (text, lines)) in parts.into_iter().enumerate() {
            for line in lines.filter(|line| !text.is_blank(*line)) {
                let id = text.ids[line] as usize;
                if self.counts[id] == [0; 2] {
                    self.counted.push(id as u32);
                }
                self.counts[id][side] = (self.counts[id][side] + 1).min(2);
                self.last_new[id] = line as u32;
            }
        }
    }

    /// The count in the old part and in the new, where 2 stands for any more.
    pub fn of(&self, id: u32) -> [u8; 2] {
        if self.is_ignored(id) { [2, 2] } else { self.counts[id as usize] }
    }

    fn is_ignored(&self, id: u32) -> bool {
        self.ignored[id as usize]
    }

    /// The new line with this id, if each part has just one.
    pub fn unique(&self, id: u32) -> Option<usize> {
        (self.of(id) == [1, 1]).then(|| self.last_new[id as usize] as usize)
    }
}

struct Anchors {
    new_of: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Anchors {
    fn add(&mut self, (old, new): Pair) {
        if self.new_of[old].is_none() && !std::mem::replace(&mut self.is_taken[new], true) {
            self.new_of[old] = Some(new);
        }
    }

    fn pairs(&self) -> impl Iterator<Item = Pair> {
        self.new_of.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)))
    }
}

/// The pairs of nodes that are the same code, in the old order. `counts` is for these two scopes.
pub fn find(old: &Scope, new: &Scope, counts: &LineCounts) -> Vec<Pair> {
    let mut anchors = Anchors { new_of: vec![None; old.nodes.len()], is_taken: vec![false; new.nodes.len()] };
    let mut namesakes = vec![None; old.nodes.len()];
    for (from, to) in
        [unique_pairs(old.names(), new.names()), unique_pairs(old.first_lines(), new.first_lines())].concat()
    {
        namesakes[from] = Some(to).filter(|_| !counts.is_ignored(old.text.ids[old.start(from)]));
    }
    let is_nameless = under_lost_names(old.text, old.lines.clone(), counts);
    // What a node is called counts for more than what it holds: two twins may have traded a line.
    for (from, namesake) in namesakes.iter().enumerate() {
        let is_same =
            |to: &usize| !holds_other(old, from, new, *to, counts) && !is_unproven_item(old, from, counts);
        if let Some(to) = namesake.filter(|to| {
            if old.is_block(from) { is_same(to) } else { !is_nameless[old.start(from) - old.lines.start] }
        }) {
            anchors.add((from, to));
        }
    }
    let is_single = |(_, ids): &(usize, &[u32])| !was_copied(ids, counts);
    for (from, _) in old.blocks().filter(is_single) {
        if anchors.new_of[from].is_none()
            && let Some(to) = by_content(old, from, new, counts)
        {
            anchors.add((from, to));
        }
    }
    let is_telling =
        |node: &(usize, &[u32])| is_single(node) && !node.1.iter().any(|id| counts.is_ignored(*id));
    unique_pairs(old.blocks().filter(is_telling), new.blocks())
        .into_iter()
        .for_each(|pair| anchors.add(pair));
    for (from, to) in unique_pairs(old.paragraphs().filter(is_telling), new.paragraphs()) {
        (from..old.part_end(from, Break::Block))
            .zip(to..new.part_end(to, Break::Block))
            .for_each(|pair| anchors.add(pair));
    }
    without_strays(old, new, counts, anchors.pairs().collect())
}

/// Whether the lines that were particular to a node are now there twice. Of a copy and an original that
/// has changed since, the copy is the more alike, so only their places can tell them apart.
pub fn was_copied(ids: &[u32], counts: &LineCounts) -> bool {
    let count = |wanted| ids.iter().filter(|id| counts.of(**id) == wanted).count();
    let starts_with_copy = ids.iter().take(2).any(|id| counts.of(*id) == [1, 2]);
    count([1, 2]) + usize::from(starts_with_copy) > count([1, 1])
}

/// For each unique line inside the block `from`, the new node that has it.
fn holders<'a>(
    old: &'a Scope,
    from: usize,
    new: &'a Scope,
    counts: &'a LineCounts,
) -> impl Iterator<Item = usize> + 'a {
    old.nodes[from].clone().skip(1).filter_map(|line| Some(new.node_at(counts.unique(old.text.ids[line])?)))
}

/// Whether the unique lines of the block `from` speak against its namesake `to`.
fn holds_other(old: &Scope, from: usize, new: &Scope, to: usize, counts: &LineCounts) -> bool {
    let balance = holders(old, from, new, counts).map(|holder| if holder == to { -1 } else { 1 });
    balance.sum::<isize>() > isize::from(old.text.is_header(old.start(from)))
}

/// Whether `from` is a list item that has changed, and has too little left to be known by.
fn is_unproven_item(old: &Scope, from: usize, counts: &LineCounts) -> bool {
    let first = old.start(from);
    old.text.trimmed(first).starts_with("- ") && !old.text.is_header(first) && !is_proven(old, from, counts)
}

/// For each of the old `lines`, whether it follows a key or a heading that is gone. In a record with no brackets,
/// nothing else says whose field it is.
pub fn under_lost_names(text: &Outline, lines: Range<usize>, counts: &LineCounts) -> Vec<bool> {
    let mut lost_at = None;
    let is_under = |line| {
        let is_lost = counts.of(text.ids[line]) == [1, 0];
        if (is_lost || lost_at.is_some()) && (text.is_key(line) || text.is_heading(line)) {
            lost_at = text.indent(line).filter(|_| is_lost);
        }
        lost_at = lost_at.filter(|indent| text.indent(line) == Some(*indent));
        lost_at.is_some()
    };
    lines.map(is_under).collect()
}

/// Whether the unique lines that the block `from` has kept can be no other record's.
fn is_proven(old: &Scope, from: usize, counts: &LineCounts) -> bool {
    let lines = |wanted| old.nodes[from].clone().filter(move |line| counts.of(old.text.ids[*line]) == wanted);
    lines([1, 0]).next().is_none() || lines([1, 1]).count() >= LINES_OF_PROOF || keeps_key(old, from, counts)
}

/// Whether the block `from` has a key, and all its keys are still there.
fn keeps_key(old: &Scope, from: usize, counts: &LineCounts) -> bool {
    let has_key = |wanted| {
        old.nodes[from].clone().any(|line| counts.of(old.text.ids[line]) == wanted && old.text.is_key(line))
    };
    has_key([1, 1]) && !has_key([1, 0])
}

/// The new block that has most of what was particular to the block `from`.
fn by_content(old: &Scope, from: usize, new: &Scope, counts: &LineCounts) -> Option<usize> {
    let mut votes: Vec<usize> = holders(old, from, new, counts).collect();
    votes.sort_unstable();
    let to = *votes.get(votes.len() / 2)?;
    let shared = votes.iter().filter(|vote| **vote == to).count();
    let (old_ids, new_ids) = (&old.text.ids[old.nodes[from].clone()], &new.text.ids[new.nodes[to].clone()]);
    let particular = old_ids.iter().filter(|id| matches!(counts.of(**id), [1, 0 | 1])).count();
    // A record's key outweighs one changed field.
    let weight = 2 * shared + usize::from(shared == votes.len() && keeps_key(old, from, counts));
    let is_rename = counts.of(old_ids[0])[1] == 0 && counts.of(new_ids[0])[0] == 0;
    let is_same = is_rename || old_ids[0] == new_ids[0] && is_proven(old, from, counts);
    (is_same && weight > particular).then_some(to)
}

/// Drops each line that turns up in another paragraph or section without the lines that tell whose it
/// is. It may be that section's own `enabled = true`.
fn without_strays(old: &Scope, new: &Scope, counts: &LineCounts, mut pairs: Vec<Pair>) -> Vec<Pair> {
    for level in [Break::Block, Break::Paragraph, Break::Section] {
        let (old_starts, new_starts) = (old.starts(level), new.starts(level));
        let parts = |(from, to): Pair| (old_starts[from], new_starts[to]);
        // Two parts are the same if they start with the same node, or share two others.
        let mut evidence: HashMap<Pair, usize> = HashMap::default();
        for &pair in &pairs {
            let is_telling =
                old.nodes[pair.0].clone().any(|line| counts.unique(old.text.ids[line]).is_some());
            *evidence.entry(parts(pair)).or_default() +=
                if parts(pair) == pair { 2 } else { usize::from(is_telling) };
        }
        // One line is enough between records that start alike, if it is all that was particular to the old one.
        let is_only_clue = |(from, to): Pair| {
            let ids = &old.text.ids[old.start(from)..old.start(old.part_end(from, level))];
            ids[0] == new.text.ids[new.start(to)]
                && ids.iter().filter(|id| matches!(counts.of(**id), [1, 0 | 1])).count() == 1
        };
        let mut partners: [HashMap<usize, usize>; 2] = Default::default();
        for (from, to) in evidence.keys() {
            *partners[0].entry(*from).or_default() += 1;
            *partners[1].entry(*to).or_default() += 1;
        }
        for (&(from, to), weight) in &mut evidence {
            *weight += usize::from(
                *weight == 1 && partners[0][&from] + partners[1][&to] == 2 && is_only_clue((from, to)),
            );
        }
        let is_headless =
            |scope: &Scope, first| level == Break::Section && !scope.text.is_heading(scope.start(first));
        pairs.retain(|&pair| {
            let (from, to) = parts(pair);
            // A block with a first line like `spec:` may belong to the others in its paragraph.
            let has_name = counts.of(old.text.ids[old.start(pair.0)])[0] == 1;
            (old.is_block(pair.0) || new.is_block(pair.1)) && (has_name || level == Break::Section)
                || evidence[&(from, to)] > 1
                || is_headless(old, from) && is_headless(new, to)
        });
    }
    pairs
}
