//! Tells which new line of a changed run replaces which old one.

use super::{Edit, diff, lines};

/// Longer runs are paired in order, as comparing every line with every other would take too long.
const MOST_COMPARISONS: usize = 10_000;

/// `change`, which replaces whole lines of `old`, as changes of at most one line each.
pub fn line_by_line<'a>(old: &str, change: Edit<'a>) -> Vec<Edit<'a>> {
    let replaced = &old[change.range.clone()];
    if !lines::are_several(replaced) && !lines::are_several(change.text) {
        return vec![change];
    }
    let (from, to): (Vec<&str>, Vec<&str>) =
        (lines::split(replaced).collect(), lines::split(change.text).collect());
    let width = to.len() + 1;
    // For each pair of positions, the best score of the lines from there on.
    let mut best = Vec::new();
    if from.len().saturating_mul(to.len()) <= MOST_COMPARISONS {
        best.resize((from.len() + 1) * width, 0);
        for (row, column) in
            (0..from.len()).rev().flat_map(|row| (0..to.len()).rev().map(move |column| (row, column)))
        {
            let cell = row * width + column;
            let paired = best[cell + width + 1] + score(from[row], to[column]);
            best[cell] = paired.max(best[cell + width]).max(best[cell + 1]);
        }
    }
    let (mut steps, mut row, mut column, mut at) = (Vec::new(), 0, 0, change.range.start);
    while row < from.len() || column < to.len() {
        let cell = row * width + column;
        let (removes, adds) = match (from.get(row), to.get(column)) {
            (Some(old), Some(new))
                if !best.is_empty() && best[cell] != best[cell + width + 1] + score(old, new) =>
            {
                (best[cell] == best[cell + width], best[cell] != best[cell + width])
            }
            (old, new) => (old.is_some(), new.is_some()),
        };
        let end = if removes { at + from[row].len() } else { at };
        steps.push(Edit { range: at..end, text: if adds { to[column] } else { "" } });
        (row, column, at) = (row + usize::from(removes), column + usize::from(adds), end);
    }
    steps
}

/// Any pair is better than none, and lines that start and end alike are better still.
fn score(old: &str, new: &str) -> usize {
    let (old, new) = (old.trim(), new.trim());
    let (head, tail) = diff::common_chars(old, new);
    1 + 16 * (head + tail) / (old.len() + new.len()).max(1)
}
