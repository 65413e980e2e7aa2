//! Words: what counts as one in source text, and how messages spell counts and quotes.

use std::borrow::Cow;

/// A character of an identifier, in any script.
pub fn is_word_char(c: char) -> bool {
    c == '_' || super::names::is_in_word(c)
}

/// `1 line`, `2 lines`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At most `most` characters of `text`, with an ellipsis where it was cut.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]).into(),
        None => text.into(),
    }
}

/// `text` with what a terminal would obey, or use to reorder it, spelled out. Tabs stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            _ if !hidden(c) => shown.push(c),
            '\0'..='\x1f' | '\x7f' => shown.extend(['^', char::from(c as u8 ^ 0x40)]),
            _ => shown.push_str(&format!("<U+{:04X}>", u32::from(c))),
        }
    }
    shown.into()
}

/// Whether `range` of `text` cuts no word in two.
pub fn is_whole(text: &str, range: std::ops::Range<usize>) -> bool {
    let inside_word = |at: usize| text[..at].ends_with(is_word_char) && text[at..].starts_with(is_word_char);
    !inside_word(range.start) && !inside_word(range.end)
}

/// `a, b, c and 4 more`, for `total` items in all.
pub fn listed(items: impl IntoIterator<Item = impl ToString>, total: usize) -> String {
    const MOST: usize = 20;
    let shown: Vec<String> = items.into_iter().take(MOST).map(|item| item.to_string()).collect();
    match total - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// At least `least` backticks, and more than any run of them in `text`, which so cannot end its own quote.
pub fn backticks_round(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

/// A Markdown code block that shows `lines` as they are.
pub fn fenced<'a>(language: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let body: String = lines.map(|line| format!("{}\n", visible(line))).collect();
    let fence = backticks_round(&body, 3);
    format!("{fence}{language}\n{body}{fence}")
}
