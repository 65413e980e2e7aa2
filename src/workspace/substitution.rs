//! One piece of a line changed into another, in whole tokens, and the pattern that finds more of it.

use std::ops::Range;

use crate::text::diff;
use crate::text::words::is_word_char;

/// Longer changes are rewrites, not something to repeat.
pub const MOST_BYTES: usize = 200;
/// Neighbours among these are one token, as in `===` and `->`.
const OPERATORS: &str = "+-*/%=<>!&|^~?:";
const WORD_CLASS: &str = r"[\p{Alphabetic}\p{N}\p{M}_]";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Substitution {
    pub old: String,
    pub new: String,
    /// Where `new` stands in the buffer, once for each cursor.
    pub places: Vec<Range<usize>>,
}

fn is_operator(c: char) -> bool {
    OPERATORS.contains(c)
}

/// Whether `at` lies inside a word, an operator or a decimal number.
fn cuts_token(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let joins = |kind: fn(char) -> bool| before.ends_with(kind) && after.starts_with(kind);
    let is_digit = |c: char| c.is_ascii_digit();
    joins(is_word_char)
        || joins(is_operator)
        || before.ends_with(is_digit)
            && after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_digit))
        || after.starts_with(is_digit)
            && before.strip_suffix('.').is_some_and(|rest| rest.ends_with(is_digit))
}

/// Whether two changes with `gap` between them are in one expression: no blank parts them, or only blanks do.
pub fn is_between_tokens(gap: &str) -> bool {
    let is_token = |c| is_word_char(c) || is_operator(c);
    !gap.contains(char::is_whitespace) || gap.trim_matches(is_token).trim_matches([' ', '\t']).is_empty()
}

/// The brackets that `text` leaves open, and the quotes. A change that alters these is half of a larger one.
fn left_open(text: &str) -> [isize; 6] {
    let count = |c: char| text.matches(c).count().cast_signed();
    let is_apostrophe =
        |at: usize| text[..at].ends_with(is_word_char) && text[at + 1..].starts_with(is_word_char);
    let single_quotes = text.match_indices('\'').filter(|(at, _)| !is_apostrophe(*at)).count().cast_signed();
    [
        count('(') - count(')'),
        count('[') - count(']'),
        count('{') - count('}'),
        count('"') % 2,
        count('`') % 2,
        single_quotes % 2,
    ]
}

impl Substitution {
    /// What differs between two stretches of text, of which `new` starts at `offset` in the buffer.
    pub fn between(old: &str, new: &str, offset: usize) -> Option<Self> {
        let (head, tail) = diff::common_chars(old, new);
        let is_edge = |text: &str, at: usize| text.is_char_boundary(at) && !cuts_token(text, at);
        let head = (0..=head).rfind(|&head| is_edge(old, head) && is_edge(new, head))?;
        let tail =
            (0..=tail).rfind(|tail| is_edge(old, old.len() - tail) && is_edge(new, new.len() - tail))?;
        let place = offset + head..offset + new.len() - tail;
        let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        let is_piece =
            |text: &str| !text.trim().is_empty() && text.len() <= MOST_BYTES && !text.contains(['\n', '\r']);
        // Where the new text holds the old, the places that are done would be found again.
        let is_kept =
            new.match_indices(old).any(|(at, _)| !cuts_token(new, at) && !cuts_token(new, at + old.len()));
        (is_piece(old) && is_piece(new) && !is_kept && left_open(old) == left_open(new)).then(|| Self {
            old: old.into(),
            new: new.into(),
            places: vec![place],
        })
    }

    /// `None` unless `other` is the same change.
    pub fn merged(mut self, other: Self) -> Option<Self> {
        self.places.extend(other.places);
        (self.old == other.old && self.new == other.new).then_some(self)
    }

    /// A JavaScript regex for `old` where neither it nor `new` runs into a neighbouring token, or `None`
    /// where a search for whole words finds just those places.
    pub fn regex(&self) -> Option<String> {
        let [old, new] = [&self.old, &self.new];
        let operator_class = format!("[{}]", regex::escape(OPERATORS));
        let barred = |old: Option<char>, new: Option<char>, decimal: &str| {
            let classes = [
                (old.is_some_and(is_word_char) || new.is_some_and(is_word_char), WORD_CLASS),
                (old.is_some_and(is_operator), &operator_class),
                (old.is_some_and(|c| c.is_ascii_digit()), decimal),
            ];
            let classes: Vec<&str> =
                classes.into_iter().filter_map(|(is_barred, class)| is_barred.then_some(class)).collect();
            let is_plain = classes.is_empty() || (classes == [WORD_CLASS] && old.is_some_and(is_word_char));
            (classes.join("|"), is_plain)
        };
        let (before, is_plain_before) = barred(old.chars().next(), new.chars().next(), r"\d\.");
        let (after, is_plain_after) = barred(old.chars().last(), new.chars().last(), r"\.\d");
        let look = |kind: &str, classes: String| {
            if classes.is_empty() { classes } else { format!("(?{kind}{classes})") }
        };
        (!is_plain_before || !is_plain_after)
            .then(|| [look("<!", before), regex::escape(old), look("!", after)].concat())
    }
}
