//! Finds the edits between two texts.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::{Edits, lines};

/// Past this the diff is still right, only coarser.
const PATIENCE: Duration = Duration::from_secs(2);

/// Whole-line edits that turn `old` into `new`.
pub fn between(old: &str, new: &str) -> Edits {
    let (head, tail) = common_lines(old, new);
    let (old_part, new_part) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    let old_lines: Vec<&str> = lines::split(old_part).collect();
    let new_lines: Vec<&str> = lines::split(new_part).collect();
    let (old_starts, new_starts) = (starts(&old_lines, head), starts(&new_lines, head));
    let mut edits = Edits::default();
    for (from, to) in changed_runs(&old_lines, &new_lines) {
        edits.push(
            old_starts[from.start]..old_starts[from.end],
            &new[new_starts[to.start]..new_starts[to.end]],
        );
    }
    edits
}

fn starts(lines: &[&str], first: usize) -> Vec<usize> {
    let ends = lines.iter().scan(first, |at, line| {
        *at += line.len();
        Some(*at)
    });
    std::iter::once(first).chain(ends).collect()
}

/// The runs of items that differ, as indexes into `old` and `new`. Between runs they are equal.
pub fn changed_runs(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    // An item that one side lacks cannot match, and leaving those out makes most diffs linear.
    let mut ids = HashMap::with_capacity_and_hasher(old.len(), Xxh3DefaultBuilder);
    let old_ids: Vec<usize> =
        old.iter().enumerate().map(|(index, item)| *ids.entry(*item).or_insert(index)).collect();
    let (new_at, new_ids): (Vec<usize>, Vec<usize>) =
        new.iter().enumerate().filter_map(|(index, item)| Some((index, *ids.get(item)?))).unzip();
    let mut shared = vec![false; old.len()];
    new_ids.iter().for_each(|id| shared[*id] = true);
    let (old_at, old_ids): (Vec<usize>, Vec<usize>) =
        old_ids.into_iter().enumerate().filter(|(_, id)| shared[*id]).unzip();

    let ops =
        capture_diff_slices_deadline(Algorithm::Myers, &old_ids, &new_ids, Some(Instant::now() + PATIENCE));
    let matched = ops
        .iter()
        .filter(|op| op.tag() == DiffTag::Equal)
        .flat_map(|op| op.old_range().zip(op.new_range()))
        .map(|(from, to)| (old_at[from], new_at[to]));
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

/// How many bytes `a` and `b` share at the start, and then at the end.
pub fn common_bytes(a: &[u8], b: &[u8]) -> (usize, usize) {
    const STRIDE: usize = 64;
    let strides = a.chunks_exact(STRIDE).zip(b.chunks_exact(STRIDE)).take_while(|(a, b)| a == b).count();
    let mut head = strides * STRIDE;
    head += a[head..].iter().zip(&b[head..]).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[head..], &b[head..]);
    let strides = a.rchunks_exact(STRIDE).zip(b.rchunks_exact(STRIDE)).take_while(|(a, b)| a == b).count();
    let mut tail = strides * STRIDE;
    tail += a.iter().rev().skip(tail).zip(b.iter().rev().skip(tail)).take_while(|(a, b)| a == b).count();
    (head, tail)
}

/// As `common_bytes`, never splitting a character or a CRLF.
pub fn common_chars(a: &str, b: &str) -> (usize, usize) {
    let whole = |text: &str, at: usize| {
        text.is_char_boundary(at) && !(text[..at].ends_with('\r') && text[at..].starts_with('\n'))
    };
    let (mut head, mut tail) = common_bytes(a.as_bytes(), b.as_bytes());
    while !(whole(a, head) && whole(b, head)) {
        head -= 1;
    }
    while !(whole(a, a.len() - tail) && whole(b, b.len() - tail)) {
        tail -= 1;
    }
    (head, tail)
}

/// As `common_bytes`, in whole lines.
pub fn common_lines(a: &str, b: &str) -> (usize, usize) {
    if a == b {
        return (a.len(), 0);
    }
    let head = lines::start(a, common_bytes(a.as_bytes(), b.as_bytes()).0);
    let (a, b) = (&a[head..], &b[head..]);
    let tail = a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count();
    let starts_line = |text: &str| tail == text.len() || text.as_bytes()[text.len() - tail - 1] == b'\n';
    if starts_line(a) && starts_line(b) {
        return (head, tail);
    }
    (head, a.len() - lines::next_start(a, a.len() - tail))
}
