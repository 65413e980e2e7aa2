//! A scripted editor's document. It shares no code with the server, so each checks the other.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persona {
    Neovim,
    Helix,
    VsCode,
    Zed,
}

pub const PERSONAS: [Persona; 4] = [Persona::Neovim, Persona::Helix, Persona::VsCode, Persona::Zed];

#[derive(Clone, Debug)]
pub struct Document {
    pub persona: Persona,
    pub encoding: String,
    pub text: String,
    pub version: i64,
}

impl Document {
    /// Where each line starts, and its text without the break.
    fn lines(&self) -> Vec<(usize, &str)> {
        let cr_breaks = matches!(self.persona, Persona::VsCode | Persona::Zed);
        let keeps_cr = self.persona == Persona::Neovim && !self.is_dos();
        let (mut lines, mut start) = (Vec::new(), 0);
        for (at, c) in self.text.char_indices() {
            if c == '\n' || (cr_breaks && c == '\r' && !self.text[at..].starts_with("\r\n")) {
                let line = &self.text[start..at];
                lines.push((
                    start,
                    line.strip_suffix('\r').filter(|_| c == '\n' && !keeps_cr).unwrap_or(line),
                ));
                start = at + 1;
            }
        }
        lines.push((start, &self.text[start..]));
        lines
    }

    fn is_dos(&self) -> bool {
        self.text.contains('\n') && self.text.matches('\n').count() == self.text.matches("\r\n").count()
    }

    fn width(&self, text: &str) -> usize {
        match self.encoding.as_str() {
            "utf-8" => text.len(),
            "utf-16" => text.encode_utf16().count(),
            _ => text.chars().count(),
        }
    }

    pub fn position(&self, offset: usize) -> Value {
        let lines = self.lines();
        let line = lines.partition_point(|(start, _)| *start <= offset) - 1;
        json!({ "line": line, "character": self.width(&self.text[lines[line].0..offset]) })
    }

    pub fn range_of(&self, part: &str) -> Value {
        let at = self.text.find(part).unwrap_or_else(|| panic!("{part:?} is not in {:?}", self.text));
        json!({ "start": self.position(at), "end": self.position(at + part.len()) })
    }

    /// Strict: no column inside a character or past its line, and no line past the one after the last.
    fn offset(&self, lines: &[(usize, &str)], position: &Value) -> usize {
        let (line, column) =
            (position["line"].as_u64().unwrap() as usize, position["character"].as_u64().unwrap() as usize);
        if line == lines.len() && column == 0 {
            return self.text.len();
        }
        let (start, text) = lines[line];
        let mut widths = text.char_indices().scan(0, |width, (at, c)| {
            Some((at, std::mem::replace(width, *width + self.width(c.encode_utf8(&mut [0; 4])))))
        });
        let found = widths
            .find(|(_, width)| *width == column)
            .map(|(at, _)| at)
            .or((self.width(text) == column).then_some(text.len()));
        start + found.unwrap_or_else(|| panic!("{position} is no place in {text:?}"))
    }

    /// Applies `edits` with this editor's faults, and returns the changes that it would report.
    pub fn apply(&mut self, edits: &[Value]) -> Vec<Value> {
        let lines = self.lines();
        let ending = if self.is_dos() { "\r\n" } else { "\n" };
        let last_line = lines.len() - usize::from(self.text.ends_with('\n'));
        let mut placed = Vec::new();
        for edit in edits {
            let range =
                self.offset(&lines, &edit["range"]["start"])..self.offset(&lines, &edit["range"]["end"]);
            assert!(
                placed
                    .last()
                    .is_none_or(|(before, _, _): &(std::ops::Range<usize>, _, _)| before.end <= range.start),
                "edits overlap: {edits:?}"
            );
            let mut text = edit["newText"].as_str().unwrap().to_string();
            if self.persona != Persona::Helix {
                text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', ending);
            }
            let mut reported = edit["range"].clone();
            if self.persona == Persona::Neovim && range.end == self.text.len() {
                let is_past = |end: &str| edit["range"][end]["line"].as_u64().unwrap() as usize >= last_line;
                let ends_line =
                    text.ends_with('\n') || (text.is_empty() && edit["range"]["start"]["character"] == 0);
                // It has a final break of its own, and drops the edit's only in one case.
                assert!(
                    !ends_line || (is_past("end") && !is_past("start")),
                    "Neovim would add a blank line for {edit}"
                );
                if is_past("end") && !ends_line {
                    reported["end"] =
                        self.position(self.text.strip_suffix(ending).unwrap_or(&self.text).len());
                }
            }
            placed.push((range, text, reported));
        }
        let mut changes = Vec::new();
        for (range, text, reported) in placed.into_iter().rev() {
            self.text.replace_range(range, &text);
            let is_emptied = self.persona == Persona::Neovim && self.text.is_empty();
            changes.push(if is_emptied {
                json!({ "text": "\n" })
            } else {
                json!({ "range": reported, "text": text })
            });
        }
        self.version += 2;
        changes
    }
}
