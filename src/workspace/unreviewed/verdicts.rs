//! What a person's keeping, reverting and commenting do to the store.

use super::entry::Entry;
use super::reaction::Reaction;
use super::state::Reason;
use super::store::Store;
use crate::change::unreviewed::Origin;

impl Store {
    /// Takes the marks off the changes of `shown`, which the person has seen and decided.
    pub fn keep(&mut self, shown: &Entry) {
        let Some(entry) = self.take(&shown.name) else { return };
        let ids: foldhash::HashSet<u64> = shown.origins().map(|origin| origin.id).collect();
        self.state.reverting.retain(|id| !ids.contains(id));
        let is_seen = |origin: &Origin| ids.contains(&origin.id);
        let entry = match entry.marked().cloned().zip(shown.marked()) {
            Some((mut marked, shown)) => {
                marked.keep(shown, is_seen);
                let mut entry = entry;
                entry.event.take_if(|event| is_seen(&event.origin));
                entry.with_text(marked)
            }
            None => entry.only(|origin| !is_seen(origin)),
        };
        self.put(entry);
    }

    /// The file `name` has its `old_name` again, and takes its other changes along.
    pub fn move_back(&mut self, name: &str, old_name: &str) {
        if let Some(entry) = self.take(name) {
            self.put(Entry { name: old_name.into(), event: None, ..entry });
        }
    }

    /// The changes of `shown` are being reverted. They get their marks back if that is undone.
    pub fn note_reverted(&mut self, shown: Entry) {
        self.note_absent(shown, Reason::Reverted);
    }

    /// Only a buffer has the revert of `shown`, and may yet be thrown away. So the changes stay until it is saved.
    pub fn note_reverting(&mut self, shown: &Entry) {
        self.state.reverting.extend(shown.origins().map(|origin| origin.id));
    }

    /// Leaves `reaction` for the conversations that made `origins`, or else for the one that made the last change.
    pub fn tell_of<'a>(&mut self, origins: impl Iterator<Item = &'a Origin>, reaction: Reaction) {
        let mut origins = origins.peekable();
        match origins.peek() {
            Some(_) => self.tell_authors(origins, &reaction),
            None => self.tell(&self.state.last_author.clone(), reaction),
        }
    }

    /// The person has decided on everything, and has had the notices with that.
    pub fn clear_notices(&mut self) {
        (self.state.unlisted, self.state.losses) = (0, Vec::new());
    }
}
