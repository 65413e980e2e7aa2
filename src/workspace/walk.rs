//! The files of a folder that a search covers.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::Scope;
use rayon::prelude::*;

use super::globs::Globs;
use super::guard::{Guard, Target};
use super::rules::IGNORE_FILES;
use super::search_ignores::SearchIgnores;
use crate::control::Control;
use crate::failure::{Code, Failure, Result};

/// Other version control systems' stores, which are no more a project's text than `.git` is.
const STORES: [&str; 3] = [".hg", ".svn", ".jj"];
/// Fewer files than this are not worth handing to another thread.
const FILES_PER_JOB: usize = 8;

pub struct Walk<'a> {
    guard: &'a Guard,
    pub folder: &'a Target,
    pub glob_lists: &'a [String],
    globs: Globs,
}

/// What a walk left out, that its caller may have expected in.
#[derive(Clone, Default)]
pub struct LeftOut {
    pub unreadable: Vec<String>,
    /// The names of submodules and nested worktrees.
    pub repositories: Vec<String>,
    /// The folders that were read and the ignore files that were met. While these stay, so does the walk's result.
    pub sources: Vec<PathBuf>,
}

/// The top folder of the git repository or worktree that `folder` is in.
pub fn enclosing_repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_repository(folder))
}

/// Codex's sandbox makes an empty `.git` in its folder and in `/tmp` while a command runs, and may leave it there.
pub fn is_repository(folder: &Path) -> bool {
    let git = folder.join(".git");
    let has_entries = || git.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    git.metadata().is_ok_and(|found| !found.is_dir() || git.join("HEAD").exists() || has_entries())
}

/// A submodule or a worktree has a file for its `.git`. A plain folder of several clones is searched whole.
fn is_nested_repository(folder: &Path) -> bool {
    let is_inside_another = || folder.parent().and_then(enclosing_repository).is_some();
    folder.join(".git").metadata().is_ok_and(|git| git.is_file() || is_inside_another())
}

impl<'a> Walk<'a> {
    pub fn new(guard: &'a Guard, folder: &'a Target, glob_lists: &'a [String]) -> Result<Self> {
        Ok(Self { guard, folder, glob_lists, globs: Globs::new(folder, glob_lists)? })
    }

    /// Visits each regular file, on several threads, and those that belong of `unsaved`, which are not on
    /// disk yet. Links are not followed. The first failure ends the walk.
    pub fn each(
        &self,
        unsaved: &[PathBuf],
        control: &Control,
        visit: impl Fn(Target) -> Result<()> + Sync,
    ) -> Result<LeftOut> {
        let top = self.folder.real();
        let mut sources =
            Vec::from_iter(top.ancestors().flat_map(|folder| IGNORE_FILES.map(|name| folder.join(name))));
        let ignores = SearchIgnores::above(top, enclosing_repository(top), &mut sources);
        let left_out = Mutex::new(LeftOut { sources, ..LeftOut::default() });
        let run = Run { walk: self, unsaved, control, visit: &visit, left_out, failure: OnceLock::new() };
        rayon::scope(|scope| run.start(scope, self.folder.clone(), ignores));
        run.failure.into_inner().map_or(Ok(run.left_out.into_inner().unwrap()), Err)
    }
}

struct Entry {
    name: OsString,
    /// `None` for what is neither a folder nor a regular file.
    is_folder: Option<bool>,
}

/// A walk under way. It lists folders itself, as a listing tells which ignore files there are to read.
struct Run<'a> {
    walk: &'a Walk<'a>,
    unsaved: &'a [PathBuf],
    control: &'a Control,
    visit: &'a (dyn Fn(Target) -> Result<()> + Sync),
    left_out: Mutex<LeftOut>,
    failure: OnceLock<Failure>,
}

impl Run<'_> {
    fn start<'s>(&'s self, scope: &Scope<'s>, folder: Target, ignores: Arc<SearchIgnores>) {
        scope.spawn(move |scope| {
            if self.failure.get().is_none()
                && let Err(failure) = self.control.check().and_then(|()| self.enter(scope, folder, ignores))
            {
                let _ = self.failure.set(failure);
            }
        });
    }

    /// What is on disk, and what leads to an unsaved file.
    fn entries(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let entry = |entry: io::Result<std::fs::DirEntry>| {
            let entry = entry?;
            let kind = entry.file_type().ok().filter(|kind| kind.is_file() || kind.is_dir());
            Ok(Entry { name: entry.file_name(), is_folder: kind.map(|kind| kind.is_dir()) })
        };
        let mut entries: Vec<Entry> = match folder.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            listing => listing?.map(entry).collect::<io::Result<_>>()?,
        };
        for mut below in self.unsaved.iter().filter_map(|path| Some(path.strip_prefix(folder).ok()?.iter())) {
            if let Some(name) = below.next().filter(|name| entries.iter().all(|entry| entry.name != *name)) {
                entries.push(Entry { name: name.into(), is_folder: Some(below.next().is_some()) });
            }
        }
        Ok(entries)
    }

    fn refused(&self, path: &Path, refusal: &Failure) {
        if refusal.code != Code::Ignored {
            self.left_out.lock().unwrap().unreadable.push(path.display().to_string());
        }
    }

    fn enter<'s>(&'s self, scope: &Scope<'s>, folder: Target, mut ignores: Arc<SearchIgnores>) -> Result<()> {
        let (Walk { guard, globs, folder: top, .. }, path) = (self.walk, folder.real());
        let entries = self.entries(path).unwrap_or_else(|error| {
            self.left_out.lock().unwrap().unreadable.push(format!("{}: {error}", path.display()));
            Vec::new()
        });
        let may_have = |name: &str| entries.iter().any(|entry| entry.name.eq_ignore_ascii_case(name));
        let mut sources = vec![path.to_path_buf()];
        sources.extend(IGNORE_FILES.iter().filter(|name| may_have(name)).map(|name| path.join(name)));
        let is_nested =
            may_have(".git") && path != top.real() && is_nested_repository(path) && !globs.name(path);
        SearchIgnores::enter(&mut ignores, path, may_have, &mut sources);
        self.left_out.lock().unwrap().sources.append(&mut sources);
        if is_nested {
            self.left_out.lock().unwrap().repositories.push(folder.name().into());
            return Ok(());
        }
        let names = entries.iter().map(|entry| entry.name.as_os_str());
        let Ok(listed) = guard.list(folder.clone(), names).inspect_err(|refusal| self.refused(path, refusal))
        else {
            return Ok(());
        };
        let admits = |path: &Path, is_folder| {
            globs.admit(path, is_folder) && !ignores.ignore(top.real(), path, is_folder)
        };
        entries.par_iter().with_min_len(FILES_PER_JOB).try_for_each(|Entry { name, is_folder }| {
            let Some(is_folder) = *is_folder else { return Ok(()) };
            match guard.vet_entry(&listed, name, is_folder) {
                Ok(target) if !admits(target.real(), is_folder) => {}
                Ok(file) if !is_folder => return self.control.check().and_then(|()| (self.visit)(file)),
                Ok(_) if STORES.iter().any(|store| name == *store) => {}
                Ok(inner) => self.start(scope, inner, ignores.clone()),
                Err(refusal) if admits(&path.join(name), is_folder) => {
                    self.refused(&path.join(name), &refusal)
                }
                Err(_) => {}
            }
            Ok(())
        })
    }
}
