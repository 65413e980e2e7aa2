//! What the last look found.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::files::{File, Files};
use crate::workspace::git::Position;

/// A file's name, or a folder's path from the root with `/` after each part.
pub type Name = Vec<u8>;

#[derive(Default)]
pub struct Index {
    pub head: Head,
    pub folders: BTreeMap<Name, Folder>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Head {
    /// The repositories by their top folders. The one round the root has the empty name.
    pub repositories: BTreeMap<Name, Facts>,
    /// The git folders that hold blobs for this tree.
    pub lenders: Vec<PathBuf>,
    /// The number in the name of the file of copies.
    pub copies: u32,
    pub gave_up: Option<GaveUp>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct GaveUp {
    pub seconds_since_1970: u64,
    /// A hash of the stamps of `.gitignore` and git's index. A change to either may leave fewer files to follow.
    pub rules_stamp: u64,
}

/// What git said of a repository, kept for as long as its index and settings keep their stamps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub settings_stamp: u64,
    pub excludes_file: Option<Name>,
    pub ignores_case: bool,
    pub index_stamp: u64,
    pub tracked_count: usize,
    pub tracked_hash: u64,
    /// Only a repository below the root has one.
    pub position: Option<Position>,
}

#[derive(Default, Hash, Serialize, Deserialize)]
pub struct Folder {
    /// `None` if it has to be listed again.
    pub stamp: Option<u64>,
    /// A hash of the rules that sorted its names.
    pub rules: u64,
    /// The hash of the tracked names, if a rule matched here, so that they had a say.
    pub tracked: Option<u64>,
    pub has_git: bool,
    pub has_rules: bool,
    /// It has never been listed, so a file that turns up in it need not be new.
    pub is_unread: bool,
    /// These three are sorted by name.
    pub files: Files,
    pub folders: Vec<Subfolder>,
    /// Each says whether it is a folder.
    pub left_out: Vec<(Name, bool)>,
}

#[derive(Hash, Serialize, Deserialize)]
pub struct Subfolder {
    pub name: Name,
    /// A rule ignores it, but git tracks something in it.
    pub is_ignored: bool,
}

/// The folder's part of a path, with its `/`, and the file's name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

impl Index {
    pub fn copied_bytes(&self) -> u64 {
        self.folders.values().map(|folder| folder.files.copied_bytes()).sum()
    }

    pub fn files(&mut self) -> impl Iterator<Item = &mut File> {
        self.folders.values_mut().flat_map(|folder| folder.files.open())
    }
}
