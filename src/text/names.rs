//! The words inside a name, such as `get`, `HTTP` and `Status` in `getHTTPStatus`.

use unicode_normalization::char::is_combining_mark;

/// Whether `c` is part of a word, as against a separator such as `_`.
pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// Whether a word of a name can start or end at `at`.
pub fn is_word_edge(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    if after.starts_with(is_combining_mark) {
        return false;
    }
    let mut following = after.chars().filter(|c| !is_combining_mark(*c));
    let (Some(last), Some(next)) = (before.chars().rfind(|c| !is_combining_mark(*c)), following.next())
    else {
        return true;
    };
    let is_cased = |c: char| c.is_lowercase() || c.is_uppercase();
    if !last.is_alphanumeric() || !next.is_alphanumeric() {
        true
    } else if next.is_numeric() {
        !last.is_numeric()
    } else if last.is_numeric() {
        !next.is_lowercase()
    } else if last.is_uppercase() && next.is_uppercase() {
        // `HTTPServer` is two words, but `URLs` is one.
        match following.next() {
            Some('s') => following.next().is_some_and(char::is_lowercase),
            second => second.is_some_and(char::is_lowercase),
        }
    } else {
        let ends_escape = ["\\n", "\\r", "\\t"].iter().any(|escape| before.ends_with(escape));
        next.is_uppercase() || is_cased(last) != is_cased(next) || ends_escape
    }
}

/// The words of `name`, each with the separators before it.
pub fn split(name: &str) -> Vec<(&str, &str)> {
    // The `D` of `Vec3D` belongs to its number, and so does the `N` of `I18N`.
    let is_unit = |at: usize| {
        name[..at].ends_with(char::is_numeric)
            && name[at..].starts_with(char::is_uppercase)
            && !name[name.ceil_char_boundary(at + 1)..].starts_with(char::is_alphabetic)
    };
    let (mut words, mut from) = (Vec::new(), 0);
    while let Some(start) = name[from..].find(is_in_word).map(|offset| from + offset) {
        let mut places = name[start..].char_indices().skip(1).map(|(offset, _)| start + offset);
        let end = places.find(|&at| is_word_edge(name, at) && !is_unit(at)).unwrap_or(name.len());
        words.push((&name[from..start], &name[start..end]));
        from = end;
    }
    words
}

/// `User` for `user` or `USER`.
pub fn capitalised(word: &str) -> String {
    let lower = word.to_lowercase();
    let (initial, rest) = lower.split_at(lower.ceil_char_boundary(1));
    initial.to_uppercase() + rest
}
