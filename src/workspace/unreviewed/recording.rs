//! Enters each change to a file under its author: an agent, the person, or git.

use std::time::Duration;

use super::conversations::{now, since};
use super::cut_short::is_cut_short;
use super::doubts::Period;
use super::entry::{Entry, text_of};
use super::moves;
use super::reaction::{Reaction, return_of};
use super::state::{Absent, Reason};
use super::store::{Store, settled_stamp};
use crate::change::unified;
use crate::change::unreviewed::{Certainty, Origin};
use crate::text::Edits;
use crate::text::words::shortened;
use crate::workspace::git::{Cause, Moves};
use crate::workspace::guard::{Access, Guard};
use crate::workspace::version::{Difference, Version};

/// An editor reports a save within this time.
pub(super) const SAVE_LAG: Duration = Duration::from_secs(3);
const MOST_DIFF_CHARS: usize = 4000;
const MOST_ABSENT: usize = 2000;
const LIFE_IN_GIT: Duration = Duration::from_secs(90 * 24 * 3600);
/// Later, the same text again is more likely the person's own work than an undo.
const LIFE_OF_REVERTED: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub enum Author {
    Person,
    /// An agent's edit that the person has accepted. It is theirs, and no news to the agent.
    Accepted,
    Agent {
        conversation: String,
        certainty: Certainty,
    },
}

fn loss_of(name: &str) -> String {
    format!("{name} was deleted or renamed with unreviewed changes in it.")
}

impl Store {
    /// Whether the text of the file `name` is kept from models.
    pub fn is_secret(&self, name: &str, text: &str) -> bool {
        let target = Guard::vet_recorded(self.root(), &self.path_of(name));
        let guard = Guard::new(Access::Edit);
        target.map_or(true, |target| guard.is_secret(&target, text) || guard.vet_again(&target).is_err())
    }

    /// The diff of `edits` as a model may see it.
    pub fn diff_for_model(&self, name: &str, old: &str, edits: &Edits) -> Option<String> {
        let is_secret = || self.is_secret(name, old) || self.is_secret(name, edits.inserted());
        (!edits.is_empty() && !is_secret())
            .then(|| shortened(&unified::render(name, old, edits), MOST_DIFF_CHARS).into())
    }

    /// Takes out the entry of `name`, for the file as `version`. What differs from the last look is the person's.
    pub(super) fn take_as(&mut self, name: &str, version: Option<&Version>) -> Entry {
        let slot = self.state.files.get(name).cloned();
        let Some((entry, slot)) = self.take(name).zip(slot) else { return Entry::plain(name, version) };
        let old = entry.marked().map(|marked| marked.text.clone()).unwrap_or_default();
        let (earlier, (entry, rewritten)) = (entry.clone(), entry.followed(version));
        if let Some((edits, mut origins)) = rewritten {
            let hit: foldhash::HashSet<u64> = origins.iter().map(|origin| origin.id).collect();
            origins.retain(|origin| !self.state.reverting.contains(&origin.id));
            if version.is_none() && earlier.old_name().is_some() {
                self.note_loss(loss_of(name));
            }
            let is_cut_short = is_cut_short(earlier.now().as_ref(), version);
            // A save that is under way has yet to show the revert.
            self.state.reverting.retain(|id| is_cut_short || !hit.contains(id));
            let reason = if is_cut_short { Reason::CutShort } else { Reason::Reverted };
            if earlier.origins().all(|origin| hit.contains(&origin.id)) {
                let slot = self.reuse(slot);
                self.state.absent.push(Absent { name: name.into(), slot, reason, time: now() });
            } else {
                self.note_absent(earlier.only(|origin| hit.contains(&origin.id)), reason);
            }
            let reaction = match version {
                Some(_) => {
                    Reaction::Rewrote { name: name.into(), diff: self.diff_for_model(name, &old, &edits) }
                }
                None => Reaction::Removed { name: name.into() },
            };
            self.tell_authors(origins.iter().filter(|origin| origin.is_sure()), &reaction);
        }
        entry
    }

