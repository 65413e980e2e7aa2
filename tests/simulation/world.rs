//! One project with its actors, and the record of everything that has happened to its files.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::actors::agent::Caller;
use crate::actors::editor::Window;
use crate::actors::proposals::Proposal;
use crate::actors::undo::History;
use crate::oracle::files::{Change, Files, Name, Writer, effects};
use crate::oracle::text::{BODY, Item, Mark, Place, Text, new_function};
use crate::oracle::{Checked, ensure};
use crate::support::{PATIENCE, Project};

pub const FOLDER: &str = "src";
/// The last one does not exist at first.
pub const NAMES: [Name; 4] = ["src/a.py", "src/b.py", "src/c.py", "src/d.py"];
/// Every editor keeps this file open, so that there is always a place to ask for code actions.
pub const NOTES: &str = "notes.txt";
const MOST_FUNCTIONS: usize = 6;

type Action = fn(&mut World) -> Checked;

/// With their weights. An action that is not possible just now does nothing, and is not counted as a step.
const ACTIONS: [(u32, Action); 20] = [
    (7, World::open_file),
    (12, World::type_in_file),
    (2, World::undo_typing),
    (9, World::save_file),
    (5, World::reload_file),
    (3, World::close_file),
    (4, World::merge_disk_change),
    (1, World::start_or_quit_editor),
    (12, World::open_review),
    (8, World::adjust_review),
    (14, World::decide_review),
    (6, World::edit_in_shell),
    (2, World::move_or_delete),
    (4, World::undo_or_redo),
    (6, World::read_file),
    (14, World::make_call),
    (9, World::repeat_call),
    (2, World::join_call),
    (2, World::cancel_call),
    (1, World::restart_agent),
];

