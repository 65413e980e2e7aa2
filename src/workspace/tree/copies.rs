//! Private copies of the files that git cannot stand in for, one after another in a single file.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use xxhash_rust::xxh3::xxh3_64;

use super::files::{Place, Source};
use super::index::Index;
use crate::workspace::private;

/// The most bytes of copies in use.
const MOST_BYTES: u64 = 256 << 20;
/// Outdated copies are collected once they outweigh both this and the copies in use.
const SPARE_BYTES: u64 = 4 << 20;

/// Large files leave a quarter of the room, so that data does not crowd out source text.
fn fits(size: u64, room: u64) -> bool {
    size + if size > 256 << 10 { MOST_BYTES / 4 } else { 0 } <= room
}

pub struct Copies {
    folder: PathBuf,
    number: u32,
    file: Mutex<Option<File>>,
    /// The bytes that may still be added.
    room: Mutex<u64>,
}

impl Copies {
    pub fn new(folder: &Path, index: &Index) -> Self {
        let room = MOST_BYTES.saturating_sub(index.copied_bytes()).into();
        Self { folder: folder.into(), number: index.head.copies, file: Mutex::default(), room }
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("copies-{}", self.number))
    }

    fn with_file<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut file = self.file.lock().unwrap();
        work(match &mut *file {
            Some(file) => file,
            closed => {
                private::make_folder(&self.folder)?;
                closed.insert(private::options().create(true).open(self.path())?)
            }
        })
    }

    pub fn has_room_for(&self, size: u64) -> bool {
        fits(size, *self.room.lock().unwrap())
    }

    /// Counts copies that are in use, though the index does not list them.
    pub fn reserve(&mut self, size: u64) {
        let room = self.room.get_mut().unwrap();
        *room = room.saturating_sub(size);
    }

    /// Gives back what was reserved for a copy that is now outdated.
    pub fn release(&self, size: u64) {
        *self.room.lock().unwrap() += size;
    }

    /// Without room, here or on the disk, only a hash is kept.
    pub fn add(&self, bytes: &[u8]) -> Source {
        let (size, hash) = (bytes.len() as u64, xxh3_64(bytes));
        let append = |file: &mut File| {
            let mut room = self.room.lock().unwrap();
            if !fits(size, *room) {
                return Err(io::ErrorKind::QuotaExceeded.into());
            }
            *room -= size;
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(bytes).map(|()| offset)
        };
        self.with_file(append).map_or(Source::Hash(hash), |offset| Source::Copy(Place { offset, size, hash }))
    }

    /// `None` if the copy is damaged.
    pub fn read(&self, place: &Place) -> Option<Vec<u8>> {
        let mut bytes = vec![0; place.size as usize];
        self.with_file(|file| {
            file.seek(SeekFrom::Start(place.offset)).and_then(|_| file.read_exact(&mut bytes))
        })
        .ok()?;
        (xxh3_64(&bytes) == place.hash).then_some(bytes)
    }

    /// Moves the copies in use to a new file, if the others weigh too much. The old file stays until `sweep`.
    pub fn collect(self, index: &mut Index) -> Self {
        let used: u64 = index.copied_bytes();
        if fs::metadata(self.path()).map_or(0, |file| file.len()) <= used + used.max(SPARE_BYTES) {
            return self;
        }
        index.head.copies = self.number.wrapping_add(1);
        let next = Self { room: u64::MAX.into(), ..Self::new(&self.folder, index) };
        fs::remove_file(next.path()).ok();
        for file in index.files() {
            // A copy that is left behind fails its hash later, and counts as unknown.
            if let Source::Copy(place) = &mut file.source
                && let Some(Source::Copy(moved)) = self.read(place).map(|bytes| next.add(&bytes))
            {
                *place = moved;
            }
        }
        next
    }

    /// Deletes the other files of copies.
    pub fn sweep(&self) {
        for path in private::entries(&self.folder) {
            if path != self.path()
                && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"copies-"))
            {
                fs::remove_file(path).ok();
            }
        }
    }
}
