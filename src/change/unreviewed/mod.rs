//! A text with the lines in it that agents have changed and no person has reviewed.

mod alignment;
mod essence;
mod follow;
mod marked;
mod runs;

pub use self::follow::{Followed, follow};
pub use self::marked::{Certainty, Hunk, MarkedText, Origin, old_text};
