//! The project's files as last seen, to find what a shell command changed.

mod contents;
mod copies;
mod files;
mod index;
mod lending;
mod listing;
mod nested;
mod record;
mod rules;
mod sorting;
mod untracked;
mod walk;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use self::contents::{Contents, Settled};
use self::copies::Copies;
use self::files::{File, Source};
pub use self::index::Facts;
use self::index::{Folder, GaveUp, Head, Index};
use self::listing::OpenFolder;
use self::record::Record;
pub use self::rules::Ignored;
pub use self::untracked::{MOST_FILES, Untracked};
use self::walk::{Suspect, Walk};
use super::stamp::since_1970;
use super::version::{Difference, Version};

/// A folder that was too large is counted again after this long, or once its `.git` or `.gitignore` changes.
const RETRY_AFTER: Duration = Duration::from_secs(600);

/// It is a cache: a record that is missing, damaged or in another format is made again.
pub struct Tree {
    root: PathBuf,
    folder: PathBuf,
    index: Index,
    copies: Copies,
    record: Record,
}

impl Tree {
    /// `root` is resolved, and `folder` is the tree's alone. The caller keeps other processes out of it.
    pub fn open(root: &Path, folder: &Path) -> Tree {
        let (record, index) = Record::read(root, folder);
        let copies = Copies::new(folder, &index);
        Self { root: root.into(), folder: folder.into(), record, index, copies }
    }

    /// Takes the disk as it is now.
    pub fn refresh(&mut self) -> Result<(), Untracked> {
        self.look(false).map(drop)
    }

    /// Takes the disk as it is now, and returns what differs from the last look, sorted by name.
    pub fn scan(&mut self) -> Result<Vec<Difference>, Untracked> {
        if self.index.folders.is_empty() {
            return self.refresh().and(Err(Untracked::NoEarlierLook));
        }
        self.look(true)
    }

    /// The file at the last look. The outer `None` means that the tree does not cover the name.
    pub fn version(&self, name: &str) -> Option<Option<Version>> {
        match self.file(name) {
            Some(file) => Some(Some(self.contents().version(&file))),
            None => self.would_cover(name).then_some(None),
        }
    }

    /// Records a change that is accounted for, so that the next scan compares with it.
    pub fn set(&mut self, name: &str, version: Option<&Version>) {
        let old = self.file(name).map(|file| file.source);
        if old.is_none() && (version.is_none() || !self.would_cover(name)) {
            return;
        }
        let (path, name) = index::split(name.as_bytes());
        let file = version.map(|Version { content, mode }| {
            let old = old.filter(|old| contents::holds(old, content));
            let source = old.unwrap_or_else(|| self.contents().keep(content));
            // With no bytes to compare, the file on disk has to stand for the version.
            let stat = (source == Source::Unread).then(|| self.stat(path, name)).flatten();
            File { name: name.into(), stamp: stat.map(|stat| stat.hash()), mode: *mode, source }
        });
        let folder: &mut Folder = self.index.folders.entry(path.into()).or_default();
        match file {
            Some(file) => folder.files.put(file),
            None => folder.files.open().retain(|file| file.name != name),
        }
        folder.stamp = None;
    }

    /// A kill leaves the old record or the new one.
    pub fn save(mut self) -> io::Result<()> {
        let copies = self.copies.collect(&mut self.index);
        if self.record.write(&mut self.index)? {
            copies.sweep();
        }
        Ok(())
    }

