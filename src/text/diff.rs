//! Finds the edits between two texts.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::{Edits, lines};

/// Past this the diff is still right, only coarser.
const PATIENCE: Duration = Duration::from_secs(2);

/// Whole-line edits that turn `old` into `new`.
pub fn between(old: &str, new: &str) -> Edits {
    let (head, tail) = common_lines(old, new);
    let (old_part, new_part) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    if old_part.is_empty() && new_part.is_empty() {
        return Edits::default();
    }
    if old_part.is_empty() || new_part.is_empty() {
        return Edits::one(head..old.len() - tail, new_part);
    }
    let old_lines: Vec<&str> = lines::split(old_part).collect();
    let new_lines: Vec<&str> = lines::split(new_part).collect();
    let (mut old_bytes, mut new_bytes) = (byte_ranges(&old_lines, head), byte_ranges(&new_lines, head));
    let mut edits = Edits::default();
    for (from, to) in changed_runs(&old_lines, &new_lines) {
        edits.push(old_bytes(from), &new[new_bytes(to)]);
    }
    edits
}

/// Turns rising ranges of `lines`, which start at byte `first`, into ranges of bytes.
pub fn byte_ranges(lines: &[&str], first: usize) -> impl FnMut(Range<usize>) -> Range<usize> {
    let (mut index, mut offset) = (0, first);
    let mut advance = move |to: usize| {
        offset += lines[std::mem::replace(&mut index, to)..to].iter().map(|line| line.len()).sum::<usize>();
        offset
    };
    move |range| advance(range.start)..advance(range.end)
}

/// The runs of items that differ, as indexes into `old` and `new`. Between runs they are equal.
pub fn changed_runs(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    // An item that one side lacks cannot match, and leaving those out makes most diffs linear.
    let mut ids = HashMap::with_capacity_and_hasher(old.len() / 2, foldhash::fast::RandomState::default());
    let old_ids: Vec<u32> =
        old.iter().zip(0..).map(|(item, index)| *ids.entry(item).or_insert(index)).collect();
    let (new_at, new_ids): (Vec<u32>, Vec<u32>) =
        new.iter().zip(0..).filter_map(|(item, index)| Some((index, *ids.get(item)?))).unzip();
    drop(ids);
    let mut shared = vec![false; old.len()];
    new_ids.iter().for_each(|id| shared[*id as usize] = true);
    let (old_at, old_ids): (Vec<u32>, Vec<u32>) =
        (0..).zip(old_ids).filter(|(_, id)| shared[*id as usize]).unzip();

    let ops =
        capture_diff_slices_deadline(Algorithm::Myers, &old_ids, &new_ids, Some(Instant::now() + PATIENCE));
    let matched = ops
        .iter()
        .filter(|op| op.tag() == DiffTag::Equal)
        .flat_map(|op| op.old_range().zip(op.new_range()))
        .map(|(from, to)| (old_at[from] as usize, new_at[to] as usize));
    let mut runs = Vec::new();
    let (mut old_next, mut new_next) = (0, 0);
    for (from, to) in matched.chain([(old.len(), new.len())]) {
        if (from, to) != (old_next, new_next) {
            runs.push((old_next..from, new_next..to));
        }
        (old_next, new_next) = (from + 1, to + 1);
    }
    runs
}

/// The pairs of indexes whose key occurs once on each side, in the old order.
pub fn unique_pairs<K: Hash + Eq>(
    old: impl Iterator<Item = (usize, K)>,
    new: impl Iterator<Item = (usize, K)>,
) -> Vec<(usize, usize)> {
    let mut slots = foldhash::HashMap::default();
    // Each slot has the old index, the new one, and whether the key repeats.
    let mut found: Vec<(usize, Option<usize>, bool)> = Vec::new();
    for (index, key) in old {
        match slots.entry(key) {
            Entry::Occupied(slot) => found[*slot.get() as usize].2 = true,
            Entry::Vacant(slot) => {
                slot.insert(found.len() as u32);
                found.push((index, None, false));
            }
        }
    }
    for (index, key) in new {
        if let Some(slot) = slots.get(&key) {
            let (_, partner, repeats) = &mut found[*slot as usize];
            *repeats |= partner.replace(index).is_some();
        }
    }
    found.into_iter().filter_map(|(old, new, repeats)| Some((old, new.filter(|_| !repeats)?))).collect()
}

