//! Hides the user's values and comments from a diff. Configs hold API keys, and the line that gains
//! a comma may be the one that holds a key.

use std::collections::HashSet;

use regex::{Captures, Regex};
use serde_json::Value;

use super::Format;

const JSON: &str = r#""(?:[^"\\]|\\.)*"(?<key>\s*:)?|//.*|/\*(?s:.*?)\*/"#;
const TOML: &str = r#""""(?s:\\.|.)*?"{3,5}|'''(?s:.*?)'{3,5}|(?:"(?:[^"\\]|\\.)*"|'[^']*')(?<key> *=)?|#.*"#;

/// Keeps keys, line numbers, and the strings found in `public`.
pub fn hide_values(text: &str, format: Format, public: &HashSet<String>) -> String {
    let tokens = Regex::new(if format == Format::Toml { TOML } else { JSON }).expect("a valid pattern");
    let masked = tokens.replace_all(text, |found: &Captures| {
        let token = &found[0];
        let string = serde_json::from_str(token).unwrap_or_else(|_| token.trim_matches('\'').to_owned());
        if found.name("key").is_some() || public.contains(&string) {
            return token.to_owned();
        }
        let stand_in = match token.as_bytes() {
            [b'#', ..] => "# …",
            [b'/', b'/', ..] => "// …",
            [b'/', ..] => "/* … */",
            _ => "\"…\"",
        };
        stand_in.to_owned() + &"\n".repeat(token.matches('\n').count())
    });
    masked.into_owned()
}

/// The strings that a change brings or takes away. Those on both sides are the user's.
pub fn changed_strings(before: Option<&Value>, after: &Value) -> HashSet<String> {
    &before.map(strings).unwrap_or_default() ^ &strings(after)
}

fn strings(value: &Value) -> HashSet<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(table) => table.values().flat_map(strings).collect(),
        _ => value.as_str().map(String::from).into_iter().collect(),
    }
}
