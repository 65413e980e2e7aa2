//! What a person has just changed in a buffer, pieced together from single keys.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use ropey::Rope;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::substitution::{MOST_BYTES, Substitution, is_between_tokens};

const MOST_CURSORS: usize = 64;
/// How many messages back an undo is recognised.
const MOST_STATES: usize = 1000;
/// Changes that are further apart are never one change.
const MOST_GAP_BYTES: usize = 40;
/// The fingerprint is a sum over every stretch of this many bytes, so a change alters it only nearby.
const WINDOW_BYTES: usize = size_of::<u64>();
/// A larger change is hashed whole, which is quicker.
const MOST_WINDOWED_BYTES: usize = 16 << 10;

/// The typing at one cursor.
#[derive(Clone, Debug)]
struct Run {
    now: Range<usize>,
    /// What `now` held before, or `None` where the change is too long to repeat.
    was: Option<String>,
    /// Whether the message that is being read has changed it.
    is_live: bool,
}

/// The runs of typing as they stood at one text.
#[derive(Clone, Debug)]
struct State {
    fingerprint: u64,
    runs: Arc<[Run]>,
}

#[derive(Clone, Debug, Default)]
pub struct Recent {
    runs: Vec<Run>,
    /// The message that is being read changes too much to follow.
    is_overrun: bool,
    fingerprint: u64,
    /// Editors do not say that a change is an undo, but it leads back to one of these.
    states: Arc<VecDeque<State>>,
}

/// The text of `range`, with up to `margin` bytes more on each side.
fn with_margins(rope: &Rope, range: &Range<usize>, margin: usize) -> [String; 2] {
    let start = rope.floor_char_boundary(range.start.saturating_sub(margin));
    let end = rope.ceil_char_boundary((range.end + margin).min(rope.len()));
    [start..range.start, range.end..end].map(|side| rope.slice(side).to_string())
}

/// What a change adds to the fingerprint of the text. The change that takes it back subtracts as much.
fn fingerprint_change(rope: &Rope, range: Range<usize>, text: &str) -> u64 {
    let [before, after] = with_margins(rope, &range, WINDOW_BYTES);
    let is_large = range.len().max(text.len()) > MOST_WINDOWED_BYTES;
    let hash = |pieces: &mut dyn Iterator<Item = &str>| {
        if is_large {
            let mut hasher = Xxh3::new();
            pieces.for_each(|piece| hasher.update(piece.as_bytes()));
            return hasher.digest();
        }
        let bytes = before.bytes().chain(pieces.flat_map(str::bytes)).chain(after.bytes());
        let windows = bytes.scan(0_u64, |window, byte| {
            *window = *window << 8 | u64::from(byte);
            Some(xxh3_64(&window.to_le_bytes()))
        });
        windows.fold(0, u64::wrapping_add)
    };
    hash(&mut [text].into_iter()).wrapping_sub(hash(&mut rope.slice(range).chunks()))
}

impl Run {
    /// Whether a change of `range` belongs to the same change: it is in the same or a neighbouring token.
    fn is_near(&self, rope: &Rope, range: &Range<usize>) -> bool {
        let gap = self.now.end.min(range.end)..self.now.start.max(range.start);
        gap.is_empty() || gap.len() <= MOST_GAP_BYTES && is_between_tokens(&rope.slice(gap).to_string())
    }

    /// One run for this and a `later` one, which does not overlap it.
    fn joined(self, rope: &Rope, later: Run) -> Run {
        let between = rope.slice(self.now.end..later.now.start);
        let was = self.was.zip(later.was).map(|(first, second)| format!("{first}{between}{second}"));
        Run { now: self.now.start..later.now.end, was, is_live: true }
    }

    fn substitution(&self, rope: &Rope) -> Option<Substitution> {
        let [before, after] = with_margins(rope, &self.now, MOST_BYTES);
        let old = [&before, self.was.as_deref()?, &after].concat();
        let new = format!("{before}{}{after}", rope.slice(self.now.clone()));
        Substitution::between(&old, &new, self.now.start - before.len())
    }
}

impl Recent {
    /// Follows a change of `range` to `text`, which `rope` has not had yet.
    pub fn follow(&mut self, rope: &Rope, range: Range<usize>, text: &str) {
        if self.states.is_empty() {
            self.remember();
        }
        self.fingerprint = self.fingerprint.wrapping_add(fingerprint_change(rope, range.clone(), text));

        self.is_overrun |= self.runs.len() > MOST_CURSORS;
        if self.is_overrun {
            return self.runs.clear();
        }
        let near: Vec<Run> = self.runs.extract_if(.., |run| run.is_near(rope, &range)).collect();
        let start = near.first().map_or(range.start, |run| run.now.start.min(range.start));
        let end = near.last().map_or(range.end, |run| run.now.end.max(range.end));
        let untouched = |at: usize| Run { now: at..at, was: Some(String::new()), is_live: true };
        let (new_end, typed_end) = (end - range.len() + text.len(), range.start + text.len());
        // Past the limit only the cursor is followed, so that more typing there is not taken for a whole change.
        let too_long = Run { now: typed_end..typed_end, was: None, is_live: true };
        let run = match end.max(new_end) - start > 2 * MOST_BYTES || text.contains('\n') {
            true => too_long,
            false => {
                let whole =
                    near.into_iter().chain([untouched(end)]).fold(untouched(start), |a, b| a.joined(rope, b));
                Run { now: start..new_end, ..whole }
            }
        };
        let index = self.runs.partition_point(|run| run.now.start < start);
        for later in &mut self.runs[index..] {
            later.now = later.now.start - end + new_end..later.now.end - end + new_end;
        }
        self.runs.insert(index, run);
    }

    /// Ends one message of changes. Typing that it did not go on with is over.
    pub fn end_message(&mut self, rope: &Rope) {
        if !std::mem::take(&mut self.is_overrun) && !self.runs.iter().any(|run| run.is_live) {
            return;
        }
        self.runs.retain_mut(|run| std::mem::take(&mut run.is_live));
        // Two texts can share a fingerprint.
        let fits = |run: &Run| {
            run.now.end <= rope.len()
                && [run.now.start, run.now.end].iter().all(|at| rope.is_char_boundary(*at))
        };
        let known = self.states.iter().rfind(|state| state.fingerprint == self.fingerprint);
        match known.filter(|state| state.runs.iter().all(fits)) {
            Some(state) => self.runs = state.runs.to_vec(),
            None => self.remember(),
        }
    }

    /// The text so far is not the person's typing: it is an edit of ours, or a reload.
    pub fn forget(&mut self) {
        (self.runs, self.is_overrun) = (Vec::new(), false);
        self.remember();
    }

    fn remember(&mut self) {
        let states = Arc::make_mut(&mut self.states);
        if states.len() == MOST_STATES {
            states.pop_front();
        }
        states.push_back(State { fingerprint: self.fingerprint, runs: self.runs.as_slice().into() });
    }

    /// The change, where every cursor made the same one.
    pub fn substitution(&self, rope: &Rope) -> Option<Substitution> {
        let mut each = self.runs.iter().map(|run| run.substitution(rope));
        each.next()?.and_then(|first| each.try_fold(first, |all, next| all.merged(next?)))
    }
}
