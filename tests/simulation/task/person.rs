//! The person's own work, in the editor and in a shell.

use serde_json::{Value, json};

use super::Task;
use super::writing::all_of;
use crate::actors::person::type_difference;
use crate::oracle::authorship::{add_up, changed, difference, in_file, inverse, is_function};
use crate::oracle::feedback::News;
use crate::oracle::files::{Change, Effect, Name};
use crate::oracle::text::Item;
use crate::oracle::view::MARKERS;
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::support::editor::uri;

impl Task {
    pub(super) fn open_file(&mut self) -> Checked {
        let Some(name) = self.pick_file().filter(|name| self.window.is_some() && !self.is_open(name)) else {
            return Ok(());
        };
        self.log(format!("the person opens {name}"));
        self.client().open(name);
        self.set_loaded(name)
    }

    pub(super) fn type_in_file(&mut self) -> Checked {
        let Some(name) = self.pick_file().filter(|name| self.is_open(name)) else { return Ok(()) };
        let lag = |task: &Self| -> Checked<Change> {
            Ok(difference(
                &[(name, task.buffer(name)?)].into(),
                &[(name, task.record.truth[name].clone())].into(),
            ))
        };
        let lacks_function = |lag: &Change| lag.iter().any(|(_, effect)| is_function(&effect.item));
        if !self.one_in(4) || lacks_function(&lag(self)?) {
            self.reload_if_clean(name)?;
            self.settle()?;
        }
        let (items, lag) = (self.buffer(name)?, lag(self)?);
        let typed = self.new_change(name, &items, 't', &(&lag | &self.record.unreviewed));
        if typed.is_empty() || self.looks_undone(&typed) || lacks_function(&lag) {
            return Ok(());
        }
        self.log(format!("the person types {typed:?}"));
        self.type_change(name, &typed)
    }

    fn looks_undone(&self, change: &Change) -> bool {
        change.iter().any(|(_, effect)| self.reverted.contains(effect))
    }

    fn type_change(&mut self, name: Name, typed: &Change) -> Checked {
        let after = changed(&[(name, self.buffer(name)?)].into(), typed);
        let text = self.record.text_of(&after[name]).spelled(self.window().ending);
        type_difference(self.client(), name, &text);
        self.client().flush();
        self.record.truth = changed(&self.record.truth, typed);
        add_up(&mut self.record.unsaved, typed);
        self.allow_rewrite(typed);
        Ok(())
    }

    /// The line becomes the person's, with all that agents have done to it.
    pub(super) fn rewrite_agents_line(&mut self) -> Checked {
        let Some((name, Effect { item: Item { place, .. }, .. }, _)) = self.pick_change()? else {
            return Ok(());
        };
        let is_in_new_function =
            self.record.unreviewed.iter().any(|(_, it)| it.item == Item::name_of(place.function));
        let is_plain =
            !(place.is_below || is_in_new_function || self.is_stashed(name) || self.unwatched.contains(name));
        if !is_plain || !self.is_open(name) || self.is_command_running() || self.has_shelved_changes() {
            return Ok(());
        }
        let typed = all_of(name, [Item { mark: self.new_mark('t'), place }], true);
        self.log(format!("the person types {typed:?} on an agent's line, and saves"));
        self.type_change(name, &typed)?;
        self.record.unreviewed.retain(|(file, effect)| (*file, effect.item.place) != (name, place));
        self.owe(name, News::Rewrite(name));
        self.merge_and_save(name)?;
        // Otherwise it may be told together with the next one.
        self.listing().map(drop)
    }

    pub(super) fn save_file(&mut self) -> Checked {
        let Some((name, _)) = self.pick(self.record.unsaved.clone()) else { return Ok(()) };
        self.log(format!("the person saves {name}"));
        if self.is_command_running() {
            self.count("saves during a command");
        }
        self.merge_and_save(name)
    }

