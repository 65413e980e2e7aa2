//! Finds the files whose metadata has changed. Only folders that have changed are listed again.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rayon::prelude::*;

use super::files::File;
use super::index::{Facts, Folder, Name, Subfolder};
use super::listing::{Kind, OpenFolder, Stat};
use super::rules::{Checkout, Rules, Verdict};
use super::sorting::{Changes, sort};
use super::untracked::{MOST_FILES, Untracked};
use crate::workspace::git::Position;
use crate::workspace::git::repository::{Repository, as_path};
use crate::workspace::is_missing;

/// A file that is new, is gone, or may have changed.
pub struct Suspect {
    pub path: Name,
    pub old: Option<File>,
    /// `None` if it is gone.
    pub stat: Option<Stat>,
    /// It was there before, but ignored, so it is not new.
    pub was_hidden: bool,
    /// It is ignored from now on.
    pub is_leaving: bool,
    /// The repository whose blobs would outlive the file.
    pub lender: Option<Arc<Checkout>>,
}

#[derive(Default)]
pub struct Found {
    /// The folders, without their suspects.
    pub folders: BTreeMap<Name, Folder>,
    pub repositories: BTreeMap<Name, Facts>,
    pub suspects: Vec<Suspect>,
}

struct Visit {
    path: Name,
    rules: Rules,
    lender: Option<Arc<Checkout>>,
    was_hidden: bool,
    is_leaving: bool,
}

pub struct Walk<'a> {
    root: &'a Path,
    /// The tree's own folder, which may be inside the root.
    own_folder: &'a Path,
    started: Duration,
    old_facts: &'a BTreeMap<Name, Facts>,
    old: Mutex<BTreeMap<Name, Folder>>,
    found: Mutex<Found>,
    most: AtomicUsize,
    /// The files and the folders so far.
    counts: [AtomicUsize; 2],
}

impl<'a> Walk<'a> {
    pub fn new(
        root: &'a Path,
        own_folder: &'a Path,
        started: Duration,
        old_facts: &'a BTreeMap<Name, Facts>,
        old: BTreeMap<Name, Folder>,
    ) -> Self {
        let (found, counts) = Default::default();
        Self { root, own_folder, started, old_facts, old: old.into(), found, most: MOST_FILES.into(), counts }
    }

    pub fn run(self) -> Result<Found, Untracked> {
        let rules = Rules::above(self.root, |repository| self.checkout(repository, b""));
        let lender = rules.checkout.clone().inspect(|checkout| self.raise_limit_for(checkout));
        let mut level =
            vec![Visit { path: Name::new(), rules, lender, was_hidden: false, is_leaving: false }];
        while !level.is_empty() {
            level = level.into_par_iter().flat_map_iter(|visit| self.visit(visit)).collect();
        }
        if self.is_too_large() {
            return Err(Untracked::TooManyFiles);
        }
        let mut found = self.found.into_inner().unwrap();
        for (path, mut folder) in self.old.into_inner().unwrap() {
            found.suspects.extend(folder.files.open().drain(..).map(|file| gone(&path, file)));
        }
        Ok(found)
    }

    fn checkout(&self, repository: Repository, path: &[u8]) -> Checkout {
        let mut checkout = Checkout::new(repository, self.old_facts.get(path)).counted();
        if !path.is_empty() {
            checkout.facts.position =
                Position::of(&checkout.repository.top, checkout.facts.position.as_ref());
        }
        self.found.lock().unwrap().repositories.insert(path.into(), checkout.facts.clone());
        checkout
    }

    fn raise_limit_for(&self, checkout: &Checkout) {
        self.most.fetch_add(checkout.facts.tracked_count, Relaxed);
    }

    fn is_too_large(&self) -> bool {
        self.counts.iter().any(|count| count.load(Relaxed) > self.most.load(Relaxed))
    }

