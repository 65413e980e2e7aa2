//! `preserve_case`: gives each part of a replacement the letter case of the part that it replaces.

use std::ops::Range;

use crate::text::words::is_word_char;

pub struct Recasing {
    /// The search text, unless that is a regex.
    search: Option<String>,
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

fn has_upper(text: &str) -> bool {
    text.contains(char::is_uppercase)
}

fn has_lower(text: &str) -> bool {
    text.contains(char::is_lowercase)
}

/// One capital alone may be an initial.
fn is_all_caps(text: &str) -> bool {
    !has_lower(text) && text.matches(char::is_uppercase).nth(1).is_some()
}

/// The words between separators such as `-`, `_` and blanks, less those that have no case.
fn parts(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split(|c| c == '_' || !is_word_char(c)).filter(|part| part.contains(is_cased)).map(|part| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    })
}

/// `user` and `ID` for `userID`.
fn humps(part: &str) -> Vec<&str> {
    let starts =
        part.char_indices().filter(|&(at, c)| c.is_uppercase() && part[..at].ends_with(char::is_lowercase));
    let edges: Vec<usize> = [0].into_iter().chain(starts.map(|(at, _)| at)).chain([part.len()]).collect();
    edges.windows(2).map(|edge| &part[edge[0]..edge[1]]).collect()
}

/// `new` in capitals if `model` is, and otherwise with the case of its initial.
fn like(model: &str, new: &str) -> String {
    if is_all_caps(model) {
        return new.to_uppercase();
    }
    let mut new = if has_lower(new) { new.into() } else { new.to_lowercase() };
    let initials = (model.chars().find(|c| is_cased(*c)), new.char_indices().find(|(_, c)| is_cased(*c)));
    if let (Some(wanted), Some((at, initial))) = initials
        && wanted.is_uppercase() != initial.is_uppercase()
    {
        let recased = if wanted.is_uppercase() {
            initial.to_uppercase().to_string()
        } else {
            initial.to_lowercase().to_string()
        };
        new.replace_range(at..at + initial.len_utf8(), &recased);
    }
    new
}

impl Recasing {
    pub fn new(literal_search: Option<&str>) -> Self {
        Self { search: literal_search.map(String::from) }
    }

    /// `new` in the letter case of `matched`.
    pub fn apply(&self, matched: &str, new: &str) -> String {
        let models: Vec<&str> = parts(matched).map(|part| &matched[part]).collect();
        let Some(last_model) = models.last() else { return new.into() };
        let is_as_typed = self.search.as_deref() == Some(matched) && has_upper(new) && has_lower(new);
        // A lone part, or a match spelled just as the search is, says nothing about later parts.
        if is_all_caps(matched) || (has_upper(matched) && (models.len() == 1 || is_as_typed)) {
            return if models.len() == 1 { self.part_like(matched, new) } else { like(matched, new) };
        }
        // A search in lower case cannot tell `username` from `userName`, so then the replacement's humps stay.
        if !has_upper(matched) && (!has_lower(new) || self.search.as_deref().is_some_and(has_upper)) {
            return new.to_lowercase();
        }
        let (mut recased, mut copied) = (String::with_capacity(new.len()), 0);
        for (index, part) in parts(new).enumerate() {
            recased += &new[copied..part.start];
            copied = part.end;
            let is_name =
                !has_upper(matched) && index >= models.len() && !new[..part.start].ends_with(['-', '_']);
            // What a replacement adds beside the word, as in `user` to `new User`, is spelled as it is meant.
            match is_name {
                true => recased += &new[part],
                false => recased += &self.part_like(models.get(index).unwrap_or(last_model), &new[part]),
            }
        }
        recased + &new[copied..]
    }

    /// A later hump follows the match only where that is not spelled as the search has it.
    fn part_like(&self, model: &str, new: &str) -> String {
        let new = like(model, new);
        let Some(search) = self.search.as_ref().filter(|_| has_upper(model) && has_lower(model)) else {
            return new;
        };
        let (models, humps) = (humps(model), humps(&new));
        if models.len() != humps.len() {
            return new;
        }
        let pairs = models.into_iter().zip(humps).enumerate();
        pairs
            .map(|(index, (model, hump))| match index == 0 || search.contains(model) {
                true => hump.into(),
                false => like(model, hump),
            })
            .collect()
    }
}
