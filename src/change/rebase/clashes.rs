//! Works out which current lines a clash is about, and what the proposal has in their place.

use std::borrow::Cow;
use std::ops::Range;

use super::block::{Block, Piece};
use super::line_map::LineMap;
use crate::text::{diff, lines};

/// For each disputed region, the proposal's version of it. Where code moves, half of a region would lose or double it.
pub fn clash_pieces<'a>(mut clashing: &[&Block], map: &LineMap, moves_code: bool) -> Vec<Piece<'a>> {
    let (mut pieces, mut floor) = (Vec::new(), 0);
    while let Some(first) = clashing.first() {
        let (mut count, mut span) = (1, first.old.clone());
        let mut end = unpaired_until(span.end, map);
        while let Some(block) = clashing.get(count).filter(|block| block.old.start <= end) {
            (count, span.end) = (count + 1, block.old.end);
            if span.end > end {
                end = unpaired_until(span.end, map);
            }
        }
        let (mut old, mut new) = disputed(&span, floor, map);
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
        let apart = if moves_code { usize::MAX } else { LINES_BETWEEN };
        pieces.extend(differing_parts(now, &text, apart).into_iter().map(|(part, text)| Piece {
            bytes: bytes.start + part.start..bytes.start + part.end,
            text: text.into(),
            block: None,
        }));
    }
    pieces
}

/// Two versions that share this many lines in a row make two clashes. Fewer may be alike by chance.
const LINES_BETWEEN: usize = 12;

/// Each part of `now` that `proposed` has in another form, with that form. There is at least one, and they are
/// `apart` lines or more from each other.
fn differing_parts(now: &str, proposed: &str, apart: usize) -> Vec<(Range<usize>, String)> {
    let mut parts: Vec<(Range<usize>, String)> = Vec::new();
    for edit in diff::between(now, proposed).iter() {
        match parts.last_mut() {
            Some((part, text)) if lines::count(&now[part.end..edit.range.start]) < apart => {
                text.extend([&now[part.end..edit.range.start], edit.text]);
                part.end = edit.range.end;
            }
            _ => parts.push((edit.range, edit.text.into())),
        }
    }
    if parts.is_empty() { vec![(0..now.len(), proposed.into())] } else { parts }
}

/// Sorts `pieces`. Those that get in each other's way become one clash.
pub fn in_order<'a>(mut pieces: Vec<Piece<'a>>, current: &str) -> Vec<Piece<'a>> {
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

/// The lines of the base around a clashing block that are in dispute, and the current lines that most
/// likely took their place. Those of the base start at `floor` or later.
fn disputed(old: &Range<usize>, floor: usize, map: &LineMap) -> (Range<usize>, Range<usize>) {
    let start = (floor..old.start).rfind(|line| map.new_of(*line).is_some()).map_or(floor, |line| line + 1);
    let end = unpaired_until(old.end, map);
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

/// The first paired line of the base at or after `first`.
fn unpaired_until(first: usize, map: &LineMap) -> usize {
    (first..map.old.len()).find(|line| map.new_of(*line).is_some()).unwrap_or(map.old.len())
}