    fn contents(&self) -> Contents<'_> {
        Contents::new(&self.copies, &self.index.head.lenders)
    }

    fn file(&self, name: &str) -> Option<File> {
        let (path, name) = index::split(name.as_bytes());
        self.index.folders.get(path)?.files.get(name)
    }

    fn stat(&self, folder: &[u8], name: &[u8]) -> Option<listing::Stat> {
        OpenFolder::open(&self.root.join(str::from_utf8(folder).ok()?)).ok()?.stat(name).ok()
    }

    /// Whether the last look would have seen a file of this name.
    fn would_cover(&self, name: &str) -> bool {
        let was_hidden = |start: usize| {
            let part = name[start..].split('/').next().unwrap_or_default().as_bytes();
            let folder = self.index.folders.get(&name.as_bytes()[..start]);
            folder.is_some_and(|folder| {
                folder.is_unread || folder.left_out.iter().any(|(name, _)| name == part)
            })
        };
        let is_ignored = || Ignored::in_project(&self.root, &mut Facts::default()).has(name);
        let mut starts = [0].into_iter().chain(name.match_indices('/').map(|(slash, _)| slash + 1));
        !self.index.folders.is_empty() && !starts.any(was_hidden) && !is_ignored()
    }

    fn rules_stamp(&self) -> u64 {
        rules::hash_of_stamps([".gitignore", ".git/index"].iter().map(|name| self.root.join(name)))
    }

    fn look(&mut self, reports: bool) -> Result<Vec<Difference>, Untracked> {
        let started = since_1970(SystemTime::now());
        if self.index.head.gave_up.is_some_and(|at| {
            started.as_secs().abs_diff(at.seconds_since_1970) < RETRY_AFTER.as_secs()
                && at.rules_stamp == self.rules_stamp()
        }) {
            return Err(Untracked::TooManyFiles);
        }
        OpenFolder::open(&self.root).and_then(|root| root.own_stat()).map_err(|_| Untracked::Unreadable)?;
        if !self.index.head.lenders.iter().all(|lender| lender.as_os_str().is_empty() || lender.exists()) {
            self.recall_loans();
        }
        let old = std::mem::take(&mut self.index.folders);
        let found = match Walk::new(&self.root, &self.folder, started, &self.index.head.repositories, old)
            .run()
        {
            Ok(found) => found,
            Err(untracked) => {
                let gave_up =
                    Some(GaveUp { seconds_since_1970: started.as_secs(), rules_stamp: self.rules_stamp() });
                let head =
                    Head { gave_up, copies: self.index.head.copies.wrapping_add(1), ..Head::default() };
                self.index = Index { head, ..Index::default() };
                self.copies = Copies::new(&self.folder, &self.index);
                return Err(untracked);
            }
        };
        (self.index.folders, self.index.head.gave_up) = (found.folders, None);
        let earlier = std::mem::replace(&mut self.index.head.repositories, found.repositories);
        let differences = self.settle(found.suspects, started, reports);
        Ok(nested::without_moves(&self.root, &earlier, &self.index.head.repositories, differences))
    }

    fn settle(&mut self, mut suspects: Vec<Suspect>, started: Duration, reports: bool) -> Vec<Difference> {
        if suspects.is_empty() {
            return Vec::new();
        }
        // The suspects' old copies are out of the index by now, but an unchanged file keeps its copy.
        self.copies = Copies::new(&self.folder, &self.index);
        let staying = suspects.iter().filter(|suspect| suspect.stat.is_some() && !suspect.is_leaving);
        self.copies.reserve(staying.filter_map(contents::old_copy).map(|place| place.size).sum());
        suspects.retain(|suspect| reports || !suspect.is_leaving);
        suspects.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let loans = lending::loans(&self.root, &suspects, &mut self.index.head.lenders);
        let contents = self.contents();
        let settle = |(suspect, loan): (&Suspect, _)| match reports && !suspect.was_hidden {
            true => contents.compare(&self.root, started, suspect, loan),
            false => Settled { file: contents.adopt(&self.root, started, suspect, loan), difference: None },
        };
        let settled: Vec<_> = suspects.par_iter().zip(loans).map(settle).collect();
        let misses_blobs = contents.misses_blobs.into_inner();
        let mut differences = Vec::new();
        for (suspect, Settled { file, difference }) in suspects.iter().zip(settled) {
            if let Some(folder) = self.index.folders.get_mut(index::split(&suspect.path).0) {
                match file {
                    Some(file) => folder.files.put(file),
                    None => folder.stamp = None,
                }
            }
            differences.extend(difference);
        }
        if misses_blobs {
            self.recall_loans();
        }
        differences
    }

    /// Has the next look read each file that git stood in for, since a repository has lost its objects.
    fn recall_loans(&mut self) {
        let files = self.index.files();
        files.filter(|file| matches!(file.source, Source::Git { .. })).for_each(|file| file.stamp = None);
        self.index.head.lenders.iter_mut().filter(|lender| !lender.exists()).for_each(PathBuf::clear);
    }
}
