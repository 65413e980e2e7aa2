//! A change to whole lines, before and after it is carried over.

use std::borrow::Cow;
use std::ops::Range;

use super::outline::{Outline, indent_of};
use crate::text::hunks::{LineGroup, line_groups};
use crate::text::{Edits, lines};

/// A run of whole lines that the edits change.
#[derive(Clone)]
pub struct Block<'a> {
    /// Lines of the base.
    pub old: Range<usize>,
    /// Lines of the base after the edits.
    pub new: Range<usize>,
    pub text: &'a str,
    /// The lines of the base that its edits cover, changed or not.
    pub covered: Range<usize>,
}

impl Block<'_> {
    /// The indentation of its first new line that is not blank.
    pub fn indent(&self) -> Option<usize> {
        lines::split(self.text).find_map(indent_of)
    }
}

/// Edits that share lines, and the indexes of their blocks.
pub type Group = (LineGroup, Range<usize>);

/// The blocks of `edits`, which turn `base` into `result`.
pub fn blocks<'a>(base: &Outline, edits: &Edits, result: &Outline<'a>) -> (Vec<Block<'a>>, Vec<Group>) {
    let (mut blocks, mut groups, mut last_ends) = (Vec::new(), Vec::new(), (0, 0));
    line_groups(base.text, edits, |group, changed| {
        let (first, covered) = (blocks.len(), base.lines(group.bytes.clone()));
        for block in changed {
            let old = base.lines(block.range.clone());
            let start = last_ends.1 + old.start - last_ends.0;
            let new = start..start + lines::count(block.text);
            last_ends = (old.end, new.end);
            blocks.push(Block { old, text: result.slice(new.clone()), new, covered: covered.clone() });
        }
        groups.push((group, first..blocks.len()));
    });
    (blocks, groups)
}

/// New text for whole lines of the current text.
pub struct Piece<'a> {
    pub bytes: Range<usize>,
    pub text: Cow<'a, str>,
    /// The index of the block that it carries over, or `None` for a clash.
    pub block: Option<usize>,
}