    pub(super) fn tell_authors<'a>(
        &mut self,
        origins: impl Iterator<Item = &'a Origin>,
        reaction: &Reaction,
    ) {
        let conversations = std::collections::BTreeSet::from_iter(origins.map(|origin| &origin.conversation));
        conversations.into_iter().for_each(|to| self.tell(to, reaction.clone()));
    }

    pub(super) fn enter_persons(&mut self, name: &str, version: Option<&Version>) {
        let Some(entry) = self.entry(name) else { return };
        if self.is_restored(&entry, version) {
            let outcome = Some(return_of(entry.moved_from()));
            let reaction = Reaction::Reverted { name: name.into(), outcome, diff: None, is_saved: true };
            self.tell_authors(entry.origins().filter(|origin| origin.is_sure()), &reaction);
            self.take(name);
            return self.note_absent(entry, Reason::Reverted);
        }
        let entry = self.take_as(name, version);
        self.put(entry);
    }

    /// Whether a moved or deleted file is back as the person had it, now that its present name has `version`.
    fn is_restored(&self, entry: &Entry, version: Option<&Version>) -> bool {
        let back = match (entry.moved_from(), version) {
            (Some(old_name), None) => Version::read(&self.path_of(old_name)),
            _ => version.filter(|_| entry.is_deleted()).cloned(),
        };
        back.is_some_and(|back| entry.base().is_some_and(|base| back.content == base.content))
    }

    /// Takes the marks off a save that counted as a command's, as its editor reported it only after the scan.
    pub(super) fn disown(&mut self, Difference { name, before, after }: &Difference) {
        let was_scanned = self.state.scanned.get(name).is_some_and(|time| since(*time) < SAVE_LAG);
        if !was_scanned || !self.entry(name).is_some_and(|entry| entry.holds(after.as_ref())) {
            return;
        }
        let Some(entry) = self.take(name) else { return };
        let entry = match (entry.marked(), before) {
            (Some(marked), _) => {
                let mut marked = marked.clone();
                marked.disown(text_of(before.as_ref()).unwrap_or_default());
                entry.with_text(marked)
            }
            _ => entry.only(|_| false),
        };
        self.put(entry);
    }

    /// An agent that makes a reverted change again has not undone the revert.
    pub(super) fn forget_reverted<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        let names: foldhash::HashSet<&str> = names.collect();
        let is_over = |absent: &mut Absent| absent.reason != Reason::Git && names.contains(&*absent.name);
        for Absent { slot, .. } in self.state.absent.extract_if(.., is_over).collect::<Vec<_>>() {
            self.discard(slot);
        }
    }

    pub(super) fn enter_agents(&mut self, differences: &[Difference], origin: &Origin) {
        self.forget_reverted(differences.iter().map(|difference| &*difference.name));
        let moves = moves::revertible(differences, |name| !self.state.files.contains_key(name));
        if !differences.is_empty() {
            self.state.last_author.clone_from(&origin.conversation);
        }
        let sources: foldhash::HashSet<usize> = moves.values().copied().collect();
        let mut moved_away: foldhash::HashMap<String, String> = self
            .state
            .files
            .iter()
            .filter_map(|(name, slot)| Some((slot.moved_from.clone()?, name.clone())))
            .collect();
        for (index, Difference { name, after, .. }) in differences.iter().enumerate() {
            if sources.contains(&index) {
                continue;
            }
            let source = &differences[*moves.get(&index).unwrap_or(&index)];
            if let Some(moved) = moved_away.remove(name).filter(|moved| *moved != source.name) {
                self.split_move(&moved, name);
            }
            let mut entry = self.take_as(&source.name, source.before.as_ref());
            if source.name != *name && self.state.files.contains_key(name) {
                let gone = entry.edited(&source.name, None, origin);
                self.put(gone);
                entry = self.take_as(name, None);
            }
            self.put(entry.edited(name, after.as_ref(), origin));
        }
    }

    /// Another file has taken the `old_name` of the file `name`, whose move now counts as a deletion and a new file.
    fn split_move(&mut self, name: &str, old_name: &str) {
        if self.state.files.get(name).is_some_and(|slot| slot.moved_from.as_deref() == Some(old_name))
            && let Some(entry) = self.take(name)
            && let Some(event) = entry.event.clone()
        {
            let origin = event.origin.after(entry.origins());
            self.put(Entry::plain(name, None).edited(name, entry.now().as_ref(), &origin));
            self.put(entry.edited(name, None, &origin));
        }
    }

    /// Enters what differs since a command began, as the command's unless git has done it.
    pub(super) fn enter_commands(
        &mut self,
        differences: Vec<Difference>,
        git: Option<&Moves>,
        origin: &Origin,
        period: Period,
    ) {
        let (mut edits, mut unclear) = (Vec::new(), Vec::new());
        for mut difference in differences {
            match git.map_or(Cause::Edit, |git| git.cause(&difference)) {
                Cause::Edit => edits.push(difference),
                Cause::Unclear => unclear.push(difference),
                Cause::Git => self.enter_gits(&difference.name, difference.after.as_ref()),
                Cause::EditAfterGit(left) => {
                    self.enter_gits(&difference.name, left.as_ref());
                    difference.before = left;
                    edits.push(difference);
                }
            }
        }
        let moves = moves::find(&edits, |name| !self.has_entry(name));
        let mut indexes = 0..;
        let is_doubtful = |edit: &mut Difference| {
            indexes.next().is_some_and(|index| !moves.contains_key(&index))
                && self.may_be_persons(edit, period)
        };
        unclear.extend(edits.extract_if(.., is_doubtful));
        self.enter_agents(&edits, origin);
        self.enter_agents(&unclear, &Origin::new(&origin.conversation, Certainty::Unsure));
    }

    /// Git has made the file `version`. No one has reverted anything by that.
    pub(super) fn enter_gits(&mut self, name: &str, version: Option<&Version>) {
        if let Some(entry) = self.take(name) {
            let left = entry.clone().surviving_in(version);
            let ids: foldhash::HashSet<u64> = left.origins().map(|origin| origin.id).collect();
            self.note_absent(entry.only(|origin| !ids.contains(&origin.id)), Reason::Git);
            self.put(left);
        }
        self.bring_back(name, version);
    }

    pub(super) fn note_absent(&mut self, entry: Entry, reason: Reason) {
        if !entry.is_empty() {
            let slot = self.write(&entry);
            self.state.absent.push(Absent { name: entry.name, slot, reason, time: now() });
        }
    }

    /// Gives absent changes their marks again where `version` of the file `name` has them.
    fn bring_back(&mut self, name: &str, version: Option<&Version>) {
        let absent: Vec<_> = self.state.absent.extract_if(.., |absent| absent.name == name).collect();
        let mut still_absent = Vec::new();
        for absent in absent.into_iter().rev() {
            let entry = self.read(name, &absent.slot);
            let is_possible = absent.reason != Reason::Reverted || entry.holds(version);
            let back =
                is_possible.then(|| entry.clone().surviving_in(version)).filter(|back| !back.is_empty());
            let Some(back) = back else {
                still_absent.push(absent);
                continue;
            };
            self.discard(absent.slot);
            let origins = Vec::from_iter(back.origins().cloned());
            let missing = entry.only(|origin| !origins.contains(origin));
            let reason = if absent.reason == Reason::Git { Reason::Git } else { Reason::Reverted };
            self.note_absent(missing.clone(), reason);
            let current = self.take_as(name, version);
            let (entry, is_back) = match current.marked().cloned().zip(back.marked()) {
                _ if current.is_empty() => (back, true),
                Some((mut marked, returned)) => {
                    let is_back = marked.add(returned.clone());
                    (Entry { event: current.event.or(back.event), ..current }.with_text(marked), is_back)
                }
                None => (current, false),
            };
            self.put(entry);
            if is_back && reason == Reason::Reverted {
                self.state.losses.retain(|loss| *loss != loss_of(name));
                self.tell_authors(origins.iter(), &Reaction::RevertUndone { name: name.into() });
                let rewritten = Vec::from_iter(
                    missing.origins().filter(|origin| !self.state.reverting.remove(&origin.id)),
                );
                self.tell_authors(
                    rewritten.into_iter(),
                    &Reaction::Rewrote { name: name.into(), diff: None },
                );
            }
        }
        self.state.absent.extend(still_absent.into_iter().rev());
    }

    /// Looks for absent changes in the files that have changed, and gives up on the oldest.
    pub(super) fn look_for_absent(&mut self) {
        let mut surplus = self.state.absent.len().saturating_sub(MOST_ABSENT);
        let is_over = |absent: &mut Absent| {
            let life = if absent.reason == Reason::Git { LIFE_IN_GIT } else { LIFE_OF_REVERTED };
            let is_over = surplus > 0 || since(absent.time) > life;
            surplus = surplus.saturating_sub(1);
            is_over
        };
        for Absent { name, slot, reason, .. } in self.state.absent.extract_if(.., is_over).collect::<Vec<_>>()
        {
            self.discard(slot);
            if reason == Reason::Git {
                self.note_loss(format!(
                    "Unreviewed changes to {name} left with a stash or a branch, and are no longer watched."
                ));
            }
        }
        let names =
            std::collections::BTreeSet::from_iter(self.state.absent.iter().map(|absent| absent.name.clone()));
        let stamps: foldhash::HashMap<_, _> =
            names.into_iter().map(|name| (name.clone(), settled_stamp(&self.path_of(&name)))).collect();
        let has_changed =
            |absent: &&Absent| absent.slot.stamp.is_none() || absent.slot.stamp != stamps[&absent.name];
        let changed = self.state.absent.iter().filter(has_changed).map(|absent| absent.name.clone());
        for name in std::collections::BTreeSet::from_iter(changed) {
            self.bring_back(&name, Version::read(&self.path_of(&name)).as_ref());
        }
        self.state
            .absent
            .iter_mut()
            .for_each(|absent| absent.slot.stamp = stamps.get(&absent.name).copied().flatten());
    }
}
