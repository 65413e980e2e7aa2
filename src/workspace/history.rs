//! The undo history. A change has one entry there, made of a record for each write to the disk or to buffers.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::format::Format;
use super::record::{self, Head};
use super::stamp::{Stamp, since_1970};
use super::store::Store;
use super::{busy, fault, io_failure, private};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::text::Digest;

pub use super::record::Reversal;

/// Serialises the processes that keep overtaking each other on `path`.
pub fn lock_among_processes(path: &Path) -> Option<File> {
    let stripe = &Digest::of(path.as_os_str().as_encoded_bytes()).to_string()[..1];
    Store::locked(&format!("turn-{stripe}")).ok().map(|(_, lock)| lock)
}

/// Writes the entry of one change.
pub struct Recorder {
    id: String,
    time: u64,
    summary: String,
    is_undo: bool,
    records: Vec<PathBuf>,
    /// The folders that the change has made, outermost first.
    folders: Vec<PathBuf>,
    /// Why a part of the change is not in the history.
    pub error: Option<io::Error>,
    pub is_in_temporary_folder: bool,
}

impl Recorder {
    pub fn new(summary: String) -> Self {
        let time = since_1970(SystemTime::now()).as_micros() as u64;
        let (is_undo, records, folders, error, is_in_temporary_folder) = Default::default();
        Self { id: private::token(), time, summary, is_undo, records, folders, error, is_in_temporary_folder }
    }

    pub fn with_id(self, id: String) -> Self {
        Self { id, ..self }
    }

