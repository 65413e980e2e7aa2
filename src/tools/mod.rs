//! The three tools: parameters and text in, edits or a failure out. No I/O.

pub mod pattern;
