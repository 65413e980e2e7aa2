//! Merges edits into a changed text. All texts here have LF endings.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;

use foldhash::HashMap;

use super::block::{Block, Piece, blocks};
use super::clashes::{clash_pieces, in_order};
use super::line_map::LineMap;
use super::moves::{edits_in_order, moved_ranges, spans, widened};
use super::outline::Outline;
use super::placement::{Placement, map_from_result, place};
use crate::text::hunks::LineGroup;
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
    let [base, result, current] = &Outline::of([base, result, current]);
    let from_base = LineMap::between(base, current);
    let (given, meets_move) = merge_by_map(edits, result, &from_base);
    // Unknown lines cannot be carried anywhere.
    if !meets_move || base.has_unknown_lines() {
        return given;
    }
    let to_result = LineMap::between(base, result);
    // The edits may only have seemed to move code.
    let realigned = edits_in_order(&to_result).map(|edits| merge_by_map(&edits, result, &from_base));
    if let Some((merge, false)) = realigned {
        return merge;
    }
    // Or else the changes of the current text can follow the code into the result.
    let reverse = edits_in_order(&from_base).map(|edits| merge_by_map(&edits, current, &to_result).0);
    let Some(reverse) = reverse.filter(|reverse| reverse.clashes.is_empty()) else { return given };
    let merged = reverse.edits.apply(result.text);
    if !keeps_line_counts([base.text, result.text, current.text, &merged]) {
        return given;
    }
    Merge { edits: diff::between(current.text, &merged), ..reverse }
}

/// Whether the merged text has each line as often as the changes of the two sides can explain.
fn keeps_line_counts(texts: [&str; 4]) -> bool {
    let mut counts: HashMap<&str, [isize; 4]> = HashMap::default();
    for (index, text) in texts.into_iter().enumerate() {
        for line in text.lines().filter(|line| !line.trim_ascii().is_empty()) {
            counts.entry(line).or_default()[index] += 1;
        }
    }
    counts.into_values().all(|[base, ours, theirs, merged]| {
        let (ours, theirs) = (ours - base, theirs - base);
        // What both sides did may be one change or two.
        let least =
            if ours * theirs > 0 { ours.signum() * ours.abs().max(theirs.abs()) } else { ours + theirs };
        (least.min(ours + theirs)..=least.max(ours + theirs)).contains(&(merged - base))
    })
}

/// The merge of `edits` into the new text of `from_base`, and whether it has a clash where they move code.
fn merge_by_map(edits: &Edits, result: &Outline, from_base: &LineMap) -> (Merge, bool) {
    let (base, current) = (from_base.old, from_base.new);
    let (blocks, groups) = blocks(base, edits, result);
    let moved = widened(moved_ranges(base, edits, result, &blocks), from_base);
    let spans = spans(&blocks, &moved, result);
    let from_result = LazyCell::new(|| map_from_result(&blocks, base, result, current));
    let placements = place(&spans, from_base, || &*from_result);

    let (mut pieces, mut clashing) = (Vec::new(), Vec::new());
    let (mut partly_there, mut meets_move) = (false, false);
    for (span, placement) in spans.iter().zip(placements) {
        match placement {
            Placement::At(lines) => {
                for (index, block) in span.parts.clone().zip(&blocks[span.parts.clone()]) {
                    let start = lines.start + block.old.start - span.whole.old.start;
                    match fitted(block, base, current, start..start + block.old.len()) {
                        Some((bytes, text)) if current.text[bytes.clone()] == text => partly_there = true,
                        Some((bytes, text)) => pieces.push(Piece { bytes, text, block: Some(index) }),
                        None => clashing.push(block),
                    }
                }
            }
            Placement::AlreadyThere => partly_there = true,
            Placement::Clash => {
                meets_move |= span.moves_code;
                clashing.push(&span.whole);
            }
        }
    }
    pieces.extend(clash_pieces(&clashing, from_base, meets_move));
    let pieces = in_order(pieces, current.text);

    let mut merge = Merge { edits: Edits::default(), clashes: Vec::new(), partly_there };
    let group_of: Vec<usize> =
        groups.iter().enumerate().flat_map(|(index, group)| group.1.clone().map(move |_| index)).collect();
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
        let shift = is_whole.then(|| common_shift(run, &blocks[own.clone()], base)).flatten();
        let given = shift.and_then(|shift| shifted(group, edits, shift, base.text, current.text, free));
        let carried = given.unwrap_or_else(|| {
            if group.edits.len() == 1 { joined(run, current.text) } else { tightened(run, current.text) }
        });
        merge.edits.append(&carried, 0);
        free_from = carried.iter().next_back().map_or(free_from, |edit| edit.range.end);
    }
    (merge, meets_move)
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
