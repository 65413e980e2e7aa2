//! What a comment's shape and vocabulary tell, whatever language it is in.

use foldhash::HashSet;

use super::words;
use crate::tools::language::is_among;

/// Terms are compared by so many letters, which makes `parser` and `parsed` one.
const STEM: usize = 5;
const RULE_MARKS: [char; 9] = ['-', '=', '*', '#', '~', '_', '/', '─', '═'];

/// The words of some text that name something. `startTime` and `start_time` hold two each.
pub struct Terms(HashSet<[u8; STEM]>);

impl Terms {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let parts = texts.into_iter().flat_map(|text| {
            text.as_bytes().chunk_by(|a, b| {
                a.is_ascii_alphabetic()
                    && b.is_ascii_alphabetic()
                    && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
            })
        });
        let is_term = |part: &&[u8]| {
            part.len() > 4
                || (part.len() == 4
                    && !is_among(
                        "this that with from file code",
                        &String::from_utf8_lossy(part).to_lowercase(),
                    ))
        };
        let stem = |part: &[u8]| {
            let singular = part.strip_suffix(b"s").unwrap_or(part);
            std::array::from_fn(|at| singular.get(at).map_or(0, u8::to_ascii_lowercase))
        };
        Self(parts.filter(is_term).map(stem).collect())
    }

    pub fn without(self, other: &Self) -> Self {
        Self(self.0.into_iter().filter(|term| !other.0.contains(term)).collect())
    }

    /// The share of these terms that `other` has too.
    pub fn share_in(&self, other: &Self) -> f32 {
        self.0.intersection(&other.0).count() as f32 / self.0.len().max(1) as f32
    }

    pub fn meet(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }
}

/// Whether the comment's `text` is an address, or code that is switched off.
pub fn holds_code(text: &str) -> bool {
    text.contains("://") || text.trim_matches(['=', ' ']).contains(['=', '{', '}', ';', '`', '@'])
}

pub fn is_task(text: &str) -> bool {
    text.contains("TODO") || text.contains("FIXME")
}

/// Whether the comment `line` ends in a drawn rule, as `// ---- Routes ----` and `########` do.
pub fn is_ruled(line: &str) -> bool {
    let line = line.trim_end_matches("-->").trim_end_matches("*/").trim_end();
    RULE_MARKS.iter().any(|mark| line.chars().rev().take_while(|c| c == mark).count() >= 3)
}

/// Whether `text` holds an emoji, an arrow or the like. What draws a box does not count.
pub fn has_symbol(text: &str) -> bool {
    text.contains(|c: char| !c.is_ascii() && !c.is_whitespace() && !('─'..='▟').contains(&c))
}

/// Whether `text` is as short as the name of a section.
pub fn is_title(text: &str) -> bool {
    words(text).count() <= 3 && text.contains(char::is_alphabetic)
}

/// Whether the comment that starts with `line` documents an item, or is part of an older one that does.
pub fn is_documentation(line: &str) -> bool {
    ["/**", "///", "\"\"\"", "*"].iter().any(|mark| line.starts_with(mark))
}
