//! The proposal files that this server has written, and their folders.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::proposal_file::ProposalFile;
use crate::workspace::{private, proposal_folder};

/// An editor may still show this many files whose proposal has ended or moved on.
const MOST_RETIRED: usize = 16;

#[derive(Default)]
struct State {
    by_id: HashMap<String, Arc<ProposalFile>>,
    retired: VecDeque<Arc<ProposalFile>>,
    /// Each folder that we have written to, with our lease while a file of ours is there.
    folders: HashMap<PathBuf, Option<File>>,
}

/// Where a file goes: `ROOT/.redline/ID.NAME`. Helix does not read a file again that it has open, so
/// each needs a name of its own.
pub struct Location<'a> {
    pub root: &'a Path,
    pub id: &'a str,
    /// See `ProposalFile::number`.
    pub number: usize,
    pub name: &'a str,
}

fn id_in(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.split('.').next()
}

impl State {
    fn write(
        &mut self,
        token: &str,
        Location { root, id, number, name }: Location,
        text: &str,
    ) -> io::Result<PathBuf> {
        // Plain characters only, as the name passes through editors' command lines.
        let plain = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' };
        let name: String =
            name[name.ceil_char_boundary(name.len().saturating_sub(80))..].chars().map(plain).collect();
        let name = if number > 1 { format!("{id}.{number}.{name}") } else { format!("{id}.{name}") };
        let write_in = |folder: PathBuf| {
            // The folder may have been removed by hand since we leased it.
            let is_leased = matches!(self.folders.get(&folder), Some(Some(_)))
                && folder.join(format!("{token}.lock")).exists();
            if !is_leased {
                self.folders.insert(folder.clone(), Some(proposal_folder::lease(&folder, token)?));
            }
            let path = folder.join(&name);
            private::make_folder(&folder).and_then(|()| private::write_file(&path, text)).map(|()| path)
        };
        proposal_folder::write_in_first(root, write_in)
    }

    fn retire(&mut self, file: Option<Arc<ProposalFile>>) {
        self.retired.extend(file);
        self.retired.drain(..self.retired.len().saturating_sub(MOST_RETIRED));
    }
}

pub struct ProposalFiles {
    token: String,
    state: Mutex<State>,
}

impl ProposalFiles {
    pub fn new(token: String) -> Self {
        Self { token, state: Mutex::default() }
    }

    /// The latest file of a waiting proposal.
    pub fn get(&self, id: &str) -> Option<Arc<ProposalFile>> {
        self.state.lock().unwrap().by_id.get(id).cloned()
    }

    pub fn at(&self, path: &Path) -> Option<Arc<ProposalFile>> {
        self.get(id_in(path)?).filter(|file| file.path == path)
    }

    /// As `at`, but also a file that decides nothing any more.
    pub fn any_at(&self, path: &Path) -> Option<Arc<ProposalFile>> {
        self.at(path)
            .or_else(|| self.state.lock().unwrap().retired.iter().find(|file| file.path == path).cloned())
    }

    /// Writes a further file for a proposal that has its own already.
    pub fn write_beside(&self, location: Location, text: &str) -> io::Result<PathBuf> {
        self.state.lock().unwrap().write(&self.token, location, text)
    }

    /// Writes and lists a file under one lock, or a sweep between the two would take it for litter.
    pub fn add(
        &self,
        location: Location,
        text: &str,
        file: impl FnOnce(PathBuf) -> ProposalFile,
    ) -> io::Result<Arc<ProposalFile>> {
        let mut state = self.state.lock().unwrap();
        let file = Arc::new(file(state.write(&self.token, location, text)?));
        let earlier = state.by_id.insert(file.id.clone(), file.clone());
        state.retire(earlier);
        Ok(file)
    }

    /// `is_open` says whether the person may still type in it.
    pub fn remove(&self, id: &str, is_open: bool) {
        let mut state = self.state.lock().unwrap();
        let file = state.by_id.remove(id);
        state.retire(file.filter(|_| is_open));
    }

    pub fn remove_all(&self) -> Vec<Arc<ProposalFile>> {
        let State { by_id, retired, .. } = &mut *self.state.lock().unwrap();
        by_id.drain().map(|(_, file)| file).chain(retired.drain(..)).collect()
    }

    pub fn has_used(&self, folder: &Path) -> bool {
        self.state.lock().unwrap().folders.contains_key(folder)
    }

    /// Cleans our folders and those of `roots`. One stays while `open` has a file in it, as the editor
    /// would fail to save that.
    pub fn sweep(&self, roots: &[PathBuf], open: &[PathBuf]) {
        let State { by_id, folders, .. } = &mut *self.state.lock().unwrap();
        for (folder, lease) in folders.iter_mut() {
            lease.take_if(|_| !by_id.values().any(|file| file.path.parent() == Some(folder)));
        }
        let is_in_use = |path: &Path| id_in(path).is_some_and(|id| by_id.contains_key(id));
        let candidates = roots.iter().flat_map(|root| proposal_folder::candidates(root));
        for folder in candidates.chain(folders.keys().cloned()).collect::<BTreeSet<_>>() {
            proposal_folder::sweep(
                &folder,
                &self.token,
                is_in_use,
                !open.iter().any(|path| path.starts_with(&folder)),
            );
        }
    }
}
