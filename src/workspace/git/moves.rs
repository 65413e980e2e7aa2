//! Tells git's changes to a project's files from edits.

use std::path::Path;

use super::cause::{Cause, Replay};
use super::history::History;
use super::position::Position;
use super::reflog::Kind;
use super::repository::{Repository, prefix_of};
use super::state;
use crate::workspace::version::{Content, Difference, Version};

pub struct Moves {
    history: History,
    /// The project's root, from the repository's top folder.
    prefix: Vec<u8>,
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
