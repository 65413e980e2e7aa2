//! Finds excerpts of one text in another.

use std::ops::Range;

use foldhash::HashMap;

use super::Matcher;
use super::alignment::Pair;
use crate::change::rebase::outline::Outline;

impl Matcher<'_, '_> {
    /// Matches an old text of which only excerpts are known. What is unique in those may have a twin
    /// in the rest, so each has to be found whole, or by unique lines that all agree.
    pub(super) fn match_excerpts(&mut self) {
        let (old, new) = (self.map.old, self.map.new);
        self.in_scope.count([(old, 0..old.len()), (new, 0..new.len())]);
        let lines: Vec<usize> = (0..old.len()).collect();
        let excerpts: Vec<Range<usize>> = lines
            .split(|line| old.is_unknown(*line))
            .filter_map(|lines| Some(*lines.first()?..lines.last()? + 1))
            .collect();
        for (excerpt, place) in excerpts.iter().zip(find_whole(old, &excerpts, new)) {
            match place {
                Some(start) => excerpt.clone().zip(start..).for_each(|pair| self.map.pair(pair)),
                None => self.match_changed_excerpt(excerpt.clone()),
            }
        }
    }

    fn match_changed_excerpt(&mut self, excerpt: Range<usize>) {
        let (old, new) = (self.map.old, self.map.new);
        let mut unique: Vec<Pair> =
            excerpt.clone().filter_map(|line| Some((line, self.in_text.unique(old.ids[line])?))).collect();
        // A line that was removed may have a twin far away.
        let mut places: Vec<usize> = unique.iter().map(|pair| pair.1).collect();
        places.sort_unstable();
        unique.retain(|pair| pair.1.abs_diff(places[places.len() / 2]) <= 3 * excerpt.len());
        let (Some(first), Some(last)) = (unique.first(), unique.last()) else { return };
        if !unique.is_sorted_by_key(|pair| pair.1) || 3 * unique.len() < 2 * places.len() {
            return;
        }
        let start = if excerpt.start == 0 { 0 } else { first.1.saturating_sub(first.0 - excerpt.start) };
        let end =
            if excerpt.end == old.len() { new.len() } else { new.len().min(last.1 + excerpt.end - last.0) };
        let pairs = self.align((excerpt.clone(), start..end), 0);
        // A line or two in common is chance.
        if 2 * pairs.len() < excerpt.len() {
            pairs.into_iter().for_each(|pair| self.map.unpair(pair.0));
        }
    }
}

/// Excerpts are looked up by this many lines, so that one pass over the text finds them all.
const KEY_LINES: usize = 8;
/// How many comparisons one excerpt, or one line of the text, is worth.
const TRIES: usize = 64;

/// For each excerpt of `old`, the line of `new` where it stands whole, if neither text has it twice. Only
/// the unknown lines could tell two equal excerpts apart.
fn find_whole(old: &Outline, excerpts: &[Range<usize>], new: &Outline) -> Vec<Option<usize>> {
    let wanted: Vec<&[u32]> = excerpts.iter().map(|excerpt| &old.ids[excerpt.clone()]).collect();
    let (in_old, in_new) = (only_places(&wanted, &old.ids), only_places(&wanted, &new.ids));
    in_old.into_iter().zip(in_new).map(|(in_old, in_new)| in_old.and(in_new)).collect()
}

/// Where each of `wanted` starts in `text`, if it is there just once.
fn only_places(wanted: &[&[u32]], text: &[u32]) -> Vec<Option<usize>> {
    let key = |ids: &'_ [u32]| ids.len().min(KEY_LINES);
    let mut starts: HashMap<&[u32], Vec<usize>> =
        wanted.iter().map(|ids| (&ids[..key(ids)], Vec::new())).collect();
    for length in (1..=KEY_LINES).filter(|length| wanted.iter().any(|ids| key(ids) == *length)) {
        for (start, window) in text.windows(length).enumerate() {
            if let Some(starts) = starts.get_mut(window) {
                starts.push(start);
            }
        }
    }
    let place = |ids: &&[u32]| {
        let starts = &starts[&ids[..key(ids)]];
        if starts.len() > TRIES * (text.len() / (wanted.len() * ids.len())).max(1) {
            return None;
        }
        let mut found = starts.iter().copied().filter(|start| text[*start..].starts_with(ids));
        found.next().filter(|_| found.next().is_none())
    };
    wanted.iter().map(place).collect()
}
