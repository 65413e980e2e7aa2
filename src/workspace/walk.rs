//! The files of a folder that a search covers.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{WalkBuilder, WalkState};
use unicode_normalization::UnicodeNormalization;

use super::globs::Globs;
use super::guard::{Guard, Target};
use super::rules::IGNORE_FILES;
use crate::control::Control;
use crate::failure::{Code, Failure, Result};

/// Other version control systems' stores, which are no more a project's text than `.git` is.
const STORES: [&str; 3] = [".hg", ".svn", ".jj"];
const WALKERS_IGNORE_FILES: [&str; 3] = [".gitignore", ".ignore", ".git/info/exclude"];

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
        let mut builder = WalkBuilder::new(top);
        // Outside a repository a `.gitignore` still counts. Inside one, those above it must not.
        builder.hidden(false).require_git(enclosing_repository(top).is_some());

        // The walker compares bytes, so a name is also tried in its other Unicode form.
        let gitignores = Mutex::new(None);
        let is_ignored_in_any_form = |path: &Path, is_folder: bool| {
            let Some(name) =
                path.strip_prefix(top).ok().and_then(Path::to_str).filter(|name| !name.is_ascii())
            else {
                return false;
            };
            let mut gitignores = gitignores.lock().unwrap();
            let gitignores = gitignores.get_or_insert_with(|| builder.build_matchers().remove(0));
            let forms: [String; 2] = [name.nfc().collect(), name.nfd().collect()];
            !gitignores.matched(name, is_folder).is_whitelist()
                && forms.iter().any(|form| gitignores.matched(form, is_folder).is_ignore())
        };

        let ignore_files = || WALKERS_IGNORE_FILES.iter().chain(&IGNORE_FILES);
        let above = top.ancestors().flat_map(|folder| ignore_files().map(|name| folder.join(name)));
        let sources = above.chain([top.into()]).chain(ignore::gitignore::gitconfig_excludes_path()).collect();
        let left_out = Mutex::new(LeftOut { sources, ..LeftOut::default() });
        let failure: Mutex<Option<Failure>> = Mutex::new(None);
        let step = |path: &Path, is_folder: bool| {
            if path.file_name().is_some_and(|own| ignore_files().any(|name| own == *name)) {
                left_out.lock().unwrap().sources.push(path.into());
            }
            let is_store = is_folder && STORES.iter().any(|store| path.ends_with(store));
            if is_store || !self.globs.admit(path, is_folder) || is_ignored_in_any_form(path, is_folder) {
                return WalkState::Skip;
            }
            let visited = match self.guard.vet_below(self.folder, path, is_folder) {
                Ok(target) if is_folder && is_nested_repository(path) && !self.globs.name(path) => {
                    left_out.lock().unwrap().repositories.push(target.name().into());
                    return WalkState::Skip;
                }
                Ok(_) if is_folder => {
                    left_out.lock().unwrap().sources.push(path.into());
                    control.check()
                }
                Ok(target) => control.check().and_then(|()| visit(target)),
                Err(refusal) => {
                    if refusal.code != Code::Ignored {
                        left_out.lock().unwrap().unreadable.push(path.display().to_string());
                    }
                    return WalkState::Skip;
                }
            };
            visited.map_or_else(
                |error| {
                    failure.lock().unwrap().get_or_insert(error);
                    WalkState::Quit
                },
                |()| WalkState::Continue,
            )
        };
        builder.build_parallel().run(|| {
            Box::new(|entry| match entry {
                Ok(entry) => match entry.file_type().filter(|_| entry.depth() > 0) {
                    Some(kind) if kind.is_file() || kind.is_dir() => step(entry.path(), kind.is_dir()),
                    _ => WalkState::Continue,
                },
                Err(error) => {
                    if error.is_io() {
                        left_out.lock().unwrap().unreadable.push(error.to_string());
                    }
                    WalkState::Continue
                }
            })
        });
        for path in unsaved.iter().filter(|path| path.starts_with(top)) {
            let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != top);
            if folders.all(|folder| step(folder, true) == WalkState::Continue) {
                step(path, false);
            }
        }
        failure.into_inner().unwrap().map_or(Ok(left_out.into_inner().unwrap()), Err)
    }
}
