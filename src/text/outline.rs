//! An outline stands in for a text that is too costly to store: it has each line's length and hash.
//!
//! With a later state of the same file, it gives the text back as far as that still has its lines, which is
//! all that rebasing needs. `docs/undo.md` has the format.

use std::collections::HashMap;

use memchr::memchr_iter;
use xxhash_rust::xxh3::xxh3_64;

use super::{Edits, leb128, lines};

/// Lines farther than this from every edit say nothing about where an edit belongs.
const REACH_BYTES: usize = 16 << 10;
const MOST_LINE_BYTES: usize = 1 << 20;
const ENDINGS: [&str; 3] = ["", "\n", "\r\n"];
/// It takes the place of an ending's index, for whole lines that were left out.
const GAP: usize = 3;

fn hash(content: &[u8]) -> [u8; 4] {
    (xxh3_64(content) as u32).to_le_bytes()
}

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    /// The start of a line that goes on in the next piece, unless it is too long.
    partial: Vec<u8>,
    partial_len: usize,
}

impl Writer<'_> {
    #[inline]
    fn line(out: &mut Vec<u8>, line: &[u8]) {
        let ending = if line.ends_with(b"\r\n") { 2 } else { usize::from(line.ends_with(b"\n")) };
        let content = &line[..line.len() - ending];
        leb128::push(out, content.len() << 2 | ending);
        out.extend_from_slice(&hash(content));
    }

    fn gap(&mut self, len: usize) {
        leb128::push(self.out, len << 2 | GAP);
    }

    fn extend_line(&mut self, part: &[u8]) {
        self.partial_len += part.len();
        if self.partial_len <= MOST_LINE_BYTES {
            self.partial.extend_from_slice(part);
        }
    }

    fn end_line(&mut self) {
        match std::mem::take(&mut self.partial_len) {
            0 => {}
            len if len > MOST_LINE_BYTES => self.gap(len),
            _ => Self::line(self.out, &self.partial),
        }
        self.partial.clear();
    }

    fn text(&mut self, piece: &str) {
        let (piece, mut start) = (piece.as_bytes(), 0);
        for end in memchr_iter(b'\n', piece) {
            let line = &piece[std::mem::replace(&mut start, end + 1)..=end];
            if self.partial_len == 0 {
                Self::line(self.out, line);
            } else {
                self.extend_line(line);
                self.end_line();
            }
        }
        self.extend_line(&piece[start..]);
    }
}

/// Appends the outline of `old` with `edits` applied.
pub fn write(out: &mut Vec<u8>, old: &str, edits: &Edits) {
    let mut writer = Writer { out, partial: Vec::new(), partial_len: 0 };
    for piece in edits.pieces(old) {
        let far = (piece.len() > 2 * REACH_BYTES)
            .then(|| lines::next_start(piece, REACH_BYTES)..lines::start(piece, piece.len() - REACH_BYTES));
        match far.filter(|far| !far.is_empty()) {
            None => writer.text(piece),
            Some(far) => {
                writer.text(&piece[..far.start]);
                writer.gap(far.len());
                writer.text(&piece[far.end..]);
            }
        }
    }
    writer.end_line();
}

/// The outlined text, with NUL characters in each line that `current` lacks. `None` for a damaged outline.
pub fn restore(mut outline: &[u8], current: &str) -> Option<String> {
    let contents = lines::split(current).map(lines::content);
    let known: HashMap<(usize, [u8; 4]), &str, foldhash::fast::RandomState> =
        contents.map(|content| ((content.len(), hash(content.as_bytes())), content)).collect();
    let mut text = String::with_capacity(current.len());
    while !outline.is_empty() {
        let number = leb128::take(&mut outline)?;
        let (len, content, ending) = match (number >> 2, number & 3) {
            (len, GAP) => (len.checked_sub(1)?, None, "\n"),
            (len, ending) => {
                (len, known.get(&(len, outline.split_off(..4)?.try_into().ok()?)), ENDINGS[ending])
            }
        };
        match content {
            Some(content) => text.push_str(content),
            None => text.extend(std::iter::repeat_n('\0', len)),
        }
        text.push_str(ending);
    }
    Some(text)
}
