//! One hunk, in whichever dialect it came.

use crate::text::lines;

#[derive(Debug, Default)]
pub struct Hunk {
    /// Both sides have the patch's own line endings, and no final break where it says so.
    pub old: String,
    pub new: String,
    /// The lines, from 0, where the header says that the old side and the new side start.
    pub hint: Option<(usize, usize)>,
    /// Lines that come before it in the file, such as a class and then its method.
    pub headings: Vec<String>,
    /// It is marked as the end of the file.
    pub is_last: bool,
    /// How many lines of context come before its first change, and after its last.
    pub leading: usize,
    pub trailing: usize,
    pub has_change: bool,
    last_sign: Option<char>,
}

impl Hunk {
    /// Adds `row` if it is a line of a hunk. An empty one is context whose space was trimmed.
    pub fn push(&mut self, row: &str) -> bool {
        let (sign, line) = match row.chars().next() {
            None | Some('\r') if row.len() <= 1 => (' ', row),
            Some(sign @ (' ' | '-' | '+')) => (sign, &row[1..]),
            _ => return false,
        };
        for side in self.sides(sign) {
            // A mark for a missing break means nothing before the end.
            if !side.is_empty() && !side.ends_with('\n') {
                side.push('\n');
            }
            side.extend([line, "\n"]);
        }
        match sign {
            ' ' if self.has_change => self.trailing += 1,
            ' ' => self.leading += 1,
            _ => (self.has_change, self.trailing) = (true, 0),
        }
        self.last_sign = Some(sign);
        true
    }

    /// Takes the break off the line that was added last.
    pub fn drop_break(&mut self) {
        if let Some(sign) = self.last_sign.take() {
            self.sides(sign).for_each(|side| _ = side.pop());
        }
    }

    /// Whether it could be only the start of a hunk with these counts.
    pub fn is_short_of(&self, counts: (usize, usize)) -> bool {
        let (old, new) = (lines::count(&self.old), lines::count(&self.new));
        old <= counts.0 && new <= counts.1 && (old, new) != counts
    }

    pub fn ends_in_removal(&self) -> bool {
        self.last_sign == Some('-')
    }

    pub fn is_empty(&self) -> bool {
        !self.has_change && self.leading == 0
    }

    fn sides(&mut self, sign: char) -> impl Iterator<Item = &mut String> {
        [(sign != '+').then_some(&mut self.old), (sign != '-').then_some(&mut self.new)].into_iter().flatten()
    }
}

/// The numbers of `@@ -12,3 +12,4 @@`.
#[derive(Clone, Copy)]
pub struct Ranges {
    pub starts: (usize, usize),
    pub counts: (usize, usize),
}

impl Ranges {
    pub fn of(row: &str) -> Option<Self> {
        let mut words = row.strip_prefix("@@")?.split("@@").next()?.split_whitespace();
        let mut range = |sign: char| {
            let numbers = words.next()?.strip_prefix(sign)?;
            let (start, count) = numbers.split_once(',').unwrap_or((numbers, "1"));
            let (start, count) = (start.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize);
            // An empty range is named after the line before it.
            Some((if count == 0 { start } else { start.saturating_sub(1) }, count))
        };
        let (old, new) = (range('-')?, range('+')?);
        Some(Self { starts: (old.0, new.0), counts: (old.1, new.1) })
    }
}
