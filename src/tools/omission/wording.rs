//! What the words of an aside add to the evidence of its place. They decide only the close cases.

use super::aside::has_ellipsis;

/// Words that point at text elsewhere.
const POINTERS: [&str; 14] = [
    "rest",
    "remaining",
    "remainder",
    "existing",
    "previous",
    "original",
    "other",
    "others",
    "everything",
    "unchanged",
    "same",
    "more",
    "additional",
    "earlier",
];
/// Words that may come before a pointer.
const FILLERS: [&str; 5] = ["the", "all", "keep", "and", "your"];
const EARLIER: [&str; 6] = ["existing", "original", "previously", "prior", "remaining", "identical"];
const PARTS: [&str; 33] = [
    "code",
    "file",
    "content",
    "contents",
    "implementation",
    "function",
    "functions",
    "method",
    "methods",
    "class",
    "classes",
    "logic",
    "imports",
    "tests",
    "lines",
    "body",
    "module",
    "config",
    "configuration",
    "styles",
    "rules",
    "routes",
    "handlers",
    "cases",
    "fields",
    "properties",
    "section",
    "sections",
    "document",
    "component",
    "script",
    "definitions",
    "entries",
];
/// The spaces keep each to whole words.
const LEFT_AS_IS: [&str; 19] = [
    " unchanged ",
    " unmodified ",
    " untouched ",
    " the same ",
    " as before ",
    " as above ",
    " as is ",
    " as it was ",
    " as they were ",
    " omitted ",
    " elided ",
    " not shown ",
    " truncated ",
    " no changes ",
    " no change ",
    " snip ",
    " goes here ",
    " go here ",
    " brevity ",
];
/// "Unchanged" and "omitted" in other languages, found anywhere in a word.
const LEFT_AS_IS_ABROAD: [&str; 16] = [
    "不变",
    "不變",
    "省略",
    "同上",
    "中略",
    "変更なし",
    "생략",
    "동일",
    "без изменений",
    "без змін",
    "bez zmian",
    "unverändert",
    "inchangé",
    "sin cambios",
    "inalterad",
    "invariat",
];
const CHINESE_POINTERS: [&str; 7] = ["其余", "其他", "其它", "剩余", "原有", "现有", "此处"];
const REMOVALS: [&str; 10] = [
    "removed",
    "deleted",
    "dropped",
    "moved",
    "deprecated",
    "obsolete",
    "replaced",
    "superseded",
    "longer",
    "now",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wording {
    /// It says that the text is gone on purpose.
    Removal,
    Neutral,
    /// It speaks of other or earlier text.
    Referring,
    /// Placeholders read like this, and some honest comments too.
    Suggestive,
    Placeholder,
}

impl Wording {
    /// Whether `aside` reads as a placeholder. Most comments are ruled out at a glance.
    pub fn is_placeholder(aside: &str) -> bool {
        let is_in = |list: &[&str], word: &str| list.iter().any(|known| word.eq_ignore_ascii_case(known));
        let mut words = aside.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let may_point = words.find(|word| !is_in(&FILLERS, word)).is_some_and(|word| is_in(&POINTERS, word));
        (may_point || has_ellipsis(aside) || aside.contains("brevity"))
            && Self::of(aside) == Self::Placeholder
    }

    pub fn of(aside: &str) -> Self {
        let body = aside
            .trim_matches(|c: char| !c.is_alphanumeric() && c != '.' && c != '…')
            .to_lowercase()
            .replace('…', "...");
        let (leads_off, trails_off) = (body.starts_with("..."), body.ends_with("..."));
        let words: Vec<&str> =
            body.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let Some(first) = words.iter().find(|word| !FILLERS.contains(word)) else {
            return if has_ellipsis(aside) { Self::Suggestive } else { Self::Neutral };
        };
        let phrase = format!(" {} ", words.join(" "));
        let points = POINTERS.contains(first) || CHINESE_POINTERS.iter().any(|word| first.starts_with(word));
        let names_part = words.iter().any(|word| PARTS.contains(word));
        let ends_in_part = words.last().is_some_and(|word| PARTS.contains(word));
        let is_short = words.len() <= 6;
        let says_left = phrase
            .match_indices(' ')
            .any(|(at, _)| LEFT_AS_IS.iter().any(|words| phrase[at..].starts_with(words)));
        let ends_left = LEFT_AS_IS.iter().any(|words| phrase.ends_with(words))
            || (points && is_short && phrase.ends_with(" here "))
            || LEFT_AS_IS_ABROAD.iter().any(|word| phrase.contains(word));
        let refers = says_left || points || words.iter().any(|word| EARLIER.contains(word));
        if words.len() > 14 {
            Self::Neutral
        } else if phrase.ends_with(" for brevity ")
            || (leads_off && (points || ends_left || (trails_off && names_part)))
            || (trails_off && (ends_left || points && names_part))
            || (points && names_part && ends_left)
        {
            Self::Placeholder
        } else if (leads_off && is_short)
            || (points && (says_left || ends_left || ends_in_part && is_short))
            || (ends_left && is_short)
        {
            Self::Suggestive
        } else if !refers && !words.contains(&"as") && words.iter().any(|word| REMOVALS.contains(word)) {
            Self::Removal
        } else if refers {
            Self::Referring
        } else {
            Self::Neutral
        }
    }
}
