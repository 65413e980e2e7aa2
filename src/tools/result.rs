//! Keeps a tool's result a text file that reads back as it was meant.

use super::{Edited, Source};
use crate::failure::{Code, Result};
use crate::text::{BOM, Edit};

/// Refuses a new NUL, and drops a BOM that would stand behind the file's own.
pub fn checked(source: Source, mut edited: Edited) -> Result<Edited> {
    let (name, old) = (source.name, source.text.unwrap_or_default());
    let has_nul = |text: &str| memchr::memchr(0, text.as_bytes()).is_some();
    if has_nul(edited.edits.inserted()) && !has_nul(old) {
        return Err(Code::NotATextFile.because(format!(
            "The new text holds a NUL, which would make {name} a binary file. Write it as an escape of the file's language, such as \\0."
        )));
    }
    let brings_bom = |edit: Edit| edit.range.start == 0 && edit.text.starts_with(BOM);
    if source.has_bom && !old.starts_with(BOM) && edited.edits.iter().next().is_some_and(brings_bom) {
        let edits = edited.edits.iter().enumerate().map(|(index, Edit { range, text })| Edit {
            range,
            text: if index == 0 { text.trim_start_matches(BOM) } else { text },
        });
        edited.edits = edits.filter(|edit| old[edit.range.clone()] != *edit.text).collect();
        if edited.edits.is_empty() && source.text.is_some() {
            return Err(Code::NoChange.because(format!("{name} already has a BOM. There is nothing to do.")));
        }
    }
    Ok(edited)
}
