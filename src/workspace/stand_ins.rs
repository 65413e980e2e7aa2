//! Files under `.redline/` that an editor shows in place of one that an agent has deleted, or that is no text.

use std::io;
use std::path::{Path, PathBuf};

use super::{guard, private, proposal_folder};

const PREFIX: &str = "old-";
/// An editor attaches its servers by a file's extension, and every one has a language for diffs.
const SUFFIX: &str = ".diff";

fn escaped(name: &str) -> String {
    name.replace('%', "%25").replace('/', "%2F")
}

fn name_for(file_name: &str) -> Option<String> {
    Some(file_name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.replace("%2F", "/").replace("%25", "%"))
}

/// `name` is the original's path from the resolved `root`.
pub fn path_of(root: &Path, name: &str) -> PathBuf {
    root.join(private::FOLDER).join(format!("{PREFIX}{}{SUFFIX}", escaped(name)))
}

/// It has the lines of `text`, each marked as removed.
pub fn write(root: &Path, name: &str, text: &str) -> io::Result<PathBuf> {
    let (path, lines) =
        (path_of(root, name), String::from_iter(text.lines().flat_map(|line| ["-", line, "\n"])));
    if std::fs::read(&path).ok().as_deref() != Some(lines.as_bytes()) {
        proposal_folder::write(&path, &lines)?;
    }
    Ok(path)
}

/// The file that `path` stands for.
pub fn original(root: &Path, path: &Path) -> Option<PathBuf> {
    let name = name_for(path.file_name()?.to_str()?).filter(|name| path_of(root, name) == path)?;
    Some(guard::path_in(root, &name))
}

/// Removes those whose original `is_needed` does not claim.
pub fn sweep(root: &Path, is_needed: impl Fn(&str) -> bool) {
    let folder = root.join(private::FOLDER);
    let is_litter = |path: &PathBuf| {
        path.file_name().and_then(|name| name_for(name.to_str()?)).is_some_and(|name| !is_needed(&name))
    };
    private::entries(&folder).into_iter().filter(is_litter).for_each(|path| proposal_folder::remove(&path));
}
