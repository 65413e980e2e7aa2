//! Text and changes to it, as plain values. Nothing here knows of files or protocols.

pub mod diff;
mod edits;
pub mod endings;
pub mod lines;
pub mod words;

pub use edits::{Edit, Edits};
