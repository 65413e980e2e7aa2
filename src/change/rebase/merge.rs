//! Merges edits into a changed text. All texts here have LF endings.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;

use super::block::{Block, Piece};
use super::clashes::{clash_pieces, in_order};
use super::line_map::LineMap;
use super::outline::{LineIds, Outline};
use super::placement::{Placement, place};
use crate::text::hunks::{LineGroup, line_groups};
use crate::text::{Edits, diff, lines};

pub struct Merge {
    /// Edits to the current text. Where there is a clash, they put the proposal's lines in its place.
    pub edits: Edits,
    /// Indexes into `edits`. Each of these replaces whole lines.
    pub clashes: Vec<usize>,
    pub partly_there: bool,
}

/// `result` is `base` after `edits`.
pub fn merge(base: &str, edits: &Edits, result: &str, current: &str) -> Merge {
    let mut ids = LineIds::default();
    let [base, result, current] = [base, result, current].map(|text| Outline::new(text, &mut ids));

    let mut groups = Vec::new();
    let (mut blocks, mut group_of, mut last_ends) = (Vec::new(), Vec::new(), (0, 0));
    line_groups(base.text, edits, |group, changed| {
        let first = blocks.len();
        for block in changed {
            let old = base.lines(block.range.clone());
            let start = last_ends.1 + old.start - last_ends.0;
            let new = start..start + lines::count(block.text);
            last_ends = (old.end, new.end);
            let covered = base.lines(group.bytes.clone());
            blocks.push(Block { old, text: result.slice(new.clone()), new, covered });
            group_of.push(groups.len());
        }
        groups.push((group, first..blocks.len()));
    });

    let from_base = LineMap::new(&base, &current, &vec![false; ids.len()]);
    let from_result =
        LazyCell::new(|| LineMap::new(&result, &current, &shared_lines(&blocks, &base, &result, ids.len())));
    let placements = place(&blocks, &from_base, || &*from_result);

    let (mut pieces, mut clashing, mut partly_there) = (Vec::new(), Vec::new(), false);
    for (index, (block, placement)) in blocks.iter().zip(placements).enumerate() {
        match placement {
            Placement::At(lines) => match fitted(block, &base, &current, lines) {
                Some((bytes, text)) if current.text[bytes.clone()] == text => partly_there = true,
                Some((bytes, text)) => pieces.push(Piece { bytes, text, block: Some(index) }),
                None => clashing.push(block),
            },
            Placement::AlreadyThere => partly_there = true,
            Placement::Clash => clashing.push(block),
        }
    }
    pieces.extend(clash_pieces(&clashing, &from_base));
    let pieces = in_order(pieces, current.text);

    let mut merge = Merge { edits: Edits::default(), clashes: Vec::new(), partly_there };
    let group = |piece: &Piece| piece.block.map(|block| group_of[block]);
    let (mut passed, mut free_from) = (0, 0);
    for run in pieces.chunk_by(|a, b| a.block.is_some() && group(a) == group(b)) {
        passed += run.len();
        let Some((group, own)) = group(&run[0]).map(|group| &groups[group]) else {
            merge.clashes.push(merge.edits.len());
            merge.edits.push(run[0].bytes.clone(), &run[0].text);
            free_from = run[0].bytes.end;
            continue;
        };
        let free = free_from..pieces.get(passed).map_or(current.text.len(), |next| next.bytes.start);
        let is_whole = run.iter().map(|piece| piece.block).eq(own.clone().map(Some));
        let shift = is_whole.then(|| common_shift(run, &blocks[own.clone()], &base)).flatten();
        let given = shift.and_then(|shift| shifted(group, edits, shift, base.text, current.text, free));
        let carried = given.unwrap_or_else(|| {
            if group.edits.len() == 1 { joined(run, current.text) } else { tightened(run, current.text) }
        });
        merge.edits.append(&carried, 0);
        free_from = carried.iter().next_back().map_or(free_from, |edit| edit.range.end);
    }
    merge
}

/// By id, the lines of each change that a twin could have had as well, because it replaces no unique line.
/// Finding those proves nothing about where they are.
fn shared_lines(blocks: &[Block], base: &Outline, result: &Outline, ids: usize) -> Vec<bool> {
    let (mut counts, mut shared) = (vec![0u32; ids], vec![false; ids]);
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

/// The edit that puts `block` in place of `lines`. Only the last line of a text may lack its break.
fn fitted<'a>(
    block: &Block<'a>,
    base: &Outline,
    current: &Outline,
    lines: Range<usize>,
) -> Option<(Range<usize>, Cow<'a, str>)> {
    let is_open = |text: &str| !lines::is_start(text, text.len());
    let (mut bytes, text) = (current.bytes(lines.clone()), block.text);
    let (was_open, is_now_open) =
        (is_open(base.slice(block.old.clone())), is_open(&current.text[..bytes.end]));
    let unended = text.strip_suffix('\n').unwrap_or(text);
    if is_now_open && !was_open {
        return Some((bytes, if lines.is_empty() { format!("\n{unended}").into() } else { unended.into() }));
    }
    if is_open(text) && was_open && !is_now_open {
        bytes.end -= 1;
    } else if is_open(text) && bytes.end < current.text.len() {
        return None;
    }
    Some((bytes, text.into()))
}

/// How many bytes all of `blocks` have moved by, if `pieces` are just those blocks.
fn common_shift(pieces: &[Piece], blocks: &[Block], base: &Outline) -> Option<isize> {
    let mut shifts = pieces.iter().zip(blocks).map(|(piece, block)| {
        let old = base.bytes(block.old.clone());
        // Both may leave out the block's last break, which the current text lacks.
        let cut = old.len().checked_sub(piece.bytes.len())?;
        (block.text.get(..block.text.len().checked_sub(cut)?) == Some(&piece.text))
            .then(|| piece.bytes.start as isize - old.start as isize)
    });
    let first = shifts.next()?;
    shifts.all(|shift| shift == first).then_some(first)?
}

/// The edits of `group` as they were given, if all that they cover has moved by `shift` and is in `free`.
fn shifted(
    group: &LineGroup,
    edits: &Edits,
    shift: isize,
    base: &str,
    current: &str,
    free: Range<usize>,
) -> Option<Edits> {
    let moved = |range: Range<usize>| {
        Some(range.start.checked_add_signed(shift)?..range.end.checked_add_signed(shift)?)
    };
    let span = edits.get(group.edits.start).range.start..edits.get(group.edits.end - 1).range.end;
    let span_now = moved(span.clone()).filter(|now| free.start <= now.start && now.end <= free.end)?;
    let mut covered = moved(group.bytes.clone())?;
    covered.end = covered.end.min(current.len()).max(span_now.end);
    base[group.bytes.clone()].starts_with(current.get(covered)?).then_some(())?;
    let mut given = Edits::default();
    for edit in group.edits.clone().map(|index| edits.get(index)) {
        given.push(moved(edit.range)?, edit.text);
    }
    Some(given)
}

/// `pieces` as one edit, which keeps the current text between them.
fn joined(pieces: &[Piece], current: &str) -> Edits {
    let (start, mut text) = (pieces[0].bytes.start, String::new());
    let mut at = start;
    for piece in pieces {
        text.extend([&current[at..piece.bytes.start], &piece.text]);
        at = piece.bytes.end;
    }
    Edits::one(start..at, &text)
}

/// `pieces` as an edit for each changed line.
fn tightened(pieces: &[Piece], current: &str) -> Edits {
    let mut edits = Edits::default();
    pieces.iter().for_each(|piece| edits.push(piece.bytes.clone(), &piece.text));
    diff::tightened(current, &edits)
}
