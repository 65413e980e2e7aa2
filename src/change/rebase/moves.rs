//! Notices where edits move code. A line diff shows two look-alikes that swap as two changed names, so the
//! lines that it keeps are not the same code before and after.

use std::ops::Range;

use foldhash::HashSet;

use super::block::Block;
use super::line_map::LineMap;
use super::outline::Outline;
use crate::text::Edits;
use crate::text::diff::unique_pairs;

/// One block, or several that are right only together with the lines between them.
pub struct Span<'a> {
    pub whole: Block<'a>,
    /// Indexes into the blocks.
    pub parts: Range<usize>,
    pub moves_code: bool,
}

/// The ranges of `base` in which `blocks` do not show what became of each line. Each touches a block.
pub fn moved_ranges(base: &Outline, edits: &Edits, result: &Outline, blocks: &[Block]) -> Vec<Range<usize>> {
    if !may_move_code(base, edits, result, blocks) {
        return Vec::new();
    }
    let map = LineMap::between(base, result);
    let filled = |line: &usize| !base.is_blank(*line);
    let mut unique = vec![None; base.len()];
    for (from, to) in unique_pairs(base.ids.iter().enumerate(), result.ids.iter().enumerate()) {
        unique[from] = Some(to);
    }
    // Where the blocks put a line that they keep.
    let kept = |line: usize| match blocks[..blocks.partition_point(|block| block.old.start <= line)].last() {
        Some(block) => Some(block.new.end + line.checked_sub(block.old.end)?),
        None => Some(line),
    };
    let origin = |line: usize| match blocks[..blocks.partition_point(|block| block.new.start <= line)].last()
    {
        Some(block) if line < block.new.end => block.old.clone(),
        Some(block) => block.old.end + line - block.new.end..block.old.end + line - block.new.end + 1,
        None => line..line + 1,
    };
    let found = |line: usize| map.new_of(line).or(unique[line]);
    let crossed = crossings(base.len(), |line| found(line).or_else(|| kept(line)).filter(|_| filled(&line)));
    let is_misplaced = |line: &usize| match kept(*line) {
        Some(kept) => found(*line) != Some(kept),
        None => found(*line).is_some() && (crossed[*line] || crossed[line + 1]),
    };
    let range = |line: usize| {
        let next = blocks.partition_point(|block| block.old.end <= line);
        let edges = [blocks[..next].last().map(|it| it.old.end), blocks.get(next).map(|it| it.old.start)];
        let edge = edges.into_iter().flatten().min_by_key(|edge| edge.abs_diff(line)).unwrap_or(line);
        let other = found(line).map_or(edge..edge, origin);
        line.min(other.start).min(edge)..(line + 1).max(other.end).max(edge)
    };
    united((0..base.len()).filter(filled).filter(is_misplaced).map(range).collect())
}

/// A quick test that most edits fail.
fn may_move_code(base: &Outline, edits: &Edits, result: &Outline, blocks: &[Block]) -> bool {
    let removed = || blocks.iter().flat_map(|block| block.old.clone()).filter(|line| !base.is_blank(*line));
    let added = || blocks.iter().flat_map(|block| block.new.clone()).filter(|line| !result.is_blank(*line));
    let added_ids: HashSet<u32> = added().map(|line| result.ids[line]).collect();
    if removed().any(|line| added_ids.contains(&base.ids[line])) {
        return true;
    }
    // Edits within lines come from a search, which knows the lines that it means.
    let has_breaks =
        edits.inserted().contains('\n') || edits.iter().any(|it| base.text[it.range].contains('\n'));
    has_breaks && (removed().nth(1).is_some() || added().nth(1).is_some())
}

