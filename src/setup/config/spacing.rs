//! A JSON file's blanks before setup. Adding to a table on one line spreads it over several, which removing alone
//! would not take back. Only the blanks are kept, because the rest may hold API keys.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Programs write the larger files themselves, with a line for each value.
const MOST_BYTES: usize = 64 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Spacing {
    /// The hash of the text without its blanks.
    content: u64,
    /// Each run of blanks, with the number of other characters before it.
    gaps: Vec<(usize, String)>,
    /// The hash of the text that setup left. Once the user has changed that, the spacing is theirs.
    written: u64,
}

impl Spacing {
    /// `None` unless going from `old` to `new` adds something.
    pub fn before_adding(old: &str, new: &str) -> Option<Self> {
        if old.len() > MOST_BYTES || content(new).len() <= content(old).len() {
            return None;
        }
        let (mut gaps, mut count) = (Vec::<(usize, String)>::new(), 0);
        for c in old.chars() {
            match gaps.last_mut() {
                _ if !c.is_ascii_whitespace() => count += 1,
                Some((at, gap)) if *at == count => gap.push(c),
                _ => gaps.push((count, c.into())),
            }
        }
        Some(Self { content: hash(&content(old)), gaps, written: hash(new) })
    }

    /// Follows a later change by setup, unless the user made one in between.
    pub fn carried(self, old: &str, new: &str) -> Option<Self> {
        (self.written == hash(old)).then(|| Self { written: hash(new), ..self })
    }

    /// The text before setup, if `text` differs from it only in blanks.
    pub fn restore(&self, text: &str) -> Option<String> {
        let content = content(text);
        // A file with no settings had no braces either.
        let content = [Some(&*content), content.strip_suffix("{}")]
            .into_iter()
            .flatten()
            .find(|content| hash(content) == self.content)?;
        let (mut chars, mut restored, mut count) = (content.chars(), String::new(), 0);
        for (at, gap) in &self.gaps {
            restored.extend(chars.by_ref().take(at.checked_sub(count)?));
            restored += gap;
            count = *at;
        }
        Some(restored + chars.as_str())
    }
}

fn content(text: &str) -> String {
    text.split_ascii_whitespace().collect()
}

fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}
