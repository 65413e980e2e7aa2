//! Works out whether a buffer or its file has changed since the two were last equal. Editors never say.

use std::iter;
use std::path::Path;
use std::time::{Duration, Instant};

use ropey::{Rope, RopeSlice};

use super::disk;
use super::format::Format;
use super::stamp::Stamp;
use crate::text::endings::to_lf;
use crate::text::{Digest, lines};

/// A burst of keys looks at the disk no more often than this. A reload never follows a write so soon.
const LOOK_PERIOD: Duration = Duration::from_millis(2);
/// An editor may report a reload this long after the file has changed again.
const RELOAD_LAG: Duration = Duration::from_secs(2);
const MOST_EARLIER_CONTENTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncState {
    /// Neither the buffer nor the file has changed.
    Clean,
    /// Only the buffer has changed.
    Unsaved,
    /// Only the file has changed, or it is gone.
    OutOfDate,
    /// Both have changed.
    Diverged,
}

impl SyncState {
    pub fn has_unsaved_text(self) -> bool {
        matches!(self, Self::Unsaved | Self::Diverged)
    }
}

/// One state of a buffer's text. Ropes share their memory, so it is cheap to keep.
#[derive(Clone, Debug)]
pub struct Text {
    pub rope: Rope,
    /// The rope may have a line break after the text, which the editor only implies.
    pub len: usize,
}

impl Text {
    pub fn new(text: &str) -> Self {
        Self { rope: Rope::from_str(text), len: text.len() }
    }

    fn slice(&self) -> RopeSlice<'_> {
        self.rope.slice(..self.len)
    }

    pub fn to_text(&self) -> String {
        let mut text = String::with_capacity(self.len);
        self.slice().chunks().for_each(|chunk| text.push_str(chunk));
        text
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.slice() == other.slice()
    }
}

/// What a file holds, in enough detail to recognise it in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Missing,
    Text {
        digest: Digest,
        format: Format,
        /// The digest of the text with LF endings and no final break, as editors change both unasked.
        lines: Digest,
        /// Its length without the final break: as it is, with LF, and with CRLF.
        lengths: [usize; 3],
    },
    /// Its encoding is unknown, so only its ASCII lines can be compared.
    Legacy {
        digest: Digest,
        ascii_lines: Digest,
    },
    Unreadable(Option<Stamp>),
}

fn lines_digest(text: &str) -> Digest {
    Digest::of(lines::content(&to_lf(text)))
}

fn ascii_lines_digest(bytes: &[u8]) -> Digest {
    let lines = bytes.trim_ascii_end().split(|byte| *byte == b'\n');
    Digest::of_pieces(
        lines.flat_map(|line| [if line.is_ascii() { line.trim_ascii_end() } else { b"?" }, b"\n"]),
    )
}

impl Content {
    pub fn of_text(text: &str, format: Format) -> Self {
        let (digest, lf) = (Digest::of(text), to_lf(text));
        let body = lines::content(&lf);
        let lengths = [lines::content(text).len(), body.len(), body.len() + lines::count_breaks(body)];
        Self::Text { digest, format, lines: Digest::of(body), lengths }
    }

    /// Whether `later` has another encoding or BOM, or one kind of line ending that this content did not have alone.
    pub fn is_converted_to(&self, later: &Self) -> bool {
        let form = |content: &Self| match *content {
            Self::Text { format, lengths: [own, lf, crlf], .. } => Some((format, [own == lf, own == crlf])),
            _ => None,
        };
        form(self).zip(form(later)).is_some_and(|((format, could_be), (later_format, can_be))| {
            let has_same_endings = iter::zip(could_be, can_be).any(|(then, now)| then && now);
            format != later_format || (can_be.iter().filter(|can| **can).count() == 1 && !has_same_endings)
        })
    }

