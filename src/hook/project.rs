//! The project that an agent works in.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::event::Event;
use crate::link::EditorInfo;
use crate::workspace::unreviewed::{Folder, Mode};
use crate::workspace::walk::enclosing_repository;
use crate::workspace::{guard, real_path};

/// Every folder has its links resolved.
pub struct Project {
    /// The repository round each of the agent's folders, or else the folder itself. None lies in another.
    pub roots: Vec<PathBuf>,
    /// The folders whose stores take this agent's changes, innermost first. A worktree has its own.
    pub stores: Vec<PathBuf>,
    own_folder: PathBuf,
    editors: OnceCell<Vec<EditorInfo>>,
}

impl Project {
    pub fn of(event: &Event) -> Self {
        let folders = [&event.folder].into_iter().chain(&event.start_folder);
        let folders: Vec<_> = folders.filter_map(|folder| real_path::of(folder).ok()).collect();
        let mut roots: Vec<PathBuf> =
            folders.iter().map(|folder| enclosing_repository(folder).unwrap_or(folder).into()).collect();
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        let store = |folder: &PathBuf| {
            let root = roots.iter().find(|root| folder.starts_with(root))?;
            enclosing_repository(folder).map(PathBuf::from).or_else(|| Some(Folder::around(root).ok()?.root))
        };
        let mut stores: Vec<_> = folders.iter().filter_map(store).collect();
        stores.sort_by(|a, b| b.cmp(a));
        stores.dedup();
        Self {
            roots,
            stores,
            own_folder: folders.last().cloned().unwrap_or_default(),
            editors: OnceCell::new(),
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    pub fn store_of(&self, path: &Path) -> Option<&PathBuf> {
        self.stores.iter().find(|root| path.starts_with(root))
    }

    pub fn is_left_alone(&self) -> bool {
        self.stores.iter().all(|root| Mode::of(root) == Mode::Off)
    }

    pub fn editors(&self) -> &[EditorInfo] {
        self.editors.get_or_init(|| {
            let mut editors = EditorInfo::all().unwrap_or_default();
            editors.retain(|editor| self.roots.iter().any(|root| editor.overlaps(root)));
            editors
        })
    }

    pub fn is_in_own_folder(&self, path: &Path) -> bool {
        path.starts_with(&self.own_folder)
    }

    pub fn name_of(&self, path: &Path) -> String {
        let root = self.roots.iter().find(|root| path.starts_with(root));
        guard::name_in(root.unwrap_or(&self.own_folder), path)
    }
}
