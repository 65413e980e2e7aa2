//! Keeps what a reviewer has typed in `.redline/kept-ID.diff`, from the first change on, so that no end of
//! the proposal or of this process can lose it.
//!
//! A locked marker lies beside the file until the person has been told of it. One that no process holds is
//! therefore left from a crash or a quit, and the next editor passes the news on.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{busy, guard, lock, private, proposal_folder};

const PREFIX: &str = "kept-";
const MARKER: &str = "untold";

pub struct KeptDraft {
    /// The resolved workspace folder.
    root: PathBuf,
    id: String,
    /// The file, and the lock on its marker.
    file: Mutex<Option<(PathBuf, Option<File>)>>,
}

impl KeptDraft {
    pub fn new(root: PathBuf, id: &str) -> Self {
        Self { root, id: id.into(), file: Mutex::default() }
    }

    /// Replaces what is kept. `None` says that the person has no adjustments any more, or that they have landed.
    pub fn set(&self, text: Option<&str>) {
        let mut file = self.file.lock().unwrap();
        let Some(text) = text else {
            if let Some((path, marker)) = file.take() {
                // Windows may list a removed file for as long as it is open.
                drop(marker);
                let _ = fs::remove_file(path.with_extension(MARKER));
                proposal_folder::remove(&path);
            }
            return;
        };
        let known = file.as_ref().map(|(path, _)| path.clone());
        let fresh = proposal_folder::candidates(&self.root).filter_map(|folder| {
            // The same proposal may have been adjusted in an editor and in a terminal.
            let names = [String::new()].into_iter().chain((2..).map(|number| format!(".{number}")));
            let names = names.map(|suffix| format!("{PREFIX}{}{suffix}.diff", self.id));
            names.map(|name| folder.join(name)).find(|path| !path.exists())
        });
        let write = |path: &PathBuf| {
            let staging = path.with_extension("new");
            proposal_folder::prepare(path.parent().unwrap_or(path))
                .and_then(|()| private::write_file(&staging, text))
                .and_then(|()| busy::rename(&staging, path))
                .inspect_err(|error| tracing::warn!(%error, "cannot keep a reviewer's adjustments"))
                .is_ok()
        };
        if let Some(path) =
            known.clone().into_iter().chain(fresh).find(write).filter(|path| Some(path) != known.as_ref())
        {
            let marker = lock::hold(&path.with_extension(MARKER)).ok();
            *file = Some((path, marker));
        }
    }

    /// The file's path from the root, if anything is kept.
    pub fn name(&self) -> Option<String> {
        Some(guard::name_in(&self.root, &self.file.lock().unwrap().as_ref()?.0))
    }

    /// As `name`, for a caller that will tell the person. It answers only once.
    pub fn announce(&self) -> Option<String> {
        let mut file = self.file.lock().unwrap();
        let (path, marker) = file.as_mut()?;
        let _lock = marker.take()?;
        let _ = fs::remove_file(path.with_extension(MARKER));
        Some(guard::name_in(&self.root, path))
    }
}

/// The person has not heard of the kept file at `path` after all.
pub fn mark_untold(path: &Path) {
    if path.exists() {
        let _ = private::write_file(&path.with_extension(MARKER), "");
    }
}

/// The markers of the drafts in `root` that no process will tell the person of.
pub fn orphans(root: &Path) -> Vec<PathBuf> {
    let paths = proposal_folder::candidates(root).flat_map(|folder| private::entries(&folder));
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == MARKER) && !lock::is_held(path))
        .collect()
}

/// Names the drafts of `orphans`, for a caller that will tell the person.
pub fn announce_orphans(root: &Path) -> Vec<String> {
    orphans(root)
        .into_iter()
        .filter(|marker| fs::remove_file(marker).is_ok())
        .map(|marker| marker.with_extension("diff"))
        .filter(|path| path.exists())
        .map(|path| guard::name_in(root, &path))
        .collect()
}
