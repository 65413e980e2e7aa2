//! Line endings. Tools and reviewers work on LF text; this maps their edits back to the real one.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter};

use super::{Edits, diff, lines};

fn crlf_offsets(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) == Some(&b'\n'))
}

/// `text` with every CRLF as LF.
pub fn to_lf(text: &str) -> Cow<'_, str> {
    let mut offsets = crlf_offsets(text).peekable();
    if offsets.peek().is_none() {
        return text.into();
    }
    let mut lf = String::with_capacity(text.len());
    let mut from = 0;
    for at in offsets {
        lf.push_str(&text[from..at]);
        from = at + 1;
    }
    lf.push_str(&text[from..]);
    lf.into()
}

/// The kinds of line break that a text has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endings {
    None,
    Lf,
    Crlf,
    Mixed,
}

impl Endings {
    pub fn of(text: &str) -> Self {
        match (crlf_offsets(text).count(), lines::count_breaks(text)) {
            (_, 0) => Self::None,
            (0, _) => Self::Lf,
            (crlf, breaks) if crlf == breaks => Self::Crlf,
            _ => Self::Mixed,
        }
    }
}

/// Whether `text` has line breaks, all of them CRLF.
pub fn all_crlf(text: &str) -> bool {
    let mut breaks = memchr_iter(b'\n', text.as_bytes()).peekable();
    breaks.peek().is_some() && breaks.all(|at| text[..at].ends_with('\r'))
}

/// The ending that new lines in `text` take: the one that most of its lines have.
pub fn usual(text: &str) -> &'static str {
    of_most(crlf_offsets(text).count(), lines::count_breaks(text))
}

fn of_most(crlf: usize, breaks: usize) -> &'static str {
    if crlf * 2 > breaks { "\r\n" } else { "\n" }
}

/// Whether two texts differ at most in what editors change unasked: endings and the final break.
pub fn same_lines(a: &str, b: &str) -> bool {
    a == b || lines::content(&to_lf(a)) == lines::content(&to_lf(b))
}

/// A text as seen with LF endings.
pub struct LfView<'a> {
    real: &'a str,
    lf: Cow<'a, str>,
}

impl<'a> LfView<'a> {
    pub fn new(real: &'a str) -> Self {
        Self { real, lf: to_lf(real) }
    }

    pub fn text(&self) -> &str {
        &self.lf
    }

    /// Turns edits to the view into edits to the real text, one for one. A line that stays or is
    /// rewritten keeps its own ending, and a new line takes the usual one.
    pub fn restore(&self, edits: Edits) -> Edits {
        let crlf = self.real.len() - self.lf.len();
        if crlf == 0 {
            return edits;
        }
        let breaks = lines::count_breaks(&self.lf);
        let usual = of_most(crlf, breaks);
        let mut dropped = crlf_offsets(self.real).peekable();
        let mut shift = 0;
        let mut real_offset = |offset: usize| {
            while dropped.next_if(|at| *at < offset + shift).is_some() {
                shift += 1;
            }
            offset + shift
        };
        let mut restored = Edits::default();
        for edit in edits.iter() {
            let range = real_offset(edit.range.start)..real_offset(edit.range.end);
            let old = if crlf == breaks { "" } else { &self.real[range.clone()] };
            restored.push_with(range, |out| push_with_endings(out, edit.text, old, usual));
        }
        restored
    }

    /// The edits that give the real text the lines of `new`, which has LF endings.
    pub fn rewrite(&self, new: &str) -> Edits {
        self.restore(diff::between(&self.lf, new))
    }
}

/// Appends the LF text `new`, each line ending as its counterpart in `old` does, else in `usual`.
fn push_with_endings(out: &mut String, new: &str, old: &str, usual: &str) {
    if memchr(b'\n', new.as_bytes()).is_none() {
        return out.push_str(new);
    }
    let new_lines: Vec<&str> = new.split('\n').collect();
    let (unended, ended) = new_lines.split_last().expect("split yields at least one part");
    let old_lines: Vec<&str> = lines::split(old).filter(|line| line.ends_with('\n')).collect();
    let contents: Vec<&str> = old_lines.iter().map(|line| lines::content(line)).collect();
    let counterparts =
        if old_lines.is_empty() { vec![None; ended.len()] } else { diff::counterparts(&contents, ended) };
    for (line, counterpart) in ended.iter().zip(counterparts) {
        out.extend([*line, counterpart.map_or(usual, |index| lines::ending(old_lines[index]))]);
    }
    out.push_str(unended);
}
