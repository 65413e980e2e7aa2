//! Decides what becomes of one changed run of lines in the current text.

use std::cell::LazyCell;
use std::ops::Range;

use foldhash::HashSet;

use super::block::Block;
use super::copies::Copies;
use super::insertion::{Side, attachment, insertion_point, is_unmoved, keeps_parent};
use super::line_map::LineMap;
use super::moves::{Span, intact};
use super::outline::{Outline, indent_of};
use crate::text::diff;

pub enum Placement {
    /// It takes the place of these current lines.
    At(Range<usize>),
    AlreadyThere,
    Clash,
}

/// What becomes of each span. `from_result` maps the base after the edits to the current text, and is
/// seldom needed.
pub fn place<'a>(
    spans: &[Span],
    from_base: &LineMap,
    from_result: impl Fn() -> &'a LineMap<'a>,
) -> Vec<Placement> {
    let done = |block: &Block| done(block, from_base, from_result());
    let is_new_line = |line: usize| {
        let is_in = |line| {
            spans
                .get(spans.partition_point(|span| span.whole.new.end <= line))
                .is_some_and(|span| span.whole.new.contains(&line))
        };
        from_result().old_of(line).is_some_and(is_in)
    };
    let (copies, new_functions) = (Copies::new(from_base), LazyCell::new(|| new_functions(from_base)));
    let place = |span: &Span| {
        let block = &span.whole;
        if span.moves_code {
            return match intact(&block.old, from_base) {
                Some(lines) => Placement::At(lines),
                None if intact(&block.new, from_result()).is_some() => Placement::AlreadyThere,
                None => Placement::Clash,
            };
        }
        let to_do = to_do(block, from_base);
        let done = if to_do.as_ref().is_some_and(|found| found.neighbours == 2) { None } else { done(block) };
        match (to_do, done) {
            (Some(old), _) if has_rival(block, &old, from_base) => Placement::Clash,
            (Some(old), _) if is_on_copy(block, &old.lines, from_base.old, &copies) => Placement::Clash,
            (None, Some(_)) => Placement::AlreadyThere,
            (Some(old), None) if would_double(block, old.lines.start, from_base) => Placement::Clash,
            (Some(old), None) => Placement::At(old.lines),
            (Some(old), Some(new)) if old.neighbours > new.neighbours => Placement::At(old.lines),
            // What looks like the old lines may be the new lines of some edit.
            (Some(old), Some(new))
                if old.neighbours < new.neighbours
                    && !old.lines.is_empty()
                    && old.lines.clone().all(is_new_line) =>
            {
                Placement::AlreadyThere
            }
            _ => Placement::Clash,
        }
    };
    let defines_twice = |span: &Span| {
        span.whole.text.lines().any(|line| is_outer_header(line) && new_functions.contains(line))
    };
    let checked = |span| match place(span) {
        Placement::At(_) if defines_twice(span) => Placement::Clash,
        placement => placement,
    };
    let mut placements: Vec<Placement> = spans.iter().map(checked).collect();
    // Renumbered lines look like the old lines shifted by one. Only the first and the last give that away.
    if placements.iter().any(|placement| matches!(placement, Placement::AlreadyThere)) {
        let found: Vec<Option<Found>> = spans.iter().map(|span| done(&span.whole)).collect();
        let is_all_done = found.iter().all(Option::is_some);
        for (placement, found) in placements.iter_mut().zip(found) {
            match (&*placement, found) {
                (Placement::At(lines), Some(_))
                    if is_all_done && !lines.is_empty() && lines.clone().all(is_new_line) =>
                {
                    *placement = Placement::AlreadyThere;
                }
                (Placement::At(lines), Some(found)) if found.neighbours == 2 && *lines != found.lines => {
                    *placement = Placement::Clash
                }
                _ => {}
            }
        }
    }
    placements
}

/// Maps `result`, which is `base` after `blocks`, to the current text.
pub fn map_from_result<'a>(
    blocks: &[Block],
    base: &Outline,
    result: &'a Outline<'a>,
    current: &'a Outline<'a>,
) -> LineMap<'a> {
    LineMap::new(result, current, &shared_lines(blocks, base, result))
}

