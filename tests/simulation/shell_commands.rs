//! A shell's `rm` and `mv`. On Windows, neither can end while the server has the file open to look at it.

use std::fs;
use std::path::Path;

use crate::support::eventually;

pub fn remove(path: &Path) {
    fs::remove_file(path).unwrap();
    eventually("the end of a deleted file", || {
        !cfg!(windows) || path.try_exists().is_ok_and(|exists| !exists)
    });
}

pub fn rename(from: &Path, to: &Path) {
    eventually("a rename", || fs::rename(from, to).is_ok());
}
