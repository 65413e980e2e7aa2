//! Changes files on disk, and leaves a record in the undo history.
//!
//! It writes a journal, stages and syncs the new bytes, and then checks and publishes each file in turn.
//! `recovery` undoes whatever a failure or a kill leaves between those steps.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::fault::step;
use super::format::Format;
use super::history::Recorder;
use super::record::{self, Head, Reversal};
use super::staging::staging_path;
use super::stamp::Stamp;
use super::store::Store;
use super::{busy, disk, flush, io_failure, large, recovery, write};
use crate::change::Operation;
use crate::failure::{Failure, Result};
use crate::text::Edits;

pub use super::recovery::recover;

/// With more files than this, their syncs are worth waiting for side by side.
const SYNCED_IN_TURN: usize = 2;
/// With more files than this, one sync of the disk beats a sync a file.
const FEW_FILES: usize = 16;

/// Where a new file gets its permissions.
#[derive(Clone, Copy)]
pub enum Permissions<'a> {
    Usual,
    Mode(u32),
    /// The file is the same change's move of this one.
    Of(&'a Path),
}

pub struct Rewrite<'a> {
    /// With links resolved.
    pub path: &'a Path,
    pub name: &'a str,
    pub format: Format,
    /// It is never a move, which is written as a creation and a deletion.
    pub operation: &'a Operation,
    /// What an existing file must still hold.
    pub old: &'a str,
    pub edits: &'a Edits,
    pub permissions: Permissions<'a>,
}

/// What staging has found out about a file, for its `Reversal`.
struct Prepared {
    in_place: bool,
    removed_mode: Option<u32>,
}

fn journal_error(error: io::Error) -> Failure {
    io_failure("write", "the undo history in ~/.redline", &error)
}

impl Rewrite<'_> {
    fn error(&self, error: io::Error) -> Failure {
        io_failure("write", self.name, &error)
    }

    /// The file's stamp, if it still has the bytes that were read. Time stamps alone cannot tell that.
    fn check(&self) -> io::Result<Option<Stamp>> {
        let Ok(file) = disk::open(self.path) else { return Ok(None) };
        let stamp = Stamp::of_open(&file)?;
        let (mut same, mut at) = (file.metadata()?.is_file(), 0);
        self.format.spell(self.old, &Edits::default(), |expected| {
            same = same && large::has_at(&file, at, expected);
            at += expected.len() as u64;
            Ok(())
        })?;
        Ok((same && stamp.size == at).then_some(stamp))
    }

    fn stage(&self, staging: &Path, syncs: bool) -> io::Result<Prepared> {
        step()?;
        let existing = write::inspect(self.path)?;
        if *self.operation == Operation::Delete {
            return Ok(Prepared { in_place: false, removed_mode: existing.as_ref().and_then(write::mode) });
        }
        let (model, metadata) = match self.permissions {
            Permissions::Of(moved) => (moved, write::inspect(moved)?),
            _ => (self.path, existing),
        };
        let is_new = *self.operation == Operation::Create;
        if is_new {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        }
        let mode = match self.permissions {
            Permissions::Mode(mode) => Some(mode),
            _ => metadata.as_ref().filter(|_| is_new).and_then(write::mode),
        };
        let staged = write::stage(staging, model, metadata.as_ref(), mode, |sink| {
            self.format.spell(self.old, self.edits, |bytes| sink.write_all(bytes))
        })?;
        if syncs {
            flush::file(&staged.file)?;
        }
        Ok(Prepared { in_place: staged.in_place && !is_new, removed_mode: None })
    }

    /// Returns whether the file was still as it had been read.
    fn publish(&self, staging: &Path, in_place: bool) -> io::Result<bool> {
        step()?;
        if *self.operation == Operation::Create {
            return write::publish(staging, self.path, None, false);
        }
        match self.check()? {
            None => Ok(false),
            Some(stamp) if *self.operation == Operation::Delete => {
                write::unpublish(staging, self.path, stamp)
            }
            stamp => write::publish(staging, self.path, stamp, in_place),
        }
    }
}

