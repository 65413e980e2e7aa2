//! Text and changes to it, as plain values. Nothing here knows of files or protocols.

pub mod diff;
mod digest;
mod edits;
pub mod endings;
pub mod hunks;
pub mod leb128;
pub mod lines;
pub mod markers;
pub mod names;
pub mod outline;
pub mod pairing;
pub mod positions;
pub mod words;

pub use digest::Digest;
pub use edits::{Edit, Edits};

pub const BOM: &str = "\u{feff}";
