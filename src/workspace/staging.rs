//! The names of the files that hold new bytes until those take their target's place.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub fn staging_path(target: &Path, token: &str, index: usize) -> PathBuf {
    target.with_file_name(format!(".redline-{token}-{index}.tmp"))
}

pub fn is_staging_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".redline-") && name.as_encoded_bytes().ends_with(b".tmp")
}
