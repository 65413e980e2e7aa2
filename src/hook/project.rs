//! The project that an agent works in.

use std::path::{Path, PathBuf};

use super::event::Event;
use crate::link::EditorInfo;
use crate::workspace::guard;
use crate::workspace::walk::enclosing_repository;

/// Every folder has its links resolved.
pub struct Project {
    /// The repository round each of the agent's folders, or else the folder itself. None lies in another.
    pub roots: Vec<PathBuf>,
    own_folder: PathBuf,
}

impl Project {
    pub fn of(event: &Event) -> Self {
        let folders = [&event.folder].into_iter().chain(&event.start_folder);
        let folders: Vec<_> = folders.filter_map(|folder| dunce::canonicalize(folder).ok()).collect();
        let mut roots: Vec<PathBuf> =
            folders.iter().map(|folder| enclosing_repository(folder).unwrap_or(folder).into()).collect();
        roots.sort();
        roots.dedup_by(|inner, outer| inner.starts_with(outer));
        Self { roots, own_folder: folders.last().cloned().unwrap_or_default() }
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    pub fn editors(&self) -> Vec<EditorInfo> {
        let mut editors = EditorInfo::all().unwrap_or_default();
        editors.retain(|editor| self.roots.iter().any(|root| editor.overlaps(root)));
        editors
    }

    pub fn is_in_own_folder(&self, path: &Path) -> bool {
        path.starts_with(&self.own_folder)
    }

    pub fn name_of(&self, path: &Path) -> String {
        let root = self.roots.iter().find(|root| path.starts_with(root));
        guard::name_in(root.unwrap_or(&self.own_folder), path)
    }
}
