//! Where a project's store lies.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::text::Digest;
use crate::workspace::stamp::Stamp;
use crate::workspace::walk::enclosing_repository;
use crate::workspace::{busy, disk, guard, lock, private, real_path};

const STATE: &str = "state.jsonl";
const MODE: &str = "mode";
const IDLE: Duration = Duration::from_secs(14 * 24 * 3600);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    /// The project's own folder, resolved.
    pub root: PathBuf,
    path: PathBuf,
}

impl Folder {
    pub fn of(root: &Path) -> io::Result<Self> {
        let name = Digest::of(root.as_os_str().as_encoded_bytes()).to_string();
        Ok(Self { root: root.into(), path: private::in_home("projects")?.join(name) })
    }

    /// The project that the resolved `folder` is in: its git repository, or else the nearest folder that has a store,
    /// or else `folder` itself. A store of the home folder does not cover the folders below it.
    pub fn around(folder: &Path) -> io::Result<Self> {
        if let Some(repository) = enclosing_repository(folder) {
            return Self::of(repository);
        }
        let home = std::env::home_dir().and_then(|home| real_path::of(home).ok());
        let above =
            folder.ancestors().take_while(|above| !home.as_ref().is_some_and(|home| home.starts_with(above)));
        let known = above.filter_map(|above| Self::of(above).ok()).find(|known| known.path.exists());
        known.map_or_else(|| Self::of(folder), Ok)
    }

    /// Every project that has a store.
    pub fn all() -> Vec<Self> {
        let paths = private::in_home("projects").map(|all| private::entries(&all)).unwrap_or_default();
        let read = |path: PathBuf| {
            Some(Self { root: std::fs::read_to_string(path.join("root")).ok()?.into(), path })
        };
        paths.into_iter().filter_map(read).collect()
    }

    /// It changes when a project gets a store.
    pub fn stamp_of_all() -> Option<Stamp> {
        Stamp::of(&private::in_home("projects").ok()?)
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        guard::path_in(&self.root, name)
    }

    /// Whether an agent has ever left anything here.
    pub fn has_state(&self) -> bool {
        self.state().exists()
    }

    /// They change whenever the store or the mode does.
    pub fn stamps(&self) -> [Option<Stamp>; 2] {
        [Stamp::of(&self.state()), Stamp::of(&self.mode())]
    }

    pub(super) fn make(&self) -> io::Result<()> {
        if !self.path.join("root").exists() {
            Self::all().iter().for_each(Self::tidy_if_idle);
            // Whoever lists the projects must find the root in each.
            let staging = self.path.with_file_name(format!("../project-{}", private::token()));
            self.path.parent().map_or(Ok(()), private::make_folder)?;
            private::make_folder(&staging.join("files"))?;
            private::write_file(&staging.join("root"), self.root.as_os_str().as_encoded_bytes())?;
            if std::fs::rename(&staging, &self.path).is_err() {
                std::fs::remove_dir_all(&staging)?;
            }
        }
        private::make_folder(&self.path)
    }

    /// The copies of an idle project's files can be made again. Nothing else goes unless the project itself is gone.
    fn tidy_if_idle(&self) {
        if disk::age(&self.path).is_some_and(|age| age > IDLE) && !lock::is_held(&self.join("lock")) {
            let is_needed = self.root.exists() || !private::entries(&self.join("files")).is_empty();
            let _ = std::fs::remove_dir_all(if is_needed { self.join("tree") } else { self.path.clone() });
        }
    }

    pub(super) fn state(&self) -> PathBuf {
        self.path.join(STATE)
    }

    pub(super) fn mode(&self) -> PathBuf {
        self.path.join(MODE)
    }

    /// It names the change that the holder of the lock is writing.
    pub(super) fn intent(&self) -> PathBuf {
        self.path.join("intent.json")
    }

    pub(super) fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// A kill leaves the old file or the new one.
    pub(super) fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.join("files"))?;
        file.write_all(bytes)?;
        let (_, staging) = file.keep()?;
        busy::rename(&staging, path).inspect_err(|_| drop(std::fs::remove_file(&staging)))
    }
}
