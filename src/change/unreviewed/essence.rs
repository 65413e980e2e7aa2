//! What is left of a line without all that formatters add, drop and swap.

use crate::text::words::is_word_char;

/// Outside strings, these come and go where a line is broken.
pub const SEPARATORS: &str = " ,;";
const STRING_PREFIXES: [&str; 10] = ["", "f", "r", "b", "u", "rb", "br", "fr", "rf", "L"];

/// The text of the string that `rest` starts with, and what follows it. `before` is the line up to there.
fn string_at<'a>(before: &str, rest: &'a str) -> Option<(&'a str, &'a str)> {
    let quote = rest.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
    // An apostrophe or a lifetime opens nothing.
    let prefix = before.rsplit(|c| !is_word_char(c)).next()?;
    if quote == '\'' && (!STRING_PREFIXES.contains(&prefix) || before.ends_with(['&', '<'])) {
        return None;
    }
    let mut is_escaped = false;
    let closes = |c| {
        !std::mem::replace(&mut is_escaped, false) && {
            is_escaped = c == '\\';
            c == quote
        }
    };
    rest[1..].split_once(closes)
}

/// Blanks count only between words, and commas and semicolons only between items. In a string everything counts but
/// the kind of quote.
pub fn essence(line: &str) -> String {
    let (mut kept, mut rest) = (String::new(), line);
    while let Some(next) = rest.chars().next() {
        if let Some((text, after)) = string_at(&line[..line.len() - rest.len()], rest) {
            let text = text.replace("\\'", "'").replace("\\\"", "\"");
            // Its separators must not look like the code's.
            kept.extend(text.chars().map(|c| SEPARATORS.find(c).map_or(c, |index| char::from(index as u8))));
            rest = after;
            continue;
        }
        rest = if next.is_whitespace() { rest.trim_start() } else { &rest[next.len_utf8()..] };
        let is_kept = match next {
            '\'' | '"' | '\u{feff}' => false,
            ',' | ';' => rest.trim_start().starts_with(|c| !matches!(c, ')' | ']' | '}' | '/' | '#')),
            _ if next.is_whitespace() => kept.ends_with(is_word_char) && rest.starts_with(is_word_char),
            _ => true,
        };
        kept.extend(is_kept.then_some(if next.is_whitespace() { ' ' } else { next }));
    }
    kept
}
