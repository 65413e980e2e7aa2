//! Decides what becomes of one changed run of lines in the current text.

use std::cmp::Ordering;
use std::ops::Range;

use super::line_map::LineMap;
use super::outline::{Outline, indent_of};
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

impl Block<'_> {
    /// The indentation of its first new line that is not blank.
    fn indent(&self) -> Option<usize> {
        lines::split(self.text).find_map(indent_of)
    }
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
    let is_enough = match () {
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
    is_enough.then_some(kept)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Above,
    Below,
}

impl Side {
    /// The lines of `text` on this side of the position `at`, nearest first.
    fn lines(self, text: &Outline, at: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        let count = if self == Side::Above { at } else { text.len() - at };
        (0..count).map(move |step| if self == Side::Above { at - 1 - step } else { at + step })
    }

    fn opposite(self) -> Self {
        if self == Side::Above { Side::Below } else { Side::Above }
    }
}

fn insertion_point(block: &Block, map: &LineMap) -> Option<Range<usize>> {
    let at = block.old.start;
    let (above, below) = (map.by_line_above(at), map.by_line_below(at));
    if above.is_some() && above == below {
        return above.map(|point| point..point);
    }
    let point = match (above, below) {
        (Some(point), None) if was_rewritten(block, map, point, Side::Below) => point,
        (None, Some(point)) if was_rewritten(block, map, point, Side::Above) => point,
        _ => {
            let side = attachment(block, map.old)?;
            let point = match side {
                Side::Above => above?,
                Side::Below => below?,
            };
            // Nothing tells in which order two additions at one place go.
            let [was, is] =
                [(map.old, at), (map.new, point)].map(|(text, at)| side.opposite().lines(text, at).next());
            let is_added = |line: usize| {
                map.old_of(line).is_none()
                    && map.new.indent(line).is_some_and(|indent| Some(indent) >= block.indent())
                    && was.is_none_or(|was| map.old.ids[was] != map.new.ids[line])
            };
            Some(point).filter(|_| !is.is_some_and(is_added))?
        }
    };
    // Lines added beside a rewrite may be the same lines that the rewrite brings.
    let offset = map.new.bytes(point..point).start;
    let repeats = above != Some(point) && map.new.text[..offset].ends_with(block.text)
        || below != Some(point) && map.new.text[offset..].starts_with(block.text);
    (!repeats && keeps_parent(block, map, point)).then_some(point..point)
}

/// Whether the unpaired line on one `side` of an addition was changed or removed where it stood.
fn was_rewritten(block: &Block, map: &LineMap, point: usize, side: Side) -> bool {
    let (old, new, at) = (map.old, map.new, block.old.start);
    let (mut was, is) = (side.lines(old, at), side.lines(new, point));
    let (Some(neighbour), next) = (was.clone().next(), is.clone().next()) else { return false };
    if !is_unmoved(map, at, point, side) {
        return false;
    }
    let is_attached = attachment(block, old) == Some(side);
    match next.filter(|line| map.old_of(*line).is_none()) {
        // An equal line that is unpaired is one of several that it could be.
        Some(next) if !new.is_blank(next) => {
            let mut unpaired = is.take_while(|line| map.old_of(*line).is_none());
            old.is_blank(neighbour) || !unpaired.any(|line| new.ids[line] == old.ids[neighbour])
        }
        // An addition to a paragraph has no place once all of that is gone.
        _ if is_attached => was
            .find(|line| map.new_of(*line).is_some() || old.is_blank(*line) || old.is_heading(*line))
            .is_some_and(|line| !old.is_blank(line) && map.new_of(line).is_some()),
        _ => true,
    }
}

/// Whether the first paired line on one `side` of the old position `at` is the first on that side of `point`.
fn is_unmoved(map: &LineMap, at: usize, point: usize, side: Side) -> bool {
    side.lines(map.old, at).find_map(|line| map.new_of(line))
        == side.lines(map.new, point).find(|line| map.old_of(*line).is_some())
}

/// Which neighbour the added lines go with, now that the two have parted.
fn attachment(block: &Block, base: &Outline) -> Option<Side> {
    let at = block.old.start;
    let next_indent = (at..base.len()).find_map(|line| base.indent(line)).unwrap_or(0);
    if block.indent().is_some_and(|indent| indent > next_indent) {
        return Some(Side::Above);
    }
    let has_text = |mut lines: Range<usize>| lines.any(|line| line < base.len() && !base.is_blank(line));
    let one_of = |above, below| match (above, below) {
        (true, false) => Some(Side::Above),
        (false, true) => Some(Side::Below),
        _ => None,
    };
    let is_heading = at < base.len() && base.is_heading(at) && has_text(at.saturating_sub(1)..at);
    let ends_in_text = lines::split(block.text).last().and_then(indent_of).is_some();
    one_of(has_text(block.covered.start..at), has_text(at..block.covered.end)).or_else(|| {
        one_of(has_text(at.saturating_sub(1)..at), ends_in_text && has_text(at..at + 1) && !is_heading)
    })
}

/// Whether the added lines would stand under the line that they were meant for.
fn keeps_parent(block: &Block, map: &LineMap, point: usize) -> bool {
    let Some(indent) = block.indent() else { return true };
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
