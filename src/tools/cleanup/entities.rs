//! Code that was escaped for HTML as a whole.

use crate::tools::language::{Language, Syntax};

/// `content` with its entities as characters, where one of them stands as a syntax error.
pub fn decoded(language: &Language, old: &str, content: &str) -> Option<String> {
    let breaks_syntax = match language.syntax {
        Syntax::Code => has_entity_in_code,
        _ if language.is_one_of("yaml yml") => has_entity_as_yaml_quote,
        _ => return None,
    };
    let old_has_entities = || old.match_indices('&').any(|(at, _)| entity_at(&old[at..]).is_some());
    unescaped(content).filter(|_| breaks_syntax(content) && !old_has_entities())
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
    let mut rest = content;
    while let Some(next) = rest.chars().next() {
        if next == '&' {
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
