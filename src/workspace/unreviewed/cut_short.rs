//! Many programs save a file by emptying or removing it first, and a look at the project may come before they are done.

use std::path::Path;
use std::time::{Duration, Instant};

use super::store::Store;
use crate::workspace::stamp::Stamp;
use crate::workspace::version::{Difference, Version};

/// A program that has begun a save goes on within this time.
const WRITE_LAG: Duration = Duration::from_millis(250);
/// Programs write whole blocks until the last one.
const BLOCK_BYTES: usize = 512;

/// Whether `after` may be a save of `before` that is not complete.
pub(super) fn is_cut_short(before: Option<&Version>, after: Option<&Version>) -> bool {
    let Some(after) = after else { return before.is_some() };
    let lengths = before.and_then(Version::bytes).zip(after.bytes());
    lengths.is_some_and(|(before, after)| after.len() < before.len() && after.len() % BLOCK_BYTES == 0)
}

fn was_just_touched(path: &Path) -> bool {
    path.ancestors().take(2).find_map(Stamp::of).is_some_and(|stamp| stamp.is_younger_than(WRITE_LAG))
}

impl Store {
    /// Waits a moment for saves that may be half done. Returns whether one of `changed` looked like that.
    pub(super) fn await_writers(&self, changed: &[Difference]) -> bool {
        let cut_short = changed.iter().filter(|it| is_cut_short(it.before.as_ref(), it.after.as_ref()));
        let paths = Vec::from_iter(cut_short.map(|it| self.path_of(&it.name)));
        let is_at_work = || paths.iter().any(|path| was_just_touched(path));
        let started = Instant::now();
        while is_at_work() && started.elapsed() < WRITE_LAG {
            std::thread::sleep(Duration::from_millis(20));
        }
        !paths.is_empty()
    }
}