    /// Whether an editor that loaded this content could show `text`.
    fn looks_like(&self, text: &Text) -> bool {
        match self {
            Self::Missing => text.len == 0,
            Self::Text { lines, lengths, .. } => {
                lengths.iter().any(|len| (*len..=len + 2).contains(&text.len))
                    && *lines == lines_digest(&text.to_text())
            }
            Self::Legacy { ascii_lines, .. } => *ascii_lines == ascii_lines_digest(text.to_text().as_bytes()),
            Self::Unreadable(_) => false,
        }
    }

    fn is_comparable(&self) -> bool {
        matches!(self, Self::Missing | Self::Text { .. })
    }
}

/// A file as it was when we last looked.
#[derive(Clone, Debug)]
pub struct DiskState {
    pub stamp: Option<Stamp>,
    pub content: Content,
    is_settled: bool,
    looked_at: Instant,
}

impl DiskState {
    /// Also returns the file's text, where that is known.
    pub fn read(path: &Path) -> (Self, Option<String>) {
        // The stamp comes first, so that a write during the read is noticed at the next look.
        let (looked_at, stamp) = (Instant::now(), Stamp::of(path));
        let is_settled = stamp.is_none_or(|stamp| stamp.is_settled());
        let (content, text) = match disk::read(path, "", None) {
            Ok(None) => (Content::Missing, None),
            Ok(Some(stored)) => (Content::of_text(&stored.text, stored.format), Some(stored.text)),
            Err(_) => match disk::read_bytes(path, "") {
                Ok(Some(bytes)) => (
                    Content::Legacy { digest: Digest::of(&bytes), ascii_lines: ascii_lines_digest(&bytes) },
                    None,
                ),
                _ => (Content::Unreadable(stamp), None),
            },
        };
        (Self { stamp, content, is_settled, looked_at }, text)
    }

    /// The file's state now, or `None` where its stamp shows that this one still holds.
    pub fn newer(&self, path: &Path) -> Option<Self> {
        (!self.is_settled || Stamp::of(path) != self.stamp).then(|| Self::read(path).0)
    }

    pub fn format(&self) -> Format {
        match self.content {
            Content::Text { format, .. } => format,
            _ => Format::for_new_file(None),
        }
    }
}

/// A buffer's text, and its file's content, when the two were last equal.
#[derive(Clone, Debug)]
pub struct Base {
    pub text: Text,
    /// `None` where the file had changed again before we could look.
    pub content: Option<Content>,
}

#[derive(Clone, Debug)]
pub struct Baseline {
    base: Base,
    /// The buffer is known to equal its base, so the two need not be compared.
    is_untouched: bool,
    pub disk: DiskState,
    /// What the file held on its way from the base to `disk`, with the time when that ended.
    earlier: Vec<(Content, Instant)>,
    /// The base with nothing but our own edits, which are not saved yet.
    own_text: Option<Text>,
    /// The buffer has taken in a change on disk that the editor does not know to be there.
    pub has_merged: bool,
    /// The buffer's text and base before each merge since the last save, and whether it had merged before.
    before_merges: Vec<(Text, Base, bool)>,
}

impl Baseline {
    /// `known` is a base that the buffer may have come from, if it does not equal its file.
    pub fn at_open(path: &Path, text: Text, known: impl FnOnce() -> Option<Base>) -> Self {
        let (disk, disk_text) = DiskState::read(path);
        let content = Some(disk.content);
        let is_untouched = !disk.content.is_comparable() || disk.content.looks_like(&text);
        let base = match is_untouched {
            true => Base { text, content },
            false => {
                known().unwrap_or_else(|| Base { text: Text::new(&disk_text.unwrap_or_default()), content })
            }
        };
        Self {
            base,
            is_untouched,
            disk,
            earlier: Vec::new(),
            own_text: None,
            has_merged: false,
            before_merges: Vec::new(),
        }
    }

    /// The buffer has `text` by now.
    pub fn at_save(path: &Path, saved: Text, text: &Text) -> Self {
        Self {
            is_untouched: saved == *text,
            ..Self::at_open(path, saved.clone(), || Some(Base { text: saved, content: None }))
        }
    }

    pub fn base(&self) -> &Base {
        &self.base
    }

    pub fn has_disk_changed(&self) -> bool {
        self.base.content != Some(self.disk.content)
    }

