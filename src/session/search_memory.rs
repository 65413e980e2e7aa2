//! What one folder search learns for the next, so that typing a longer pattern reads few files.
//!
//! Nothing is taken on trust: each search checks the stamp of every folder, ignore file and ruled-out file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rayon::prelude::*;

use crate::control::Control;
use crate::failure::Result;
use crate::tools::Clue;
use crate::workspace::guard::Target;
use crate::workspace::stamp::Stamp;
use crate::workspace::walk::{LeftOut, Walk};

/// Clones share what they know. A default one knows nothing, so its first search reads every file.
#[derive(Clone, Default)]
pub struct SearchMemory(Arc<Mutex<HashMap<PathBuf, Arc<Listing>>>>);

/// Why a file on disk had no match.
#[derive(Clone)]
pub(super) struct Miss {
    pub stamp: Stamp,
    /// `None` for a binary file.
    pub lacks: Option<Arc<Clue>>,
}

impl Miss {
    pub fn rules_out(&self, file: &Target, clue: &Clue) -> bool {
        self.lacks.as_ref().is_none_or(|earlier| clue.narrows(earlier))
            && Stamp::of(file.real()) == Some(self.stamp)
    }
}

/// The files of one folder.
struct Listing {
    globs: Vec<String>,
    /// The open files that were not on disk.
    unsaved: Vec<PathBuf>,
    /// The stamps of `LeftOut::sources`. `None` where one may have changed during the walk.
    sources: Option<Vec<Option<Stamp>>>,
    left_out: LeftOut,
    files: Vec<(Target, Mutex<Option<Miss>>)>,
}

/// An ignore file may be a link.
fn stamps(paths: &[PathBuf]) -> Vec<Option<Stamp>> {
    paths.par_iter().map(|path| Stamp::through_links(path)).collect()
}

impl SearchMemory {
    /// As `Walk::each`. `visit` also gets what is known of the file, and brings that up to date.
    pub(super) fn each(
        &self,
        walk: &Walk,
        unsaved: &[PathBuf],
        control: &Control,
        visit: impl Fn(&Target, &mut Option<Miss>) -> Result<()> + Sync,
    ) -> Result<LeftOut> {
        let earlier = self.0.lock().unwrap().get(walk.folder.written()).cloned();
        let is_current = |listing: &&Listing| {
            listing.globs == walk.glob_lists
                && listing.unsaved == unsaved
                && listing.sources == Some(stamps(&listing.left_out.sources))
        };
        if let Some(listing) = earlier.as_deref().filter(is_current) {
            listing.files.par_iter().try_for_each(|(file, known)| {
                control.check()?;
                // No lock is held meanwhile, as a cancelled search may still be at work on this thread.
                let mut miss = known.lock().unwrap().clone();
                visit(file, &mut miss).map(|()| *known.lock().unwrap() = miss)
            })?;
            return Ok(listing.left_out.clone());
        }

        let known: HashMap<&Path, &Mutex<Option<Miss>>> = earlier
            .iter()
            .flat_map(|listing| &listing.files)
            .map(|(file, miss)| (file.real(), miss))
            .collect();
        let (started, files) = (SystemTime::now(), Mutex::new(Vec::new()));
        let left_out = walk.each(unsaved, control, |file| {
            let mut miss = known.get(file.real()).and_then(|miss| miss.lock().unwrap().clone());
            visit(&file, &mut miss).map(|()| files.lock().unwrap().push((file, Mutex::new(miss))))
        })?;
        let sources = Some(stamps(&left_out.sources))
            .filter(|stamps| stamps.iter().flatten().all(|stamp| stamp.was_settled_at(started)));
        let listing = Listing {
            globs: walk.glob_lists.into(),
            unsaved: unsaved.into(),
            sources,
            left_out: left_out.clone(),
            files: files.into_inner().unwrap(),
        };
        self.0.lock().unwrap().insert(walk.folder.written().into(), listing.into());
        Ok(left_out)
    }
}
