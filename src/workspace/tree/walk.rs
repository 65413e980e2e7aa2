//! Finds the files whose metadata has changed. Only folders that have changed are listed again.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rayon::prelude::*;

use super::index::{Facts, File, Folder, Name, Subfolder};
use super::listing::{Kind, OpenFolder, Stat};
use super::rules::{Checkout, Rules, Verdict, is_never_covered};
use super::untracked::{MOST_FILES, Untracked};
use crate::workspace::git::Position;
use crate::workspace::git::repository::{Repository, as_path};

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
    pub has_other_folders: bool,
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
        let lender = rules.checkout.clone().inspect(|checkout| self.allow(checkout));
        let mut level =
            vec![Visit { path: Name::new(), rules, lender, was_hidden: false, is_leaving: false }];
        while !level.is_empty() {
            level = level.into_par_iter().flat_map_iter(|visit| self.visit(visit)).collect();
        }
        if self.is_too_large() {
            return Err(Untracked::TooManyFiles);
        }
        let mut found = self.found.into_inner().unwrap();
        for (path, folder) in self.old.into_inner().unwrap() {
            found.has_other_folders = true;
            found.suspects.extend(folder.files.into_iter().map(|file| gone(&path, file)));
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

    fn allow(&self, checkout: &Checkout) {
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
        let before = (folder.stamp, folder.rules, folder.tracked);
        let (mut suspects, mut changes) = (Vec::new(), Changes::default());
        match self.look(&mut visit, &mut folder, &mut suspects, &mut changes) {
            Err(error) if is_gone(&error) => {
                suspects.extend(folder.files.drain(..).map(|file| gone(&visit.path, file)));
                folder = Folder::default();
            }
            // What was known of an unreadable folder stands.
            Err(_) => (folder.is_unread, folder.stamp) = (folder.is_unread || folder.rules == 0, None),
            Ok(()) => {}
        }
        self.counts[0]
            .fetch_add(folder.files.len() + suspects.iter().flat_map(|it| it.stat).count(), Relaxed);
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
        found.has_other_folders |=
            before != (folder.stamp, folder.rules, folder.tracked) || changes.is_resorted;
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
            Err(error) if is_gone(&error) => Ok(None),
            Err(error) => Err(error),
        };

        if let Some(entries) = entries {
            *changes = self.sort(&path, entries, &visit.rules, has_same_rules, folder);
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
            if let Ok(stat) = stat_of(&file.name)
                && (stat.is_none() || stat.map(|stat| stat.hash()) != file.stamp)
            {
                suspect(&file.name.clone(), Some(file), stat, false, true);
            }
        }
        folder.files.retain(|file| match stat_of(&file.name) {
            Ok(Some(stat)) if Some(stat.hash()) == file.stamp => true,
            Ok(stat) => {
                suspect(&file.name, Some(file.clone()), stat, false, false);
                false
            }
            Err(_) => true,
        });
        Ok(())
    }

    /// A command can delete a nested clone together with its objects, so only a submodule lends any.
    fn enter_repository(&self, visit: &mut Visit, path: &Path) {
        let Some(repository) = Repository::at(path) else { return };
        let lends = repository.is_linked() && visit.lender.is_some();
        visit.rules = Rules::of(self.checkout(repository, &visit.path));
        visit.lender =
            visit.rules.checkout.clone().filter(|_| lends).inspect(|checkout| self.allow(checkout));
    }

    /// Sorts a new listing into `folder`. With `has_same_rules`, a known name is not matched again.
    fn sort(
        &self,
        path: &Path,
        mut entries: Vec<(Name, Kind)>,
        rules: &Rules,
        has_same_rules: bool,
        folder: &mut Folder,
    ) -> Changes {
        entries.retain(|(name, kind)| *kind != Kind::Other && !is_never_covered(name));
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut changes = Changes::default();
        let mut old_files = std::mem::take(&mut folder.files).into_iter().peekable();
        let (old_folders, old_left_out) =
            (std::mem::take(&mut folder.folders), std::mem::take(&mut folder.left_out));
        let mut has_match = has_same_rules && folder.tracked.is_some();
        for (name, kind) in entries {
            let is_folder = kind == Kind::Folder;
            changes.gone_files.extend(std::iter::from_fn(|| old_files.next_if(|file| file.name < name)));
            let old_file = old_files.next_if(|file| file.name == name && !is_folder);
            let old_folder = old_folders.binary_search_by(|it| it.name.cmp(&name)).ok().filter(|_| is_folder);
            let entry = (name, is_folder);
            let was_left_out = old_left_out.binary_search(&entry).is_ok();
            let verdict = match old_folder {
                Some(index) if has_same_rules && !old_folders[index].is_ignored => Verdict::Covered,
                Some(_) if has_same_rules => Verdict::Tracked,
                _ if has_same_rules && was_left_out => Verdict::Ignored,
                _ if has_same_rules && old_file.is_some() => Verdict::Covered,
                _ => match path.join(as_path(&entry.0)) {
                    path if path == self.own_folder => continue,
                    path => rules.verdict(&path, is_folder),
                },
            };
            has_match |= verdict != Verdict::Covered;
            let was_hidden = was_left_out || folder.is_unread;
            if verdict == Verdict::Ignored {
                changes.leaving_files.extend(old_file);
                changes.leaving.extend(old_folder.map(|_| entry.0.clone()));
                folder.left_out.push(entry);
            } else if is_folder {
                changes.unhidden.extend(was_hidden.then(|| entry.0.clone()));
                folder.folders.push(Subfolder { name: entry.0, is_ignored: verdict == Verdict::Tracked });
            } else if let Some(file) = old_file {
                folder.files.push(file);
            } else {
                changes.new_files.push((entry.0, was_hidden));
            }
        }
        changes.gone_files.extend(old_files);
        changes.is_resorted = folder.folders != old_folders || folder.left_out != old_left_out;
        (folder.tracked, folder.is_unread) = (has_match.then(|| rules.tracked_hash()), false);
        changes
    }
}

/// How a folder's new listing differs from its old one.
#[derive(Default)]
struct Changes {
    /// Each says whether it was there before, but ignored.
    new_files: Vec<(Name, bool)>,
    gone_files: Vec<File>,
    leaving_files: Vec<File>,
    /// The subfolders that are ignored from now on.
    leaving: Vec<Name>,
    /// The subfolders that were ignored until now.
    unhidden: Vec<Name>,
    is_resorted: bool,
}

fn gone(folder: &[u8], file: File) -> Suspect {
    let path = [folder, &file.name].concat();
    Suspect { path, old: Some(file), stat: None, was_hidden: false, is_leaving: false, lender: None }
}

fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