    fn is_typed_in(&self, text: &Text) -> bool {
        !self.is_untouched && *text != self.base.text
    }

    pub fn state(&self, text: &Text) -> SyncState {
        match (self.is_typed_in(text), self.has_disk_changed()) {
            (false, false) => SyncState::Clean,
            (true, false) => SyncState::Unsaved,
            (false, true) => SyncState::OutOfDate,
            (true, true) => SyncState::Diverged,
        }
    }

    /// Whether `text` has unsaved changes other than our own edits.
    pub fn has_persons_text(&self, text: &Text) -> bool {
        self.is_typed_in(text) && self.own_text.as_ref() != Some(text)
    }

    pub fn mark_as_own(&mut self, text: Text) {
        self.own_text = Some(text);
    }

    /// The buffer now holds every change that `base` has.
    pub fn merged(&mut self, base: Base) {
        (self.base, self.has_merged, self.is_untouched) = (base, true, false);
    }

    /// A merge is about to be sent to the buffer, which has `text`.
    pub fn expect_merge(&mut self, text: Text) {
        self.before_merges.push((text, self.base.clone(), self.has_merged));
    }

    /// Where the person has undone a merge, the change on disk is missing from the buffer again.
    pub fn notice_undone_merge(&mut self, text: impl Fn() -> Text) {
        if let Some(index) = self.before_merges.iter().position(|(before, ..)| *before == text()) {
            (_, self.base, self.has_merged) = self.before_merges[index].clone();
        } else if !self.before_merges.is_empty() && self.base.text == text() {
            // The person has reloaded the file.
            self.before_merges.clear();
        }
    }

    fn rebase_on(&mut self, text: Text, content: Content) {
        (self.base, self.own_text, self.has_merged) = (Base { text, content: Some(content) }, None, false);
        self.is_untouched = true;
        self.before_merges.clear();
        // An editor that has caught up has no reload left to report.
        if content == self.disk.content {
            self.earlier.clear();
        }
    }

    /// Takes in a look at the disk, for a buffer that has `text`.
    pub fn saw(&mut self, disk: DiskState, text: &Text) {
        if disk.looked_at < self.disk.looked_at {
            return;
        }
        let before = std::mem::replace(&mut self.disk, disk).content;
        if before == self.disk.content {
            return;
        }
        if Some(before) != self.base.content && self.earlier.len() < MOST_EARLIER_CONTENTS {
            self.earlier.push((before, Instant::now()));
        }
        // A save whose report is still on its way looks like this.
        let content = self.disk.content;
        if matches!(content, Content::Text { .. }) && self.is_typed_in(text) && content.looks_like(text) {
            self.rebase_on(text.clone(), content);
        }
    }

    /// Call this before a buffer changes. If the change may be a reload, it returns whether the buffer is clean.
    pub fn before_change(
        &mut self,
        path: &Path,
        is_keystroke: bool,
        text: impl Fn() -> Text,
    ) -> Option<bool> {
        if !is_keystroke || self.disk.looked_at.elapsed() > LOOK_PERIOD {
            self.earlier.retain(|(_, until)| until.elapsed() < RELOAD_LAG);
            match self.disk.newer(path) {
                Some(disk) => self.saw(disk, &text()),
                None => self.disk.looked_at = Instant::now(),
            }
        }
        let was_clean =
            (self.has_disk_changed() || !self.earlier.is_empty()).then(|| !self.is_typed_in(&text()));
        self.is_untouched = false;
        was_clean
    }

    /// Returns whether the change that gave `text` was a reload.
    pub fn after_change(&mut self, text: Text, was_clean: bool) -> bool {
        let earlier = self.earlier.iter().rev().map(|(content, _)| *content).filter(|_| was_clean);
        let loaded = [self.disk.content].into_iter().chain(earlier).find(|content| {
            *content != Content::Missing
                && (was_clean || content.is_comparable())
                && content.looks_like(&text)
        });
        loaded.map(|content| self.rebase_on(text, content)).is_some()
    }
}
