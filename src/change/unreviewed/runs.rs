//! Finds the runs of lines that differ between two texts, so that each lies in the code that was changed.

use std::ops::Range;

use crate::change::rebase::line_map::LineMap;
use crate::change::rebase::outline::Outline;
use crate::text::diff;
use crate::text::endings::to_lf;

/// Lines this far from every change have no say in where one lies.
pub const MARGIN: usize = 1000;

/// Lines of the old text, and those that stand in their place.
type Run = (Range<usize>, Range<usize>);

/// The shortest diff takes the end of one function for the end of its look-alike. Whatever is then written between the
/// two would be carried into the wrong one, so lines are paired by their blocks first.
pub fn changed_lines(old: &[&str], new: &[&str]) -> Vec<Run> {
    let shortest = shortest_runs(old, new, (0..old.len(), 0..new.len()));
    if shortest.iter().all(|(from, to)| from.len() <= 1 && to.len() <= 1) {
        return shortest;
    }
    let head = shortest[0].0.start.saturating_sub(MARGIN);
    let tail = (old.len() - shortest[shortest.len() - 1].0.end).saturating_sub(MARGIN);
    let end = (old.len() - tail, new.len() - tail);
    let Some(pairs) = pairs_in_order(&old[head..end.0], &new[head..end.1]) else { return shortest };
    let (mut runs, mut next) = (Vec::new(), (head, head));
    for (from, to) in pairs.into_iter().map(|(from, to)| (head + from, head + to)).chain([end]) {
        if (from, to) != next {
            runs.extend(shortest_runs(old, new, (next.0..from, next.1..to)));
        }
        next = (from + 1, to + 1);
    }
    runs
}

/// `None` where code has moved.
fn pairs_in_order(old: &[&str], new: &[&str]) -> Option<Vec<(usize, usize)>> {
    let texts = [old, new].map(|lines| lines.concat());
    let texts = texts.each_ref().map(|text| to_lf(text));
    let [from, to] = &Outline::of(texts.each_ref().map(|text| &**text));
    let map = LineMap::between(from, to);
    let pairs: Vec<_> = map.filled_pairs().filter(|(from, to)| old[*from] == new[*to]).collect();
    pairs.is_sorted_by_key(|pair| pair.1).then_some(pairs)
}

/// The runs within `part`, at no cost for an equal start and end.
fn shortest_runs(old: &[&str], new: &[&str], part: Run) -> Vec<Run> {
    let (old, new) = (&old[part.0.clone()], &new[part.1.clone()]);
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let shifted = |range: Range<usize>, start: usize| range.start + start + head..range.end + start + head;
    let runs = diff::changed_runs(&old[head..old.len() - tail], &new[head..new.len() - tail]);
    runs.into_iter().map(|(from, to)| (shifted(from, part.0.start), shifted(to, part.1.start))).collect()
}
