//! `.redline/` in a workspace: private, ignored by git, and gone when nothing is in it.
//!
//! A server's files start with its token, and it holds `TOKEN.lock` while it has any. So any server
//! can tell which files a dead one left.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::{guard, lock, private};

const GIT_IGNORE: &str = ".gitignore";

/// The folders to try for the resolved `root`: a workspace may be read-only, or have a link by that name.
pub fn candidates(root: &Path) -> impl Iterator<Item = PathBuf> {
    let in_home = private::in_home("proposals").and_then(|folder| guard::resolve(&folder));
    [root.join(private::FOLDER)].into_iter().chain(in_home)
}

/// Whether `path` lies in such a folder, or in one of its own.
pub fn holds(path: &Path) -> bool {
    path.ancestors().take(3).any(|folder| folder.ends_with(private::FOLDER))
}

/// What `write` gives for the first of the `candidates` where it succeeds.
pub fn write_in_first<T>(root: &Path, mut write: impl FnMut(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let mut written = Err(io::ErrorKind::NotFound.into());
    for folder in candidates(root) {
        written = written.or_else(|_| write(folder));
    }
    written
}

pub(super) fn prepare(folder: &Path) -> io::Result<()> {
    private::make_folder(folder)?;
    private::write_file(&folder.join(GIT_IGNORE), "*\n")
}

/// Writes a file straight into such a folder.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), prepare)?;
    private::write_file(path, text)
}

pub fn remove(path: &Path) {
    let _ = fs::remove_file(path);
    path.parent().into_iter().for_each(remove_if_empty);
}

/// Makes `folder`, and marks the files of `token` in it as in use until the result is dropped.
pub fn lease(folder: &Path, token: &str) -> io::Result<File> {
    prepare(folder)?;
    lock::hold(&folder.join(format!("{token}.lock")))
}

/// The token of the server that made the file `name`.
fn owner(name: &str) -> Option<&str> {
    let (token, rest) = name.split_at_checked(private::TOKEN_LEN)?;
    let is_numbered = rest
        .strip_prefix('-')
        .and_then(|rest| rest.split_once('.'))
        .is_some_and(|(number, _)| number.parse::<usize>().is_ok());
    (is_numbered || rest == ".lock").then_some(token)
}

/// Whether `path` is the file of a server that has ended.
pub fn is_abandoned(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    owner(&name).is_some_and(|token| !lock::is_held(&path.with_file_name(format!("{token}.lock"))))
}

/// Removes the files of dead servers, and those of `own_token` that `is_in_use` does not claim. With
/// `may_remove`, an empty folder goes too.
pub fn sweep(folder: &Path, own_token: &str, is_in_use: impl Fn(&Path) -> bool, may_remove: bool) {
    for path in &private::entries(folder) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_litter = match owner(&name) {
            Some(token) if token == own_token && !name.ends_with(&format!("{token}.lock")) => {
                !is_in_use(path)
            }
            _ => is_abandoned(path),
        };
        if is_litter {
            let _ = fs::remove_file(path);
        }
    }
    if may_remove {
        remove_if_empty(folder);
    }
}

pub(super) fn remove_if_empty(folder: &Path) {
    if let [only] = &private::entries(folder)[..]
        && only.ends_with(GIT_IGNORE)
    {
        let _ = fs::remove_file(only).and_then(|()| fs::remove_dir(folder));
    }
}