/// By id, the lines of each change that a twin could have had as well, because it replaces no unique line.
/// Finding those proves nothing about where they are.
fn shared_lines(blocks: &[Block], base: &Outline, result: &Outline) -> Vec<bool> {
    let (mut counts, mut shared) = (vec![0u32; base.id_count], vec![false; base.id_count]);
    base.ids.iter().for_each(|id| counts[*id as usize] += 1);
    for block in blocks {
        if !base.ids[block.old.clone()].iter().any(|id| counts[*id as usize] == 1) {
            // A removal makes a pattern of the lines around it.
            let around = block.old.start.saturating_sub(1)..base.len().min(block.old.end + 1);
            let repeated = around
                .filter(|line| !base.is_blank(*line))
                .map(|line| base.ids[line])
                .filter(|id| counts[*id as usize] > 1);
            repeated
                .chain(result.ids[block.new.clone()].iter().copied())
                .for_each(|id| shared[id as usize] = true);
        }
    }
    shared
}

/// Lines of the current text.
struct Found {
    lines: Range<usize>,
    /// How many of the two lines around them are the expected ones.
    neighbours: usize,
}

/// The block's old lines in the current text.
fn to_do(block: &Block, map: &LineMap) -> Option<Found> {
    let lines = if block.old.is_empty() { insertion_point(block, map) } else { find(&block.old, map) }?;
    // Deeper lines in place of a whole function go on with the code above it, which may have stayed behind.
    let first = block.old.clone().find(|line| !map.old.is_blank(*line));
    let is_deeper =
        |line| block.indent() > map.old.indent(line) && map.old.node(line, block.old.end).len() > 1;
    if first.is_some_and(is_deeper) && !keeps_parent(block, map, lines.start) {
        return None;
    }
    if strands_line(block, lines.end, map) {
        return None;
    }
    Some(Found { neighbours: neighbours_kept(&block.old, &lines, map), lines })
}

/// Whether the current line `below` the block was added to the end of a function, and the block opens or joins
/// functions above it. The line would then end another function.
fn strands_line(block: &Block, below: usize, map: &LineMap) -> bool {
    let is_added = !block.old.is_empty() && below < map.new.len() && map.old_of(below).is_none();
    let Some(indent) = is_added.then(|| map.new.indent(below)).flatten() else { return false };
    let next_indent = (block.old.end..map.old.len()).find_map(|line| map.old.indent(line)).unwrap_or(0);
    let outer_lines = |text: &str| text.lines().filter_map(indent_of).filter(|it| *it < indent).count();
    indent > next_indent && outer_lines(block.text) != outer_lines(map.old.slice(block.old.clone()))
}

/// How many lines around a moved line are searched for ones that tell where it stood.
const RIVAL_REACH: usize = 8;

/// Whether the block's line seems to have moved alone, while a new line that starts like it stands in its
/// place. It may then have been changed there, and another line changed to match it.
fn has_rival(block: &Block, found: &Found, map: &LineMap) -> bool {
    // An addition goes by the line above it.
    let above = usize::from(block.old.is_empty());
    let Some(line) = block.old.start.checked_sub(above).filter(|_| found.neighbours <= above) else {
        return false;
    };
    let guide = (line.saturating_sub(RIVAL_REACH)..line)
        .rev()
        .find_map(|above| Some(map.new_of(above)? + line - above));
    let Some((place, found)) = guide.zip(map.new_of(line)).filter(|(place, _)| *place < map.new.len()) else {
        return false;
    };
    let text = map.old.trimmed(line);
    map.old_of(place).is_none()
        && 2 * diff::common_chars(text, map.new.trimmed(place)).0 > text.len()
        && (place.min(found) + 1..place.max(found))
            .take(RIVAL_REACH)
            .any(|between| map.old_of(between).is_some())
}

/// Whether the `lines` that were found for the block may be a copy of its own.
fn is_on_copy(block: &Block, lines: &Range<usize>, base: &Outline, copies: &Copies) -> bool {
    let has_twin = |line| copies.has_twin(line);
    if !lines.is_empty() {
        return lines.clone().any(has_twin);
    }
    let (above, below) = (lines.start.checked_sub(1).is_some_and(has_twin), has_twin(lines.start));
    match attachment(block, base) {
        Some(Side::Above) => above,
        Some(Side::Below) => below,
        None => above || below,
    }
}

