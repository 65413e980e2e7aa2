//! What an editor needs to move round in a diff or a list of matches: its parts, and the way to their source.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use crate::text::words::shortened;

const MOST_QUOTED_CHARS: usize = 60;

/// A file, or one hunk or match of it.
pub struct Part {
    pub name: String,
    /// Its lines in the diff or the list, from 0.
    pub lines: Range<usize>,
    pub parts: Vec<Part>,
}

impl Part {
    /// Some editors show no nesting, so the name has the file's too. `line` counts from 1.
    pub(super) fn of_change(file: &str, line: usize, text: &str, lines: Range<usize>) -> Self {
        let name = format!("{file}:{line}: {}", shortened(text.trim(), MOST_QUOTED_CHARS));
        Self { name, lines, parts: Vec::new() }
    }
}

/// A byte of a file, in the text that it had when the diff or the list was made.
pub struct SourcePlace {
    pub path: PathBuf,
    pub text: Arc<String>,
    pub offset: usize,
}
