//! Tells how much of an edit a later text still has.

use super::rebase::rebase;
use crate::text::Edits;
use crate::text::endings::same_lines;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trace {
    Whole,
    /// Its lines have changed further.
    Altered,
    Partly,
    None,
}

pub fn trace(base: &str, edits: &Edits, text: &str) -> Trace {
    match rebase(base, edits, text) {
        Ok(left) if left.edits.is_empty() => Trace::Whole,
        _ if base != text && same_lines(&edits.apply(base), text) => Trace::Whole,
        Ok(left) if left.partly_there => Trace::Partly,
        Ok(_) => Trace::None,
        Err(_) => Trace::Altered,
    }
}
