//! Line and column positions, counted as an editor counts them.

use ropey::{LineType, Rope};
use serde::{Deserialize, Serialize};

/// Both from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Units {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counting {
    pub units: Units,
    /// Neovim and Helix take a lone CR for text, whatever the protocol says.
    pub lone_cr_is_text: bool,
    /// In a buffer of mixed endings, Neovim takes the CR of a CRLF for the line's last character.
    pub every_cr_is_text: bool,
}

impl Counting {
    fn line_type(self) -> LineType {
        if self.lone_cr_is_text { LineType::LF } else { LineType::LF_CR }
    }

    fn units_before(self, rope: &Rope, offset: usize) -> usize {
        match self.units {
            Units::Utf8 => offset,
            Units::Utf16 => rope.byte_to_utf16_idx(offset),
            Units::Utf32 => rope.byte_to_char_idx(offset),
        }
    }

    pub fn position(self, rope: &Rope, offset: usize) -> Position {
        let line = rope.byte_to_line_idx(offset, self.line_type());
        let start = rope.line_to_byte_idx(line, self.line_type());
        Position { line, character: self.units_before(rope, offset) - self.units_before(rope, start) }
    }

    /// A column past its line's end means that end, and the line after the last means the end of
    /// the text. `None` for a later line, or a column inside a character.
    pub fn offset(self, rope: &Rope, position: Position) -> Option<usize> {
        let line_count = rope.len_lines(self.line_type());
        if position.line >= line_count {
            return (position.line == line_count).then_some(rope.len());
        }
        let start = rope.line_to_byte_idx(position.line, self.line_type());
        let mut end = rope.line_to_byte_idx(position.line + 1, self.line_type());
        if position.line + 1 < line_count {
            end -= 1;
            let crlf = end > start && rope.byte(end) == b'\n' && rope.byte(end - 1) == b'\r';
            end -= usize::from(crlf && !self.every_cr_is_text);
        }
        let wanted = self.units_before(rope, start).saturating_add(position.character);
        if wanted >= self.units_before(rope, end) {
            return Some(end);
        }
        let offset = match self.units {
            Units::Utf8 => rope.floor_char_boundary(wanted),
            Units::Utf16 => rope.utf16_to_byte_idx(wanted),
            Units::Utf32 => rope.char_to_byte_idx(wanted),
        };
        (self.units_before(rope, offset) == wanted).then_some(offset)
    }

    pub fn range(self, rope: &Rope, span: Span) -> Option<std::ops::Range<usize>> {
        let start = self.offset(rope, span.start)?;
        let end = if span.end == span.start { start } else { self.offset(rope, span.end)? };
        (start <= end).then_some(start..end)
    }
}
