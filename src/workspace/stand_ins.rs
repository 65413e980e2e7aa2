//! Files under `.redline/old/` that an editor shows in place of one that an agent has deleted, or that is no text.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{guard, private, proposal_folder};

const FOLDER: &str = "old";
/// An editor attaches its servers by a file's extension, and every one has a language for diffs.
const SUFFIX: &str = ".diff";

fn folder_in(root: &Path) -> PathBuf {
    root.join(private::FOLDER).join(FOLDER)
}

fn name_for(root: &Path, path: &Path) -> Option<String> {
    let folder = Some(folder_in(root)).filter(|folder| path.starts_with(folder))?;
    Some(guard::name_in(&folder, path).strip_suffix(SUFFIX)?.into())
}

/// `name` is the original's path from the resolved `root`.
pub fn path_of(root: &Path, name: &str) -> PathBuf {
    guard::path_in(&folder_in(root), &format!("{name}{SUFFIX}"))
}

/// It has the lines of `text`, each marked as removed.
pub fn write(root: &Path, name: &str, text: &str) -> io::Result<PathBuf> {
    let (path, lines) =
        (path_of(root, name), String::from_iter(text.lines().flat_map(|line| ["-", line, "\n"])));
    if fs::read(&path).ok().as_deref() != Some(lines.as_bytes()) {
        proposal_folder::prepare(&root.join(private::FOLDER))?;
        // Each folder is made by itself, so that none can be a link.
        let top = folder_in(root);
        let folders = Vec::from_iter(path.ancestors().skip(1).take_while(|it| it.starts_with(&top)));
        folders.into_iter().rev().try_for_each(private::make_folder)?;
        private::write_file(&path, &lines)?;
    }
    Ok(path)
}

/// The file that `path` stands for.
pub fn original(root: &Path, path: &Path) -> Option<PathBuf> {
    Some(guard::path_in(root, &name_for(root, path)?))
}

/// Removes those whose original `is_needed` does not claim.
pub fn sweep(root: &Path, is_needed: impl Fn(&str) -> bool) {
    let (private, folder) = (root.join(private::FOLDER), folder_in(root));
    if private::entries(&private).contains(&folder) {
        sweep_in(&folder, &|path| name_for(root, path).is_some_and(|name| !is_needed(&name)));
        proposal_folder::remove_if_empty(&private);
    }
}

fn sweep_in(folder: &Path, is_litter: &dyn Fn(&Path) -> bool) {
    for path in private::entries(folder) {
        if path.is_dir() {
            sweep_in(&path, is_litter);
        } else if is_litter(&path) {
            let _ = fs::remove_file(path);
        }
    }
    let _ = fs::remove_dir(folder);
}
