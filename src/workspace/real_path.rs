//! The one spelling of an existing path, by which paths are compared.

use std::io;
use std::path::{Path, PathBuf};

/// `path` made absolute, with its links resolved.
pub fn of(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    path.as_ref().canonicalize().map(|real| if cfg!(windows) { without_prefix(real) } else { real })
}

/// Drops the `\\?\` before a drive, unless the path would then mean another file. A long path loses it too, or it
/// would not start with its own folder's path. Rust puts it back for each call that needs it.
fn without_prefix(real: PathBuf) -> PathBuf {
    let plain = real.to_str().and_then(|real| real.strip_prefix(r"\\?\"));
    let means_itself = |plain: &&str| std::path::absolute(plain).is_ok_and(|full| full.as_os_str() == *plain);
    plain.filter(means_itself).map(PathBuf::from).unwrap_or(real)
}

/// The existing `path` as a call to Windows takes it, at any length.
#[cfg(windows)]
pub(super) fn for_windows(path: &Path) -> io::Result<Vec<u16>> {
    use std::os::windows::ffi::OsStrExt;
    Ok(path.canonicalize()?.as_os_str().encode_wide().chain([0]).collect())
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_any_length_loses_its_prefix_unless_it_needs_it() {
        let long = format!(r"C:\project{}\a.txt", r"\a folder".repeat(40));
        for plain in [r"C:\", r"C:\project\a.txt", &long] {
            assert_eq!(without_prefix(format!(r"\\?\{plain}").into()).as_os_str(), plain);
        }
        for kept in [r"\\?\C:\a.key.", r"\\?\C:\a ", r"\\?\C:\project\nul", r"\\?\UNC\host\share\a"] {
            assert_eq!(without_prefix(kept.into()).as_os_str(), kept);
        }
    }
}
