//! Decides what becomes of one changed run of lines in the current text.

use std::cmp::Ordering;
use std::ops::Range;

use super::line_map::LineMap;
use super::outline::indent_of;
use crate::text::lines;

/// A run of whole lines that the edits change.
pub struct Block<'a> {
    /// Lines of the base.
    pub old: Range<usize>,
    /// Lines of the base after the edits.
    pub new: Range<usize>,
    pub text: &'a str,
    /// The lines of the base that its edits cover, changed or not.
    pub covered: Range<usize>,
}

pub enum Placement {
    /// It takes the place of these current lines.
    At(Range<usize>),
    AlreadyThere,
    Clash,
}

/// `from_result` maps the base after the edits to the current text. It is seldom needed.
pub fn place<'a>(block: &Block, from_base: &LineMap, from_result: impl Fn() -> &'a LineMap<'a>) -> Placement {
    let to_do =
        if block.old.is_empty() { insertion_point(block, from_base) } else { find(&block.old, from_base) };
    let to_do = to_do.map(|lines| (neighbours_kept(&block.old, &lines, from_base), lines));
    if let Some((2, lines)) = to_do {
        return Placement::At(lines);
    }
    // Where both the old lines and the new can be found, those among the right neighbours count.
    let done = neighbours_if_done(block, from_base, from_result());
    match (to_do.as_ref().map(|(kept, _)| *kept).cmp(&done), to_do) {
        (Ordering::Greater, Some((_, lines))) => Placement::At(lines),
        (Ordering::Less, _) => Placement::AlreadyThere,
        _ => Placement::Clash,
    }
}

/// Where `lines` now stand together. Blank ones go with the others.
fn find(lines: &Range<usize>, map: &LineMap) -> Option<Range<usize>> {
    let guide = lines.clone().find(|line| !map.old.is_blank(*line)).unwrap_or(lines.start);
    let start = map.new_of(guide)?.checked_sub(guide - lines.start)?;
    let is_same = |(from, to): (usize, usize)| {
        map.new_of(from) == Some(to)
            || map.old.is_blank(from) && map.new.ids.get(to) == Some(&map.old.ids[from])
    };
    lines.clone().zip(start..).all(is_same).then(|| start..start + lines.len())
}

fn neighbours_kept(old: &Range<usize>, new: &Range<usize>, map: &LineMap) -> usize {
    usize::from(map.by_line_above(old.start) == Some(new.start))
        + usize::from(map.by_line_below(old.end) == Some(new.end))
}

/// If the current text has the block's new lines in place of its old ones: beside how many neighbours.
fn neighbours_if_done(block: &Block, from_base: &LineMap, from_result: &LineMap) -> Option<usize> {
    let (base, current) = (from_base.old, from_base.new);
    let lines = if block.new.is_empty() {
        from_result.by_line_above(block.new.start).map(|at| at..at)?
    } else {
        find(&block.new, from_result)?
    };
    let old_ids = &base.ids[block.old.clone()];
    if old_ids == &current.ids[lines.clone()] {
        // The block is about the final line break alone.
        return (current.slice(lines) == block.text).then_some(2);
    }
    let kept = neighbours_kept(&block.new, &lines, from_result);
    let is_left_over = |line: usize| {
        line < current.len() && from_result.old_of(line).is_none() && old_ids.contains(&current.ids[line])
    };
    let has_old_lines = lines.start.checked_sub(1).is_some_and(is_left_over)
        || is_left_over(lines.end)
        || block.old.clone().any(|line| !base.is_blank(line) && from_base.new_of(line).is_some());
    let needed = match () {
        () if block.new.is_empty() || has_old_lines => 2,
        () if block.old.is_empty() => 1,
        () => 0,
    };
    (kept >= needed).then_some(kept)
}

#[derive(Clone, Copy)]
enum Side {
    Above,
    Below,
}

fn insertion_point(block: &Block, map: &LineMap) -> Option<Range<usize>> {
    let at = block.old.start;
    let (above, below) = (map.by_line_above(at), map.by_line_below(at));
    if above.is_some() && above == below {
        return above.map(|point| point..point);
    }
    let point = match (above, below) {
        (Some(point), None) if was_rewritten(map, at, point, Side::Below) => point,
        (None, Some(point)) if was_rewritten(map, at, point, Side::Above) => point,
        _ => {
            let side = attachment(block, map)?;
            let point = match side {
                Side::Above => above?,
                Side::Below => below?,
            };
            // Nothing tells in which order two additions at one place go.
            let beyond = match side {
                Side::Above => Some(point).filter(|line| *line < map.new.len()),
                Side::Below => point.checked_sub(1),
            };
            let is_added =
                |line: usize| map.old_of(line).is_none() && !is_like_neighbour(map, at, line, side);
            Some(point).filter(|_| !beyond.is_some_and(is_added))?
        }
    };
    // Lines added beside a rewrite may be the same lines that the rewrite brings.
    let offset = map.new.bytes(point..point).start;
    let repeats = above != Some(point) && map.new.text[..offset].ends_with(block.text)
        || below != Some(point) && map.new.text[offset..].starts_with(block.text);
    (!repeats && keeps_parent(block, map, point)).then_some(point..point)
}