/// Whether the block adds lines at `point`, where the current text has gained some of the same ones. The two
/// are then versions of one addition.
fn would_double(block: &Block, point: usize, map: &LineMap) -> bool {
    let is_gained = |line: &usize| map.old_of(*line).is_none() || map.new.is_blank(*line);
    let gained = (0..point).rev().take_while(is_gained).chain((point..map.new.len()).take_while(is_gained));
    block.old.is_empty() && {
        let added: HashSet<&str> =
            block.text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect();
        let shared: HashSet<u32> = gained
            .filter(|line| added.contains(map.new.trimmed(*line)))
            .map(|line| map.new.ids[line])
            .collect();
        !shared.is_empty() && !shared.is_subset(&map.old.ids.iter().copied().collect())
    }
}

pub fn is_outer_header(line: &str) -> bool {
    line.starts_with(char::is_alphabetic) && line.contains('(') && line.ends_with([':', '{'])
}

/// The first lines of the functions that only the new text has. Adding one of them again would define it twice.
fn new_functions<'a>(map: &LineMap<'a>) -> HashSet<&'a str> {
    let mut headers: HashSet<&str> = map.new.text.lines().filter(|line| is_outer_header(line)).collect();
    map.old.text.lines().for_each(|line| _ = headers.remove(line));
    headers
}

/// Where `lines` now stand together. Blank ones go with the others.
fn find(lines: &Range<usize>, map: &LineMap) -> Option<Range<usize>> {
    let guide = lines.clone().find(|line| !map.old.is_blank(*line)).unwrap_or(lines.start);
    let start = map.new_of(guide)?.checked_sub(guide - lines.start)?;
    lines.clone().zip(start..).all(|pair| map.is_same_line(pair)).then(|| start..start + lines.len())
}

fn neighbours_kept(old: &Range<usize>, new: &Range<usize>, map: &LineMap) -> usize {
    usize::from(map.by_line_above(old.start) == Some(new.start))
        + usize::from(map.by_line_below(old.end) == Some(new.end))
}

/// The block's new lines, if the current text has them in place of its old ones.
fn done(block: &Block, from_base: &LineMap, from_result: &LineMap) -> Option<Found> {
    let (base, current) = (from_base.old, from_base.new);
    let lines = if block.new.is_empty() {
        from_result.by_line_above(block.new.start).map(|at| at..at)?
    } else {
        find(&block.new, from_result)?
    };
    let old_ids = &base.ids[block.old.clone()];
    if old_ids == &current.ids[lines.clone()] {
        // The block is about the final line break alone.
        return (current.slice(lines.clone()) == block.text).then_some(Found { lines, neighbours: 2 });
    }
    let kept = neighbours_kept(&block.new, &lines, from_result);
    let is_left_over = |line: usize| {
        line < current.len() && from_result.old_of(line).is_none() && old_ids.contains(&current.ids[line])
    };
    let has_old_lines = lines.start.checked_sub(1).is_some_and(is_left_over)
        || is_left_over(lines.end)
        || block.old.clone().any(|line| !base.is_blank(line) && from_base.new_of(line).is_some());
    let lives_on = |line: usize| {
        !base.is_blank(line)
            && from_base.new_of(line).is_some()
            && base.ids.iter().filter(|id| **id == base.ids[line]).nth(1).is_none()
    };
    let is_enough = match () {
        // Lines that were to go have not gone by moving elsewhere.
        () if block.new.is_empty() && block.old.clone().any(lives_on) => false,
        () if kept == 2 => true,
        () if block.new.is_empty() || has_old_lines => false,
        () if !block.old.is_empty() => true,
        // A twin may have gained the same lines, so these must be beside the code that they were for.
        () => {
            let sides =
                [(Side::Above, block.new.start, lines.start), (Side::Below, block.new.end, lines.end)];
            let attached = attachment(block, base);
            kept == 1
                && sides.into_iter().all(|(side, at, point)| {
                    attached.is_some_and(|attached| attached != side)
                        || is_unmoved(from_result, at, point, side)
                })
        }
    };
    is_enough.then_some(Found { lines, neighbours: kept })
}
