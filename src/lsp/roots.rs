//! The editor's workspace folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tower_lsp_server::gen_lsp_types::{
    InitializeParams, RootPath, WorkspaceFolder, WorkspaceFolders, WorkspaceFoldersChangeEvent,
};

use super::profile::Profile;
use super::uri;
use crate::failure::{Code, Failure};
use crate::workspace::guard::{self, Target};
use crate::workspace::walk::is_repository;

pub struct Roots(Mutex<Vec<PathBuf>>);

pub fn no_folder() -> Failure {
    Code::OutsideWorkspace.because("The editor has no workspace folder. Open one.")
}

fn paths(folders: &[WorkspaceFolder]) -> Vec<PathBuf> {
    folders.iter().filter_map(|folder| uri::to_path(folder.uri.as_ref())).collect()
}

impl Roots {
    #[expect(deprecated, reason = "a client without workspace folders names its root in the older fields")]
    pub fn new(params: &InitializeParams) -> Self {
        let mut roots = match &params.workspace_folders_initialize_params.workspace_folders {
            Some(WorkspaceFolders::WorkspaceFolderList(folders)) => paths(folders),
            _ => Vec::new(),
        };
        if roots.is_empty() {
            let root_path = match &params.root_path {
                Some(RootPath::String(path)) => Some(PathBuf::from(path)),
                _ => None,
            };
            let named = params.root_uri.as_ref().and_then(|root| uri::to_path(root.as_ref())).or(root_path);
            roots.extend(named.filter(|root| root.is_absolute()).or_else(|| std::env::current_dir().ok()));
        }
        Self(roots.into())
    }

    pub fn change(&self, event: &WorkspaceFoldersChangeEvent) {
        let (added, removed) = (paths(&event.added), paths(&event.removed));
        let mut roots = self.0.lock().unwrap();
        roots.retain(|root| !removed.contains(root) && !added.contains(root));
        roots.extend(added);
    }

    pub fn all(&self) -> Vec<PathBuf> {
        self.0.lock().unwrap().clone()
    }

    pub fn resolved(&self) -> Vec<PathBuf> {
        self.all().iter().filter_map(|root| guard::resolve(root).ok()).collect()
    }

    /// The resolved folder that holds the resolved `path`.
    pub fn holding(&self, path: &Path) -> Option<PathBuf> {
        self.resolved().into_iter().find(|root| path.starts_with(root))
    }

    /// The resolved folder to keep the files of a proposal for `target` in.
    pub fn of(&self, target: &Target) -> PathBuf {
        self.holding(target.real()).unwrap_or_else(|| target.root().into())
    }

    /// The folders whose files this editor reviews. A call from outside brings its own root.
    pub fn reach(&self, profile: &Profile) -> Vec<PathBuf> {
        let is_workspace = |folder: &&Path| {
            is_repository(folder) || [".svn", ".jj", ".helix"].iter().any(|mark| folder.join(mark).exists())
        };
        let widened = |root: &PathBuf| {
            root.ancestors().filter(|_| profile.names_inner_folders).find(is_workspace).unwrap_or(root).into()
        };
        self.all().iter().map(widened).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