    /// An undo and its redo go by the id and the summary of the first change.
    pub fn reverting(entry: &Entry) -> Self {
        Self { id: entry.id().into(), is_undo: !entry.is_undo(), ..Self::new(entry.summary().into()) }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn head(&self, files: Vec<PathBuf>, folders: Vec<PathBuf>) -> Head {
        Head {
            format: record::FORMAT,
            id: private::token(),
            change: Some(self.id.clone()),
            is_undo: self.is_undo,
            in_buffers: false,
            time: self.time,
            summary: self.summary.clone(),
            files,
            folders,
            buffers: Vec::new(),
            undoes: None,
        }
    }

    pub(super) fn add(&mut self, store: &Store, head: &Head, record: io::Result<PathBuf>) {
        self.is_in_temporary_folder |= store.is_temporary;
        self.folders.extend(head.folders.iter().cloned());
        match record {
            Ok(record) => self.records.push(record),
            Err(error) => self.error = Some(error),
        }
    }

    /// Records edits that have landed in buffers.
    pub fn add_buffers(&mut self, files: &[(&Path, &FileChange)]) {
        // The editor has made a new file's empty form itself.
        let reversal = |(_, change): &(_, &FileChange)| {
            Reversal::new(Format::for_new_file(None), &Operation::Edit, &change.old, &change.edits)
        };
        self.add_made(
            files.iter().map(|(path, _)| path.into()).collect(),
            Vec::new(),
            true,
            files.iter().map(reversal).collect(),
        );
    }

    /// Records edits that another program has made. Like those, the record need not outlast a power cut.
    pub(super) fn add_made(
        &mut self,
        paths: Vec<PathBuf>,
        folders: Vec<PathBuf>,
        in_buffers: bool,
        reversals: io::Result<Vec<Reversal>>,
    ) {
        let head = Head { in_buffers, ..self.head(paths, folders) };
        let write = |store: &Store| {
            let reversals = reversals?;
            // It is no journal, as a crash must not have another program's edits rolled back.
            let path = store.unfinished_record();
            let file = private::options().create(true).truncate(true).open(&path)?;
            record::write_head(&file, &head)?;
            record::write_reversals(&file, &Vec::from_iter(&reversals))?;
            fault::step()?;
            store.conclude(&path, &head)
        };
        match Store::locked(Store::LOCK) {
            Ok((store, _lock)) => self.add(&store, &head, write(&store)),
            Err(error) => self.error = Some(error),
        }
    }

    /// The change has been taken back whole, and leaves no trace.
    pub fn discard(self) {
        self.records.iter().for_each(|record| drop(busy::remove_file(record)));
        self.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

/// What the history knows of one file of a change.
pub struct RecordedFile {
    pub path: PathBuf,
    pub in_buffer: bool,
    pub reversal: Reversal,
}

pub struct Entry {
    /// There is at least one.
    records: Vec<(PathBuf, Head)>,
    /// For an undo, the earlier entries of its change, newest first. They count again if the undo is forgotten.
    undone: Vec<Entry>,
}

/// The changes that touched a file below the resolved `root`, newest first.
pub fn entries(root: &Path) -> Result<Vec<Entry>> {
    let mut records = Vec::new();
    for path in Store::all().flat_map(|store| store.record_paths()) {
        match File::open(&path).and_then(|file| record::read_head(&mut BufReader::new(file))) {
            Ok(head) => records.push((path, head)),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                return Err(
                    Code::Io.because(format!("Cannot read {}: {error}. Upgrade redline.", path.display()))
                );
            }
            Err(_) => {}
        }
    }
    let key = |head: &Head| (head.time, change_id(head).to_string());
    records.sort_by_cached_key(|(_, head)| std::cmp::Reverse(key(head)));
    let mut entries: Vec<Entry> = Vec::new();
    for (path, head) in records {
        match entries.last_mut().filter(|entry| key(entry.head()) == key(&head)) {
            Some(entry) => entry.records.push((path, head)),
            None => entries.push(Entry { records: vec![(path, head)], undone: Vec::new() }),
        }
    }
    // Only the newest entry of a change counts.
    let (mut current, mut index_of): (Vec<Entry>, _) = (Vec::new(), HashMap::new());
    for entry in entries {
        match *index_of.entry(entry.id().to_string()).or_insert(current.len()) {
            index if index == current.len() => current.push(entry),
            index => current[index].undone.push(entry),
        }
    }
    current.retain(|entry| entry.paths().any(|path| path.starts_with(root)));
    Ok(current)
}

/// They change whenever an entry comes or goes.
pub fn stamps() -> Vec<Option<Stamp>> {
    Store::all().map(|store| Stamp::of(&store.folder)).collect()
}

fn change_id(head: &Head) -> &str {
    head.change.as_ref().unwrap_or(&head.id)
}

impl Entry {
    fn head(&self) -> &Head {
        &self.records[0].1
    }

    pub fn id(&self) -> &str {
        change_id(self.head())
    }

    pub fn summary(&self) -> &str {
        &self.head().summary
    }

    pub fn time(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_micros(self.head().time)
    }

    /// Whether it took an earlier change back, so that reverting it is a redo.
    pub fn is_undo(&self) -> bool {
        self.head().is_undo
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.records.iter().flat_map(|(_, head)| &head.files)
    }

    /// The files that a change of format 1 edited in an editor. They cannot be reverted.
    pub fn unrecorded_buffers(&self) -> &[PathBuf] {
        &self.head().buffers
    }

    pub fn files(&self) -> Result<Vec<RecordedFile>> {
        let mut files = Vec::new();
        for (path, head) in &self.records {
            let read = || {
                let mut reader = BufReader::new(File::open(path)?);
                record::read_head(&mut reader).and_then(|head| record::read_reversals(&mut reader, &head))
            };
            let reversals =
                read().map_err(|error| io_failure("read the history entry", path.display(), &error))?;
            let file = |(path, reversal): (&PathBuf, _)| RecordedFile {
                path: path.clone(),
                in_buffer: head.in_buffers,
                reversal,
            };
            files.extend(head.files.iter().zip(reversals).map(file));
        }
        Ok(files)
    }

    /// Call it once the entry that reverts this one is written.
    pub fn mark_reverted(&self) {
        // A folder that the change made stays if it has other files by now.
        let folders = self.records.iter().flat_map(|(_, head)| head.folders.iter().rev());
        folders.for_each(|folder| drop(fs::remove_dir(folder)));
        if self.is_undo() {
            let _ = self.erase();
        }
    }

    /// Whether some of it went to buffers, where it may have been thrown away since.
    pub fn is_in_buffers(&self) -> bool {
        self.records.iter().any(|(_, head)| head.in_buffers)
    }

    /// Drops the entry, as it is no longer in the files. For an undo, the first change then counts again.
    pub fn forget(&self) -> io::Result<()> {
        self.records.iter().try_for_each(|(path, _)| busy::remove_file(path))
    }

    /// The entry that would count if this one were forgotten.
    pub fn into_undone(self) -> Option<Self> {
        self.undone.into_iter().next()
    }

    /// Removes every record of the change.
    pub fn erase(&self) -> io::Result<()> {
        self.undone.iter().try_for_each(Self::forget).and_then(|()| self.forget())
    }
}
