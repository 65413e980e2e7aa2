//! `start_line` and `end_line`.

use std::ops::Range;

use super::arguments::Arguments;
use crate::failure::{Code, Result};
use crate::text::lines;
use crate::text::words::counted;

#[derive(Clone, Copy)]
pub struct LineRange {
    pub first: usize,
    last: usize,
}

impl LineRange {
    /// `None` where the call names no line.
    pub fn new(arguments: &Arguments) -> Result<Option<Self>> {
        let (first, last) = match (arguments.number("start_line"), arguments.number("end_line")) {
            (None, None) => return Ok(None),
            (first, last) => (first.unwrap_or(1), last.unwrap_or(usize::MAX)),
        };
        if first > last {
            return Err(Code::InvalidRange
                .because(format!("start_line {first} is after end_line {last}. Swap them."))
                .or_to_person(format!("The range goes backwards, from line {first} to {last}. Swap them.")));
        }
        Ok(Some(Self { first, last }))
    }

    /// The bytes of these lines, the last one's break included.
    pub fn bytes(self, name: &str, text: &str) -> Result<Range<usize>> {
        let start = lines::offset_of(text, self.first - 1);
        if start == text.len() && self.first > 1 {
            let has = counted(lines::count(text), "line");
            let first = self.first;
            return Err(Code::InvalidRange
                .because(format!("start_line is {first}, but {name} has {has}. Use a line that exists."))
                .or_to_person(format!("There is no line {first}: {name} has {has}.")));
        }
        Ok(start..start + lines::offset_of(&text[start..], self.last - self.first + 1))
    }
}
