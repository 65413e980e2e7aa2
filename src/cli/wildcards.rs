//! Expands `src/*.js` on Windows, whose shells leave that to each program.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::failure::{Code, Result};
use crate::workspace::{io_failure, real_path};

/// The paths that `path` stands for, seen from the folder `here`.
pub fn expand(here: &Path, path: &Path) -> Result<Vec<PathBuf>> {
    // No name on Windows holds `*` or `?`. The `?` in a leading `\\?\` is no wildcard.
    let has_wildcard = |text: &&str| cfg!(windows) && text.trim_start_matches(r"\\?\").contains(['*', '?']);
    let Some(text) = path.to_str().filter(has_wildcard) else { return Ok(vec![here.join(path)]) };
    // The library cannot start from the resolved path of a network share.
    let is_current = real_path::of(".").is_ok_and(|current| current == here);
    let start = if is_current { String::new() } else { Pattern::escape(&here.to_string_lossy()) };
    // Brackets are ordinary in names, as in `[id].tsx`.
    let pattern = Path::new(&start).join(text.replace('[', "[[]"));
    let options = MatchOptions {
        case_sensitive: false,
        require_literal_separator: true,
        require_literal_leading_dot: true,
    };
    let found = glob::glob_with(&pattern.to_string_lossy(), options)
        .map_err(|error| Code::InvalidParameter.because(format!("{text} cannot be used: {}.", error.msg)))?
        .map(|found| found.map(|path| here.join(path)))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| io_failure("list", error.path().display(), error.error()))?;
    if found.is_empty() {
        return Err(Code::FileNotFound.because(format!("No file matches {text}. Check the path.")));
    }
    Ok(found)
}
