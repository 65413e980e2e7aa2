//! Merges edits into a changed text. All texts here have LF endings.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;

use super::line_map::LineMap;
use super::outline::{LineIds, Outline};
use super::placement::{Block, Placement, disputed, place};
use crate::text::hunks::{LineGroup, line_groups};
use crate::text::{Edits, diff, lines};

pub struct Merge {
    /// Edits to the current text. Where there is a clash, they put the proposal's lines in its place.
    pub edits: Edits,
    /// Indexes into `edits`. Each of these replaces whole lines.
    pub clashes: Vec<usize>,
    pub partly_there: bool,
}

/// New text for whole lines of the current text.
struct Piece<'a> {
    bytes: Range<usize>,
    text: Cow<'a, str>,
    /// The index of the block that it carries over, or `None` for a clash.
    block: Option<usize>,
}

/// `result` is `base` after `edits`.
pub fn merge(base: &str, edits: &Edits, result: &str, current: &str) -> Merge {
    let mut ids = LineIds::default();
    let [base, result, current] = [base, result, current].map(|text| Outline::new(text, &mut ids));
    let from_base = LineMap::new(&base, &current, ids.len());
    let from_result = LazyCell::new(|| LineMap::new(&result, &current, ids.len()));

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

    let (mut pieces, mut clashing, mut partly_there) = (Vec::new(), Vec::new(), false);
    for (index, block) in blocks.iter().enumerate() {
        match place(block, &from_base, || &*from_result) {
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

/// For each disputed region, the proposal's version of it.
fn clash_pieces<'a>(mut clashing: &[&Block], map: &LineMap) -> Vec<Piece<'a>> {
    let (mut pieces, mut floor) = (Vec::new(), 0);
    while let Some(first) = clashing.first() {
        let (mut old, mut new) = disputed(&first.old, floor, map);
        let (mut count, mut span) = (0, first.old.clone());
        while let Some(block) = clashing.get(count).filter(|block| block.old.start <= old.end) {
            (count, span.end) = (count + 1, block.old.end);
            if span.end > old.end {
                old.end = disputed(&block.old, block.old.start, map).0.end;
            }
        }
        (old, new) = if count > 1 { disputed(&span, floor, map) } else { (old, new) };
        floor = old.end;
        // Lines that were changed one for one are in dispute only where the edits are.
        if old.len() == new.len() && !span.is_empty() {
            new = new.start + span.start - old.start..new.end - (old.end - span.end);
            old = span;
        }
        let (mut text, mut at) = (String::new(), old.start);
        for block in clashing.split_off(..count).unwrap_or_default() {
            text.extend([map.old.slice(at..block.old.start), block.text]);
            at = block.old.end;
        }
        text.push_str(map.old.slice(at..old.end));
        let (bytes, now) = (map.new.bytes(new.clone()), map.new.slice(new));
        let (head, tail) = if now == text { (0, 0) } else { diff::common_lines(now, &text) };
        let text = text[head..text.len() - tail].to_string().into();
        pieces.push(Piece { bytes: bytes.start + head..bytes.end - tail, text, block: None });
    }
    pieces
}

/// Sorts `pieces`. Those that get in each other's way become one clash.
fn in_order<'a>(mut pieces: Vec<Piece<'a>>, current: &str) -> Vec<Piece<'a>> {
    let end_line = |text: &mut Cow<str>| {
        if !lines::is_start(text, text.len()) {
            text.to_mut().push('\n');
        }
    };
    pieces.sort_by_key(|piece| (piece.bytes.start, piece.bytes.end));
    pieces.dedup_by(|piece, last| {
        let is_past_open_end = !lines::is_start(current, piece.bytes.start);
        let runs_on = match is_past_open_end {
            true => {
                piece.block.is_none() || last.block.is_none() || lines::is_start(&last.text, last.text.len())
            }
            false => !lines::is_start(&last.text, last.text.len()),
        };
        let collides = piece.bytes.start < last.bytes.end || piece.bytes.start == last.bytes.end && runs_on;
        if collides {
            end_line(&mut last.text);
            let skipped = usize::from(is_past_open_end && piece.block.is_some());
            last.text.to_mut().push_str(&piece.text[skipped..]);
            (last.bytes.end, last.block) = (last.bytes.end.max(piece.bytes.end), None);
        }
        collides
    });
    for piece in pieces.iter_mut().filter(|piece| piece.block.is_none()) {
        if !lines::is_start(current, piece.bytes.end) && piece.bytes.end < current.len() {
            piece.bytes.end += 1;
        }
        if piece.bytes.end < current.len() {
            end_line(&mut piece.text);
        }
        if !lines::is_start(current, piece.bytes.start) && !piece.text.starts_with('\n') {
            piece.text.to_mut().insert(0, '\n');
        }
    }
    pieces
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
