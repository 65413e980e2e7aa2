//! Zed's `tasks.json` and `keymap.json`, which are lists and so not a `Config`.

use std::path::PathBuf;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstRootNode};

use crate::failure::{Code, Result};
use crate::setup::step::read;
use crate::setup::{FileChange, Step};

/// Lets `change` work on the list of `items` at `path`. Only what `ours` makes of it is shown, as the user's entries
/// may hold secrets.
pub fn edit(
    path: PathBuf,
    items: &str,
    ours: fn(&CstArray) -> String,
    change: impl FnOnce(&CstArray) -> Result<()>,
) -> Result<Option<Step>> {
    let refused = |reason: String| {
        Code::InvalidParameter
            .because(format!("{} {reason}. Correct it, then run this again.", path.display()))
    };
    let old = read(&path)?;
    let root = CstRootNode::parse(old.as_deref().unwrap_or_default(), &ParseOptions::default())
        .map_err(|error| refused(format!("does not parse: {error}")))?;
    let list = root.array_value_or_create().ok_or_else(|| refused(format!("should be a list of {items}")))?;
    let before = ours(&list);
    change(&list)?;
    let shown = (before, ours(&list));
    let new = Some(root.to_string()).filter(|text| text.trim() != "[]" || path.is_symlink());
    let change = FileChange::new(path, old, new).filter(|_| shown.0 != shown.1);
    Ok(change.map(|mut change| {
        change.shown = shown;
        Step::File(change)
    }))
}
