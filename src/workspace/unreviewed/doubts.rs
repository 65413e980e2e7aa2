//! Signs that a change which came while a command ran may be the person's all the same.

use std::path::Path;
use std::time::Duration;

use super::conversations::since;
use super::entry::text_of;
use super::state::Command;
use super::store::Store;
use crate::text::endings::to_lf;
use crate::text::{BOM, Digest};
use crate::workspace::stamp::since_1970;
use crate::workspace::version::Difference;

/// In a longer command, the person may have saved without our hearing of it.
const TOO_SHORT_FOR_A_PERSON: Duration = Duration::from_secs(5);
/// The disk's clock lags behind ours.
const CLOCK_LAG: Duration = Duration::from_millis(50);

/// Which of the person's saves the project's editors report. The variants go from fewest to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reported {
    None,
    /// Helix says nothing of a file that has no language.
    KnownKinds,
    All,
}

/// What is known of the time in which some changes came.
#[derive(Clone, Copy)]
pub(super) struct Period {
    started: u64,
    reported: Reported,
}

impl Period {
    pub fn of(command: &Command, reported: Reported) -> Self {
        let is_short = since(command.started) < TOO_SHORT_FOR_A_PERSON;
        Self { started: command.started, reported: if is_short { Reported::All } else { reported } }
    }

    pub fn is_unwatched(self) -> bool {
        self.reported == Reported::None
    }
}

pub(super) fn digest_of_lines(text: &str) -> Digest {
    Digest::of(to_lf(text.trim_start_matches(BOM)).trim_end())
}

impl Store {
    /// Call it only for a change that is no half of a move.
    pub(super) fn may_be_persons(
        &self,
        Difference { name, before, after }: &Difference,
        period: Period,
    ) -> bool {
        if after.is_none() {
            return false;
        }
        // It was moved here from an ignored place, so a revert would delete the only copy.
        let is_older = || {
            let born =
                self.path_of(name).symlink_metadata().and_then(|file| file.created().or(file.modified()));
            born.is_ok_and(|born| since_1970(born) + CLOCK_LAG < Duration::from_micros(period.started))
        };
        // An editor reports `:w copy` as a save of the buffer's own file.
        let is_copy =
            || text_of(after.as_ref()).is_some_and(|text| self.state.saved.contains(&digest_of_lines(text)));
        period.reported == Reported::KnownKinds && Path::new(name).extension().is_none()
            || before.is_none() && (is_older() || is_copy())
    }
}
