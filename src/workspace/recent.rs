//! What a person has just changed in a buffer, pieced together from single keys.

use std::ops::Range;

use ropey::Rope;

use crate::text::diff;
use crate::text::words::{is_whole, is_word_char};

/// Longer changes are rewrites, not something to repeat.
pub const MOST_BYTES: usize = 200;

/// The run of typing that is under way: bytes `now` of the buffer were `was`.
#[derive(Clone, Debug)]
pub struct Recent {
    now: Range<usize>,
    was: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Substitution {
    pub old: String,
    pub new: String,
    /// Where `new` stands in the buffer.
    pub at: Range<usize>,
}

/// `range` widened to the ends of the words that it touches, or `None` for an endless word.
fn widened(rope: &Rope, range: Range<usize>) -> Option<Range<usize>> {
    let word_len = |chars: &mut dyn Iterator<Item = char>| {
        Some(chars.take_while(|c| is_word_char(*c)).take(MOST_BYTES).map(char::len_utf8).sum())
            .filter(|len: &usize| *len < MOST_BYTES)
    };
    Some(
        range.start - word_len(&mut rope.chars_at(range.start).reversed())?
            ..range.end + word_len(&mut rope.chars_at(range.end))?,
    )
}

impl Recent {
    /// Follows a change of `range` to `inserted` bytes, which `rope` has not had yet. A change in or
    /// beside the words of the last one continues it; any other starts anew.
    pub fn after(last: Option<Self>, rope: &Rope, range: Range<usize>, inserted: usize) -> Option<Self> {
        if range.len().max(inserted) > MOST_BYTES {
            return None;
        }
        let touches = |last: &Self| {
            widened(rope, last.now.clone())
                .is_some_and(|near| range.start <= near.end && near.start <= range.end)
        };
        let last = last.filter(touches).unwrap_or(Self { now: range.start..range.start, was: String::new() });
        let (start, end) = (last.now.start.min(range.start), last.now.end.max(range.end));
        let was =
            format!("{}{}{}", rope.slice(start..last.now.start), last.was, rope.slice(last.now.end..end));
        Some(Self { now: start..end - range.len() + inserted, was })
            .filter(|recent| recent.now.len().max(recent.was.len()) <= 2 * MOST_BYTES)
    }

    /// The change as one piece of a line for another, in whole words.
    pub fn substitution(&self, rope: &Rope) -> Option<Substitution> {
        let near = widened(rope, self.now.clone())?;
        let old = format!(
            "{}{}{}",
            rope.slice(near.start..self.now.start),
            self.was,
            rope.slice(self.now.end..near.end)
        );
        let new = rope.slice(near.clone()).to_string();
        let (head, tail) = diff::common_chars(&old, &new);
        let cuts_word = |text: &str, at: usize| !is_whole(text, at..at);
        let head = match cuts_word(&old, head) || cuts_word(&new, head) {
            true => old[..head].trim_end_matches(is_word_char).len(),
            false => head,
        };
        let tail = match cuts_word(&old, old.len() - tail) || cuts_word(&new, new.len() - tail) {
            true => old[old.len() - tail..].trim_start_matches(is_word_char).len(),
            false => tail,
        };
        let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        let is_piece = |text: &str| !text.trim().is_empty() && !text.contains(['\n', '\r']);
        (is_piece(old) && is_piece(new)).then(|| Substitution {
            old: old.into(),
            new: new.into(),
            at: near.start + head..near.end - tail,
        })
    }
}
