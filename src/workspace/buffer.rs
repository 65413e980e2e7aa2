//! One document that the editor has open, mirrored in a rope.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ropey::Rope;

use super::baseline::{Baseline, SyncState, Text};
use super::recent::Recent;
use super::substitution::{self, Substitution};
use crate::failure::{Code, Result};
use crate::text::positions::{Counting, Span};
use crate::text::{Digest, Edits, diff, endings, lines};

/// How an editor presents its documents.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub counting: Counting,
    /// Neovim holds lines, not text: its changes count as if a break ended the last line, and an empty
    /// file is one empty line.
    pub holds_lines: bool,
}

pub struct ContentChange<'a> {
    /// `None` stands for the whole text.
    pub span: Option<Span>,
    pub text: &'a str,
}

/// Identifies a text without holding it.
#[derive(PartialEq, Eq)]
pub struct Fingerprint {
    len: usize,
    digest: Digest,
    ends_in_break: bool,
}

impl Fingerprint {
    /// The fingerprint of `old` with `edits` applied.
    pub fn of(old: &str, edits: &Edits) -> Self {
        Self {
            len: edits.result_len(old.len()),
            digest: Digest::of_pieces(edits.pieces(old)),
            ends_in_break: edits.last_char(old) == Some('\n'),
        }
    }
}

/// A text as an editor holds it, which says what its positions mean.
#[derive(Clone, Debug)]
pub struct Mirror {
    pub counting: Counting,
    pub rope: Rope,
    /// The length of a final break that the rope has only because the editor `holds_lines`.
    implied_break: usize,
    /// That break is implied only for as long as no text comes before it.
    was_emptied: bool,
    /// Our edit has left a blank last line, which Neovim removes next. At this length the final break is real.
    exact_len: Option<usize>,
    recent: Recent,
}

impl Mirror {
    /// `text` as the editor holds it once it has loaded it.
    pub fn new(dialect: Dialect, text: &str) -> Self {
        let mut rope = Rope::from_str(text);
        let is_dos = dialect.holds_lines && endings::all_crlf(text);
        if dialect.holds_lines && !text.ends_with('\n') {
            rope.insert(text.len(), if is_dos { "\r\n" } else { "\n" });
        }
        Self {
            counting: Counting { every_cr_is_text: dialect.holds_lines && !is_dos, ..dialect.counting },
            implied_break: rope.len() - text.len(),
            rope,
            was_emptied: false,
            exact_len: None,
            recent: Recent::default(),
        }
    }

    /// Neovim reports an empty file as one empty line.
    pub(super) fn of_empty_file(dialect: Dialect) -> Self {
        Self { was_emptied: true, ..Self::new(dialect, "") }
    }

    pub fn text_len(&self) -> usize {
        self.rope.len() - self.implied_break
    }

    pub(super) fn text(&self) -> Text {
        Text { rope: self.rope.clone(), len: self.text_len() }
    }

    pub fn recent_substitution(&self) -> Option<Substitution> {
        self.recent.substitution(&self.rope)
    }

    /// The last change was not the person's, so there is nothing to repeat.
    pub(super) fn forget_typing(&mut self) {
        self.recent.forget();
    }

    /// The changes since the last call came in one message, and so from one key or command.
    pub(super) fn end_message(&mut self) {
        self.recent.end_message(&self.rope);
    }

    /// Returns `false` for a range that the text does not have.
    pub(super) fn apply(&mut self, dialect: Dialect, change: &ContentChange) -> bool {
        match change.span.map(|span| self.counting.range(&self.rope, span)) {
            None => self.take_whole_text(dialect, change.text),
            Some(Some(range)) => self.replace(range, change.text),
            Some(None) => return false,
        }
        if self.exact_len.take() == Some(self.rope.len()) || (self.was_emptied && self.text_len() > 0) {
            (self.implied_break, self.was_emptied) = (0, false);
        }
        self.implied_break = self.implied_break.min(self.final_break());
        true
    }

    pub(super) fn take_whole_text(&mut self, dialect: Dialect, text: &str) {
        if dialect.holds_lines {
            let fresh = Self::new(dialect, text);
            self.replace(0..self.rope.len(), &fresh.rope.to_string());
            (self.counting, self.implied_break, self.was_emptied) =
                (fresh.counting, fresh.implied_break, false);
        } else {
            self.replace(0..self.rope.len(), text);
        }
    }

    fn replace(&mut self, mut range: Range<usize>, mut text: &str) {
        // Editors that send whole lines, or the whole text, say more than what changed.
        if !range.is_empty()
            && !text.is_empty()
            && (range.len() == self.rope.len()
                || range.len().abs_diff(text.len()) <= substitution::MOST_BYTES)
        {
            let (head, tail) = diff::common_chars(&self.rope.slice(range.clone()).to_string(), text);
            (range, text) = (range.start + head..range.end - tail, &text[head..text.len() - tail]);
        }
        if !range.is_empty() || !text.is_empty() {
            self.recent.follow(&self.rope, range.clone(), text);
            self.rope.remove(range.clone());
            self.rope.insert(range.start, text);
        }
    }

    /// Whether the buffer now has the expected text. If so, that also says whether its final break is real.
    pub(super) fn settles_on(&mut self, expected: &Fingerprint, dialect: Dialect) -> bool {
        let Some(extra) = self.rope.len().checked_sub(expected.len) else { return false };
        let may_imply_break = dialect.holds_lines && (self.implied_break > 0 || !expected.ends_in_break);
        let fits = (extra == 0 || (may_imply_break && extra == self.final_break()))
            && self.rope.is_char_boundary(expected.len);
        if !fits || Digest::of_pieces(self.rope.slice(..expected.len).chunks()) != expected.digest {
            return false;
        }
        self.exact_len = (extra > 0 && expected.ends_in_break).then_some(expected.len);
        self.was_emptied |= expected.len == 0 && self.implied_break == 0;
        self.implied_break = if self.implied_break > 0 || expected.len == 0 { extra } else { 0 };
        true
    }

    fn final_break(&self) -> usize {
        let end =
            self.rope.slice(self.rope.floor_char_boundary(self.rope.len().saturating_sub(2))..).to_string();
        lines::ending(&end).len().min(if self.counting.every_cr_is_text { 1 } else { 2 })
    }
}

/// One state of a buffer. It is cheap to clone, and slow work runs on a clone.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// Exactly as the editor sent it.
    pub uri: Arc<str>,
    /// Its file, with links resolved.
    pub path: Arc<Path>,
    pub version: i32,
    /// It rises with every change of any buffer, and so tells states apart where versions repeat.
    pub revision: u64,
    pub mirror: Mirror,
    pub baseline: Baseline,
    /// A change was lost, so the mirror may differ from what the person sees.
    pub(super) in_doubt: bool,
}

impl Buffer {
    /// Messages call the file `name`.
    pub fn text(&self, name: &str) -> Result<String> {
        if self.in_doubt {
            return Err(Code::Conflict.because(format!(
                "redline lost track of the editor's text of {name}. Save it, or close and reopen it, then try again."
            )));
        }
        Ok(self.mirror.text().to_text())
    }

    /// It is only as fresh as the last look at the disk: see `Buffers::checked`.
    pub fn sync_state(&self) -> SyncState {
        if self.in_doubt { SyncState::Unsaved } else { self.baseline.state(&self.mirror.text()) }
    }

    /// Whether it has unsaved changes other than our own edits.
    pub fn has_persons_text(&self) -> bool {
        self.in_doubt || self.baseline.has_persons_text(&self.mirror.text())
    }
}
