//! One project with its actors, and the record of everything that has happened to its files.

use fastrand::Rng;

use crate::actors::agent::Caller;
use crate::actors::editor::Window;
use crate::actors::proposals::Proposal;
use crate::actors::undo::History;
use crate::oracle::Checked;
use crate::oracle::files::{Change, Files, Name, Writer, effects};
use crate::oracle::text::{BODY, Item, Place, Text, new_function};
use crate::runner::{Action, Journal, Simulation};
use crate::support::Project;

pub const FOLDER: &str = "src";
/// The last one does not exist at first.
pub const NAMES: [Name; 4] = ["src/a.py", "src/b.py", "src/c.py", "src/d.py"];
/// Every editor keeps this file open, so that there is always a place to ask for code actions.
pub const NOTES: &str = "notes.txt";
const MOST_FUNCTIONS: usize = 6;

const ACTIONS: [Action<World>; 21] = [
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
    (3, World::review_batch),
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
    /// Last, so that it outlives the processes.
    pub project: Project,
    /// The line ending of every file. The oracle sees LF.
    pub ending: &'static str,
    journal: Journal,
}

impl Simulation for World {
    const NAME: &str = "edits";

    fn new(seed: u64) -> Self {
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
            project: Project::new(&[(NOTES, "notes\n")]),
            ending: if seed.is_multiple_of(4) { "\r\n" } else { "\n" },
            journal: Journal::default(),
        };
        for name in &NAMES[..3] {
            let text = world.new_text();
            world.log(format!("{name} is {text:?}"));
            world.write_disk(name, Some(text));
        }
        world
    }

    fn step(&mut self) -> Checked {
        if self.callers.is_empty() {
            // Unreviewed changes are merged into buffers at times that no seed fixes. The task's worlds have those.
            self.run_command(&["mode", "off"], String::new())?;
            self.start_callers();
            (0..self.random.usize(1..=2)).try_for_each(|editor| self.start_editor(editor))?;
        }
        self.record();
        (self.step_start, self.was_disturbed) = (self.moments.len() - 1, false);
        self.take_one_of(&ACTIONS)?;
        self.settle()?;
        self.hear_patient_calls()?;
        self.check_adjustments_kept()?;
        self.reload_by_themselves()
    }

    fn state(&self) -> Vec<String> {
        let disk = self.files.disk.iter().map(|(name, text)| format!("{name} on disk: {text:?}"));
        let buffers = self.files.buffers.iter();
        disk.chain(buffers.map(|((name, editor), buffer)| format!("{name} in editor {editor}: {buffer:?}")))
            .collect()
    }

    fn serve_editors(&mut self) -> Checked {
        self.running().into_iter().try_for_each(|editor| self.serve_editor(editor))
    }

    fn random(&mut self) -> &mut Rng {
        &mut self.random
    }

    fn journal(&mut self) -> &mut Journal {
        &mut self.journal
    }
}

impl World {
    /// The first files are the busiest, so that the actors meet.
    pub fn pick_name(&mut self) -> Name {
        NAMES[self.pick([0, 0, 0, 0, 1, 1, 2, 3]).unwrap()]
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
            None => crate::shell_commands::remove(&self.project.path(name)),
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
