//! Finds excerpts of one text in another.

use std::ops::Range;

use foldhash::HashMap;

use super::outline::Outline;

/// Excerpts are looked up by this many lines, so that one pass over the text finds them all.
const KEY_LINES: usize = 8;
/// How many comparisons one excerpt, or one line of the text, is worth.
const TRIES: usize = 64;

/// For each excerpt of `old`, the line of `new` where it stands whole. Equal excerpts go in order, and
/// only if `new` has as many of them.
pub fn find_whole(old: &Outline, excerpts: &[Range<usize>], new: &Outline) -> Vec<Option<usize>> {
    let mut copies: HashMap<&[u32], Vec<usize>> = HashMap::default();
    for (index, excerpt) in excerpts.iter().enumerate() {
        copies.entry(&old.ids[excerpt.clone()]).or_default().push(index);
    }
    let key = |ids: &'_ [u32]| ids.len().min(KEY_LINES);
    let mut starts: HashMap<&[u32], Vec<usize>> =
        copies.keys().map(|ids| (&ids[..key(ids)], Vec::new())).collect();
    for length in (1..=KEY_LINES).filter(|length| copies.keys().any(|ids| key(ids) == *length)) {
        for (start, window) in new.ids.windows(length).enumerate() {
            if let Some(starts) = starts.get_mut(window) {
                starts.push(start);
            }
        }
    }
    let mut places = vec![None; excerpts.len()];
    for (ids, indexes) in &copies {
        let starts = &starts[&ids[..key(ids)]];
        if starts.len() > TRIES * indexes.len().max(new.len() / (copies.len() * ids.len())) {
            continue;
        }
        let found: Vec<usize> =
            starts.iter().copied().filter(|start| new.ids[*start..].starts_with(ids)).collect();
        if found.len() == indexes.len() {
            indexes.iter().zip(found).for_each(|(index, start)| places[*index] = Some(start));
        }
    }
    places
}