/// Returns for each file whether it was written. One that has changed since it was read is left alone, and in a
/// change that deletes, so are all the others. After an error, none is written.
pub fn commit(rewrites: &[Rewrite], recorder: &mut Recorder) -> Result<Vec<bool>> {
    let paths = rewrites.iter().map(|rewrite| rewrite.path.into()).collect();
    let head = recorder.head(paths, missing_folders(rewrites)?);
    let (store, lock) = Store::locked(Store::LOCK).map_err(journal_error)?;
    let (journal_path, journal) = store.start_journal(&head).map_err(journal_error)?;
    drop(lock);
    let abandon = || recovery::abandon(&journal_path, &head);
    let staging = |index: usize| staging_path(&head.files[index], &head.id, index);

    let reversals = stage_all(rewrites, &head, &store, &journal).inspect_err(|_| abandon())?;
    let folders = || head.files.iter().chain(&head.folders).filter_map(|path| path.parent());
    let journals = needs_lasting_journal(&reversals).then(|| store.journals());
    flush::barrier(folders().chain(journals.as_deref()))
        .map_err(|error| rewrites[0].error(error))
        .inspect_err(|_| abandon())?;
    let lock = store.lock().map_err(journal_error).inspect_err(|_| abandon())?;
    recovery::recover_locked(&store);
    let published =
        each(rewrites, |index, rewrite| rewrite.publish(&staging(index), reversals[index].in_place));
    let deletes = rewrites.iter().any(|rewrite| *rewrite.operation == Operation::Delete);
    let written = match published {
        Ok(written) if !written.contains(&true) => {
            abandon();
            return Ok(written);
        }
        Ok(written) if !(deletes && written.contains(&false)) => written,
        stopped => {
            recovery::roll_back(&head, &reversals).map_err(|stuck| {
                io_failure("finish the change or yet roll it back", "(the next run will)", &stuck)
            })?;
            abandon();
            return stopped.map(|written| vec![false; written.len()]);
        }
    };
    for (index, reversal) in reversals.iter().enumerate() {
        if !written[index] || reversal.in_place || reversal.after.is_none() {
            let _ = busy::remove_file(staging(index));
        }
    }
    drop(lock);

    sync(folders());
    let record = step()
        .and_then(|()| leave_out_unwritten(&journal, &head, &reversals, &written))
        .and_then(|()| store.conclude(&journal_path, &head));
    journals.as_deref().into_iter().for_each(flush::folder);
    recorder.add(&store, &head, record);
    Ok(written)
}

fn leave_out_unwritten(
    mut journal: &File,
    head: &Head,
    reversals: &[Reversal],
    written: &[bool],
) -> io::Result<()> {
    if !written.contains(&false) {
        return Ok(());
    }
    let files = head.files.iter().cloned().zip(reversals).zip(written);
    let (files, reversals): (_, Vec<_>) = files.filter_map(|(file, written)| written.then_some(file)).unzip();
    journal.set_len(0)?;
    journal.rewind()?;
    record::write_head(journal, &Head { files, ..head.clone() })?;
    record::write_reversals(journal, &reversals)
}

/// One rename is all or nothing by itself, so its journal need not outlast a power cut.
fn needs_lasting_journal(reversals: &[Reversal]) -> bool {
    reversals.len() > 1 || reversals.iter().any(|reversal| reversal.in_place)
}

fn each<T: Send>(
    rewrites: &[Rewrite],
    work: impl Fn(usize, &Rewrite) -> io::Result<T> + Sync,
) -> Result<Vec<T>> {
    let work = |(index, rewrite)| work(index, rewrite).map_err(|error| Rewrite::error(rewrite, error));
    if rewrites.len() > SYNCED_IN_TURN {
        large::on_disk_threads(|| rewrites.par_iter().enumerate().map(work).collect())
    } else {
        rewrites.iter().enumerate().map(work).collect()
    }
}

/// The folders to make, outermost first. Fails where a folder to write in is read-only.
fn missing_folders(rewrites: &[Rewrite]) -> Result<Vec<PathBuf>> {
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

/// The reversals are worked out while the disk is busy with the staged files.
fn stage_all(rewrites: &[Rewrite], head: &Head, store: &Store, journal: &File) -> Result<Vec<Reversal>> {
    step().and_then(|()| record::write_head(journal, head)).map_err(journal_error)?;
    let stage = |syncs| each(rewrites, |index, it| it.stage(&staging_path(it.path, &head.id, index), syncs));
    let describe = || each(rewrites, |_, it| Reversal::new(it.format, it.operation, it.old, it.edits));
    if rewrites.len() <= FEW_FILES || !cfg!(target_os = "linux") {
        let work = rewrites.iter().map(|it| Reversal::cost(it.old, it.edits)).sum();
        let (prepared, reversals) = large::both(work, || stage(true), describe);
        return complete_journal(store, journal, prepared?, reversals?);
    }
    let prepared = stage(false)?;
    let (synced, reversals) = rayon::join(
        || flush::file_systems(rewrites.iter().filter_map(|rewrite| rewrite.path.parent())),
        || complete_journal(store, journal, prepared, describe()?),
    );
    synced.map_err(|error| rewrites[0].error(error)).and(reversals)
}

fn complete_journal(
    store: &Store,
    journal: &File,
    prepared: Vec<Prepared>,
    mut reversals: Vec<Reversal>,
) -> Result<Vec<Reversal>> {
    for (reversal, file) in reversals.iter_mut().zip(prepared) {
        (reversal.in_place, reversal.mode) = (file.in_place, file.removed_mode);
    }
    step()
        .and_then(|()| record::write_reversals(journal, &Vec::from_iter(&reversals)))
        .map_err(journal_error)?;
    if needs_lasting_journal(&reversals) {
        flush::file(journal).map_err(journal_error)?;
        flush::folder(&store.journals());
    }
    Ok(reversals)
}

fn sync<'a>(folders: impl Iterator<Item = &'a Path>) {
    let folders: BTreeSet<&Path> = folders.collect();
    if folders.len() <= SYNCED_IN_TURN {
        folders.iter().copied().for_each(flush::folder);
    } else if folders.len() <= FEW_FILES || flush::file_systems(folders.iter().copied()).is_err() {
        large::on_disk_threads(|| folders.par_iter().copied().for_each(flush::folder));
    }
    let _ = flush::drives(folders);
}
