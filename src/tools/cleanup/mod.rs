//! Removes what a model wraps round a file's content, only on evidence that it cannot be meant.

mod entities;
mod fence;
mod line_numbers;

use std::borrow::Cow;
use std::collections::HashSet;

pub use self::fence::inside_fence;
pub use self::line_numbers::without_line_numbers;
use super::language::Language;

/// Cleans `content`, which is to replace `old`, and returns a note for each thing removed.
pub fn clean(language: &Language, old: &str, content: &mut Cow<str>) -> Vec<String> {
    let mut notes = Vec::new();
    let mut cleaned = |content: &mut Cow<str>, text: String, what: &str| {
        *content = text.into();
        notes.push(format!("{what} Set `raw` to write content as it is."));
    };
    if let Some(inside) = fence::removed(language, old, content) {
        cleaned(content, inside.into(), "Removed the code fence round the content.");
    }
    if let Some(bare) = line_numbers::removed(language, old, content) {
        cleaned(content, bare, "Removed the line numbers before each line.");
    }
    if let Some(plain) = entities::decoded(language, old, content) {
        cleaned(content, plain, "Turned HTML entities back into characters.");
    }
    notes
}

/// Whether `cleaned` is the old text read back: they share half the lines of the shorter one.
fn is_read_back(old: &str, cleaned: &str) -> bool {
    let distinct = |text| str::lines(text).filter(|line| !line.trim().is_empty()).collect::<HashSet<_>>();
    let (old, new) = (distinct(old), distinct(cleaned));
    let shared = old.intersection(&new).count();
    shared > 0 && 2 * shared >= old.len().min(new.len())
}

/// Whether `cleaned` is a script whose name has no suffix. Nothing may come before its `#!`.
fn is_script(language: &Language, cleaned: &str) -> bool {
    !language.has_suffix && cleaned.starts_with("#!/")
}
