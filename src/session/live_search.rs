//! The search that follows a person's typing.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use super::findings::Searched;
use super::folder::FolderSearch;
use super::loader::{Loader, Purpose};
use super::search_memory::SearchMemory;
use super::service::Session;
use super::snapshot::FileEdit;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::tasks::off_thread;
use crate::tools::{Call, Job, Tool};
use crate::workspace::disk;
use crate::workspace::guard::{Access, Guard};

pub struct LiveSearch {
    pub roots: Vec<PathBuf>,
    /// A call of `search_and_replace`.
    pub call: Call,
    pub more_paths: Vec<String>,
    /// Pass the same one with each key, and a default one for the search whose result is applied.
    pub memory: SearchMemory,
}

impl Session {
    /// Hands `found` each file that would change as soon as it is known, from any thread and in no order.
    /// Cancelling `control` ends the search. As for the tool, to find nothing is a failure.
    pub async fn search(
        &self,
        LiveSearch { roots, call, more_paths, memory }: LiveSearch,
        control: Control,
        found: impl Fn(FileEdit) + Send + Sync + 'static,
    ) -> Result<Searched> {
        let context = self.context.clone();
        off_thread(move || {
            let Job { tool: Tool::Search(search), path, encoding, .. } = Job::typed(call)? else {
                return Err(Code::InvalidParameter.because("Only search_and_replace searches a folder."));
            };
            let (guard, loader) =
                (Guard::new(Access::Edit), Loader::new(&context, &roots, Purpose::Proposing));
            let paths = std::iter::once(&path).chain(&more_paths);
            let targets = paths.map(|path| guard.vet(&roots, path)).collect::<Result<_>>()?;
            let folder_search = FolderSearch {
                loader: &loader,
                guard: &guard,
                search: &search,
                encoding,
                hides_secrets: false,
                control: &control,
            };
            let seen = Mutex::new(HashSet::new());
            // What a file holds depends on the encoding that it is read in.
            folder_search.each(targets, encoding.is_none().then_some(&memory), |file| {
                let identity = disk::identity(file.path());
                if seen.lock().unwrap().insert(identity) {
                    found(file);
                }
            })
        })
        .await?
    }
}
