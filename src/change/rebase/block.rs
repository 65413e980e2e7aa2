//! A change to whole lines, before and after it is carried over.

use std::borrow::Cow;
use std::ops::Range;

use super::outline::indent_of;
use crate::text::lines;

/// A run of whole lines that the edits change.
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

/// New text for whole lines of the current text.
pub struct Piece<'a> {
    pub bytes: Range<usize>,
    pub text: Cow<'a, str>,
    /// The index of the block that it carries over, or `None` for a clash.
    pub block: Option<usize>,
}
