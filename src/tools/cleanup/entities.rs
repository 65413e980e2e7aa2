//! Code that was escaped for HTML as a whole.

use std::collections::HashSet;

use crate::text::words::is_word_char;
use crate::tools::language::{Language, Syntax};

/// `content` with its entities as characters, where one of them stands as a syntax error.
pub fn decoded(language: &Language, old: &str, content: &str) -> Option<String> {
    let breaks_syntax = || match language.syntax {
        Syntax::Code => has_entity_in_code(before_own_quoting(language, content)),
        _ => language.is_one_of("yaml yml") && has_entity_as_yaml_quote(content),
    };
    let old_has_entities = || old.match_indices('&').any(|(at, _)| entity_at(&old[at..]).is_some());
    unescaped(content).filter(|_| breaks_syntax() && !old_has_entities())
}

/// `content` up to the first mark with which its language may quote text in a way of its own.
fn before_own_quoting<'a>(language: &Language, content: &'a str) -> &'a str {
    const MARKS: [(&str, &[&str]); 8] = [
        ("sql", &["$"]),
        ("ex exs erl", &["~"]),
        ("pl pm", &["q(", "q{", "q[", "qq", "qw", "qr", "__END__", "__DATA__"]),
        ("rb", &["%", "__END__"]),
        ("hs ml", &["|"]),
        ("lua", &["[="]),
        ("gradle groovy swift", &["/"]),
        ("rs", &["stringify!"]),
    ];
    let marks =
        MARKS.iter().filter(|(suffixes, _)| language.is_one_of(suffixes)).flat_map(|(_, marks)| *marks);
    &content[..marks.filter_map(|mark| content.find(mark)).min().unwrap_or(content.len())]
}

/// Whether the entity that `rest` starts with may be `&`, a name, and the end of a statement, as in `p = &amp;`.
fn may_be_operand(names: &HashSet<&str>, rest: &str) -> bool {
    let Some((name, after)) = rest[1..].split_once(';').filter(|_| !rest.starts_with("&#")) else {
        return false;
    };
    let after = after.trim_start_matches([' ', '\t']);
    names.contains(name) || after.is_empty() || after.starts_with(['\r', '\n', '}', '/'])
}

/// `content` has no quotes, so only the marks below can start a comment, a pattern or other literal text.
fn has_entity_in_code(content: &str) -> bool {
    const TO_LINE_END: [&str; 6] = ["/", "#", "--", "%", "\\", ";;"];
    const BLOCKS: [(&str, &str); 11] = [
        ("url(", ")"),
        ("/*", "*/"),
        ("(*", "*)"),
        ("{-", "-}"),
        ("--[[", "]]"),
        ("[[", "]]"),
        ("`", "`"),
        ("%{", "}"),
        ("#=", "=#"),
        ("=begin", "=end"),
        ("\n=", "\n=cut"),
    ];
    let (mut rest, names) = (content, content.split(|c| c != '&' && !is_word_char(c)).collect());
    while let Some(next) = rest.chars().next() {
        if next == '&' && !may_be_operand(&names, rest) {
            return true;
        }
        let block = BLOCKS.iter().find_map(|(open, close)| Some((rest.strip_prefix(open)?, close)));
        rest = match block {
            Some((inside, close)) => inside.split_once(close).map_or("", |(_, after)| after),
            None if TO_LINE_END.iter().any(|mark| rest.starts_with(mark)) => {
                rest.trim_start_matches(|c| c != '\n')
            }
            None => &rest[next.len_utf8()..],
        };
    }
    false
}

/// YAML would read a value such as `&quot;text&quot;` as an anchor.
fn has_entity_as_yaml_quote(content: &str) -> bool {
    content
        .lines()
        // Below the start of a block scalar, any text may be meant.
        .take_while(|line| {
            !["|", "&gt;"].iter().any(|mark| line.trim_end_matches([' ', '-', '+']).ends_with(mark))
        })
        .filter_map(|line| line.split_once(": "))
        .any(|(key, value)| !key.contains('#') && value.starts_with("&quot;") && value.ends_with("&quot;"))
}

fn entity_at(text: &str) -> Option<(&'static str, char)> {
    const ENTITIES: [(&str, char); 9] = [
        ("&lt;", '<'),
        ("&gt;", '>'),
        ("&amp;", '&'),
        ("&quot;", '"'),
        ("&#34;", '"'),
        ("&apos;", '\''),
        ("&#39;", '\''),
        ("&#039;", '\''),
        ("&#x27;", '\''),
    ];
    ENTITIES.into_iter().find(|(entity, _)| text.starts_with(entity))
}

/// `None` unless all of `content` was escaped: it has entities, and nothing that escaping would have changed.
fn unescaped(content: &str) -> Option<String> {
    if !content.contains('&') || content.contains(['<', '>', '"', '\'']) {
        return None;
    }
    let (mut plain, mut rest) = (String::new(), content);
    while let Some(at) = rest.find('&') {
        let (entity, character) = entity_at(&rest[at..])?;
        plain.push_str(&rest[..at]);
        plain.push(character);
        rest = &rest[at + entity.len()..];
    }
    Some(plain + rest)
}
