//! File URIs. Editors escape them differently, so only paths are ever compared.

use std::path::{Path, PathBuf};

use url::Url;

pub fn to_path(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

/// `path` is absolute.
pub fn from_path(path: &Path) -> String {
    Url::from_file_path(path).map(String::from).unwrap_or_default()
}
