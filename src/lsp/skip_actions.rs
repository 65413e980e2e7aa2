//! Which match `Skip this match` means, in the panel and in a diff.

use std::ops::Range;

/// The titles and results of skipping at the ends of `selection` in `text`. LSP does not say at which end the
/// cursor is, and in Helix every motion selects, so the person picks where the ends mean two matches.
pub fn at_ends<Skip: PartialEq>(
    text: &str,
    selection: &Range<usize>,
    skip_at: impl Fn(usize) -> Option<Skip>,
) -> Vec<(&'static str, Skip)> {
    let ends = [selection.start, selection.end.saturating_sub(1).max(selection.start)];
    match ends.map(|end| skip_at(text.floor_char_boundary(end))) {
        [Some(first), Some(last)] if first != last => {
            vec![("Skip the last selected match", last), ("Skip the first selected match", first)]
        }
        [first, last] => Vec::from_iter(first.or(last).map(|skip| ("Skip this match", skip))),
    }
}
