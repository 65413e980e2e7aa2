//! Backslashes in a regex replacement, and other programs' ways to name a group.
//!
//! To JavaScript all of these are text. A person who types them means what VS Code and sd do.

use super::Pattern;
use crate::failure::{Code, Result};

/// A reference that `$` templates do not have.
struct Foreign<'a> {
    written: &'a str,
    /// The template that means the same.
    meant: String,
}

/// The reference that `rest` starts with: `\1`, `${1}`, `\g<1>`, or one of those with a group's name.
fn foreign_reference<'a>(rest: &'a str, pattern: &Pattern) -> Option<Foreign<'a>> {
    let enclosed = |opening: &str, closing: char| {
        let inside = rest.strip_prefix(opening)?;
        let end = inside.find(|c: char| !c.is_alphanumeric() && c != '_')?;
        inside[end..].starts_with(closing).then(|| (&inside[..end], opening.len() + end + 1))
    };
    let (group, length) = match rest.as_bytes() {
        [b'\\', b'0'..=b'9', ..] => (&rest[1..2], 2),
        _ => enclosed("${", '}').or_else(|| enclosed("\\g<", '>')).or_else(|| enclosed("\\k<", '>'))?,
    };
    let meant = match group.parse::<u8>() {
        Ok(0) => "$&".into(),
        Ok(number) => format!("${number}"),
        // Any other `${name}` is a shell's or a template string's.
        Err(_) if pattern.group_names.iter().flatten().any(|name| name == group) => format!("$<{group}>"),
        Err(_) => return None,
    };
    Some(Foreign { written: &rest[..length], meant })
}

enum Token<'a> {
    Text(&'a str),
    /// How it is written, and the character that it stands for.
    Escape(&'a str, char),
    Foreign(Foreign<'a>),
}

fn tokens<'a>(mut rest: &'a str, pattern: &Pattern) -> impl Iterator<Item = Token<'a>> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let (token, length) = match (rest.get(..2), foreign_reference(rest, pattern)) {
            (Some(pair @ "\\n"), _) => (Token::Escape(pair, '\n'), 2),
            (Some(pair @ "\\t"), _) => (Token::Escape(pair, '\t'), 2),
            (Some(pair @ "\\\\"), _) => (Token::Escape(pair, '\\'), 2),
            (Some(pair @ "$$"), _) => (Token::Text(pair), 2),
            (_, Some(foreign)) => {
                let length = foreign.written.len();
                (Token::Foreign(foreign), length)
            }
            _ => (Token::Text(&rest[..first.len_utf8()]), first.len_utf8()),
        };
        rest = &rest[length..];
        Some(token)
    })
}

/// The template for what a person typed, where `\n`, `\t` and `\\` are escapes.
pub fn typed_template(typed: &str, pattern: &Pattern) -> Result<String> {
    let mut template = String::with_capacity(typed.len());
    for token in tokens(typed, pattern) {
        match token {
            Token::Text(text) => template.push_str(text),
            Token::Escape(_, character) => template.push(character),
            Token::Foreign(Foreign { written, meant }) => {
                let text = format!("{}{written}", &written[..1]);
                let groups = match pattern.group_names.is_empty() && meant != "$&" {
                    true => " The pattern has no group yet: put ( ) round one, with no backslashes.",
                    false => "",
                };
                return Err(Code::InvalidParameter.because(format!(
                    "Write {meant} in the replacement, not {written}. For that text itself, write {text}.{groups}"
                )));
            }
        }
    }
    Ok(template)
}

/// Notes on what a tool's `template` leaves as text, though its caller may have meant more.
pub fn notes_on_template(template: &str, pattern: &Pattern) -> Vec<String> {
    let (mut escape, mut reference) = (None, None);
    for token in tokens(template, pattern) {
        match token {
            Token::Escape(written, '\n' | '\t') => escape = escape.or(Some(written)),
            Token::Foreign(foreign) => reference = reference.or(Some(foreign)),
            _ => {}
        }
    }
    let escape = escape.map(|written| {
        format!(
            "{written} in `replace` is text, as in JavaScript. For a line break or a tab, send a real one."
        )
    });
    let reference = reference.map(|Foreign { written, meant }| {
        format!(
            "{written} in `replace` is text, as in JavaScript. Groups are $1, $2 and so on: write {meant}."
        )
    });
    escape.into_iter().chain(reference).collect()
}
