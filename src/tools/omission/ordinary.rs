//! Signs that a new comment is an ordinary one, which only happens to stand where lines were deleted.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::{LINE_BYTES, Set, aside, mostly_among, words};
use crate::text::words::is_word_char;
use crate::tools::language::{Language, is_among};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    Weak,
    Strong,
}

/// The text that the comment's edit replaces.
pub struct OldText<'a> {
    text: &'a str,
    comment_words: Set<'a>,
    terms: OnceCell<HashSet<String>>,
}

impl<'a> OldText<'a> {
    pub fn new(text: &'a str, comments: &[&'a str]) -> Self {
        Self {
            text,
            comment_words: comments.iter().copied().flat_map(words).collect(),
            terms: OnceCell::new(),
        }
    }

    /// `named` are the terms of the code after `comment`.
    pub fn sign(&self, comment: &str, named: &[String]) -> Option<Sign> {
        let holds_code = comment.contains("://")
            || (comment.contains(['=', '{', '}', ';', '`', '@']) && !is_banner(comment));
        let rewords = mostly_among(words(comment).filter(|word| word.len() > 3), &self.comment_words);
        let shared: Vec<String> = terms(comment).filter(|term| named.contains(term)).collect();
        // A term that the lost code has too may as well stand for that.
        let describes_next = |term: &String| {
            self.comment_words.contains(&**term)
                || !self.terms.get_or_init(|| terms(self.text).collect()).contains(term)
        };
        if holds_code || rewords || shared.iter().any(describes_next) {
            return Some(Sign::Strong);
        }
        let is_task = comment.contains("TODO") || comment.contains("FIXME");
        (is_task || !shared.is_empty() || has_identifier(comment)).then_some(Sign::Weak)
    }
}

/// The terms of the code at the start of the trimmed lines `next`.
pub fn terms_ahead<'a>(language: &Language, next: impl Iterator<Item = &'a str>) -> Vec<String> {
    (next.take(2).take_while(|line| !line.is_empty()))
        .filter(|line| !language.is_prose() && aside::comment(line, language).is_none())
        .flat_map(|line| terms(&line[..line.floor_char_boundary(LINE_BYTES)]))
        .collect()
}

/// How surely the comment that starts with `line` documents what follows it.
pub fn documentation(line: &str) -> Option<Sign> {
    if line.starts_with('*') {
        // Its opening line is old, so the comment was only edited.
        return Some(Sign::Strong);
    }
    (line.starts_with("/**") || line.starts_with("///")).then_some(Sign::Weak)
}

fn has_identifier(text: &str) -> bool {
    text.as_bytes().windows(3).any(|three| matches!(three, [b'a'..=b'z', b'.' | b'_', b'a'..=b'z']))
}

/// Marks round the words only, as in `=== words ===`.
fn is_banner(text: &str) -> bool {
    let text = text.trim();
    text.chars().next().is_some_and(|first| !is_word_char(first) && text.ends_with(first))
}

/// The words of `text` that name something, in lower case. `startTime` and `start_time` hold two each.
fn terms(text: &str) -> impl Iterator<Item = String> {
    let parts = text.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    });
    (parts.filter(|part| part.len() >= 4).map(|part| String::from_utf8_lossy(part).to_lowercase()))
        .filter(|term| !is_among("this that with from file code", term))
}
