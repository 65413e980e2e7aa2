//! Searches the parts of a large text at the same time.
//!
//! Whether a match starts at a place depends only on the text, which every thread sees whole. So a
//! part's matches are the true ones unless an earlier match runs into the part, and then it is redone.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::backtrack::STACK_BYTES;
use super::meter::{Meter, Stop};
use super::search::{Match, Query};

const LEAST_PART_BYTES: usize = 256 << 10;
const MOST_PARTS: usize = 8;
/// A part that needs more is redone alone.
const SPECULATIVE_STACK_BYTES: usize = 8 << 20;
/// How far to look for the start of a line, which few matches run across.
const LINE_SEARCH_BYTES: usize = 4 << 10;

/// Folds the matches of each part into a value of its own, and gives these in order.
pub fn fold<T: Default + Send>(
    query: Query,
    meter: &mut Meter,
    add: impl Fn(&mut T, &Match) -> Result<(), Stop> + Sync,
) -> Result<Vec<T>, Stop> {
    let search = |starts: Range<usize>, stack_bytes: usize, meter: &mut Meter| {
        let mut folded = T::default();
        let resume = query.each_match(starts, stack_bytes, meter, |found| add(&mut folded, found))?;
        Ok::<_, Stop>((folded, resume))
    };
    if query.engines.is_anchored || count(query.text) == 1 {
        let last_start = if query.engines.is_anchored { 0 } else { query.text.len() };
        return Ok(vec![search(0..last_start + 1, STACK_BYTES, meter)?.0]);
    }
    let parts = split(query.text);
    let abandoned = AtomicBool::new(false);
    let guess = |part: &Range<usize>| {
        let guess = search(part.clone(), SPECULATIVE_STACK_BYTES, &mut meter.for_speculation(&abandoned));
        // A thread that began inside a match may be stuck on work that the true search never meets.
        if !matches!(guess, Ok((_, resume)) if resume == part.end) {
            abandoned.store(true, Relaxed);
        }
        guess
    };
    let guesses: Vec<_> = parts.par_iter().map(guess).collect();

    let (mut results, mut from) = (Vec::new(), 0);
    for (part, guess) in parts.into_iter().zip(guesses) {
        let (folded, resume) = match guess {
            Ok(_) | Err(Stop::ResultTooLarge | Stop::OutOfMemory) if from == part.start => guess?,
            _ => search(from..part.end, STACK_BYTES, meter)?,
        };
        results.push(folded);
        from = resume;
    }
    Ok(results)
}

pub fn count(text: &str) -> usize {
    match text.len() / LEAST_PART_BYTES {
        0 | 1 => 1,
        most => most.min(MOST_PARTS).min(rayon::current_num_threads()),
    }
}

/// The places at which a match can start, the end of the text among them, in ranges.
fn split(text: &str) -> Vec<Range<usize>> {
    let count = count(text);
    let edge = |index: usize| match index {
        0 => 0,
        _ if index == count => text.len() + 1,
        _ => {
            let near = text.ceil_char_boundary(text.len() / count * index);
            let line_end = memchr::memchr(b'\n', &text.as_bytes()[near..near + LINE_SEARCH_BYTES]);
            line_end.map_or(near, |offset| near + offset + 1)
        }
    };
    (0..count).map(|index| edge(index)..edge(index + 1)).collect()
}
