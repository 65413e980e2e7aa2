//! What a path holds at one moment, byte for byte, and how that differs between two moments.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::blob::Blob;
use super::format::Format;
use super::{disk, is_missing, write};
use crate::text::Edits;

/// The bytes of a larger file are not read.
pub const MOST_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Bytes(Blob),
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
    pub fn of_bytes(bytes: impl Into<Blob>, mode: Option<u32>) -> Self {
        Self { content: Content::Bytes(bytes.into()), mode }
    }

    /// A file in `format` that has `old` with `edits` applied.
    pub fn of_text(old: &Arc<String>, edits: &Edits, format: Format, mode: Option<u32>) -> Self {
        if format == Format::for_new_file(None) {
            return Self::of_bytes(
                if edits.is_empty() { old.clone() } else { edits.apply(old).into() },
                mode,
            );
        }
        let mut bytes = Vec::with_capacity(format.bom().len() + edits.result_len(old.len()));
        let spelled = format.spell(old, edits, |part| std::io::Write::write_all(&mut bytes, part));
        Self { content: spelled.map_or(Content::Unknown, |()| Content::Bytes(bytes.into())), mode }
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
            let bytes = disk::read_all(&disk::open(path).ok()?, metadata.len() as usize).ok()?;
            (bytes.len() as u64 <= MOST_BYTES).then(|| Content::Bytes(bytes.into()))
        };
        metadata.is_file().then(|| Self {
            content: (metadata.len() <= MOST_BYTES).then(read).flatten().unwrap_or(Content::Unknown),
            mode: write::mode(&metadata),
        })
    }

    /// As `read`, but an error where the file may still be there and cannot be opened, as in a locked folder.
    pub fn try_read(path: &Path) -> io::Result<Option<Self>> {
        let version = Self::read(path);
        if version.as_ref().is_none_or(|version| version.content == Content::Unknown) {
            match fs::symlink_metadata(path) {
                Ok(metadata) if metadata.is_file() => drop(disk::open(path)?),
                Err(error) if !is_missing(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(version)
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
