//! Tells whose each change is, by what was running when it came. While a shell command runs, a change is that
//! command's unless someone reports it as their own. At any other time it is the person's.

use std::path::Path;
use std::time::Duration;

use super::conversations::{Conversation, TurnPoint, belongs_to, now, since};
use super::doubts::{Period, Reported, digest_of_lines};
use super::entry::{Entry, as_checked_out, in_form_of, text_of};
use super::git_lag::await_git;
use super::reaction::Reaction;
use super::recording::{Author, SAVE_LAG};
use super::state::{Command, State};
use super::store::{Store, settled_stamp, stamp_digest, version_digest};
use crate::change::unreviewed::{Certainty, Origin};
use crate::text::{Digest, lines};
use crate::workspace::git::repository::Repository;
use crate::workspace::git::{Cause, Moves, Position};
use crate::workspace::stamp::Stamp;
use crate::workspace::tree::Ignored;
use crate::workspace::version::{Difference, Version};

const MOST_SCANNED: usize = 1000;
const LONGEST_EDIT: Duration = Duration::from_secs(600);
const LONGEST_COMMAND: Duration = Duration::from_secs(6 * 3600);

fn command_id(conversation: &str, call: &str) -> String {
    Digest::of_pieces([conversation, "\n", call]).to_string()
}

fn digest_of(version: &Option<Version>) -> Option<Digest> {
    version.as_ref()?.bytes().map(Digest::of)
}

impl Store {
    /// Notes that `conversation` is alive. Between turns none of its commands is running.
    pub fn hear_from(&mut self, conversation: &Conversation, point: TurnPoint) {
        if point.is_between_turns() {
            self.give_up_on(|command| belongs_to(&command.conversation, conversation.id));
            self.state.expected.retain(|_, time| since(*time) < SAVE_LAG);
        }
        self.state.sessions.note(conversation, point);
    }

    /// Lets the conversation's edits land unreviewed until its turn ends.
    pub fn let_through(&mut self, conversation: &str) {
        self.state.sessions.let_through(conversation);
    }

    pub fn lets_through(&self, conversation: &str) -> bool {
        self.state.sessions.is_let_through(conversation)
    }

    /// What the conversation's model has not heard yet. It counts as heard once the store is saved.
    pub fn take_feedback(&mut self, conversation: &str) -> Vec<Reaction> {
        self.catch_up();
        let (sessions, mut known) = (&self.state.sessions, foldhash::HashMap::default());
        let heard = self.state.untold.extract_if(.., |untold| {
            *known.entry(untold.to.clone()).or_insert_with(|| sessions.reaches(&untold.to, conversation))
        });
        let mut heard = Vec::from_iter(heard.map(|untold| untold.reaction));
        // The model goes by the file as it is on disk now.
        for reaction in &mut heard {
            if let Reaction::Comment { name, line: Some(line), quote: Some(quote), .. } = reaction {
                let on_disk = Version::read(&self.path_of(name));
                *line = lines::nearest_like(text_of(on_disk.as_ref()).unwrap_or_default(), quote, *line);
            }
        }
        heard
    }

    /// Whether the person's saves must be recorded, so that they are not taken for a command's.
    pub fn needs_saves(&self) -> bool {
        !self.state.commands.is_empty() || self.state.scanned.values().any(|time| since(*time) < SAVE_LAG)
    }

