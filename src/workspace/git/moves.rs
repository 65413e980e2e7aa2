//! Tells git's changes to a project's files from edits.

use std::collections::BTreeMap;
use std::path::Path;

use super::cause::{Cause, Replay};
use super::history::History;
use super::position::Position;
use super::reflog::Kind;
use super::repository::{Repository, prefix_of};
use super::span::Sides;
use super::state;
use crate::workspace::version::{Content, Difference, Version};

pub struct Moves {
    history: History,
    /// The project's root, from the repository's top folder.
    prefix: Vec<u8>,
}

/// A change that went into a stash, or into commits on a branch that was then left.
pub struct PutAway {
    /// Its line endings are the blobs'.
    pub difference: Difference,
    /// It is a stash of the files as no other step has changed them.
    pub is_from_files: bool,
}

impl Moves {
    /// `None` if git did nothing of note.
    pub fn between(root: &Path, earlier: &Position, now: &Position) -> Option<Moves> {
        if earlier == now {
            return None;
        }
        let repository = Repository::around(root)?;
        let prefix = prefix_of(root, &repository.top);
        Some(Self { history: History::between(repository, earlier, now)?, prefix })
    }

    pub fn cause(&self, difference: &Difference) -> Cause {
        let name = [&self.prefix, difference.name.as_bytes()].concat();
        Replay::new(&self.history, &name, difference).cause()
    }

    pub fn put_away(&self) -> Vec<PutAway> {
        let History { repository, objects, steps, pushed, .. } = &self.history;
        let left = steps.iter().rposition(|step| step.kind == Kind::Checkout).unwrap_or(0);
        let mut committed = BTreeMap::<&Vec<u8>, Sides>::new();
        for step in steps[..left].iter().filter(|step| step.kind == Kind::Commit) {
            for (name, sides) in step.span.files(repository) {
                committed.entry(name).or_insert_with(|| sides.clone())[1] = sides[1].clone();
            }
        }
        let stashed = pushed.iter().flat_map(|stash| stash.files(repository));
        let stashed = stashed.map(|(name, sides)| (name, sides.clone(), steps.is_empty()));
        let all = committed.into_iter().map(|(name, sides)| (name, sides, false)).chain(stashed);
        let read = |(name, sides, is_from_files): (&Vec<u8>, Sides, bool)| {
            let own = name.strip_prefix(&self.prefix[..]).filter(|_| !self.history.is_filtered(name))?;
            let [before, after] = sides.map(|blob| state::stored(objects, blob.as_ref()));
            Some(PutAway {
                difference: Difference { name: str::from_utf8(own).ok()?.into(), before, after },
                is_from_files,
            })
        };
        all.filter_map(read).collect()
    }

    /// The file as the latest plain commit or amend that touched it left it. Its line endings are the blob's,
    /// and its content is unknown if a filter stands between the two.
    pub fn committed(&self, name: &str) -> Option<Option<Version>> {
        let History { repository, objects, steps, .. } = &self.history;
        let name = [&self.prefix, name.as_bytes()].concat();
        let mut commits = steps.iter().rev().filter(|step| step.kind == Kind::Commit);
        let [_, blob] = commits.find_map(|step| step.span.sides(repository, &name))?;
        let stored = state::stored(objects, blob.as_ref());
        let hide = |version| Version { content: Content::Unknown, ..version };
        Some(if self.history.is_filtered(&name) { stored.map(hide) } else { stored })
    }
}
