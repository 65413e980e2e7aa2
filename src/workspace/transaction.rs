//! Changes files on disk, all or none, and leaves an entry in the undo history.
//!
//! Journal, stage, sync; then under the lock check that each file is as it was read, and publish.
//! `recovery` undoes whatever a failure or a kill leaves between those steps.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rayon::prelude::*;

use super::format::Format;
use super::history::{Entry, Store};
use super::record::{self, Head, Reversal};
use super::{disk, io_failure, large, private, recovery, write};
use crate::failure::Failure;
use crate::text::Edits;

pub use super::recovery::recover;

/// With more files than this, threads pay off, and one sync of the disk beats a sync a file.
const FEW_FILES: usize = 16;

pub struct Rewrite<'a> {
    /// With links resolved.
    pub path: &'a Path,
    pub name: &'a str,
    pub format: Format,
    /// What the file must still hold; `None` where it must not exist.
    pub old: Option<&'a str>,
    pub edits: &'a Edits,
    pub removes: bool,
}

pub struct Change<'a> {
    pub rewrites: Vec<Rewrite<'a>>,
    pub summary: &'a str,
    pub buffers: Vec<PathBuf>,
    pub undoes: Option<&'a Path>,
}

#[derive(Debug)]
pub enum WriteError {
    /// The named file changed after it was read.
    Stale(String),
    Failed(Failure),
}

pub struct Receipt {
    entry: io::Result<PathBuf>,
    is_temporary: bool,
}

impl Receipt {
    pub fn entry(&self) -> Option<Entry> {
        Entry::open(self.entry.as_ref().ok()?.clone()).ok()
    }

    pub fn note(&self) -> Option<String> {
        match &self.entry {
            Err(error) => Some(format!("The change could not be added to the undo history: {error}.")),
            Ok(_) if self.is_temporary => Some(
                "The home folder cannot be written, so the undo history is in the temporary folder.".into(),
            ),
            Ok(_) => None,
        }
    }
}

fn journal_error(error: io::Error) -> WriteError {
    WriteError::Failed(io_failure("write", "the undo history in ~/.redline", &error))
}

impl Rewrite<'_> {
    fn error(&self, error: io::Error) -> WriteError {
        WriteError::Failed(io_failure("write", self.name, &error))
    }

    fn is_as_read(&self) -> io::Result<bool> {
        let Some(old) = self.old else { return Ok(fs::symlink_metadata(self.path).is_err()) };

        // The bytes, not the time stamp: two writes can fall in one tick of the clock.
        let Ok(file) = disk::open(self.path) else { return Ok(false) };
        let (mut same, mut at) = (true, 0);
        self.format.spell(old, &Edits::default(), |expected| {
            same = same && large::has_at(&file, at, expected);
            at += expected.len() as u64;
            Ok(())
        })?;
        Ok(same && file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == at))
    }
}

pub fn commit(change: &Change) -> Result<Receipt, WriteError> {
    let head = Head {
        format: record::FORMAT,
        id: private::token(),
        time: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as u64),
        summary: change.summary.into(),
        files: change.rewrites.iter().map(|rewrite| rewrite.path.into()).collect(),
        folders: missing_folders(&change.rewrites)?,
        buffers: change.buffers.clone(),
        undoes: change.undoes.and_then(|entry| Some(entry.file_name()?.to_str()?.into())),
    };
    let (store, lock) = Store::locked(Store::LOCK).map_err(journal_error)?;
    let journal_path = store.journals().join(&head.id);
    // Holding the journal's own lock tells `recovery` that we are alive.
    let journal = private::make_folder(&store.journals())
        .and_then(|()| private::lock(&journal_path))
        .map_err(journal_error)?;
    drop(lock);

    let reversals = stage_all(change, &head, &store, &journal)
        .inspect_err(|_| recovery::abandon(&journal_path, &head))?;
    let lock = store.lock().map_err(journal_error).and_then(|lock| {
        recovery::recover_locked(&store);
        check_all(change).map(|()| lock)
    });
    let lock = lock.inspect_err(|_| recovery::abandon(&journal_path, &head))?;
    if let Err(error) = publish_all(change, &head, &reversals) {
        return Err(match recovery::roll_back(&head, &reversals) {
            Ok(()) => {
                recovery::abandon(&journal_path, &head);
                error
            }
            Err(stuck) => WriteError::Failed(io_failure(
                "finish the change or yet roll it back",
                "(the next run will)",
                &stuck,
            )),
        });
    }
    drop(lock);

    sync(
        change
            .rewrites
            .iter()
            .filter_map(|rewrite| rewrite.path.parent())
            .chain(head.folders.iter().filter_map(|folder| folder.parent())),
    );
    let entry = step().and_then(|()| store.conclude(&journal_path, &head));
    if needs_lasting_journal(&reversals) {
        write::sync_folder(&store.journals());
    }
    Ok(Receipt { entry, is_temporary: store.is_temporary })
}

/// One rename is all or nothing by itself, so its journal need not outlast a power cut.
fn needs_lasting_journal(reversals: &[Reversal]) -> bool {
    reversals.len() > 1 || reversals.iter().any(|reversal| reversal.in_place)
}

fn each<T: Send>(
    change: &Change,
    work: impl Fn(usize, &Rewrite) -> Result<T, WriteError> + Sync,
) -> Result<Vec<T>, WriteError> {
    if change.rewrites.len() > FEW_FILES {
        large::on_disk_threads(|| {
            change.rewrites.par_iter().enumerate().map(|(index, rewrite)| work(index, rewrite)).collect()
        })
    } else {
        change.rewrites.iter().enumerate().map(|(index, rewrite)| work(index, rewrite)).collect()
    }
}

