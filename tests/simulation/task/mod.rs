//! A world in which agents work on and the person reviews afterwards.

mod agent;
mod editor;
mod feedback;
mod git;
mod person;
mod reviewer;
mod writing;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use self::agent::Conversation;
use self::editor::Window;
use self::git::Repository;
use crate::oracle::authorship::{Authorship, Listing, Tree, changed};
use crate::oracle::feedback::Feedback;
use crate::oracle::files::{Change, Effect, Name};
use crate::oracle::{Checked, ensure};
use crate::runner::{Action, Journal, Simulation};
use crate::support::{Project, start};
use crate::world::NOTES;

/// Only the first three exist at first.
const NAMES: [Name; 6] = ["src/a.py", "src/b.py", "c.py", "src/d.py", "new/e.py", "f.py"];

const ACTIONS: [Action<Task>; 22] = [
    (7, Task::open_file),
    (12, Task::type_in_file),
    (2, Task::rewrite_agents_line),
    (8, Task::save_file),
    (2, Task::close_file),
    (3, Task::write_in_shell),
    (1, Task::start_or_quit_editor),
    (2, Task::set_mode),
    (12, Task::edit_with_tool),
    (8, Task::begin_command),
    (14, Task::write_in_command),
    (16, Task::end_command),
    (3, Task::end_turn),
    (1, Task::end_conversation),
    (6, Task::decide_change),
    (2, Task::decide_file),
    (1, Task::keep_all),
    (2, Task::revert_all),
    (3, Task::comment),
    (3, Task::commit),
    (3, Task::stash_or_pop),
    (3, Task::switch_branch),
];

pub struct Task {
    record: Authorship,
    window: Option<Window>,
    conversations: [Conversation; 2],
    feedback: Feedback,
    /// The conversations that may have made each file's unreviewed changes.
    authors: BTreeMap<Name, BTreeSet<u32>>,
    /// The files that a command has changed with no editor to watch. If it was slow, they may be called the person's.
    unwatched: BTreeSet<Name>,
    repository: Option<Repository>,
    mode: &'static str,
    /// The files that a running command has changed. redline need not know of that yet.
    busy: BTreeSet<Name>,
    /// What commands have changed since the last one ended.
    unmerged: Change,
    /// If the person made one of these again, no one could tell that from undoing its revert.
    reverted: BTreeSet<Effect>,
    /// The line ending of every file.
    ending: &'static str,
    random: Rng,
    journal: Journal,
    /// Last, so that it outlives the processes.
    project: Project,
}

impl Simulation for Task {
    const NAME: &str = "task";

    fn new(seed: u64) -> Self {
        let mut task = Self {
            record: Authorship::default(),
            window: None,
            conversations: [0, 1].map(Conversation::new),
            feedback: Feedback::default(),
            authors: BTreeMap::new(),
            unwatched: BTreeSet::new(),
            repository: None,
            mode: "",
            busy: BTreeSet::new(),
            reverted: BTreeSet::new(),
            unmerged: Change::new(),
            ending: if seed.is_multiple_of(4) { "\r\n" } else { "\n" },
            random: Rng::with_seed(seed),
            journal: Journal::default(),
            project: Project::new(&[(NOTES, "notes\n")]),
        };
        for name in &NAMES[..3] {
            let created = task.new_file(name);
            task.log(format!("{name} starts as {created:?}"));
            task.write(&created);
        }
        if !seed.is_multiple_of(5) {
            task.start_repository();
        }
        task
    }

    fn step(&mut self) -> Checked {
        if self.mode.is_empty() {
            self.start_editor();
            self.switch_mode("after")?;
        }
        self.take_one_of(&ACTIONS)?;
        self.check()
    }

    fn end(&mut self) -> Checked {
        while self.is_command_running() {
            self.end_command()?;
        }
        if self.window.is_none() {
            self.start_editor();
        }
        self.check()?;
        self.revert_all()?;
        self.check()?;
        self.hear_the_rest()
    }

    fn state(&self) -> Vec<String> {
        let Authorship { truth, unsaved, unreviewed, moved, .. } = &self.record;
        let texts = truth.iter().map(|(name, items)| format!("{name} is {:?}", self.record.text_of(items)));
        let listing = self.project.run(&["changes"], "").out;
        texts
            .chain([format!("unsaved {unsaved:?}, unreviewed {unreviewed:?}, moved {moved:?}"), listing])
            .collect()
    }

    fn serve_editors(&mut self) -> Checked {
        self.serve_editor()
    }

    fn random(&mut self) -> &mut Rng {
        &mut self.random
    }

    fn journal(&mut self) -> &mut Journal {
        &mut self.journal
    }
}

impl Task {
    /// Returns what redline prints.
    fn run(&mut self, args: &[&str], stdin: String) -> Checked<String> {
        self.settle()?;
        let child = start(self.project.command(args).env_remove("CLAUDE_PROJECT_DIR"), stdin);
        let ran = self.wait_for_exit(child)?;
        ensure!(ran.code == Some(0), Protocol, "redline {args:?} broke down: {ran:?}");
        Ok(ran.out)
    }

    fn listing(&mut self) -> Checked<Listing> {
        Ok(Listing::of(&self.run(&["changes"], String::new())?.replace("\r\n", "\n"), &NAMES))
    }

    fn read_disk(&self) -> Checked<Tree> {
        let read = |name: Name| {
            let spelled = std::fs::read_to_string(self.project.path(name)).ok()?;
            Some(self.record.read(name, &spelled, self.ending).map(|items| (name, items)))
        };
        NAMES.into_iter().filter_map(read).collect()
    }

    /// The disk with the unsaved typing, which the buffers must still have.
    fn read_truth(&mut self) -> Checked<Tree> {
        let disk = self.read_disk()?;
        self.record
            .unsaved
            .retain(|(name, effect)| !disk.get(name).is_some_and(|disk| effect.holds_in(disk)));
        for (name, effect) in self.record.unsaved.clone() {
            ensure!(effect.holds_in(&self.buffer(name)?), Lost, "the unsaved {effect:?} is gone from {name}");
        }
        Ok(changed(&disk, &self.record.unsaved))
    }

    /// Makes `change` on disk, and leaves its author to the caller.
    fn write(&mut self, change: &Change) {
        self.record.truth = changed(&self.record.truth, change);
        let disk = self.record.on_disk();
        for name in change.iter().map(|(name, _)| *name).collect::<BTreeSet<_>>() {
            match disk.get(name) {
                Some(items) => self.project.write(name, self.record.text_of(items).spelled(self.ending)),
                None => crate::shell_commands::remove(&self.project.path(name)),
            }
        }
    }

    /// What must hold after each step.
    fn check(&mut self) -> Checked {
        self.reload_by_itself()?;
        self.settle()?;
        let found = self.read_truth()?;
        self.record.check_texts(&found)?;
        if !self.has_shelved_changes() && !self.is_command_running() {
            self.authors.retain(|name, _| self.record.has_changes_in(name));
            self.unwatched.retain(|name| self.record.has_changes_in(name));
        }
        // Listing may bring the store up to date, which must not be what keeps it right.
        if self.one_in(3) {
            let listing = self.listing()?;
            for name in self.quiet_names() {
                self.record.check_listing(&listing, name)?;
            }
            self.check_marks()?;
            self.count("listings");
        }
        Ok(())
    }

    fn quiet_names(&self) -> Vec<Name> {
        NAMES.into_iter().filter(|name| !self.busy.contains(name)).collect()
    }
}
