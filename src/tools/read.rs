//! `read_file`.

use encoding_rs::Encoding;
use serde_json::{Map, Value};

use super::Source;
use super::definition::READ_FILE;
use super::range::LineRange;
use crate::failure::Result;
use crate::text::lines;

/// More would flood a model's context.
const MOST_BYTES: usize = 256 << 10;

pub struct Read {
    pub path: String,
    pub encoding: Option<&'static Encoding>,
    range: Option<LineRange>,
}

impl Read {
    pub fn new(arguments: Map<String, Value>) -> Result<Self> {
        let mut arguments = READ_FILE.check(arguments)?;
        Ok(Self {
            path: arguments.take_text("path"),
            encoding: arguments.encoding()?,
            range: LineRange::new(&arguments)?,
        })
    }

    /// The bytes of the lines asked for, and a note where they were cut.
    pub fn run(&self, source: Source) -> Result<(std::ops::Range<usize>, Option<String>)> {
        let text = source.existing_text()?;
        let bytes = self.range.map_or(Ok(0..text.len()), |range| range.bytes(source.name, text))?;
        let wanted = &text[bytes.clone()];
        if wanted.len() <= MOST_BYTES {
            return Ok((bytes, None));
        }
        let end = match lines::start(wanted, MOST_BYTES) {
            0 => wanted.floor_char_boundary(MOST_BYTES),
            line_start => line_start,
        };
        let next = self.range.map_or(1, |range| range.first) + lines::count(&wanted[..end]);
        let inside = if wanted[..end].ends_with('\n') {
            ""
        } else {
            " inside a line that is too long to read, so use `replace` and no rewrite"
        };
        let note = format!(
            "Cut at {} KiB{inside}; the file has {} lines. Go on with start_line {next}.",
            MOST_BYTES >> 10,
            lines::count(text)
        );
        Ok((bytes.start..bytes.start + end, Some(note)))
    }
}