/// Whether the current `line` reads like the base's line across position `at` from `side`.
fn is_like_neighbour(map: &LineMap, at: usize, line: usize, side: Side) -> bool {
    let neighbour = match side {
        Side::Above => Some(at),
        Side::Below => at.checked_sub(1),
    };
    neighbour.and_then(|neighbour| map.old.ids.get(neighbour)) == Some(&map.new.ids[line])
}

/// Whether the unpaired lines on one `side` of `at` were changed or removed where they stood, which is
/// on that side of `point`.
fn was_rewritten(map: &LineMap, at: usize, point: usize, side: Side) -> bool {
    match side {
        Side::Above => {
            let paired = (0..at).rev().find_map(|line| map.new_of(line));
            paired == (0..point).rfind(|line| map.old_of(*line).is_some())
        }
        Side::Below => {
            let paired = (at..map.old.len()).find_map(|line| map.new_of(line));
            paired == (point..map.new.len()).find(|line| map.old_of(*line).is_some())
        }
    }
}

/// Which neighbour the added lines go with, now that the two have parted.
fn attachment(block: &Block, map: &LineMap) -> Option<Side> {
    let (base, at) = (map.old, block.old.start);
    let next_indent = (at..base.len()).find_map(|line| base.indent(line)).unwrap_or(0);
    if lines::split(block.text).find_map(indent_of).is_some_and(|indent| indent > next_indent) {
        return Some(Side::Above);
    }
    let has_text = |mut lines: Range<usize>| lines.any(|line| line < base.len() && !base.is_blank(line));
    let one_of = |above, below| match (above, below) {
        (true, false) => Some(Side::Above),
        (false, true) => Some(Side::Below),
        _ => None,
    };
    let ends_in_text = lines::split(block.text).last().and_then(indent_of).is_some();
    one_of(has_text(block.covered.start..at), has_text(at..block.covered.end))
        .or_else(|| one_of(has_text(at.saturating_sub(1)..at), ends_in_text && has_text(at..at + 1)))
}

/// Whether the added lines would stand under the line that they were meant for.
fn keeps_parent(block: &Block, map: &LineMap, point: usize) -> bool {
    let Some(indent) = lines::split(block.text).find_map(indent_of) else { return true };
    let at = block.old.start;
    match (map.old.parent_at(at, indent), map.new.parent_at(point, indent)) {
        (Some(old), _) if map.old.is_unknown(old) => true,
        (Some(old), Some(new)) => {
            // A parent that was reworded is known by the lines under it.
            let has_sibling = old + 1 < at && map.by_line_above(at) == Some(point)
                || at < map.old.len() && map.old.indent(at) >= Some(indent) && map.new_of(at) == Some(point);
            map.new_of(old) == Some(new)
                || map.new_of(old).is_none() && map.old_of(new).is_none() && has_sibling
        }
        (old, new) => old == new,
    }
}

/// The lines of the base around a clashing block that are in dispute, and the current lines that most
/// likely took their place. Those of the base start at `floor` or later.
pub fn disputed(old: &Range<usize>, floor: usize, map: &LineMap) -> (Range<usize>, Range<usize>) {
    let start = (floor..old.start).rfind(|line| map.new_of(*line).is_some()).map_or(floor, |line| line + 1);
    let end = (old.end..map.old.len()).find(|line| map.new_of(*line).is_some()).unwrap_or(map.old.len());
    let is_other = |line: &usize| map.old_of(*line).is_some_and(|from| !(start..end).contains(&from));
    let run_from = |first: usize| first..(first..map.new.len()).find(is_other).unwrap_or(map.new.len());
    let run_to = |last: usize| (0..last).rfind(is_other).map_or(0, |line| line + 1)..last;
    let inside =
        old.clone().find_map(|line| map.new_of(line)).map(|line| run_to(line).start..run_from(line).end);
    let guesses = [inside, map.by_line_above(start).map(run_from), map.by_line_below(end).map(run_to)];
    let has_text = |lines: &&Range<usize>| (*lines).clone().any(|line| !map.new.is_blank(line));
    let guess = guesses.iter().flatten().find(has_text).or(guesses.iter().flatten().next());
    (start..end, guess.cloned().unwrap_or(map.new.len()..map.new.len()))
}