    /// An agent is about to write these files. Until that is recorded, a change to them is not taken for the person's.
    pub fn expect_edit<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.catch_up();
        // Otherwise an edit that takes back a running command's change would look like a change of its own.
        if !self.state.commands.is_empty() {
            self.scan(None);
        }
        let names = Vec::from_iter(names);
        self.forget_reverted(names.iter().copied());
        let marked = names.into_iter().filter(|name| self.state.files.contains_key(*name));
        self.state.expected.extend(marked.map(|name| (name.into(), now())).collect::<Vec<_>>());
    }

    /// The file `name` lacks an edit that only its buffer has, and is not to be looked at until it changes.
    pub fn await_save(&mut self, name: &str) {
        let stamp = stamp_digest(Stamp::of(&self.path_of(name)));
        self.state.awaiting_save.insert(name.into(), stamp);
    }

    pub fn awaits_save(&self, name: &str) -> bool {
        self.state.awaiting_save.contains_key(name)
    }

    /// Ends the wait for the saves that `is_over` picks by path, as their buffers have been thrown away.
    pub fn give_up_saves(&mut self, mut is_over: impl FnMut(&Path) -> bool) {
        self.state.awaiting_save.retain(|name, _| !is_over(&self.folder.path_of(name)));
    }

    /// Enters changes whose author is known. Those of an agent to files that git ignores are left out.
    pub fn record(&mut self, mut differences: Vec<Difference>, author: &Author) {
        differences.iter().for_each(|difference| _ = self.state.expected.remove(&difference.name));
        differences.retain(|difference| difference.before != difference.after);
        if self.state.commands.is_empty() {
            if !matches!(author, Author::Agent { .. }) {
                differences.iter().for_each(|difference| self.disown(difference));
            }
            self.catch_up_to(&differences);
        } else {
            self.enter_running(&mut differences, author);
        }
        match author {
            Author::Person => differences
                .iter()
                .for_each(|difference| self.enter_persons(&difference.name, difference.after.as_ref())),
            Author::Accepted => {
                for Difference { name, after, .. } in &differences {
                    if let Some(entry) = self.take(name) {
                        self.put(entry.on_disk(after.as_ref()));
                    }
                }
            }
            Author::Agent { conversation, certainty } => {
                if !differences.iter().all(|it| self.has_entry(&it.name)) {
                    let root = self.root().to_owned();
                    let ignored = Ignored::in_project(&root, &mut self.state.git_settings);
                    differences.retain(|it| self.has_entry(&it.name) || !ignored.has(&it.name));
                }
                self.enter_agents(&differences, &Origin::new(conversation, certainty.clone()));
            }
        }
    }

    /// The person has saved the file `name`. Its editor has the two texts, with line endings of its own.
    pub fn record_save(&mut self, name: &str, base: Option<&str>, saved: &str) {
        self.state.saved.push(digest_of_lines(saved));
        let Some(base) = base else { return };
        let (seen, on_disk) = (self.tree().version(name).flatten(), Version::read(&self.path_of(name)));
        let lines_in = |version: &Option<Version>| text_of(version.as_ref()).map(digest_of_lines);
        // The text went to another file.
        if lines_in(&on_disk) != Some(digest_of_lines(saved))
            && [lines_in(&seen), Some(digest_of_lines(base))].contains(&lines_in(&on_disk))
            && lines_in(&on_disk).is_some()
        {
            return;
        }
        let (before, after) = match text_of(on_disk.as_ref()) {
            Some(_) => {
                let is_new = seen.is_none() && base.trim().is_empty();
                let before = in_form_of(base, seen.as_ref().or(on_disk.as_ref())).filter(|_| !is_new);
                let after = in_form_of(saved, on_disk.as_ref());
                // A plugin's write of single hunks moves the buffer's base with no change to the buffer.
                let is_outdated =
                    self.state.replaced.get(name).is_some_and(|it| Some(*it) == digest_of(&before));
                (if is_outdated { seen } else { before }, after)
            }
            None => (seen, on_disk),
        };
        self.record(vec![Difference { name: name.into(), before, after }], &Author::Person);
        self.state.replaced.remove(name);
    }

    /// Gives the running commands what they have done to the files of `known` before those changes came.
    fn enter_running(&mut self, known: &mut Vec<Difference>, author: &Author) {
        let mut earlier = Vec::new();
        known.retain(|difference| {
            let Difference { name, before, after } = difference;
            let Some(seen) = self.tree().version(name) else { return true };
            let same = |version: &Option<Version>| {
                version.as_ref().map(|it| &it.content) == seen.as_ref().map(|it| &it.content)
            };
            // Another command's hook has come between the write and its report.
            if same(after) {
                match author {
                    Author::Person | Author::Accepted => self.disown(difference),
                    Author::Agent { .. }
                        if !self.entry(name).is_some_and(|entry| entry.holds(after.as_ref())) =>
                    {
                        return true;
                    }
                    Author::Agent { .. } => {}
                }
                return false;
            }
            if !same(before) {
                earlier.push(Difference { name: name.clone(), before: seen, after: before.clone() });
            }
            self.tree().set(name, after.as_ref());
            if !matches!(author, Author::Agent { .. }) {
                self.state.replaced.extend(digest_of(before).map(|digest| (name.clone(), digest)));
            }
            true
        });
        if !earlier.is_empty() {
            let (git, (origin, period)) = (self.git_moves().0, self.origin_of_running(&earlier));
            self.enter_commands(earlier, git.as_ref(), &origin, period);
        }
    }

    /// A command can still be refused after its first hook, so its changes are not sure until it ends.
    fn origin_of_running(&mut self, differences: &[Difference]) -> (Origin, Period) {
        let command =
            self.state.commands.iter_mut().max_by_key(|command| (!command.is_detached, command.started));
        let command = command.expect("a command is running");
        command.names.extend(differences.iter().map(|difference| difference.name.clone()));
        let certainty =
            if command.is_detached { Certainty::Unsure } else { Certainty::Awaiting(command.id.clone()) };
        (Origin::new(&command.conversation, certainty), Period::of(command, Reported::All))
    }

    /// What git has done since the last look, and where it stands now.
    fn git_moves(&self) -> (Option<Moves>, Option<Position>) {
        let (earlier, root) = (self.state.git.as_ref(), self.root());
        let now = Position::of(root, earlier);
        let both = earlier.zip(now.as_ref()).filter(|(earlier, now)| earlier != now);
        (both.and_then(|(earlier, now)| Moves::between(root, earlier, now)), now)
    }

    /// Brings the entries up to date with what the person has done to their files. That is put off while a command runs.
    pub fn catch_up(&mut self) {
        let sessions = self.state.sessions.clone();
        self.give_up_on(|command| {
            since(command.started) > LONGEST_COMMAND || sessions.has_ended(&command.conversation)
        });
        if self.state.commands.is_empty() {
            self.catch_up_to(&[]);
            self.look_for_absent();
        }
    }

    /// The files of `known` are taken as they were before those changes.
    fn catch_up_to(&mut self, known: &[Difference]) {
        self.state.expected.retain(|_, time| since(*time) < LONGEST_EDIT);
        let is_known = known.iter().map(|difference| &difference.name).chain(self.state.expected.keys());
        let is_known: foldhash::HashSet<String> = is_known.cloned().collect();
        let mut changed = self.changed_entries(|name| !is_known.contains(name));
        if !changed.is_empty() && (await_git(self.root()) | self.await_writers(&changed)) {
            changed = self.changed_entries(|name| !is_known.contains(name));
        }
        let (git, position) = self.git_moves();
        // An editor's server may lack git on its `PATH`. The next process that has it will tell what happened.
        if position.is_none() && self.state.git.is_some() && Repository::around(self.root()).is_some() {
            return;
        }
        self.note_position(position);
        if let Some(git) = &git {
            self.names().iter().for_each(|(name, _)| self.keep_committed(name, git));
        }
        for Difference { name, before, after } in known {
            // The store may have seen the change before its report came.
            if let Some(entry) =
                self.entry(name).filter(|entry| !entry.holds(before.as_ref()) && !entry.holds(after.as_ref()))
            {
                changed.push(Difference { name: name.clone(), before: entry.now(), after: before.clone() });
            }
        }
        for difference in changed {
            match git.as_ref().map_or(Cause::Edit, |git| git.cause(&difference)) {
                Cause::Edit if !self.is_gits_late_work(&difference) => {
                    self.enter_persons(&difference.name, difference.after.as_ref())
                }
                _ => self.enter_gits(&difference.name, difference.after.as_ref()),
            }
        }
    }

    /// How the files of the entries differ from them.
    fn changed_entries(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<Difference> {
        let (mut changed, State { awaiting_save, files, .. }) = (Vec::new(), &mut self.state);
        awaiting_save.retain(|name, stamp| {
            files.contains_key(name) && *stamp == stamp_digest(Stamp::of(&self.folder.path_of(name)))
        });
        let names = self.names().into_iter().filter(|(name, _)| is_wanted(name) && !self.awaits_save(name));
        for (name, _) in names.collect::<Vec<_>>() {
            let path = self.path_of(&name);
            let stamp = settled_stamp(&path);
            if stamp.is_some() && stamp == self.state.files[&name].stamp {
                continue;
            }
            let (slot, Ok(after)) = (&self.state.files[&name], Version::try_read(&path)) else { continue };
            let is_as_seen = slot.version.is_some() && slot.version == version_digest(after.as_ref());
            let differs = |entry: &Entry| {
                !entry.holds(after.as_ref()) || after.as_ref().is_some_and(|after| after.mode != entry.mode)
            };
            match (!is_as_seen).then(|| self.read(&name, slot)).filter(differs) {
                Some(entry) => changed.push(Difference { name, before: entry.now(), after }),
                None => _ = self.state.files.entry(name).and_modify(|slot| slot.stamp = stamp),
            }
        }
        changed
    }

    /// The person's own commit keeps what it contains.
    fn keep_committed(&mut self, name: &str, git: &Moves) {
        let Some(committed) = git.committed(name) else { return };
        let Some(entry) = self.take(name) else { return };
        let committed = as_checked_out(committed, entry.now().as_ref());
        let kept: Vec<u64> =
            entry.clone().surviving_in(committed.as_ref()).origins().map(|origin| origin.id).collect();
        self.put(entry.only(|origin| !kept.contains(&origin.id)));
    }

    /// Call it just before the conversation's shell command `call` runs.
    pub fn begin_command(&mut self, conversation: &str, call: &str) {
        let id = command_id(conversation, call);
        self.give_up_on(|command| command.id == id);
        self.catch_up();
        if self.state.commands.is_empty() {
            self.state.replaced.clear();
            self.state.saved.clear();
            self.state.untracked = self.tree().refresh().err().map(|why| why.to_string());
        } else {
            self.scan(None);
        }
        let (conversation, names) = (conversation.into(), Default::default());
        self.state.commands.push(Command { id, conversation, started: now(), is_detached: false, names });
    }

    /// Call it once the tool has returned. `goes_on` says that the command runs on in the background. It does nothing for a call that is no command.
    pub fn end_command(&mut self, conversation: &str, call: &str, reported: Reported, goes_on: bool) {
        let id = command_id(conversation, call);
        let Some(index) = self.state.commands.iter().position(|command| command.id == id) else { return };
        let command = self.state.commands.remove(index);
        let period = Period::of(&command, reported);
        let is_sure = !command.is_detached && !period.is_unwatched();
        let certainty = if is_sure { Certainty::Sure } else { Certainty::Unsure };
        for name in &command.names {
            if let Some(mut entry) = self.take(name) {
                let awaiting =
                    entry.origins_mut().filter(|origin| origin.certainty == Certainty::Awaiting(id.clone()));
                awaiting.for_each(|origin| origin.certainty = certainty.clone());
                self.put(entry);
            }
        }
        self.scan(Some((Origin::new(conversation, certainty), period)));
        if goes_on {
            self.state.commands.push(Command { is_detached: true, names: Default::default(), ..command });
        }
    }

    /// Ends commands whose hook never came. What has changed meanwhile may be anyone's.
    fn give_up_on(&mut self, is_over: impl Fn(&Command) -> bool) {
        let over = self.state.commands.extract_if(.., |command| is_over(command)).collect::<Vec<_>>();
        if let Some(command) = over.last().filter(|_| self.state.commands.is_empty()) {
            self.scan(Some((
                Origin::new(&command.conversation, Certainty::Unsure),
                Period::of(command, Reported::None),
            )));
        }
    }

    /// Enters all that has changed since the last look at the tree, by default under the running commands.
    fn scan(&mut self, author: Option<(Origin, Period)>) {
        let differences = self.tree().scan().unwrap_or_else(|why| {
            self.state.untracked = Some(why.to_string());
            self.changed_entries(|_| true)
        });
        let git;
        (git, self.state.git) = self.git_moves();
        let (origin, period) = author.unwrap_or_else(|| self.origin_of_running(&differences));
        self.state.scanned.retain(|_, time| since(*time) < SAVE_LAG);
        self.state.scanned.extend(differences.iter().take(MOST_SCANNED).map(|it| (it.name.clone(), now())));
        git.iter().for_each(|git| self.note_put_away(git, &differences, &origin));
        self.enter_commands(differences, git.as_ref(), &origin, period);
    }
}
