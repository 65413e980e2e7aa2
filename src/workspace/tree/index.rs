//! The record of the last look, and its file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::workspace::git::Position;
use crate::workspace::private;

/// It seeds the file's checksum, so a file in another format reads as damaged.
const FORMAT: u64 = 2;

/// A file's name, or a folder's path from the root with `/` after each part.
pub type Name = Vec<u8>;

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    pub folders: BTreeMap<Name, Folder>,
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
    /// A hash of what a person would change to make the folder smaller.
    pub remedies: u64,
}

/// What git said of a repository, kept for as long as its index and settings keep their stamps.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub settings_stamp: u64,
    pub excludes_file: Option<PathBuf>,
    pub ignores_case: bool,
    pub index_stamp: u64,
    pub tracked_count: usize,
    pub tracked_hash: u64,
    /// Only a repository below the root has one.
    pub position: Option<Position>,
}

#[derive(Default, Serialize, Deserialize)]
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
    pub files: Vec<File>,
    pub folders: Vec<Subfolder>,
    /// Each says whether it is a folder.
    pub left_out: Vec<(Name, bool)>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Subfolder {
    pub name: Name,
    /// A rule ignores it, but git tracks something in it.
    pub is_ignored: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub name: Name,
    /// `None` if it has to be read again.
    #[serde(with = "fixed")]
    pub stamp: Option<u64>,
    pub mode: Option<u32>,
    pub source: Source,
}

/// Where a file's bytes are.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Source {
    Git {
        lender: u32,
        id: Vec<u8>,
        size: u64,
    },
    Copy(Place),
    Link(Vec<u8>),
    /// They were read, but there was no room for them.
    Hash(u64),
    Unread,
}

/// A range of the file of copies.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub offset: u64,
    pub size: u64,
    pub hash: u64,
}

/// A hash is quicker to read as eight bytes than as a number of varying length.
mod fixed {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(hash: &Option<u64>, serializer: S) -> Result<S::Ok, S::Error> {
        hash.map(u64::to_le_bytes).serialize(serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Option<u64>, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(u64::from_le_bytes))
    }
}

impl Folder {
    pub fn find(&self, name: &[u8]) -> Result<usize, usize> {
        self.files.binary_search_by(|file| file.name.as_slice().cmp(name))
    }

    pub fn put(&mut self, file: File) {
        match self.find(&file.name) {
            Ok(index) => self.files[index] = file,
            Err(index) => self.files.insert(index, file),
        }
    }
}

/// The folder's part of a path, with its `/`, and the file's name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

fn checksum(root: &Path, bytes: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(bytes, xxh3_64_with_seed(root.as_os_str().as_encoded_bytes(), FORMAT)).to_le_bytes()
}

impl Index {
    pub fn read(root: &Path, folder: &Path) -> Option<Self> {
        let bytes = fs::read(folder.join("index")).ok()?;
        let (body, sum) = bytes.split_last_chunk()?;
        postcard::from_bytes(Some(body).filter(|body| checksum(root, body) == *sum)?).ok()
    }

    /// It is not synced: after a power cut the checksum fails, and the tree is looked at afresh.
    pub fn write(&self, root: &Path, folder: &Path) -> io::Result<()> {
        let mut bytes = postcard::to_allocvec(self).map_err(io::Error::other)?;
        bytes.extend(checksum(root, &bytes));
        private::write_file(&folder.join("index.new"), bytes)?;
        fs::rename(folder.join("index.new"), folder.join("index"))
    }

    pub fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        let files = self.folders.values_mut().flat_map(|folder| &mut folder.files);
        files.filter_map(|file| if let Source::Copy(place) = &mut file.source { Some(place) } else { None })
    }
}
