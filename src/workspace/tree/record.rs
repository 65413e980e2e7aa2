//! The index's file: a frame with the whole index, then a small one for each save with the folders that changed.
//! It is not synced. After a power cut a checksum fails, and the tree is looked at afresh.

use std::fs;
use std::hash::{BuildHasher, Hash};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::files::append;
use super::index::{Folder, Head, Index, Name};
use crate::workspace::{busy, private};

/// It seeds the checksums, so a file in another format reads as damaged.
const FORMAT: u64 = 3;
/// The file is written anew once the later frames weigh more than this.
const MOST_ADDED_BYTES: usize = 256 << 10;

pub struct Record {
    folder: PathBuf,
    seed: u64,
    /// What the file holds: its head, and each folder's hash by the hash of its name.
    head: Vec<u8>,
    folders: foldhash::HashMap<u64, u64>,
    /// `None` if nothing can be added to the file.
    added_bytes: Option<usize>,
}

fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

impl Record {
    pub fn read(root: &Path, folder: &Path) -> (Self, Index) {
        let seed = xxh3_64_with_seed(root.as_os_str().as_encoded_bytes(), FORMAT);
        let bytes = fs::read(folder.join("index")).unwrap_or_default();
        let (index, added_bytes) = decode(&bytes, seed).unwrap_or_default();
        let folders = index.folders.iter().map(|(name, folder)| (hash(name), hash(folder))).collect();
        let head = append(Vec::new(), &index.head);
        (Self { folder: folder.into(), seed, head, folders, added_bytes }, index)
    }

    /// Returns whether there was anything to write. A kill leaves the old record or the new one.
    pub fn write(&self, index: &mut Index) -> io::Result<bool> {
        index.folders.values_mut().for_each(|folder| folder.files.pack());
        let is_changed =
            |(name, folder): &(&Name, &Folder)| self.folders.get(&hash(name)) != Some(&hash(folder));
        let changed: Vec<_> = index.folders.iter().filter(is_changed).collect();
        let names: HashSet<_> = index.folders.keys().map(hash).collect();
        let has_all = self.folders.keys().all(|name| names.contains(name));
        if changed.is_empty() && has_all && self.head == append(Vec::new(), &index.head) {
            return Ok(false);
        }
        private::make_folder(&self.folder)?;
        let (path, new_path) = (self.folder.join("index"), self.folder.join("index.new"));
        // A frame cannot say that a folder is gone.
        if let Some(added_bytes) = self.added_bytes.filter(|_| has_all) {
            let frame = self.frame(&index.head, changed);
            if added_bytes + frame.len() <= MOST_ADDED_BYTES {
                return private::options().append(true).open(path)?.write_all(&frame).map(|()| true);
            }
        }
        private::write_file(&new_path, self.frame(&index.head, index.folders.iter().collect()))?;
        busy::rename(new_path, path).map(|()| true)
    }

    /// A frame is its body's length, that body's checksum, and the body.
    fn frame(&self, head: &Head, folders: Vec<(&Name, &Folder)>) -> Vec<u8> {
        let mut frame = append(vec![0; 16], &(head, folders));
        let header = [frame.len() as u64 - 16, xxh3_64_with_seed(&frame[16..], self.seed)];
        frame[..16].copy_from_slice(header.map(u64::to_le_bytes).as_flattened());
        frame
    }
}

/// The index, and the bytes after its first frame. A last frame that a kill has cut short is left out.
fn decode(bytes: &[u8], seed: u64) -> Option<(Index, Option<usize>)> {
    let (mut index, mut rest, mut added_bytes) = (Index::default(), bytes, None);
    while let Some((checksum, body)) = next_frame(&mut rest) {
        let body = Some(body).filter(|body| xxh3_64_with_seed(body, seed) == checksum)?;
        let folders: Vec<(Name, Folder)>;
        (index.head, folders) = postcard::from_bytes(body).ok()?;
        match added_bytes {
            None => (index.folders, added_bytes) = (folders.into_iter().collect(), Some(rest.len())),
            Some(_) => index.folders.extend(folders),
        }
    }
    Some((index, added_bytes.filter(|_| rest.is_empty())))
}

fn next_frame<'a>(rest: &mut &'a [u8]) -> Option<(u64, &'a [u8])> {
    let (length, after) = rest.split_first_chunk()?;
    let (checksum, after) = after.split_first_chunk()?;
    let body;
    (body, *rest) = after.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    Some((u64::from_le_bytes(*checksum), body))
}