pub struct World {
    pub random: Rng,
    pub windows: [Option<Window>; 2],
    /// Two agents, and the shell.
    pub callers: Vec<Caller>,
    pub proposals: Vec<Proposal>,
    pub history: History,
    pub files: Files,
    /// Every state of the files so far.
    pub moments: Vec<Files>,
    /// The moment at which this step began.
    pub step_start: usize,
    /// What redline may do in this step, and what it has done of that.
    pub permitted: Change,
    pub landed: Change,
    /// Whether the person has asked for a merge, which may leave conflict markers in a buffer.
    pub permits_clash: bool,
    /// Whether someone got in redline's way during this step.
    pub was_disturbed: bool,
    pub counts: BTreeMap<String, usize>,
    /// Last, so that it outlives the processes.
    pub project: Project,
    /// The line ending of every file. The oracle sees LF.
    pub ending: &'static str,
    last_mark: u32,
    trace: Vec<String>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut world = Self {
            random: Rng::with_seed(seed),
            windows: [None, None],
            callers: Vec::new(),
            proposals: Vec::new(),
            history: History::default(),
            files: Files::default(),
            moments: Vec::new(),
            step_start: 0,
            permitted: Change::new(),
            landed: Change::new(),
            permits_clash: false,
            was_disturbed: false,
            counts: BTreeMap::new(),
            project: Project::new(&[(NOTES, "notes\n")]),
            ending: if seed.is_multiple_of(4) { "\r\n" } else { "\n" },
            last_mark: 0,
            trace: Vec::new(),
        };
        for name in &NAMES[..3] {
            let text = world.new_text();
            world.log(format!("{name} is {text:?}"));
            world.write_disk(name, Some(text));
        }
        world
    }

    pub fn step(&mut self) -> Checked {
        if self.callers.is_empty() {
            self.start_callers();
            (0..self.random.usize(1..=2)).try_for_each(|editor| self.start_editor(editor))?;
        }
        self.record();
        (self.step_start, self.was_disturbed) = (self.moments.len() - 1, false);
        let told = self.trace.len();
        while self.trace.len() == told {
            let weighted = ACTIONS.iter().flat_map(|(weight, action)| (0..*weight).map(move |_| *action));
            self.pick(weighted).unwrap()(self)?;
        }
        self.settle()?;
        self.hear_patient_calls()?;
        self.check_adjustments_kept()?;
        self.reload_by_themselves()?;
        self.count("steps");
        Ok(())
    }

    pub fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        self.random.choice(choices.into_iter().collect::<Vec<_>>())
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.random.u32(..times) == 0
    }

    /// The first files are the busiest, so that the actors meet.
    pub fn pick_name(&mut self) -> Name {
        NAMES[self.pick([0, 0, 0, 0, 1, 1, 2, 3]).unwrap()]
    }

    pub fn new_mark(&mut self, letter: char) -> Mark {
        self.last_mark += 1;
        Mark(letter, self.last_mark)
    }

    pub fn new_text(&mut self) -> Text {
        let blocks: Vec<String> =
            (0..self.random.usize(2..=4)).map(|_| new_function(self.new_mark('f'))).collect();
        Text::of_blocks(&blocks)
    }

    pub fn pick_place(&mut self, text: &Text) -> Option<Place> {
        let (function, is_below) = (self.pick(text.functions.iter().copied())?, self.random.bool());
        Some(Place { function, line: self.random.usize(usize::from(!is_below)..BODY.len() - 1), is_below })
    }

    /// `text` after one change by hand, whose mark has `letter`.
    pub fn edited(&mut self, text: &Text, letter: char) -> Text {
        let mut blocks = text.blocks();
        let written = self.pick(text.items.iter().copied().filter(|item| item.mark != item.place.function));
        match (self.random.u32(..12), written, self.pick_place(text)) {
            (0, Some(item), _) => return text.without(item),
            (1 | 2, _, _) if blocks.len() > 1 => {
                let from = self.random.usize(..blocks.len());
                let to = (from + self.random.usize(1..blocks.len())) % blocks.len();
                let moved = blocks.remove(from);
                blocks.insert(to, moved);
            }
            (3, _, _) if blocks.len() > 2 => drop(blocks.remove(self.random.usize(..blocks.len()))),
            (choice, _, Some(place)) if choice > 4 || blocks.len() >= MOST_FUNCTIONS => {
                return text.with(Item { mark: self.new_mark(letter), place });
            }
            _ => blocks.insert(self.random.usize(..=blocks.len()), new_function(self.new_mark('f'))),
        }
        Text::of_blocks(&blocks)
    }

    pub fn log(&mut self, line: String) {
        self.trace.push(format!("{:>3} {line}", self.counts.get("steps").unwrap_or(&0) + 1));
    }

    /// Logs what follows from the step's action.
    pub fn note(&mut self, line: String) {
        self.trace.push(format!("      {line}"));
    }

    pub fn count(&mut self, event: &str) {
        *self.counts.entry(event.into()).or_default() += 1;
    }

    pub fn trace(&self) -> String {
        let disk = self.files.disk.iter().map(|(name, text)| format!("End: {name} on disk: {text:?}"));
        let buffers = self
            .files
            .buffers
            .iter()
            .map(|((name, editor), buffer)| format!("End: {name} in editor {editor}: {buffer:?}"));
        let lines = self.trace.iter().cloned().chain(disk).chain(buffers);
        lines.map(|line| line + "\n").collect()
    }

    pub fn record(&mut self) {
        for ((name, _), buffer) in &mut self.files.buffers {
            let is_new = buffer.is_modified() && !buffer.caught_up.contains(&buffer.text);
            if is_new && self.files.disk.get(name) == Some(&buffer.text) {
                buffer.caught_up.push(buffer.text.clone());
            }
        }
        if self.moments.last() != Some(&self.files) {
            self.moments.push(self.files.clone());
        }
    }

    /// The record of a file on disk, which is already as `text` says.
    pub fn set_disk(&mut self, name: Name, text: Option<Text>) {
        match text {
            Some(text) => self.files.disk.insert(name, text),
            None => self.files.disk.remove(name),
        };
        self.record();
    }

    pub fn write_disk(&mut self, name: Name, text: Option<Text>) {
        match &text {
            Some(text) => self.project.write(name, text.spelled(self.ending)),
            None => std::fs::remove_file(self.project.path(name)).unwrap(),
        }
        self.set_disk(name, text);
    }

    /// Checks and records a write that redline made or asked for.
    pub fn take_write(&mut self, name: Name, raw: Option<&str>, writer: Writer) -> Checked {
        let after = Text::parse_with(raw.unwrap_or_default(), self.ending)?;
        let done = if raw.is_some() { "writes" } else { "deletes" };
        self.note(format!("{writer:?} {done} {name}: {}", described(&self.files.on_disk(name), &after)));
        let has_landed =
            |effect| self.landed.contains(&(name, effect)) || self.history.has_made((name, effect));
        let own = self.files.check_write(name, &after, writer, has_landed, &self.permitted)?;
        self.take_effects(own);
        self.set_disk(name, raw.map(|_| after));
        self.count("writes to the disk");
        Ok(())
    }

    /// A change that fails halfway may be rolled back, which then counts as neither.
    pub fn take_effects(&mut self, made: Change) {
        for (name, effect) in made {
            if !self.landed.remove(&(name, effect.inverse())) {
                self.landed.insert((name, effect));
                self.permitted.insert((name, effect.inverse()));
            }
        }
    }

    /// Whatever differs from the record is redline's doing.
    pub fn observe_disk(&mut self) -> Checked {
        for name in NAMES {
            let found = std::fs::read_to_string(self.project.path(name)).ok();
            if found != self.files.disk.get(name).map(|text| text.spelled(self.ending)) {
                self.take_write(name, found.as_deref(), Writer::Redline)?;
            }
        }
        Ok(())
    }

    /// Serves both editors until `found` gives something.
    pub fn wait<T>(&mut self, what: &str, mut found: impl FnMut(&mut Self) -> Option<T>) -> Checked<T> {
        let started = Instant::now();
        loop {
            self.serve_editors()?;
            if let Some(found) = found(self) {
                return Ok(found);
            }
            ensure!(started.elapsed() < PATIENCE, Hang, "never came: {what}");
            std::thread::park_timeout(Duration::from_millis(20));
        }
    }

    /// As `wait`, where finding out takes a request, whose answer would end the next pause at once.
    pub fn poll<T>(
        &mut self,
        what: &str,
        mut found: impl FnMut(&mut Self) -> Checked<Option<T>>,
    ) -> Checked<T> {
        self.wait(what, |world| {
            std::thread::sleep(Duration::from_millis(10));
            found(world).transpose()
        })?
    }

    /// Lets redline make the `permitted` effects while `action` runs, and returns those that it made.
    pub fn permitting<T>(
        &mut self,
        permitted: Change,
        action: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<(T, Change)> {
        self.permitted = permitted;
        let result = action(self)?;
        self.settle()?;
        self.permitted.clear();
        Ok((result, std::mem::take(&mut self.landed)))
    }
}

pub fn described(before: &Text, after: &Text) -> String {
    let effects = effects(&before.items, &after.items);
    if before.functions == after.functions {
        format!("{effects:?}")
    } else {
        format!("{effects:?}, order {:?}", after.functions)
    }
}
