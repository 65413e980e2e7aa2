//! What a command has changed and at once put into a stash or onto another branch, so that no file shows it.

use super::entry::{Entry, as_checked_out};
use super::state::Reason;
use super::store::Store;
use crate::change::unreviewed::{Certainty, Origin};
use crate::workspace::git::{Moves, PutAway};
use crate::workspace::version::{Content, Difference, Version};

impl Store {
    /// Those changes get their marks when they come back. `differences` are all that the command has left on disk.
    pub(super) fn note_put_away(&mut self, git: &Moves, differences: &[Difference], origin: &Origin) {
        let known: foldhash::HashMap<&str, &Difference> =
            differences.iter().map(|it| (it.name.as_str(), it)).collect();
        for PutAway { difference: Difference { name, before: parent, after }, is_from_files } in
            git.put_away()
        {
            let now = Version::read(&self.path_of(&name));
            let at_start =
                known.get(name.as_str()).map_or(now.clone(), |difference| difference.before.clone());
            let [parent, after] = [parent, after].map(|stored| as_checked_out(stored, at_start.as_ref()));
            let content = |version: &Option<Version>| version.as_ref().map(|version| version.content.clone());
            if [content(&at_start), content(&now), Some(Content::Unknown)].contains(&content(&after)) {
                continue;
            }
            // A commit may have taken the person's uncommitted work along.
            let is_sure = is_from_files || content(&parent) == content(&at_start);
            let origin =
                if is_sure { origin.clone() } else { Origin::new(&origin.conversation, Certainty::Unsure) };
            let base = if is_sure { &at_start } else { &parent };
            self.note_absent(
                Entry::plain(&name, base.as_ref()).edited(&name, after.as_ref(), &origin),
                Reason::Git,
            );
        }
    }
}
