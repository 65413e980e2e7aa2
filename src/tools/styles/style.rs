//! How one match is spelled. A match of one word shows that only by the name round it.

use std::ops::Range;

use super::name::is_number;
use crate::text::names::{self, is_in_word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Capitalised,
    Upper,
}

pub struct Style<'a> {
    pub separator: &'a str,
    pub first: Case,
    pub later: Case,
}

fn case_of(word: &str) -> Case {
    if word.starts_with(char::is_uppercase) { Case::Capitalised } else { Case::Lower }
}

/// The separator that ties `range` to another word, and that word.
fn neighbour(text: &str, range: Range<usize>) -> Option<(&'static str, &str)> {
    /// The start of a word shows its case.
    const NEAR_BYTES: usize = 64;
    let before = &text[text.floor_char_boundary(range.start.saturating_sub(NEAR_BYTES))..range.start];
    let after = &text[range.end..text.ceil_char_boundary(range.end + NEAR_BYTES)];
    let after = after.trim_start_matches(char::is_numeric);
    let is_escape = ["\\n", "\\r", "\\t"].iter().any(|escape| before.ends_with(escape));
    let before = if is_escape { "" } else { before.trim_end_matches(char::is_numeric) };
    ["", "_", "__", "-"].into_iter().find_map(|separator| {
        let sides = [
            after.strip_prefix(separator).and_then(|rest| rest.split(|c| !is_in_word(c)).next()),
            before.strip_suffix(separator).and_then(|rest| rest.rsplit(|c| !is_in_word(c)).next()),
        ];
        // `user-1` is a subtraction, but `user_1` is a name.
        let is_word = |word: &&str| {
            word.starts_with(|c: char| {
                c.is_lowercase() || c.is_uppercase() || (separator == "_" && c.is_numeric())
            })
        };
        Some((if separator == "__" { "_" } else { separator }, sides.into_iter().flatten().find(is_word)?))
    })
}

impl<'a> Style<'a> {
    /// `usual` is the separator for a lone word in lower case.
    pub fn of(text: &'a str, range: Range<usize>, usual: &'a str) -> Self {
        let matched = &text[range.clone()];
        let words = names::split(matched);
        let is_upper = !matched.contains(char::is_lowercase) && matched.contains(char::is_uppercase);
        let first = case_of(matched);
        let humps = Self { separator: "", first, later: Case::Capitalised };
        let capitals = |separator| Self { separator, first: Case::Upper, later: Case::Upper };
        let mut later_words = words.iter().skip(1);
        let second = later_words.clone().find(|(_, word)| !is_number(word));
        if let Some(&(separator, word)) = second.or(later_words.find(|(joint, _)| !joint.is_empty())) {
            return match separator {
                "" if is_upper => capitals("_"),
                "" => humps,
                _ if is_upper => capitals(separator),
                _ => Self { separator, first, later: if is_number(word) { first } else { case_of(word) } },
            };
        }
        let joined = |separator| Self { separator, first, later: first };
        match neighbour(text, range) {
            Some(("", word)) if word.contains(char::is_lowercase) || !is_upper => humps,
            Some((separator @ ("_" | "-"), word)) if is_upper && !word.contains(char::is_lowercase) => {
                capitals(separator)
            }
            _ if is_upper && matched.matches(char::is_uppercase).nth(1).is_some() => capitals("_"),
            Some((separator, word)) if case_of(word) == first => joined(separator),
            Some(("_", _)) if first == Case::Lower => joined("_"),
            _ if first == Case::Lower && !usual.is_empty() => joined(usual),
            _ => humps,
        }
    }

    /// For a match that has several words run together, such as `username`.
    pub fn run_together(matched: &str) -> Self {
        match matched.contains(char::is_lowercase) {
            true => Self { separator: "", first: case_of(matched), later: Case::Lower },
            false => Self { separator: "", first: Case::Upper, later: Case::Upper },
        }
    }
}
