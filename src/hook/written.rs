//! Compares what an agent has written to one file with what its edit was to give, and tells whose each part is.

use std::time::Duration;

use super::pending::Took;
use crate::change::rebase::rebase;
use crate::text::diff;
use crate::text::endings::to_lf;
use crate::workspace::modes;
use crate::workspace::outside_write::Snapshot;

/// An edit that takes longer has been held by the agent's own question, and the person may have saved meanwhile.
const TOO_SHORT_FOR_A_PERSON: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whose {
    /// The person has seen it.
    Accepted,
    Agents,
    Unsure,
}

pub struct Change {
    pub before: Snapshot,
    pub after: Snapshot,
    pub whose: Whose,
}

pub struct WrittenFile {
    pub then: Snapshot,
    /// `None` where redline cannot tell what the edit gives.
    pub wanted: Option<Snapshot>,
    pub now: Snapshot,
}

pub fn is_prompt(took: Took) -> bool {
    took.is_some_and(|took| took <= TOO_SHORT_FOR_A_PERSON)
}

/// Agents' tools change line endings, the BOM and the last line breaks unasked.
fn is_much_the_same(a: &Snapshot, b: &Snapshot) -> bool {
    a.text.is_some()
        && b.text.is_some()
        && to_lf(a.text()).trim_end_matches('\n') == to_lf(b.text()).trim_end_matches('\n')
}

/// The change from `then` to `wanted`, made to `other`.
fn on_top_of(other: &Snapshot, then: &Snapshot, wanted: &Snapshot) -> Option<Snapshot> {
    let (old, current) = (then.text.as_ref()?, other.text.as_ref()?);
    let rebased = rebase(old, &diff::between(old, wanted.text.as_ref()?), current).ok()?;
    Some(other.with_text(rebased.edits.apply(current)))
}

impl WrittenFile {
    pub fn is_as_wanted(&self) -> bool {
        self.wanted.as_ref() == Some(&self.now)
    }

    /// Puts back what the tool has changed unasked. While the agent asks a question of its own the person may save,
    /// and some agents then write over that. Returns whether lines that they `saved` are lost so.
    pub fn mend(&mut self, saved: Option<&Snapshot>, took: Took) -> bool {
        let Some(wanted) = &mut self.wanted else { return false };
        let (as_approved, mut is_overwritten) = (wanted.clone(), false);
        if let Some(saved) = saved.filter(|saved| **saved != as_approved) {
            match on_top_of(saved, &self.then, wanted) {
                Some(both) => *wanted = both,
                None => is_overwritten = self.now != *saved,
            }
            self.then = saved.clone();
        }
        // Some tools move a file by making a new one.
        let has_lost_mode = |mode: &u32| took.is_some() && self.now.mode.is_some_and(|now| now != *mode);
        if wanted.mode.filter(has_lost_mode).is_some_and(|mode| modes::set(&self.now.path, mode).is_ok()) {
            self.now.mode = wanted.mode;
        }
        let now = &self.now;
        if took.is_some()
            && now != wanted
            && *now != self.then
            && (is_much_the_same(now, wanted) || is_much_the_same(now, &as_approved))
            && let Some(mended) = now.rewrite_as(wanted)
        {
            self.now = mended;
        }
        is_overwritten
    }

    /// The file as the edit alone has made it, if it has the edit.
    fn with_edit_alone(&self) -> Option<&Snapshot> {
        let wanted = self.wanted.as_ref()?;
        if *wanted == self.now || is_much_the_same(wanted, &self.now) {
            return Some(&self.now);
        }
        on_top_of(&self.now, &self.then, wanted).is_some_and(|both| both == self.now).then_some(wanted)
    }

    /// The steps from the file as it was, in order. The first one is the edit. There are none where it was not made.
    pub fn changes(&self, is_reviewed: bool, took: Took) -> Vec<Change> {
        if self.now == self.then {
            return Vec::new();
        }
        let (edit, surplus) = match is_prompt(took) {
            true if is_reviewed => (self.wanted.as_ref(), Some(Whose::Agents)),
            true => (None, Some(Whose::Agents)),
            false if is_reviewed && took.is_some() => (self.wanted.as_ref(), Some(Whose::Unsure)),
            false => (self.with_edit_alone(), took.map(|_| Whose::Unsure)),
        };
        let whose = if is_reviewed { Whose::Accepted } else { Whose::Agents };
        let steps = [
            edit.map(|edit| (&self.then, edit, whose)),
            surplus.map(|whose| (edit.unwrap_or(&self.then), &self.now, whose)),
        ];
        let steps = steps.into_iter().flatten().filter(|(before, after, _)| before != after);
        steps
            .map(|(before, after, whose)| Change { before: before.clone(), after: after.clone(), whose })
            .collect()
    }
}