/// The folders to make, outermost first. Fails where a folder to write in is read-only.
fn missing_folders(rewrites: &[Rewrite]) -> Result<Vec<PathBuf>, WriteError> {
    let (mut missing, mut seen) = (BTreeSet::new(), BTreeSet::new());
    for rewrite in rewrites {
        for folder in rewrite.path.ancestors().skip(1).take_while(|folder| seen.insert(*folder)) {
            match fs::metadata(folder) {
                Err(error) if error.kind() == ErrorKind::NotFound => _ = missing.insert(folder.to_path_buf()),
                Err(error) => return Err(rewrite.error(error)),
                Ok(metadata) if cfg!(unix) && metadata.permissions().readonly() => {
                    return Err(
                        rewrite.error(io::Error::new(ErrorKind::PermissionDenied, "its folder is read-only"))
                    );
                }
                Ok(_) => break,
            }
        }
    }
    Ok(missing.into_iter().collect())
}

fn stage_all(
    change: &Change,
    head: &Head,
    store: &Store,
    journal: &File,
) -> Result<Vec<Reversal>, WriteError> {
    step().and_then(|()| record::write_head(journal, head)).map_err(journal_error)?;
    let sync_each = change.rewrites.len() <= FEW_FILES || !cfg!(target_os = "linux");
    let reversals = each(change, |index, rewrite| {
        let stage = || {
            step()?;
            let existing = write::inspect(rewrite.path)?;
            if rewrite.removes {
                return Ok(Reversal::of_removal(rewrite.format));
            }
            if existing.is_none() {
                rewrite.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            }
            let (staging, old) =
                (write::staging_path(rewrite.path, &head.id, index), rewrite.old.unwrap_or_default());
            let write = || {
                let staged = write::stage(&staging, rewrite.path, existing.as_ref(), |sink| {
                    rewrite.format.spell(old, rewrite.edits, |bytes| sink.write_all(bytes))
                })?;
                if sync_each {
                    staged.file.sync_all()?;
                }
                io::Result::Ok(staged.in_place)
            };
            let describe = || Reversal::new(rewrite.format, rewrite.old, rewrite.edits);
            let (in_place, reversal) = large::both(old.len(), write, describe);
            Ok(reversal?.written_in_place(in_place?))
        };
        stage().map_err(|error| rewrite.error(error))
    })?;
    step().and_then(|()| record::write_reversals(journal, &reversals)).map_err(journal_error)?;
    if !sync_each {
        sync_disks(change.rewrites.iter().filter_map(|rewrite| rewrite.path.parent()))
            .map_err(|error| change.rewrites[0].error(error))?;
    }
    if needs_lasting_journal(&reversals) {
        journal.sync_all().map_err(journal_error)?;
        write::sync_folder(&store.journals());
    }
    Ok(reversals)
}

fn check_all(change: &Change) -> Result<(), WriteError> {
    let checked = each(change, |_, rewrite| match rewrite.is_as_read() {
        Ok(true) => Ok(()),
        Ok(false) => Err(WriteError::Stale(rewrite.name.into())),
        Err(error) => Err(rewrite.error(error)),
    });
    checked.map(drop)
}

fn publish_all(change: &Change, head: &Head, reversals: &[Reversal]) -> Result<(), WriteError> {
    let staging = |index: usize| write::staging_path(&head.files[index], &head.id, index);
    each(change, |index, rewrite| {
        let publish = || match rewrite.removes {
            true => fs::rename(rewrite.path, staging(index)),
            false => write::publish(&staging(index), rewrite.path, reversals[index].in_place),
        };
        step().and_then(|()| publish()).map_err(|error| rewrite.error(error))
    })?;
    let left_over =
        reversals.iter().enumerate().filter(|(_, reversal)| reversal.in_place || reversal.after.is_none());
    left_over.for_each(|(index, _)| drop(fs::remove_file(staging(index))));
    Ok(())
}

fn sync<'a>(folders: impl Iterator<Item = &'a Path>) {
    let folders: BTreeSet<&Path> = folders.collect();
    if folders.len() <= FEW_FILES || sync_disks(folders.iter().copied()).is_err() {
        folders.into_iter().for_each(write::sync_folder);
    }
}

/// Syncs, once each, the file systems that hold `folders`.
#[cfg(target_os = "linux")]
fn sync_disks<'a>(folders: impl Iterator<Item = &'a Path>) -> io::Result<()> {
    let mut disks = std::collections::BTreeMap::new();
    for folder in folders.collect::<BTreeSet<_>>() {
        disks.insert(std::os::unix::fs::MetadataExt::dev(&fs::metadata(folder)?), folder);
    }
    disks.into_values().try_for_each(|folder| Ok(rustix::fs::syncfs(File::open(folder)?)?))
}

#[cfg(not(target_os = "linux"))]
fn sync_disks<'a>(_: impl Iterator<Item = &'a Path>) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// Marks a step of a write. In a debug build, `REDLINE_FAULT=fail:N` or `kill:N` strikes at the Nth.
pub(super) fn step() -> io::Result<()> {
    #[cfg(debug_assertions)]
    if let Ok(fault) = std::env::var("REDLINE_FAULT") {
        static STEPS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);
        let step = STEPS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        if fault == format!("kill:{step}") {
            #[cfg(unix)]
            let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
            std::process::abort();
        } else if fault == format!("fail:{step}") {
            return Err(ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}
