//! Keeps files' bytes, and gives them back.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use super::copies::Copies;
use super::files::{File, Place, Source};
use super::index;
use super::lending::{self, Loan};
use super::listing::{Kind, Stat};
use super::walk::Suspect;
use crate::workspace::git::objects::Objects;
use crate::workspace::git::repository::as_path;
use crate::workspace::git::state::with_crlf;
use crate::workspace::stamp::{TICK, since_1970};
use crate::workspace::version::{Content, Difference, MOST_BYTES, Version};

/// One scan holds this much in memory. Its other differences have unknown contents.
const MOST_REPORTED_BYTES: u64 = 1 << 30;

pub struct Contents<'a> {
    copies: &'a Copies,
    lenders: Vec<Objects>,
    /// Git no longer has a blob that stood in for a file.
    pub misses_blobs: AtomicBool,
    reported_bytes: AtomicU64,
}

/// What became of a suspect.
#[derive(Default)]
pub struct Settled {
    pub file: Option<File>,
    pub difference: Option<Difference>,
}

impl<'a> Contents<'a> {
    pub fn new(copies: &'a Copies, lenders: &[PathBuf]) -> Self {
        let lenders = lenders.iter().map(|folder| Objects::new(folder)).collect();
        Self { copies, lenders, misses_blobs: false.into(), reported_bytes: 0.into() }
    }

    pub fn version(&self, file: &File) -> Version {
        let bytes = match &file.source {
            Source::Link(target) => {
                return Version { content: Content::Link(as_path(target).into()), mode: None };
            }
            Source::Git { lender, id, size } => self.borrow(*lender, id, *size),
            Source::Copy(place) => self.copies.read(place),
            Source::Hash(_) | Source::Unread => None,
        };
        Version {
            content: bytes.map_or(Content::Unknown, |bytes| Content::Bytes(bytes.into())),
            mode: file.mode,
        }
    }

    /// Another size means that git converted the file, under settings that have changed since.
    fn borrow(&self, lender: u32, id: &[u8], size: u64) -> Option<Vec<u8>> {
        if size > MOST_BYTES {
            return None;
        }
        let blob = self.lenders[lender as usize].blob(&lending::to_hex(id));
        self.misses_blobs.fetch_or(blob.is_none(), Relaxed);
        let has_size = |bytes: &Vec<u8>| bytes.len() as u64 == size;
        blob.map(|blob| if has_size(&blob) { blob } else { with_crlf(&blob) }).filter(has_size)
    }

    pub fn keep(&self, content: &Content) -> Source {
        match content {
            Content::Bytes(bytes) => self.copies.add(bytes),
            Content::Link(target) => Source::Link(target.as_os_str().as_encoded_bytes().into()),
            Content::Unknown => Source::Unread,
        }
    }

    /// Takes the file as it is now, without reading it if git has its bytes or there is no room for them.
    pub fn adopt(
        &self,
        root: &Path,
        started: Duration,
        suspect: &Suspect,
        loan: Option<Loan>,
    ) -> Option<File> {
        let stat = suspect.stat?;
        let source = match loan {
            Some(Loan { source, is_certain: true }) => source,
            None if stat.kind == Kind::File
                && suspect.old.is_none()
                && !self.copies.has_room_for(stat.size) =>
            {
                Source::Unread
            }
            loan => self.source(suspect, loan, &Version::read(&root.join(as_path(&suspect.path)))?.content),
        };
        Some(record(suspect, stat, started, source))
    }

    /// Takes the file as it is now, and says how it differs.
    pub fn compare(&self, root: &Path, started: Duration, suspect: &Suspect, loan: Option<Loan>) -> Settled {
        let after = suspect.stat.and_then(|_| Version::read(&root.join(as_path(&suspect.path))));
        let file =
            after.as_ref().zip(suspect.stat).filter(|_| !suspect.is_leaving).map(|(after, stat)| {
                record(suspect, stat, started, self.source(suspect, loan, &after.content))
            });
        let before = match (&suspect.old, &after) {
            (None, None) => return Settled::default(),
            (Some(old), Some(after)) if holds(&old.source, &after.content) => {
                if old.mode.is_none() || old.mode == after.mode {
                    return Settled { file, difference: None };
                }
                Some(Version { mode: old.mode, ..after.clone() })
            }
            (old, _) => old.as_ref().map(|old| self.version(old)),
        };
        let size =
            before.iter().chain(&after).filter_map(Version::bytes).map(|bytes| bytes.len() as u64).sum();
        let has_room = self.reported_bytes.fetch_add(size, Relaxed) < MOST_REPORTED_BYTES;
        Settled { file, difference: Some(difference(&suspect.path, before, after, has_room)) }
    }

    fn source(&self, suspect: &Suspect, loan: Option<Loan>, content: &Content) -> Source {
        let old = old_copy(suspect);
        let mut known = loan.map(|loan| loan.source).into_iter().chain(old.copied().map(Source::Copy));
        known.find(|source| holds(source, content)).unwrap_or_else(|| {
            self.copies.release(old.map_or(0, |place| place.size));
            self.keep(content)
        })
    }
}

pub fn old_copy(suspect: &Suspect) -> Option<&Place> {
    match &suspect.old.as_ref()?.source {
        Source::Copy(place) => Some(place),
        _ => None,
    }
}

pub fn holds(source: &Source, content: &Content) -> bool {
    match (source, content) {
        (Source::Git { id, size, .. }, Content::Bytes(bytes)) => {
            *size == bytes.len() as u64 && lending::is_blob(id, bytes)
        }
        (Source::Copy(Place { hash, .. }) | Source::Hash(hash), Content::Bytes(bytes)) => {
            *hash == xxh3_64(bytes)
        }
        (Source::Link(old), Content::Link(new)) => old == new.as_os_str().as_encoded_bytes(),
        _ => false,
    }
}

/// A file that was written a moment ago is read again next time. If there is nothing to compare it with,
/// this waits for the clock to tick instead.
fn record(suspect: &Suspect, stat: Stat, started: Duration, source: Source) -> File {
    if source == Source::Unread {
        std::thread::sleep(stat.unsettled_for(since_1970(SystemTime::now())).min(TICK));
    }
    let is_settled = stat.unsettled_for(started).is_zero() || source == Source::Unread;
    let name = index::split(&suspect.path).1.into();
    File { name, stamp: is_settled.then(|| stat.hash()), mode: stat.mode, source }
}

/// A name that is not UTF-8 cannot be passed on exactly. Its contents are held back, so that none is written
/// under the wrong name.
fn difference(path: &[u8], before: Option<Version>, after: Option<Version>, has_room: bool) -> Difference {
    if has_room && let Ok(name) = str::from_utf8(path) {
        return Difference { name: name.into(), before, after };
    }
    let hide = |version: Version| Version { content: Content::Unknown, ..version };
    let name = path
        .utf8_chunks()
        .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
        .collect();
    Difference { name, before: before.map(hide), after: after.map(hide) }
}
