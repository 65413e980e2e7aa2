//! Finds pieces of one text in a later one, also where code has moved.

use std::cell::LazyCell;
use std::ops::Range;

use super::line_map::LineMap;
use super::outline::Outline;
use crate::text::{Edits, diff};

fn tight_diff(old: &str, new: &str) -> Edits {
    diff::tightened(old, &diff::between(old, new))
}

/// Where each of `ranges` of `old` is in `new`. `None` where its bytes have changed, or its place is in doubt.
pub fn follow_ranges(old: &str, new: &str, ranges: &[Range<usize>]) -> Vec<Option<Range<usize>>> {
    let edits = LazyCell::new(|| tight_diff(old, new));
    let [old, new] = &Outline::of([old, new]);
    let map = LineMap::between(old, new);
    let lines_of = |text: &Outline, range: &Range<usize>| {
        let first = text.lines(0..range.start + 1).end.min(text.len()) - 1;
        first..text.lines(range.clone()).end.clamp(first + 1, text.len())
    };
    let follow = |range: &Range<usize>| {
        if old.len() == 0 || new.len() == 0 {
            return None;
        }
        let from = lines_of(old, range);
        let paired = map.new_of(from.start).map(|first| first..first + from.len());
        if let Some(to) = paired.filter(|to| from.clone().zip(to.clone()).all(|pair| map.is_same_line(pair)))
        {
            let (start, offset) = (old.bytes(from.clone()).start, new.bytes(to.clone()).start);
            let within =
                tight_diff(old.slice(from), new.slice(to)).moved(range.start - start..range.end - start)?;
            return Some(offset + within.start..offset + within.end);
        }
        // Only a diff can follow a piece of a line that has changed, but it takes look-alikes for each other.
        edits.moved(range.clone()).filter(|moved| {
            let to = lines_of(new, moved);
            let is_own = |line| map.old_of(line).is_none_or(|line| from.contains(&line));
            old.slice(from.clone()) != new.slice(to.clone()) && to.into_iter().all(is_own)
        })
    };
    ranges.iter().map(follow).collect()
}
