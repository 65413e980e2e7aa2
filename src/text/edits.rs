//! The one form of a change. The diff, the `WorkspaceEdit`, the disk write and undo derive from it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Bytes `range` of the old text become `text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit<'a> {
    pub range: Range<usize>,
    pub text: &'a str,
}

/// Sorted, disjoint edits to one text, packed at twelve bytes each beside their new text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edits {
    spans: Vec<Span>,
    inserted: String,
    removed_len: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Span {
    start: u32,
    end: u32,
    inserted_end: u32,
}

fn packed(offset: usize) -> u32 {
    u32::try_from(offset).expect("the file limit keeps offsets under 4 GiB")
}

impl Edits {
    pub fn one(range: Range<usize>, text: &str) -> Self {
        Self::from_iter([Edit { range, text }])
    }

    /// Panics unless `range` starts at or after the end of the last edit.
    pub fn push(&mut self, range: Range<usize>, text: &str) {
        self.push_with(range, |inserted| inserted.push_str(text));
    }

    /// As `push`, where `write` appends the new text in place.
    #[inline]
    pub fn push_with(&mut self, range: Range<usize>, write: impl FnOnce(&mut String)) {
        let last_end = self.spans.last().map_or(0, |last| last.end as usize);
        assert!(last_end <= range.start && range.start <= range.end, "edits must be sorted and disjoint");
        write(&mut self.inserted);
        self.removed_len += range.len();
        self.spans.push(Span {
            start: packed(range.start),
            end: packed(range.end),
            inserted_end: packed(self.inserted.len()),
        });
    }

    /// As `push`, but an edit that touches the last one becomes part of it.
    pub fn push_joined(&mut self, range: Range<usize>, text: &str) {
        self.push(range, text);
        if let [.., before, last] = &mut self.spans[..]
            && before.end == last.start
        {
            *before = Span { start: before.start, ..*last };
            self.spans.pop();
        }
    }

    /// Adds `later`, which was made for the part of the text that starts at `offset`.
    pub fn append(&mut self, later: &Edits, offset: usize) {
        self.spans.reserve(later.len());
        self.inserted.reserve(later.inserted.len());
        for edit in later.iter() {
            self.push(edit.range.start + offset..edit.range.end + offset, edit.text);
        }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Edit<'_> {
        let span = self.spans[index];
        Edit {
            range: span.start as usize..span.end as usize,
            text: &self.inserted[self.inserted_range(index)],
        }
    }

    /// Where an edit's new text is in `inserted()`.
    #[inline]
    pub fn inserted_range(&self, index: usize) -> Range<usize> {
        let from = index.checked_sub(1).map_or(0, |before| self.spans[before].inserted_end);
        from as usize..self.spans[index].inserted_end as usize
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Edit<'_>> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// All the new text, end to end.
    pub fn inserted(&self) -> &str {
        &self.inserted
    }

    /// The length of the result, for an old text of `old_len` bytes.
    pub fn result_len(&self, old_len: usize) -> usize {
        old_len - self.removed_len + self.inserted.len()
    }

    /// The result in order, as slices of `old` and of the new text.
    pub fn pieces<'a>(&'a self, old: &'a str) -> impl Iterator<Item = &'a str> {
        let tail = &old[self.spans.last().map_or(0, |last| last.end as usize)..];
        let mut kept_from = 0;
        self.iter()
            .flat_map(move |edit| {
                [&old[std::mem::replace(&mut kept_from, edit.range.end)..edit.range.start], edit.text]
            })
            .chain([tail])
    }

    /// The last character of the text after these edits.
    pub fn last_char(&self, old: &str) -> Option<char> {
        self.pieces(old).filter_map(|piece| piece.chars().next_back()).last()
    }

    pub fn apply(&self, old: &str) -> String {
        let mut new = String::with_capacity(self.result_len(old.len()));
        self.pieces(old).for_each(|piece| new.push_str(piece));
        new
    }

    /// Where `range` of the old text is in the result. `None` where an edit changes it.
    pub fn moved(&self, range: Range<usize>) -> Option<Range<usize>> {
        let mut start = range.start;
        for edit in self.iter().take_while(|edit| edit.range.start < range.end) {
            if edit.range.end > range.start {
                return None;
            }
            start = start + edit.text.len() - edit.range.len();
        }
        Some(start..start + range.len())
    }

    /// Where `offset` of the old text is in the result. One inside an edit goes to that edit's start.
    pub fn moved_offset(&self, offset: usize) -> usize {
        self.iter().take_while(|edit| edit.range.start <= offset).fold(offset, |moved, edit| {
            match edit.range.end <= offset {
                true => moved + edit.text.len() - edit.range.len(),
                false => moved - (offset - edit.range.start),
            }
        })
    }

    /// The edits that turn the result back into `old`.
    pub fn inverse(&self, old: &str) -> Edits {
        let mut inverse = Edits::default();
        let (mut old_at, mut new_at) = (0, 0);
        for edit in self.iter() {
            let start = new_at + edit.range.start - old_at;
            (old_at, new_at) = (edit.range.end, start + edit.text.len());
            inverse.push(start..new_at, &old[edit.range]);
        }
        inverse
    }
}

impl<'a> FromIterator<Edit<'a>> for Edits {
    fn from_iter<I: IntoIterator<Item = Edit<'a>>>(iter: I) -> Self {
        let mut edits = Edits::default();
        iter.into_iter().for_each(|edit| edits.push(edit.range, edit.text));
        edits
    }
}
