//! The lines round some matches of a search, before and after, and which of those matches a person has left in.

use std::collections::BTreeMap;
use std::ops::Range;

use memchr::{memchr, memrchr};

use super::editable_hunk::CR_PICTURE;
use crate::change::FileChange;
use crate::text::endings::{self, to_lf};
use crate::text::{Edit, lines};

/// A line that goes on for longer than this beside a match is shown in part.
const MOST_BYTES_BESIDE: usize = 300;
const BYTES_BESIDE_IN_PART: usize = 40;
/// Matches whose lines overlap share an excerpt, until that has grown to this size.
const MOST_JOINED_BYTES: usize = 1500;

#[derive(Clone)]
pub struct Excerpt<'a> {
    pub change: &'a FileChange,
    /// Bytes of the old text, without the last line's ending.
    pub range: Range<usize>,
    /// Indexes into the change's edits, each of which is one match.
    pub matches: Range<usize>,
}

fn shown(text: &str) -> String {
    to_lf(text).replace('\r', CR_PICTURE)
}

/// What follows `piece` at the start of `text`, whose lines may have lost their trailing blanks.
fn strip_trimmed<'t>(text: &'t str, piece: &str) -> Option<&'t str> {
    piece.chars().try_fold(text, |rest, c| {
        let is_trimmed = matches!(c, ' ' | '\t') && (rest.is_empty() || rest.starts_with('\n'));
        rest.strip_prefix(c).or(is_trimmed.then_some(rest))
    })
}

fn surroundings(old: &str, range: Range<usize>) -> Range<usize> {
    let (from, to) =
        (range.start.saturating_sub(MOST_BYTES_BESIDE), old.len().min(range.end + MOST_BYTES_BESIDE));
    let start = match memrchr(b'\n', &old.as_bytes()[from..range.start]) {
        Some(at) => from + at + 1,
        None if from == 0 => 0,
        None => old.floor_char_boundary(range.start - BYTES_BESIDE_IN_PART),
    };
    let end = match memchr(b'\n', &old.as_bytes()[range.end..to]) {
        Some(at) => range.end + lines::content(&old[range.end..=range.end + at]).len(),
        None if to == old.len() => to,
        None => old.ceil_char_boundary(range.end + BYTES_BESIDE_IN_PART),
    };
    start..end
}

/// The excerpts of all matches in `change`. They do not overlap, and do not depend on the replacement.
pub fn excerpts(change: &FileChange) -> impl Iterator<Item = Excerpt<'_>> {
    let (mut next, mut taken) = (0, 0);
    std::iter::from_fn(move || {
        let found = |index| (index < change.edits.len()).then(|| change.edits.get(index).range);
        let (first, mut range) = (next, surroundings(&change.old, found(next)?));
        range.start = range.start.max(taken);
        next += 1;
        while let Some(found) = found(next) {
            let around = surroundings(&change.old, found.clone());
            if around.start > range.end {
                break;
            }
            if found.start - range.start > MOST_JOINED_BYTES {
                range.end = range.end.min(found.start);
                break;
            }
            (range.end, next) = (range.end.max(around.end), next + 1);
        }
        taken = range.end;
        Some(Excerpt { change, range, matches: first..next })
    })
}

impl<'a> Excerpt<'a> {
    pub fn edits(&self) -> impl Iterator<Item = Edit<'a>> + use<'a> {
        let change = self.change;
        self.matches.clone().map(|index| change.edits.get(index))
    }

    /// The text as shown, and where each match is in it. `is_skipped` says for each that it keeps its old text.
    fn layout(&self, is_skipped: impl Fn(usize) -> bool) -> (String, Vec<Range<usize>>) {
        let (old, mut text, mut places, mut at) =
            (&self.change.old, String::new(), Vec::new(), self.range.start);
        for (index, edit) in self.edits().enumerate() {
            text += &shown(&old[at..edit.range.start]);
            let start = text.len();
            text += &shown(if is_skipped(index) { &old[edit.range.clone()] } else { edit.text });
            places.push(start..text.len());
            at = edit.range.end;
        }
        (text + &shown(&old[at..self.range.end]), places)
    }

    pub fn before(&self) -> String {
        shown(&self.change.old[self.range.clone()])
    }

    pub fn after(&self, skipped: &[bool]) -> String {
        self.layout(|index| skipped[index]).0
    }

    /// The match that is not skipped and is nearest to `offset`, which counts in `after` if `is_after`, else in `before`.
    pub fn match_at(&self, skipped: &[bool], is_after: bool, offset: usize) -> Option<usize> {
        let (_, places) = self.layout(|index| !is_after || skipped[index]);
        let distance = |place: &Range<usize>| {
            place.start.saturating_sub(offset).max((offset + 1).saturating_sub(place.end))
        };
        (0..places.len()).filter(|index| !skipped[*index]).min_by_key(|index| distance(&places[*index]))
    }

    /// Which matches are skipped, if `text` differs from the old text in nothing but the others.
    pub fn skips_giving(&self, text: &str) -> Option<Vec<bool>> {
        // An editor may trim each line when it saves.
        self.skips_read_by(text, |rest, piece| rest.strip_prefix(piece))
            .or_else(|| self.skips_read_by(text, strip_trimmed))
    }

    fn skips_read_by(
        &self,
        text: &str,
        strip: for<'t> fn(&'t str, &str) -> Option<&'t str>,
    ) -> Option<Vec<bool>> {
        let (old, mut at) = (&self.change.old, self.range.start);
        // By how much of `text` they explain, the ways to read the matches so far.
        let mut ways = BTreeMap::from([(0, Vec::new())]);
        for edit in self.edits() {
            let between = shown(&old[at..edit.range.start]);
            let choices = [(true, shown(&old[edit.range.clone()])), (false, shown(edit.text))];
            for (read, skipped) in std::mem::take(&mut ways) {
                let Some(rest) = strip(&text[read..], &between) else { continue };
                for (is_skipped, piece) in &choices {
                    let way = |rest: &str| (text.len() - rest.len(), [&skipped[..], &[*is_skipped]].concat());
                    ways.extend(strip(rest, piece).map(way));
                }
            }
            at = edit.range.end;
        }
        let tail = shown(&old[at..self.range.end]);
        ways.into_iter()
            .find(|(read, _)| strip(&text[*read..], &tail) == Some(""))
            .map(|(_, skipped)| skipped)
    }

    /// The inverse of showing, for a text that the person has typed.
    pub fn as_file_text(&self, typed: &str) -> String {
        let has_lone_cr = to_lf(&self.change.old[self.range.clone()]).contains('\r');
        let text = if typed.contains('\n') {
            typed.replace('\n', endings::usual(&self.change.old))
        } else {
            typed.into()
        };
        if has_lone_cr { text.replace(CR_PICTURE, "\r") } else { text }
    }
}
