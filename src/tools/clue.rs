//! What every text with a match must hold, so that one search can rule out files for the next.

use super::pattern::{Flags, Pattern};
use crate::control::Control;

pub struct Clue {
    source: String,
    flags: Flags,
    /// It is absent where the clue is the search itself.
    pattern: Option<Pattern>,
}

impl Clue {
    /// Only the same regex is known to match no more than a regex does.
    pub(super) fn of_search(source: &str, flags: Flags) -> Self {
        match flags.regex || !flags.whole_word {
            true => Self { source: source.into(), flags, pattern: None },
            false => Self::of_text(source, flags.ignore_case),
        }
    }

    /// For a search whose every match holds `text`.
    pub(super) fn of_text(text: &str, ignore_case: bool) -> Self {
        // A file is looked at with its own line endings.
        let line = text.split('\n').max_by_key(|line| line.len()).unwrap_or_default();
        let flags = Flags { ignore_case, ..Flags::default() };
        let pattern = Pattern::new(line, flags).expect("a part of a literal pattern is one too");
        Self { source: line.into(), flags, pattern: Some(pattern) }
    }

    /// `text` is one in which the search found nothing.
    pub fn is_missing_from(&self, text: &str, control: &Control) -> bool {
        let finds_nothing = |pattern: &Pattern| pattern.count(text, control).is_ok_and(|count| count == 0);
        !self.source.is_empty() && self.pattern.as_ref().is_none_or(finds_nothing)
    }

    /// Whether a text that lacks `earlier` lacks this too.
    pub fn narrows(&self, earlier: &Self) -> bool {
        if self.flags.regex || earlier.flags.regex {
            return self.flags == earlier.flags && self.source == earlier.source;
        }
        self.source.contains(&earlier.source) && (earlier.flags.ignore_case || !self.flags.ignore_case)
    }
}
