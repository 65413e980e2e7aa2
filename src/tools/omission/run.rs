//! Puts a lost run of lines together again. A diff splits it wherever one of its lines, such as
//! a brace or a blank one, also stands in the new text next to it.

use std::ops::Range;

use super::filled;
use crate::text::{Edit, Edits, lines};

const MOST_GAP_LINES: usize = 8;
/// On each side. The bound keeps the check linear.
const MOST_REWRITES: usize = 8;

pub struct Run<'a> {
    /// Bytes of the old text.
    pub range: Range<usize>,
    /// The new text of the neighbours that were joined.
    pub brought: Vec<&'a str>,
}

impl<'a> Run<'a> {
    /// Edit `index` with the neighbours that mostly delete, or with `any_neighbour` those that rewrite too.
    pub fn round(old: &str, edits: &'a Edits, index: usize, any_neighbour: bool) -> Self {
        let mut run = Self { range: edits.get(index).range, brought: Vec::new() };
        run.join(old, (0..index).rev().map(|other| edits.get(other)), any_neighbour);
        run.join(old, (index + 1..edits.len()).map(|other| edits.get(other)), any_neighbour);
        run
    }

    fn join(&mut self, old: &str, neighbours: impl Iterator<Item = Edit<'a>>, any_neighbour: bool) {
        let most = self.brought.len() + if any_neighbour { MOST_REWRITES } else { 1 };
        for Edit { range, text } in neighbours {
            let gap = &old[range.end.min(self.range.end)..range.start.max(self.range.start)];
            let deleted = &old[range.clone()];
            if self.brought.len() == most
                || (!any_neighbour && deleted.len() <= 2 * text.len())
                || lines::split(gap).nth(MOST_GAP_LINES).is_some()
                || !filled(gap).all(|line| line.len() <= 3 || deleted.contains(line))
            {
                return;
            }
            self.range = range.start.min(self.range.start)..range.end.max(self.range.end);
            self.brought.extend(Some(text).filter(|text| !text.trim().is_empty()));
        }
    }
}