    /// Returns the visits to its subfolders.
    fn visit(&self, mut visit: Visit) -> Vec<Visit> {
        if self.is_too_large() {
            return Vec::new();
        }
        let old = self.old.lock().unwrap().remove(&visit.path);
        let mut folder = old.unwrap_or_else(|| Folder { is_unread: visit.was_hidden, ..Folder::default() });
        let (mut suspects, mut changes) = (Vec::new(), Changes::default());
        match self.look(&mut visit, &mut folder, &mut suspects, &mut changes) {
            Err(error) if is_missing(&error) => {
                suspects.extend(folder.files.open().drain(..).map(|file| gone(&visit.path, file)));
                folder = Folder::default();
            }
            // What was known of an unreadable folder stands.
            Err(_) => (folder.is_unread, folder.stamp) = (folder.is_unread || folder.rules == 0, None),
            Ok(()) => {}
        }
        self.counts[0]
            .fetch_add(folder.files.count() + suspects.iter().flat_map(|it| it.stat).count(), Relaxed);
        self.counts[1].fetch_add(folder.folders.len(), Relaxed);

        let child = |name: &Name, verdict| Visit {
            path: [&visit.path, name.as_slice(), b"/"].concat(),
            rules: visit.rules.inside(verdict),
            lender: visit.lender.clone(),
            was_hidden: changes.unhidden.binary_search(name).is_ok(),
            is_leaving: visit.is_leaving || verdict == Verdict::Ignored,
        };
        let verdict = |it: &Subfolder| if it.is_ignored { Verdict::Tracked } else { Verdict::Covered };
        let staying = folder.folders.iter().map(|it| child(&it.name, verdict(it)));
        let children =
            staying.chain(changes.leaving.iter().map(|name| child(name, Verdict::Ignored))).collect();

        let mut found = self.found.lock().unwrap();
        found.suspects.append(&mut suspects);
        if !visit.is_leaving {
            found.folders.insert(visit.path, folder);
        }
        children
    }

    fn look(
        &self,
        visit: &mut Visit,
        folder: &mut Folder,
        suspects: &mut Vec<Suspect>,
        changes: &mut Changes,
    ) -> io::Result<()> {
        let path = self.root.join(as_path(visit.path.strip_suffix(b"/").unwrap_or_default()));
        let open = OpenFolder::open(&path)?;
        let stat = open.own_stat()?;
        let mut entries = (folder.stamp != Some(stat.hash())).then(|| open.entries()).transpose()?;
        if let Some(entries) = &entries {
            let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted.as_bytes());
            (folder.has_git, folder.has_rules) = (has(".git"), has(".gitignore"));
        }
        if folder.has_git && !visit.path.is_empty() && !visit.is_leaving {
            self.enter_repository(visit, &path);
        }
        if folder.has_rules {
            visit.rules = std::mem::take(&mut visit.rules).with_gitignore(&path);
        }
        let rules = visit.rules.hash | 1 << 63;
        let has_same_rules =
            folder.rules == rules && folder.tracked.is_none_or(|hash| hash == visit.rules.tracked_hash());
        if entries.is_none() && !has_same_rules {
            entries = Some(open.entries()?);
        }
        let mut suspect = |name: &[u8], old, stat, was_hidden, is_leaving| {
            let (path, lender) = ([&visit.path, name].concat(), visit.lender.clone());
            suspects.push(Suspect {
                path,
                old,
                stat,
                was_hidden,
                is_leaving: is_leaving || visit.is_leaving,
                lender,
            });
        };
        let stat_of = |name: &[u8]| match open.stat(name) {
            Ok(stat) => Ok(Some(stat).filter(|stat| matches!(stat.kind, Kind::File | Kind::Link))),
            Err(error) if is_missing(&error) => Ok(None),
            Err(error) => Err(error),
        };
        let is_changed = |name: &[u8], stamp| {
            stat_of(name).ok().filter(|stat| stat.is_none_or(|stat| Some(stat.hash()) != stamp))
        };

        if let Some(entries) = entries {
            *changes = sort(self.own_folder, &path, entries, &visit.rules, has_same_rules, folder);
            folder.stamp = stat.unsettled_for(self.started).is_zero().then(|| stat.hash());
            folder.rules = rules;
        }
        for (name, was_hidden) in changes.new_files.iter().filter(|_| !visit.is_leaving) {
            match stat_of(name) {
                Ok(Some(stat)) => suspect(name, None, Some(stat), *was_hidden, false),
                _ => folder.stamp = None,
            }
        }
        for file in changes.gone_files.drain(..) {
            suspect(&file.name.clone(), Some(file), None, false, false);
        }
        for file in changes.leaving_files.drain(..) {
            if let Some(stat) = is_changed(&file.name, file.stamp) {
                suspect(&file.name.clone(), Some(file), stat, false, true);
            }
        }
        for (file, stat) in folder.files.take_where(is_changed) {
            suspect(&file.name.clone(), Some(file), stat, false, false);
        }
        Ok(())
    }

    /// A command can delete a nested clone together with its objects, so only a submodule lends any.
    fn enter_repository(&self, visit: &mut Visit, path: &Path) {
        let Some(repository) = Repository::at(path) else { return };
        let lends = repository.is_linked() && visit.lender.is_some();
        visit.rules = Rules::of(self.checkout(repository, &visit.path));
        visit.lender =
            visit.rules.checkout.clone().filter(|_| lends).inspect(|checkout| self.raise_limit_for(checkout));
    }
}

fn gone(folder: &[u8], file: File) -> Suspect {
    let path = [folder, &file.name].concat();
    Suspect { path, old: Some(file), stat: None, was_hidden: false, is_leaving: false, lender: None }
}
