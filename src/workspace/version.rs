//! What a path holds at one moment, byte for byte, and how that differs between two moments.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{disk, write};

/// The bytes of a larger file are not read.
pub const MOST_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Bytes(Arc<Vec<u8>>),
    /// A symbolic link, with where it leads.
    Link(PathBuf),
    /// A file that is too large, that cannot be read, or whose bytes were not kept.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub content: Content,
    /// Its permissions, where the platform has them.
    pub mode: Option<u32>,
}

/// One path's change. `None` stands for no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The path from the project's root, with `/` between its parts.
    pub name: String,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

impl Version {
    pub fn of_bytes(bytes: impl Into<Vec<u8>>, mode: Option<u32>) -> Self {
        Self { content: Content::Bytes(bytes.into().into()), mode }
    }

    /// `None` where `path` is neither a file nor a link.
    pub fn read(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        if metadata.is_symlink() {
            return Some(Self {
                content: fs::read_link(path).map_or(Content::Unknown, Content::Link),
                mode: None,
            });
        }
        let read = || {
            let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
            disk::open(path).ok()?.take(MOST_BYTES + 1).read_to_end(&mut bytes).ok()?;
            (bytes.len() as u64 <= MOST_BYTES).then(|| Content::Bytes(bytes.into()))
        };
        metadata.is_file().then(|| Self {
            content: (metadata.len() <= MOST_BYTES).then(read).flatten().unwrap_or(Content::Unknown),
            mode: write::mode(&metadata),
        })
    }

    pub fn link(&self) -> Option<&Path> {
        match &self.content {
            Content::Link(to) => Some(to),
            _ => None,
        }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }
}
