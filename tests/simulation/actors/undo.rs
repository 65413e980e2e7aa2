//! Undo and redo, from a shell or an editor.

use serde_json::json;

use crate::oracle::authorship::inverse;
use crate::oracle::files::{Change, Effect, Files, Name};
use crate::oracle::{Checked, Kind, ensure};
use crate::runner::Simulation;
use crate::support::ending;
use crate::world::World;

#[derive(Clone)]
struct Entry {
    change: Change,
    /// It was reverted in whole or in part, or found to be, so redline need not list it any more.
    is_spent: bool,
    /// The moment at which redline reverted it.
    reverted_at: Option<usize>,
}

/// The changes that redline has made, oldest first.
#[derive(Default)]
pub struct History {
    done: Vec<Entry>,
    /// Each as the change that took it back.
    undone: Vec<Entry>,
    /// The moment at which the last of `done` was made, if it was by a call that no one disturbed.
    done_at: Option<usize>,
    /// A call has made again what was undone, so a redo would rightly double that.
    is_remade: bool,
}

impl History {
    pub fn add(&mut self, change: Change, moment: Option<usize>) {
        self.is_remade |= self.undone.iter().any(|entry| !inverse(&entry.change).is_disjoint(&change));
        self.done.push(Entry { change, is_spent: false, reverted_at: None });
        self.done_at = moment;
    }

    pub fn has_made(&self, effect: (Name, Effect)) -> bool {
        self.done.iter().chain(&self.undone).any(|entry| entry.change.contains(&effect))
    }

    fn list(&mut self, is_redo: bool) -> &mut Vec<Entry> {
        if is_redo { &mut self.undone } else { &mut self.done }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    Done,
    NothingToDo,
    Refused,
}

impl World {
    fn revert(&mut self, verb: &str, editor: Option<usize>) -> Checked<Answer> {
        let (is_done, has_no_change) = if let Some(editor) = editor {
            self.focus(editor);
            let outcome = self.command(editor, &format!("redline.{verb}"), json!([]))?;
            self.note(format!("the editor hears {}", outcome["summary"]));
            (ending(&outcome) == "applied", ending(&outcome) == "no_change")
        } else {
            let ran = self.run_command(&[verb, "--yes"], String::new())?;
            let said =
                ran.out.lines().filter(|line| line.starts_with(char::is_uppercase)).chain(ran.err.lines());
            self.note(format!("exit code {:?}: {:?}", ran.code, said.collect::<Vec<_>>()));
            (ran.code == Some(0), ran.err.contains("no_change"))
        };
        Ok(match () {
            () if is_done => Answer::Done,
            () if has_no_change => Answer::NothingToDo,
            () => Answer::Refused,
        })
    }

    /// An undo that reached only buffers, and was dropped there, does not count.
    fn revive_dropped_undos(&mut self) {
        for entry in &mut self.history.done {
            let is_on_disk = |files: &Files| {
                entry.change.iter().all(|(name, effect)| effect.holds_in(&files.on_disk(name).items))
            };
            let is_dropped = |moment: &mut usize| {
                self.moments[*moment..].iter().all(is_on_disk)
                    && entry.change.iter().all(|(name, _)| self.files.modified(name).next().is_none())
            };
            if entry.reverted_at.take_if(is_dropped).is_some() {
                entry.is_spent = false;
            }
        }
    }

    pub fn undo_or_redo(&mut self) -> Checked {
        self.revive_dropped_undos();
        let is_redo = !self.history.undone.is_empty() && !self.history.is_remade && self.random.bool();
        let (verb, entries) = (if is_redo { "redo" } else { "undo" }, self.history.list(is_redo).clone());
        let Some(newest) = entries.iter().rposition(|entry| !entry.is_spent) else { return Ok(()) };
        let editor = self.pick(self.running()).filter(|_| self.one_in(3));
        let place = editor.map_or("the shell".into(), |editor| format!("editor {editor}"));
        self.log(format!("{verb} is run in {place}; the newest change is {:?}", entries[newest].change));

        let before = self.files.clone();
        let is_whole =
            |entry: &Entry| !entry.is_spent && entry.change.iter().all(|effect| before.surely_holds(effect));
        let is_own =
            |name| before.modified(name).all(|(holder, _)| editor.is_none_or(|editor| editor == holder));
        let must_work = !is_redo
            && self.history.done_at.take() == Some(self.step_start)
            && is_whole(&entries[newest])
            && entries[newest]
                .change
                .iter()
                .all(|(name, _)| before.plain_text(name).is_some() && is_own(name));
        let permitted = entries.iter().flat_map(|entry| inverse(&entry.change)).collect();
        let (answer, mut landed) = self.permitting(permitted, |world| world.revert(verb, editor))?;
        // A save takes along an earlier revert that had reached only the buffer.
        let earlier: Change = entries[newest + 1..].iter().flat_map(|entry| inverse(&entry.change)).collect();
        landed.retain(|effect| !(earlier.contains(effect) && before.surely_holds(effect)));
        self.count(&format!("{verb}: {answer:?}"));
        let is_calm = !self.was_disturbed;
        ensure!(
            answer == Answer::Done || !must_work || !is_calm,
            NeedlessRefusal,
            "{verb} failed, though nothing has changed since"
        );
        ensure!(
            answer == Answer::Done || landed.is_empty() || !is_calm,
            FalseReport,
            "{verb} failed and yet made {landed:?}"
        );
        // With nothing changed, the answer may be about a newer entry that redline still lists.
        let is_about_spent = newest + 1 < entries.len() && is_whole(&entries[newest]);
        if landed.is_empty() && (answer == Answer::Refused || is_about_spent) {
            return Ok(());
        }

        let fitting = |entry: &Entry| landed.is_subset(&inverse(&entry.change));
        let index = entries
            .iter()
            .rposition(|entry| !entry.is_spent && fitting(entry))
            .or(entries.iter().rposition(fitting));
        let index = index.ok_or(
            Kind::WrongUndo.because(format!("{verb} made {landed:?}, which takes back no single change")),
        )?;
        let passed_over =
            entries[index + 1..].iter().find(|entry| is_whole(entry)).map(|entry| &entry.change);
        ensure!(
            passed_over.is_none(),
            WrongUndo,
            "{verb} made {landed:?} and left the newer {passed_over:?}"
        );
        // A merge and an undo together may leave a buffer's text as it was.
        for ((name, _), buffer) in &mut self.files.buffers {
            let is_undone = |effect: Effect| entries[index].change.contains(&(*name, effect.inverse()));
            if answer == Answer::Done && entries[index].change.iter().any(|(file, _)| file == name) {
                buffer.catch_up(&buffer.text.clone(), vec![before.on_disk(name)], is_undone);
            }
        }
        let left: Vec<_> =
            entries[index].change.iter().filter(|effect| self.files.surely_holds(effect)).collect();
        ensure!(!is_calm || left.is_empty(), FalseReport, "{verb} ended as {answer:?} and left {left:?}");

        let entry = &mut self.history.list(is_redo)[index];
        (entry.is_spent, entry.reverted_at) =
            (true, (answer == Answer::Done).then_some(self.moments.len() - 1));
        if answer != Answer::NothingToDo {
            let change = if landed.is_empty() { inverse(&entries[index].change) } else { landed };
            self.history.list(!is_redo).push(Entry {
                change,
                is_spent: answer != Answer::Done,
                reverted_at: None,
            });
        }
        Ok(())
    }
}