/// For each item of `new`, the index of the item of `old` that it equals or takes the place of.
pub fn counterparts(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    let (mut found, mut old_at) = (Vec::with_capacity(new.len()), 0);
    for (from, to) in changed_runs(old, new) {
        found.extend((old_at..from.start + from.len().min(to.len())).map(Some));
        found.resize(to.end, None);
        old_at = from.end;
    }
    found.extend((old_at..old.len()).map(Some));
    found
}

/// Comparing this many bytes at a time lets the compiler use vector instructions.
const STRIDE: usize = 64;

fn common_head(a: &[u8], b: &[u8]) -> usize {
    let head =
        STRIDE * a.chunks_exact(STRIDE).zip(b.chunks_exact(STRIDE)).take_while(|(a, b)| a == b).count();
    head + a[head..].iter().zip(&b[head..]).take_while(|(a, b)| a == b).count()
}

fn common_tail(a: &[u8], b: &[u8]) -> usize {
    let tail =
        STRIDE * a.rchunks_exact(STRIDE).zip(b.rchunks_exact(STRIDE)).take_while(|(a, b)| a == b).count();
    tail + a.iter().rev().skip(tail).zip(b.iter().rev().skip(tail)).take_while(|(a, b)| a == b).count()
}

/// How many bytes `a` and `b` share at the start, then at the end, never splitting a character or a CRLF.
pub fn common_chars(a: &str, b: &str) -> (usize, usize) {
    let whole = |text: &str, at: usize| {
        text.is_char_boundary(at) && !(text[..at].ends_with('\r') && text[at..].starts_with('\n'))
    };
    let mut head = common_head(a.as_bytes(), b.as_bytes());
    while !(whole(a, head) && whole(b, head)) {
        head -= 1;
    }
    let mut tail = common_tail(&a.as_bytes()[head..], &b.as_bytes()[head..]);
    while !(whole(a, a.len() - tail) && whole(b, b.len() - tail)) {
        tail -= 1;
    }
    (head, tail)
}

/// As `common_chars`, in whole lines.
pub fn common_lines(a: &str, b: &str) -> (usize, usize) {
    if a == b {
        return (a.len(), 0);
    }
    let head = lines::start(a, common_head(a.as_bytes(), b.as_bytes()));
    let (a, b) = (&a[head..], &b[head..]);
    let tail = common_tail(a.as_bytes(), b.as_bytes());
    let starts_line = |text: &str| tail == text.len() || text.as_bytes()[text.len() - tail - 1] == b'\n';
    if starts_line(a) && starts_line(b) {
        return (head, tail);
    }
    (head, a.len() - lines::next_start(a, a.len() - tail))
}

/// The same change as `edits`, touching as little of `old` as it can, and line by line where it can.
pub fn tightened(old: &str, edits: &Edits) -> Edits {
    let mut tight = Edits::default();
    let mut push = |start: usize, from: &str, to: &str| {
        if from != to {
            let (head, tail) = common_chars(from, to);
            tight.push(start + head..start + from.len() - tail, &to[head..to.len() - tail]);
        }
    };
    for edit in edits.iter() {
        let replaced = &old[edit.range.clone()];
        if !lines::are_several(replaced) || !lines::are_several(edit.text) {
            push(edit.range.start, replaced, edit.text);
            continue;
        }
        for block in between(replaced, edit.text).iter() {
            let (mut from, mut to) = (&replaced[block.range.clone()], block.text);
            let mut start = edit.range.start + block.range.start;
            while lines::are_several(from) && lines::are_several(to) {
                let (old_line, new_line);
                (old_line, from) = from.split_at(lines::next_start(from, 0));
                (new_line, to) = to.split_at(lines::next_start(to, 0));
                push(start, old_line, new_line);
                start += old_line.len();
            }
            push(start, from, to);
        }
    }
    tight
}
