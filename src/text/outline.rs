//! An outline stands in for a text that is too costly to store: it has each line's length, hash and indent.
//!
//! With a later state of the same file, it gives the text back as far as that still has its lines, which is
//! all that rebasing needs. `docs/undo.md` has the format.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::{Edits, leb128, lines};

/// Lines farther than this from every edit say nothing about where an edit belongs.
const REACH_BYTES: usize = 16 << 10;
/// Beyond this, hashing the lines would take longer than the edit.
const MOST_OUTLINED_BYTES: usize = 16 << 20;
const MOST_LINE_BYTES: usize = 1 << 20;
const ENDINGS: [&str; 3] = ["", "\n", "\r\n"];
/// It takes the place of an ending's index, for whole lines that were left out.
const GAP: usize = 3;

#[inline]
fn hash(content: &[u8]) -> [u8; 4] {
    (xxh3_64(content) as u32).to_le_bytes()
}

/// Calls `found` with the offset of each LF. For lines as short as code has, this beats a `memchr` for each.
fn for_each_break(text: &[u8], mut found: impl FnMut(usize)) {
    let (blocks, rest) = text.as_chunks::<64>();
    for (index, block) in blocks.iter().enumerate() {
        let flags = block.map(|byte| u8::from(byte == b'\n'));
        // The product has the eight flags of a word as the bits of its top byte.
        let bits = |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut breaks = flags.as_chunks().0.iter().rfold(0, |breaks, word| breaks << 8 | bits(word));
        while breaks != 0 {
            found(64 * index + breaks.trailing_zeros() as usize);
            breaks &= breaks - 1;
        }
    }
    memchr::memchr_iter(b'\n', rest).for_each(|at| found(64 * blocks.len() + at));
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
        let [a, b, c, d] = hash(content);
        let indent = content.iter().take(127).take_while(|byte| matches!(byte, b' ' | b'\t')).count() as u8;
        out.extend_from_slice(&[a, b, c, d, indent << 1 | u8::from(content.starts_with(b"\t"))]);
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
        for_each_break(piece, |end| {
            let line = &piece[std::mem::replace(&mut start, end + 1)..=end];
            if self.partial_len == 0 {
                Self::line(self.out, line);
            } else {
                self.extend_line(line);
                self.end_line();
            }
        });
        self.extend_line(&piece[start..]);
    }
}

/// How much of `old` can be near one of `edits`.
pub fn most_bytes_read(old: &str, edits: &Edits) -> usize {
    old.len().min(edits.len().saturating_mul(2 * REACH_BYTES))
}

/// Appends the outline of `old` with `edits` applied, unless too much of the text is near an edit.
pub fn write(out: &mut Vec<u8>, old: &str, edits: &Edits) {
    let bytes = most_bytes_read(old, edits);
    if bytes > MOST_OUTLINED_BYTES {
        return;
    }
    out.reserve(bytes / 5);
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

/// Appends a line of `len` bytes in place of one that is gone. It keeps the indent, which tells whose the lines below are.
fn push_stand_in(text: &mut String, len: usize, hash: [u8; 4], indent: u8) {
    let (blank, width) = (if indent & 1 == 1 { '\t' } else { ' ' }, len.min((indent >> 1).into()));
    text.extend(std::iter::repeat_n(blank, width));
    // Control characters spell the hash, so that equal lines stay equal and match no real one.
    let digit = |place: usize| char::from(1 + (u32::from_le_bytes(hash) >> (place % 11 * 3)) as u8 % 8);
    text.extend((0..len - width).map(digit));
}

/// The outlined text, with a stand-in for each line that `current` lacks, and a line of NUL characters for
/// each gap. `None` for a damaged outline.
pub fn restore(mut outline: &[u8], current: &str) -> Option<String> {
    let contents = lines::split(current).map(lines::content);
    let known: HashMap<(usize, [u8; 4]), &str, foldhash::fast::RandomState> =
        contents.map(|content| ((content.len(), hash(content.as_bytes())), content)).collect();
    let mut text = String::with_capacity(current.len());
    while !outline.is_empty() {
        let number = leb128::take(&mut outline)?;
        let (len, ending) = (number >> 2, number & 3);
        if ending == GAP {
            text.extend(std::iter::repeat_n('\0', len.checked_sub(1)?).chain(['\n']));
            continue;
        }
        let [hash @ .., indent] = <[u8; 5]>::try_from(outline.split_off(..5)?).ok()?;
        match known.get(&(len, hash)) {
            Some(content) => text.push_str(content),
            None => push_stand_in(&mut text, len, hash, indent),
        }
        text.push_str(ENDINGS[ending]);
    }
    Some(text)
}
