//! The files of a folder that a search covers.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::{WalkBuilder, WalkState};

use super::guard::{Guard, Target};
use crate::control::Control;
use crate::failure::{Code, Failure, Result};

/// Other version control systems' stores, which are no more a project's text than `.git` is.
const STORES: [&str; 3] = [".hg", ".svn", ".jj"];

pub struct Walk<'a> {
    guard: &'a Guard,
    folder: &'a Target,
    /// A glob with a slash may be written from the root or from the folder.
    globs: [Override; 2],
}

impl<'a> Walk<'a> {
    pub fn new(guard: &'a Guard, folder: &'a Target, globs: &[String]) -> Result<Self> {
        let build = |base: &Path| {
            let mut builder = OverrideBuilder::new(base);
            globs.iter().try_for_each(|glob| builder.add(glob).map(drop)).and_then(|()| builder.build()).map_err(|error| {
                Code::InvalidParameter.because(format!("`glob` cannot be used: {error}. Write it as in .gitignore, such as *.rs or !tests/**."))
            })
        };
        Ok(Self { guard, folder, globs: [build(folder.root())?, build(folder.real())?] })
    }

    fn passes_globs(&self, path: &Path, is_folder: bool) -> bool {
        // Asked as a folder, a matcher names an exclusion and is silent on a mere miss.
        let excluded = |globs: &Override| {
            globs.matched(path, true).is_ignore() && globs.matched(path, is_folder).is_ignore()
        };
        !self.globs.iter().any(excluded)
            && self.globs.iter().any(|globs| !globs.matched(path, is_folder).is_ignore())
    }

    /// Visits each regular file, on several threads, and those of `unsaved` that belong but are not on
    /// disk yet. Links are not followed. Returns what could not be listed; the first failure ends the walk.
    pub fn each(
        &self,
        unsaved: &[PathBuf],
        control: &Control,
        visit: impl Fn(Target) -> Result<()> + Sync,
    ) -> Result<Vec<String>> {
        let unlisted = Mutex::new(Vec::new());
        let failure: Mutex<Option<Failure>> = Mutex::new(None);
        let step = |path: &Path, is_folder: bool| {
            let is_store = is_folder && STORES.iter().any(|store| path.ends_with(store));
            if is_store || !self.passes_globs(path, is_folder) {
                return WalkState::Skip;
            }
            let visited = match self.guard.vet_below(self.folder, path, is_folder) {
                Ok(_) if is_folder => control.check(),
                Ok(target) => control.check().and_then(|()| visit(target)),
                Err(refusal) => {
                    if refusal.code != Code::Ignored {
                        unlisted.lock().unwrap().push(path.display().to_string());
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
        // Outside a repository a `.gitignore` still counts. Inside one, those above it must not.
        let is_in_repository = self.folder.real().ancestors().any(|folder| folder.join(".git").exists());
        WalkBuilder::new(self.folder.real())
            .hidden(false)
            .require_git(is_in_repository)
            .build_parallel()
            .run(|| {
                Box::new(|entry| match entry {
                    Ok(entry) => match entry.file_type().filter(|_| entry.depth() > 0) {
                        Some(kind) if kind.is_file() || kind.is_dir() => step(entry.path(), kind.is_dir()),
                        _ => WalkState::Continue,
                    },
                    Err(error) => {
                        if error.is_io() {
                            unlisted.lock().unwrap().push(error.to_string());
                        }
                        WalkState::Continue
                    }
                })
            });
        for path in unsaved.iter().filter(|path| path.starts_with(self.folder.real()) && !path.exists()) {
            let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != self.folder.real());
            if folders.all(|folder| self.passes_globs(folder, true)) {
                step(path, false);
            }
        }
        failure.into_inner().unwrap().map_or(Ok(unlisted.into_inner().unwrap()), Err)
    }
}