    pub(super) fn merge_and_save(&mut self, name: Name) -> Checked {
        if self.buffer(name)? != self.record.truth[name] {
            self.note("but merges the change on disk first".into());
            self.command("merge", json!(uri(&self.project.path(name))))?;
            self.resolve_clash(name);
            let merged = self.buffer(name)?;
            ensure!(merged == self.record.truth[name], Lost, "the merge of {name} gave {merged:?}");
        }
        self.record.unsaved.retain(|(file, _)| *file != name);
        self.save(name)
    }

    pub(super) fn resolve_clash(&mut self, name: Name) {
        if self.client().text(name).contains(MARKERS[0]) {
            self.note(format!("the merge of {name} has a clash, which the person resolves"));
            self.count("clashes resolved");
            let text = self.record.text_of(&self.record.truth[name]).spelled(self.window().ending);
            type_difference(self.client(), name, &text);
            self.client().flush();
        }
    }

    fn discard(&mut self, name: Name) {
        let typed = in_file(&self.record.unsaved, name);
        self.record.truth = changed(&self.record.truth, &inverse(&typed));
        self.record.unsaved = &self.record.unsaved - &typed;
    }

    pub(super) fn close_file(&mut self) -> Checked {
        let Some(name) = self.pick(self.open_names()) else { return Ok(()) };
        self.log(format!("the person closes {name} without saving"));
        self.discard(name);
        self.close(name);
        Ok(())
    }

    /// While a command runs, no one could tell such a write from the command's.
    pub(super) fn write_in_shell(&mut self) -> Checked {
        let Some(name) = self.pick_file().filter(|_| !self.is_command_running()) else { return Ok(()) };
        let pending = &self.record.unreviewed | &self.record.unsaved;
        let (items, free) = (self.record.on_disk()[name].clone(), self.pick_free_name());
        let change = match (self.random.u32(..8), free) {
            (0, Some(free)) => self.new_file(free),
            (1, _)
                if in_file(&pending, name).is_empty()
                    && self.may_go(name)?
                    && !self.record.moved.contains_key(name) =>
            {
                all_of(name, items, false)
            }
            _ => self.new_change(name, &items, 's', &pending),
        };
        if !change.is_empty() && !self.looks_undone(&change) {
            self.log(format!("the person writes {change:?} in a shell"));
            self.settle()?;
            self.write(&change);
            self.allow_rewrite(&change);
        }
        Ok(())
    }

    pub(super) fn start_or_quit_editor(&mut self) -> Checked {
        if self.window.is_none() {
            self.start_editor();
            return Ok(());
        }
        self.open_names().into_iter().for_each(|name| self.discard(name));
        if self.one_in(4) {
            self.log("the editor crashes".into());
        } else {
            self.log("the person quits the editor without saving".into());
            self.request("shutdown", Value::Null)?;
            self.client().notify("exit", Value::Null);
            // An editor that has said this answers nothing more.
            let mut window = self.window.take().unwrap();
            self.wait("the server's exit", |_| window.client.child.try_wait().unwrap())?;
        }
        self.window = None;
        if self.random.bool() {
            self.start_editor();
        }
        Ok(())
    }

    pub(super) fn set_mode(&mut self) -> Checked {
        let mode = self.pick(["after", "after", "after", "after", "before", "before", "off"]).unwrap();
        if mode == self.mode || self.is_command_running() { Ok(()) } else { self.switch_mode(mode) }
    }

    pub(super) fn switch_mode(&mut self, mode: &'static str) -> Checked {
        self.log(format!("the person sets the mode to {mode}"));
        self.mode = mode;
        if self.window.is_none() || self.random.bool() {
            return self.run(&["mode", mode], String::new()).map(drop);
        }
        let response = self.command("mode", json!({ "mode": mode }))?;
        ensure!(response["result"]["mode"] == mode, FalseReport, "the mode is not set: {response}");
        Ok(())
    }
}