/// For each position among `count` lines, whether a line above it now stands below one that was below it.
fn crossings(count: usize, place: impl Fn(usize) -> Option<usize>) -> Vec<bool> {
    let mut lowest = vec![usize::MAX; count + 1];
    (0..count).rev().for_each(|line| lowest[line] = lowest[line + 1].min(place(line).unwrap_or(usize::MAX)));
    let mut highest = 0;
    let below_each = (0..count).map(|line| {
        highest = highest.max(place(line).unwrap_or(0));
        highest > lowest[line + 1]
    });
    std::iter::once(false).chain(below_each).collect()
}

/// `ranges` in order, with those that touch as one.
fn united(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}

/// Widens `ranges` over the code that has moved across their ends in `map`, so that a clash has all of it.
pub fn widened(ranges: Vec<Range<usize>>, map: &LineMap) -> Vec<Range<usize>> {
    if ranges.is_empty() {
        return ranges;
    }
    let crossed = crossings(map.old.len(), |line| map.new_of(line));
    let cuts: Vec<usize> = (0..crossed.len()).filter(|at| !crossed[*at]).collect();
    let widen = |range: Range<usize>| match intact(&range, map) {
        Some(_) => range,
        None => {
            cuts[cuts.partition_point(|cut| *cut <= range.start) - 1]
                ..cuts[cuts.partition_point(|cut| *cut < range.end)]
        }
    };
    united(ranges.into_iter().map(widen).collect())
}

/// Where `lines` now stand, if nothing has changed from the text above them to the text below them.
pub fn intact(lines: &Range<usize>, map: &LineMap) -> Option<Range<usize>> {
    let (old, new) = (map.old, map.new);
    let above = (0..lines.start).rfind(|line| !old.is_blank(*line));
    let below = (lines.end..old.len()).find(|line| !old.is_blank(*line));
    let around = above.unwrap_or(0)..below.map_or(old.len(), |line| line + 1);
    let start = above.map_or(Some(0), |line| map.new_of(line))?;
    let is_same = around.clone().zip(start..).all(|pair| map.is_same_line(pair));
    (is_same && (below.is_some() || start + around.len() == new.len()))
        .then(|| start + lines.start - around.start..start + lines.end - around.start)
}

/// `blocks`, with those that touch one of the `moved` ranges joined.
pub fn spans<'a>(blocks: &[Block<'a>], moved: &[Range<usize>], result: &Outline<'a>) -> Vec<Span<'a>> {
    let (mut spans, mut moved, mut next) = (Vec::new(), moved.iter().peekable(), 0);
    while let Some(first) = blocks.get(next) {
        let (mut old, mut parts, mut moves_code) = (first.old.clone(), next..next + 1, false);
        loop {
            if let Some(range) = moved.next_if(|range| range.start <= old.end) {
                (old, moves_code) = (old.start.min(range.start)..old.end.max(range.end), true);
            } else if let Some(block) =
                blocks.get(parts.end).filter(|it| moves_code && it.old.start <= old.end)
            {
                (old.end, parts.end) = (old.end.max(block.old.end), parts.end + 1);
            } else {
                break;
            }
        }
        let last = &blocks[parts.end - 1];
        let new = first.new.start + old.start - first.old.start..last.new.end + old.end - last.old.end;
        let whole = Block { old, text: result.slice(new.clone()), new, covered: first.covered.clone() };
        next = parts.end;
        spans.push(Span { whole, parts, moves_code });
    }
    spans
}

/// The edits that keep just the lines which `map` pairs, or `None` if those have changed their order.
pub fn edits_in_order(map: &LineMap) -> Option<Edits> {
    let (old, new) = (map.old, map.new);
    let (mut edits, mut next) = (Edits::default(), (0, 0));
    // A last line that gains or loses its break has changed.
    let same = map.filled_pairs().filter(|(from, to)| old.slice(*from..from + 1) == new.slice(*to..to + 1));
    for (from, to) in same.chain([(old.len(), new.len())]) {
        if to < next.1 {
            return None;
        }
        if old.slice(next.0..from) != new.slice(next.1..to) {
            edits.push(old.bytes(next.0..from), new.slice(next.1..to));
        }
        next = (from + 1, to + 1);
    }
    Some(edits)
}
