//! A file in a form in which the disk's version and git's can be compared and merged.

use std::borrow::Cow;

use similar::TextMerge;

use super::objects::Objects;
use super::repository::as_path;
use super::span::Blob;
use crate::workspace::version::{Content, Version};

#[derive(Clone, PartialEq)]
pub enum State {
    Absent,
    /// Its bytes, with LF for each CRLF.
    File(Vec<u8>),
    Link(Vec<u8>),
    Unknown,
}

impl State {
    pub fn of(version: Option<&Version>) -> Self {
        match version.map(|version| &version.content) {
            None => Self::Absent,
            Some(Content::Bytes(bytes)) => Self::File(replace(bytes, b"\r\n", b"\n").into()),
            Some(Content::Link(target)) => Self::Link(target.as_os_str().as_encoded_bytes().into()),
            Some(Content::Unknown) => Self::Unknown,
        }
    }

    /// This state after the change from `base` to `theirs`, or `None` if they clash.
    pub fn merge(&self, base: &Self, theirs: &Self) -> Option<Self> {
        match (base, self, theirs) {
            (_, Self::Unknown, _) => None,
            _ if self == base || self == theirs => Some(theirs.clone()),
            _ if base == theirs => Some(self.clone()),
            (Self::File(base), Self::File(ours), Self::File(theirs)) => {
                let text = |bytes| str::from_utf8(bytes).ok();
                let merge = TextMerge::from_lines(text(base)?, text(ours)?, text(theirs)?);
                let mut merged = Vec::new();
                (!merge.is_conflicted() && merge.to_writer(&mut merged).is_ok()).then_some(Self::File(merged))
            }
            _ => None,
        }
    }

    /// This state as it was on disk between `before` and `after`, or `None` if its line endings are in doubt.
    pub fn version(
        &self,
        blob: Option<Version>,
        before: Option<&Version>,
        after: Option<&Version>,
    ) -> Option<Option<Version>> {
        let on_disk = || before.into_iter().chain(after);
        let content = match self {
            Self::Absent => return Some(None),
            Self::Unknown => return None,
            Self::Link(target) => {
                return Some(Some(Version { content: Content::Link(as_path(target).into()), mode: None }));
            }
            // Git converts no blob that has carriage returns of its own.
            Self::File(_) if blob.as_ref().and_then(Version::bytes).is_some_and(has_crlf) => {
                blob.clone()?.content
            }
            Self::File(bytes) if !on_disk().filter_map(Version::bytes).any(has_crlf) => {
                Content::Bytes(bytes.clone().into())
            }
            Self::File(bytes) if on_disk().filter_map(Version::bytes).all(has_only_crlf) => {
                Content::Bytes(with_crlf(bytes).into())
            }
            Self::File(_) => return None,
        };
        let stored = blob.and_then(|blob| blob.mode);
        let mut modes = after.into_iter().chain(before).filter_map(|version| version.mode);
        let mode = modes.find(|mode| stored.is_none_or(|stored| (stored ^ mode) & 0o100 == 0)).or(stored);
        Some(Some(Version { content, mode }))
    }
}

/// The blob as git stores it.
pub fn stored(objects: &Objects, blob: Option<&Blob>) -> Option<Version> {
    let blob = blob?;
    let is_link = blob.mode == 0o120000;
    let content = match objects.blob(&blob.id) {
        Some(target) if is_link => Content::Link(as_path(&target).into()),
        Some(bytes) => Content::Bytes(bytes.into()),
        None => Content::Unknown,
    };
    Some(Version { content, mode: (cfg!(unix) && !is_link).then_some(blob.mode & 0o777) })
}

pub fn has_crlf(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"\r\n").is_some()
}

fn has_only_crlf(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b'\n', bytes).all(|end| bytes[..end].ends_with(b"\r"))
}

pub fn with_crlf(bytes: &[u8]) -> Vec<u8> {
    replace(bytes, b"\n", b"\r\n").into()
}

fn replace<'a>(bytes: &'a [u8], old: &[u8], new: &[u8]) -> Cow<'a, [u8]> {
    let (mut replaced, mut done) = (Vec::new(), 0);
    for start in memchr::memmem::find_iter(bytes, old) {
        replaced.extend_from_slice(&bytes[done..start]);
        replaced.extend_from_slice(new);
        done = start + old.len();
    }
    if done == 0 { bytes.into() } else { [&replaced, &bytes[done..]].concat().into() }
}
