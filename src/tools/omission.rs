//! Finds a placeholder comment that stands for text which a rewrite would drop.

use std::collections::HashSet;

use crate::text::Edits;
use crate::text::hunks::LineDiff;

const COMMENT_OPENERS: [&str; 8] = ["<!--", "//", "/*", "(*", "#", "--", "\"\"\"", "'''"];
/// These open a comment only at the start of a line.
const LINE_OPENERS: [&str; 7] = [";", "%", "* ", "'", "REM ", "::", "\" "];
/// Words that point at text elsewhere.
const POINTERS: &str = "rest remaining remainder existing previous original other others everything unchanged same more additional earlier";
const PARTS: &str = "code file content contents implementation function functions method methods class classes logic \
                     imports tests lines body module config configuration styles rules routes handlers cases fields \
                     properties sections document component script definitions entries";
const LEFT_AS_IS: [&str; 17] = [
    "unchanged",
    "unmodified",
    "untouched",
    "the same",
    "as before",
    "as above",
    "as is",
    "as it was",
    "as they were",
    "omitted",
    "elided",
    "not shown",
    "truncated",
    "here",
    "no changes",
    "no change",
    "snip",
];
const CHINESE_POINTERS: [&str; 7] = ["其余", "其他", "其它", "剩余", "原有", "现有", "此处"];
const CHINESE_LEFT_AS_IS: [&str; 3] = ["不变", "省略", "同上"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Suspicion {
    /// Honest comments read like this too, so it counts only where the file gets shorter.
    Possible,
    Strong,
}

/// The first new line in `edits` that reads as a placeholder and has lost lines beside it.
pub fn find(old: &str, edits: &Edits) -> Option<String> {
    if old.is_empty() || !edits.inserted().lines().any(|line| suspicion(line).is_some()) {
        return None;
    }
    let known: HashSet<&str> = old.lines().map(str::trim).collect();
    let diff = LineDiff::new(old, edits);
    diff.hunks.iter().filter(|hunk| hunk.removed > 0).find_map(|hunk| {
        let mut new_lines = diff.blocks_of(hunk).flat_map(|block| block.text.lines());
        // Where such a comment was there before, this one may be its rewording.
        let had_one =
            diff.blocks_of(hunk).any(|block| old[block.range].lines().any(|line| suspicion(line).is_some()));
        let stands_in = |line: &&str| match suspicion(line) {
            Some(level) => {
                ((level == Suspicion::Strong && !had_one) || hunk.removed > hunk.added)
                    && !known.contains(line.trim())
            }
            None => false,
        };
        new_lines.find(stands_in).map(String::from)
    })
}

fn suspicion(line: &str) -> Option<Suspicion> {
    let line = line.trim();
    if line.len() > 200 {
        return None;
    }
    let comment = LINE_OPENERS.iter().find_map(|opener| line.strip_prefix(opener)).or_else(|| {
        let (at, opener) =
            COMMENT_OPENERS.iter().filter_map(|opener| Some((line.find(opener)?, opener))).min()?;
        // An odd quote before it puts the opener inside a string.
        let in_string = ['"', '\'', '`'].iter().any(|quote| line[..at].matches(*quote).count() % 2 == 1);
        (!in_string).then(|| &line[at + opener.len()..])
    });
    match comment {
        Some(comment) => judge(comment),
        // With no comment mark it must be set off as an aside, and not be code such as `...rest,` or `[other]`.
        None if line.starts_with(['[', '(', '<', '.', '…'])
            && line.contains(' ')
            && !line.contains([',', ';', '=', '{', '"', '/']) =>
        {
            judge(line)
        }
        None => None,
    }
}

fn judge(comment: &str) -> Option<Suspicion> {
    let body = comment
        .trim_matches(|c: char| !c.is_alphanumeric() && c != '.' && c != '…')
        .to_lowercase()
        .replace('…', "...");
    let (leads_off, trails_off) = (body.starts_with("..."), body.ends_with("..."));
    let words: Vec<&str> =
        body.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let Some(first) = words.iter().find(|word| !among("the all keep and", word)) else {
        return leads_off.then_some(Suspicion::Possible);
    };
    let phrase = format!(" {}", words.join(" "));
    let points = among(POINTERS, first) || CHINESE_POINTERS.iter().any(|word| first.starts_with(word));
    let names_part = words.iter().any(|word| among(PARTS, word));
    let ends_in_part = words.last().is_some_and(|word| among(PARTS, word));
    let left_as_is = LEFT_AS_IS.iter().any(|end| {
        phrase.strip_suffix(end).is_some_and(|before| before.ends_with(' '))
            && (*end != "here" || (points && words.len() <= 6))
    }) || CHINESE_LEFT_AS_IS.iter().any(|word| phrase.contains(word));
    if words.len() > 14 {
        None
    } else if phrase.ends_with("for brevity")
        || (leads_off && (points || names_part || left_as_is))
        || (trails_off && (left_as_is || points && names_part))
        || (points && names_part && left_as_is)
    {
        Some(Suspicion::Strong)
    } else {
        let is_short = words.len() <= 6;
        (leads_off && is_short
            || points && (left_as_is || ends_in_part && is_short)
            || left_as_is && (names_part && is_short || words.len() <= 3))
            .then_some(Suspicion::Possible)
    }
}
