//! Git changes its files and its refs one after the other, and a look at the project may come between the two.

use std::path::Path;
use std::time::{Duration, Instant};

use super::conversations::{now, since};
use super::store::Store;
use crate::workspace::git::repository::Repository;
use crate::workspace::git::{Cause, Moves, Position};
use crate::workspace::stamp::Stamp;
use crate::workspace::version::Difference;

/// A checkout moves `HEAD` within this time of writing the index.
const HEAD_LAG: Duration = Duration::from_millis(250);
/// A stash has cleared the files within this time of being stored.
const FILES_LAG: Duration = Duration::from_secs(10);
/// One stash moves the position several times.
const MOST_POSITIONS: usize = 3;
/// A crashed git leaves its lock behind.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Waits a moment for a running git to finish. Returns whether one was at work.
pub(super) fn await_git(root: &Path) -> bool {
    let Some(Repository { own, .. }) = Repository::around(root) else { return false };
    let is_younger = |name, age| Stamp::of(&own.join(name)).is_some_and(|stamp| stamp.is_younger_than(age));
    let is_at_work = || is_younger("index.lock", FILES_LAG) || is_younger("index", HEAD_LAG);
    let (was_at_work, started) = (is_at_work(), Instant::now());
    while is_at_work() && started.elapsed() < LONGEST_WAIT {
        std::thread::sleep(Duration::from_millis(20));
    }
    was_at_work
}

impl Store {
    pub(super) fn note_position(&mut self, position: Option<Position>) {
        let earlier = std::mem::replace(&mut self.state.git, position);
        self.state.git_before.retain(|(_, time)| since(*time) < FILES_LAG);
        self.state
            .git_before
            .extend(earlier.filter(|it| Some(it) != self.state.git.as_ref()).map(|it| (it, now())));
        self.state.git_before.drain(..self.state.git_before.len().saturating_sub(MOST_POSITIONS));
    }

    /// Whether `difference` is the work of a step of git's that an earlier look has found in the refs.
    pub(super) fn is_gits_late_work(&self, difference: &Difference) -> bool {
        let moves =
            |(earlier, _): &(Position, u64)| Moves::between(self.root(), earlier, self.state.git.as_ref()?);
        self.state
            .git_before
            .iter()
            .rev()
            .filter_map(moves)
            .any(|moves| moves.cause(difference) == Cause::Git)
    }
}
