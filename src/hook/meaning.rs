//! What an agent's edit means: its files, the call of redline's own tool, and the text that it gives.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::event::{Edit, Event};
use super::project::Project;
use crate::session::paths_in_patch;
use crate::text::endings::{LfView, to_lf};
use crate::text::{BOM, lines};
use crate::tools::Call;
use crate::tools::definition::{APPLY_PATCH, REPLACE, WRITE_TO_FILE};
use crate::workspace::outside_write::Snapshot;

pub fn paths_of(edit: &Edit, event: &Event, project: &Project) -> Vec<PathBuf> {
    match edit {
        Edit::Replace { path, .. } | Edit::Write { path, .. } => vec![path.clone()],
        Edit::Patch(_) => {
            let mut paths = paths_in_patch(&call_of(edit, event, None, false), &project.roots);
            paths.sort();
            paths.dedup();
            paths.into_iter().map(PathBuf::from).collect()
        }
    }
}

/// `edit` with the line break after its old text, if it deletes whole lines. Inside a line, that would join two lines.
pub fn with_line_break(edit: &Edit, file: &Snapshot) -> Option<Edit> {
    let Edit::Replace { path, old, new, is_all } = edit else { return None };
    if !new.is_empty() || old.is_empty() || old.ends_with('\n') {
        return None;
    }
    let (text, old) = (to_lf(file.text.as_ref()?), to_lf(old));
    let is_whole = |(at, _)| lines::is_start(&text, at) && text[at + old.len()..].starts_with('\n');
    let old =
        (text.contains(&*old) && text.match_indices(&*old).all(is_whole)).then(|| format!("{old}\n"))?;
    Some(Edit::Replace { path: path.clone(), old, new: String::new(), is_all: *is_all })
}

/// The call of redline's own tool that means the same. `file` is the edit's file, and `raw` skips the check for placeholders.
pub fn call_of(edit: &Edit, event: &Event, file: Option<&Snapshot>, raw: bool) -> Call {
    let text = file.map_or("", Snapshot::text);
    let write = |path: &Path, content: &str| {
        // `raw` would also write the line endings as they were sent.
        let content = match file.filter(|_| raw && !text.is_empty()) {
            Some(file) => {
                let bom = if file.has_bom { BOM } else { "" };
                bom.to_string()
                    + &LfView::new(text).rewrite(&to_lf(content.trim_start_matches(BOM))).apply(text)
            }
            None => content.into(),
        };
        let line_count = lines::count(&content);
        Call::new(
            &WRITE_TO_FILE,
            json!({ "path": path, "content": content, "line_count": line_count, "raw": raw }),
        )
    };
    match edit {
        Edit::Write { path, content } => write(path, content),
        Edit::Replace { path, old, new, .. } if old.is_empty() && text.is_empty() => write(path, new),
        Edit::Replace { path, old, new, is_all } => {
            let (old, new) = (to_lf(old), to_lf(new));
            let count =
                if *is_all && !old.is_empty() { to_lf(text).matches(&*old).count().max(1) } else { 1 };
            let arguments = json!({
                "file_path": path, "old_string": old, "new_string": new, "expected_replacements": count, "raw": raw,
            });
            Call::new(&REPLACE, arguments)
        }
        Edit::Patch(patch) => {
            Call::new(&APPLY_PATCH, json!({ "patch": patch, "directory": event.folder, "raw": raw }))
        }
    }
}

/// The text that an edit of one file makes of `text`. `None` for a patch, and where the old text is not there.
pub fn text_after(edit: &Edit, text: &str) -> Option<String> {
    let new = match edit {
        Edit::Write { content, .. } => to_lf(content.trim_start_matches(BOM)).into_owned(),
        Edit::Replace { old, new, is_all, .. } => {
            let (text, old) = (to_lf(text), to_lf(old));
            let most = if *is_all && !old.is_empty() { usize::MAX } else { 1 };
            text.contains(&*old).then(|| text.replacen(&*old, &to_lf(new), most))?
        }
        Edit::Patch(_) => return None,
    };
    Some(LfView::new(text).rewrite(&new).apply(text))
}
