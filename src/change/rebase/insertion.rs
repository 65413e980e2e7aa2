//! Finds the place for added lines, which have no old lines to go by.

use std::ops::Range;

use foldhash::HashSet;

use super::block::Block;
use super::line_map::LineMap;
use super::outline::{Outline, indent_of};
use crate::text::lines;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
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

/// The empty range of current lines where a block that only adds lines belongs.
pub fn insertion_point(block: &Block, map: &LineMap) -> Option<Range<usize>> {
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
    // What now stands here may be a twin of what is gone.
    let gone: HashSet<u32> = was
        .clone()
        .take_while(|line| !old.is_blank(*line) && map.new_of(*line).is_none())
        .map(|line| old.ids[line])
        .collect();
    let is_removed = next.is_none_or(|next| map.old_of(next).is_some());
    if is_removed
        && [side, side.opposite()]
            .iter()
            .flat_map(|side| side.lines(new, point).take(gone.len()))
            .any(|line| gone.contains(&new.ids[line]))
    {
        return false;
    }
    // With more than one line gone, what stands here may be other code altogether.
    let mut lost =
        was.clone().filter(|line| !old.is_blank(*line)).take_while(|line| map.new_of(*line).is_none());
    let attached = attachment(block, old);
    if attached != Some(side.opposite()) && lost.nth(1).is_some() {
        return false;
    }
    match next.filter(|line| map.old_of(*line).is_none()) {
        // An equal line that is unpaired is one of several that it could be.
        Some(next) if !new.is_blank(next) => {
            let mut unpaired = is.take_while(|line| map.old_of(*line).is_none());
            old.is_blank(neighbour) || !unpaired.any(|line| new.ids[line] == old.ids[neighbour])
        }
        // An addition to a paragraph has no place once all of that is gone.
        _ if attached == Some(side) => was
            .find(|line| map.new_of(*line).is_some() || old.is_blank(*line) || old.is_heading(*line))
            .is_some_and(|line| !old.is_blank(line) && map.new_of(line).is_some()),
        _ => true,
    }
}

/// Whether the first paired line on one `side` of the old position `at` is the first on that side of `point`.
pub fn is_unmoved(map: &LineMap, at: usize, point: usize, side: Side) -> bool {
    side.lines(map.old, at).find_map(|line| map.new_of(line))
        == side.lines(map.new, point).find(|line| map.old_of(*line).is_some())
}

/// Which neighbour the added lines go with, now that the two have parted.
pub fn attachment(block: &Block, base: &Outline) -> Option<Side> {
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
pub fn keeps_parent(block: &Block, map: &LineMap, point: usize) -> bool {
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
