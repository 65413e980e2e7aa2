//! Backslashes in a regex replacement, and other programs' ways to name a group.
//!
//! To JavaScript all of these are text. A person who types them means what VS Code and sd do.

use super::Pattern;
use crate::failure::{Code, Failure, Result};
use crate::text::words::{is_word_char, listed};

/// Something that is text to JavaScript, or nothing at all, though its writer hardly meant that.
struct Slip<'a> {
    written: &'a str,
    kind: Kind,
}

enum Kind {
    /// Another program's reference, with the template that means the same.
    Foreign(String),
    NoSuchGroup,
    CarriageReturn,
    CaseChange,
}

/// The slip that `rest` starts with.
fn slip<'a>(rest: &'a str, pattern: &Pattern) -> Option<Slip<'a>> {
    let name_after = |opening: &str| {
        let inside = rest.strip_prefix(opening)?;
        Some(inside.split_at(inside.find(|c| !is_word_char(c)).unwrap_or(inside.len())))
    };
    let enclosed = |opening: &str, closing: char| {
        let (name, after) = name_after(opening)?;
        after.starts_with(closing).then(|| (name, opening.len() + name.len() + 1))
    };
    let groups = &pattern.group_names;
    let is_named = |group: &str| groups.iter().flatten().any(|name| name == group);
    let is_numbered = |digits| {
        let number = rest.get(1..=digits).and_then(|number| number.parse().ok());
        number.is_some_and(|number| (1..=groups.len()).contains(&number))
    };
    let foreign = |(group, length): (&str, usize)| {
        let meant = match group.parse::<u8>() {
            Ok(0) => "$&".into(),
            Ok(number) => format!("${number}"),
            // Any other `${name}` is a shell's or a template string's.
            Err(_) => is_named(group).then(|| format!("$<{group}>"))?,
        };
        Some((Kind::Foreign(meant), length))
    };
    let (kind, length) = match rest.as_bytes() {
        [b'\\', b'r', ..] => (Kind::CarriageReturn, 2),
        [b'\\', b'U' | b'L' | b'E' | b'u' | b'l', ..] => (Kind::CaseChange, 2),
        [b'\\', b'0'..=b'9', ..] => foreign((&rest[1..2], 2))?,
        [b'$', b'0'..=b'9', ..] if is_numbered(2) || is_numbered(1) => return None,
        [b'$', b'0', ..] => foreign(("0", 2))?,
        [b'$', b'1'..=b'9', ..] => (Kind::NoSuchGroup, 2),
        [b'$', b'<', ..] => (Kind::NoSuchGroup, enclosed("$<", '>').filter(|(name, _)| !is_named(name))?.1),
        _ => foreign(
            (enclosed("${", '}').or_else(|| enclosed("\\g<", '>')).or_else(|| enclosed("\\k<", '>')))
                .or_else(|| name_after("$").map(|(name, _)| (name, 1 + name.len())))?,
        )?,
    };
    Some(Slip { written: &rest[..length], kind })
}

enum Token<'a> {
    Text(&'a str),
    /// How it is written, and the character that it stands for.
    Escape(&'a str, char),
    Slip(Slip<'a>),
}

fn tokens<'a>(mut rest: &'a str, pattern: &Pattern) -> impl Iterator<Item = Token<'a>> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let (token, length) = match (rest.get(..2), slip(rest, pattern)) {
            (Some(pair @ "\\n"), _) => (Token::Escape(pair, '\n'), 2),
            (Some(pair @ "\\t"), _) => (Token::Escape(pair, '\t'), 2),
            (Some(pair @ "\\\\"), _) => (Token::Escape(pair, '\\'), 2),
            (Some(pair @ "$$"), _) => (Token::Text(pair), 2),
            (_, Some(slip)) => {
                let length = slip.written.len();
                (Token::Slip(slip), length)
            }
            _ => (Token::Text(&rest[..first.len_utf8()]), first.len_utf8()),
        };
        rest = &rest[length..];
        Some(token)
    })
}

/// A sentence that says how to refer to each group of `pattern`.
fn groups_of(pattern: &Pattern) -> String {
    let references = (pattern.group_names.iter().zip(1..)).map(|(name, number)| match name {
        Some(name) => format!("$<{name}>"),
        None => format!("${number}"),
    });
    match pattern.group_names.len() {
        0 => "The pattern has no group yet: put ( ) round one, with no backslashes.".into(),
        count => format!("The pattern has {}.", listed(references, count)),
    }
}

/// The template for what a person typed, where `\n`, `\t` and `\\` are escapes.
pub fn typed_template(typed: &str, pattern: &Pattern) -> Result<String> {
    let mut template = String::with_capacity(typed.len());
    for token in tokens(typed, pattern) {
        match token {
            Token::Text(text) => template.push_str(text),
            Token::Escape(_, character) => template.push(character),
            Token::Slip(slip) => return Err(refusal(slip, pattern)),
        }
    }
    Ok(template)
}

fn refusal(Slip { written, kind }: Slip, pattern: &Pattern) -> Failure {
    let (problem, lacks_group) = match kind {
        Kind::Foreign(meant) => (
            format!("Write {meant} in the replacement, not {written}."),
            pattern.group_names.is_empty() && meant != "$&",
        ),
        Kind::NoSuchGroup => (format!("There is no group {written}."), true),
        Kind::CarriageReturn => {
            (r"Write \n for a line break, not \r. The file keeps its own line endings.".into(), false)
        }
        Kind::CaseChange => {
            (format!("A replacement has no escape {written}, and cannot change letter case."), false)
        }
    };
    let groups = if lacks_group { format!(" {}", groups_of(pattern)) } else { String::new() };
    Code::InvalidParameter
        .because(format!("{problem} For that text itself, write {}{written}.{groups}", &written[..1]))
}

/// A note on the first backslash in `typed` that is no escape, as in sed's `\/` or `\&`.
pub fn note_on_typed(typed: &str, pattern: &Pattern) -> Option<String> {
    let mut from_backslash = tokens(typed, pattern).skip_while(|token| !matches!(token, Token::Text("\\")));
    let Token::Text(next) = from_backslash.nth(1)? else { return None };
    Some(format!(r"\{next} is written with its backslash. Only \n, \t and \\ are escapes."))
}

/// Notes on what a tool's `template` leaves as text or drops, though its caller may have meant more.
pub fn notes_on_template(template: &str, pattern: &Pattern) -> Vec<String> {
    let has_names = pattern.group_names.iter().any(Option::is_some);
    let (mut escape, mut first_slip) = (None, None);
    for token in tokens(template, pattern) {
        match token {
            Token::Escape(written, '\n' | '\t')
            | Token::Slip(Slip { written, kind: Kind::CarriageReturn }) => {
                escape = escape.or(Some((written, "For a line break or a tab, send a real one.".to_string())))
            }
            Token::Slip(slip) => first_slip = first_slip.or(Some(slip)),
            _ => {}
        }
    }
    let slip = first_slip.map(|Slip { written, kind }| match kind {
        Kind::Foreign(meant) => (written, format!("Groups are $1, $2 and so on: write {meant}.")),
        Kind::NoSuchGroup => (written, groups_of(pattern)),
        Kind::CarriageReturn | Kind::CaseChange => (written, "It does not change letter case.".into()),
    });
    let note = |(written, advice): (&str, String)| {
        let effect = if has_names && written.starts_with("$<") { "empty" } else { "text" };
        format!("{written} in `replace` is {effect}, as in JavaScript. {advice}")
    };
    escape.into_iter().chain(slip).map(note).collect()
}
