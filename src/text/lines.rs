//! Lines by byte offset. A line ends at LF; a lone CR is an ordinary character.

use memchr::{memchr, memchr_iter, memrchr};

/// The lines of `text`, each with its ending.
pub fn split(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (line, after) = rest.split_at(next_start(rest, 0));
        rest = after;
        (!line.is_empty()).then_some(line)
    })
}

/// `line` without its LF or CRLF.
pub fn content(line: &str) -> &str {
    line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}

/// The LF or CRLF that ends `line`, or nothing.
pub fn ending(line: &str) -> &str {
    &line[content(line).len()..]
}

pub fn count_breaks(text: &str) -> usize {
    memchr_iter(b'\n', text.as_bytes()).count()
}

/// How many lines `text` has. A final break starts no new one.
pub fn count(text: &str) -> usize {
    count_breaks(text) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// Where the line that holds `offset` starts.
pub fn start(text: &str, offset: usize) -> usize {
    memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

/// Where the line after the one that holds `offset` starts, or the end of `text`.
pub fn next_start(text: &str, offset: usize) -> usize {
    memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at + 1)
}

/// Where line `index` (from 0) starts, or the end of `text`.
pub fn offset_of(text: &str, index: usize) -> usize {
    match index.checked_sub(1) {
        None => 0,
        Some(breaks) => memchr_iter(b'\n', text.as_bytes()).nth(breaks).map_or(text.len(), |at| at + 1),
    }
}

pub fn are_several(text: &str) -> bool {
    next_start(text, 0) < text.len()
}

pub fn is_start(text: &str, offset: usize) -> bool {
    offset == 0 || text.as_bytes()[offset - 1] == b'\n'
}

/// Numbers offsets that come in rising order, reading the text once.
pub struct Numbering<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> Numbering<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    /// The number, from 1, of the line that holds `offset`.
    pub fn line_at(&mut self, offset: usize) -> usize {
        self.line += memchr_iter(b'\n', &self.text.as_bytes()[self.offset..offset]).count();
        self.offset = offset;
        self.line
    }
}

/// The number, from 1, of the line that reads `wanted` and is nearest to the line `number`, or else that number.
pub fn nearest_like(text: &str, wanted: &str, number: usize) -> usize {
    let alike = text.lines().zip(1..).filter(|(line, _)| line.trim() == wanted.trim());
    alike.map(|(_, at)| at).min_by_key(|at: &usize| at.abs_diff(number)).unwrap_or(number)
}
