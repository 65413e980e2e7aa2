//! What the person does in source files. Whatever they overwrite or discard here is theirs to lose.

use serde_json::{Value, json};

use super::shell::has_one_function_replaced;
use crate::oracle::files::{Effect, Files, Name, effects};
use crate::oracle::report::Stage;
use crate::oracle::text::Text;
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::support::document::Persona;
use crate::support::editor::{Editor, uri};
use crate::world::{World, described};

/// Types over the lines that differ, and does not report it yet.
pub fn type_difference(client: &mut Editor, name: impl AsRef<std::path::Path>, new: &str) {
    let old = client.text(&name);
    let shared = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = old.split_inclusive('\n').zip(new.split_inclusive('\n')).map_while(shared).sum();
    let (old, new) = (&old[start..], &new[start..]);
    let end: usize =
        old.split_inclusive('\n').rev().zip(new.split_inclusive('\n').rev()).map_while(shared).sum();
    client.type_at(name, start..start + old.len() - end, &new[..new.len() - end]);
}

impl World {
    /// The person turns to this editor.
    pub fn focus(&mut self, editor: usize) {
        if self.window(editor).has_plugin() {
            self.client(editor).notify("redline/active", json!({}));
        }
    }

    fn pick_buffer(&mut self) -> Option<(Name, usize)> {
        let (name, editor) = self.pick(self.files.buffers.keys().copied().collect::<Vec<_>>())?;
        self.focus(editor);
        Some((name, editor))
    }

    pub fn open_file(&mut self) -> Checked {
        let (name, Some(editor)) = (self.pick_name(), self.pick(self.running())) else { return Ok(()) };
        if self.files.disk.contains_key(name) && !self.window(editor).client.is_open(name) {
            self.log(format!("the person opens {name} in editor {editor}"));
            self.focus(editor);
            self.client(editor).open(name);
            self.set_loaded(editor, name);
        }
        Ok(())
    }

    /// Returns what was typed, for the trace.
    pub fn type_unsent(&mut self, editor: usize, name: Name) -> String {
        let buffer = self.files.buffers[&(name, editor)].clone();
        let (permitted, landed) = (self.permitted.clone(), self.landed.clone());
        let mut after = self.edited(&buffer.text, 't');
        // The record takes such a buffer for clean, which holds only if the person got there by undoing.
        let looks_clean = |after: &Text| *after == buffer.loaded && !buffer.caught_up.is_empty();
        // No server can tell its own edit from the same one typed while that is on its way.
        let is_on_its_way = |after: &Text| {
            let typed = effects(&buffer.text.items, &after.items);
            let is_due = |effect: &Effect| {
                permitted.contains(&(name, *effect)) && !landed.contains(&(name, effect.inverse()))
            };
            !typed.is_empty() && typed.iter().all(is_due)
        };
        let is_undecidable = |world: &Self, after: &Text| {
            world.looks_reloaded(editor, name, after) || has_one_function_replaced(&buffer.loaded, after)
        };
        while looks_clean(&after) || is_on_its_way(&after) || is_undecidable(self, &after) {
            after = self.edited(&buffer.text, 't');
        }
        self.retype_unsent(editor, name, after)
    }

    fn retype_unsent(&mut self, editor: usize, name: Name, text: Text) -> String {
        let typed = described(&self.files.buffers[&(name, editor)].text, &text);
        let spelled = text.spelled(self.window(editor).ending);
        type_difference(self.client(editor), name, &spelled);
        self.set_buffer(editor, name, text);
        typed
    }

    pub fn type_in_file(&mut self) -> Checked {
        let Some((name, editor)) = self.pick_buffer() else { return Ok(()) };
        // Neovim looks at the disk when it gets the focus.
        if self.window(editor).client.persona == Persona::Neovim && !self.one_in(4) {
            self.reload_if_clean(editor, name);
            self.settle()?;
        }
        let typed = self.type_unsent(editor, name);
        self.log(format!("the person types in {name} in editor {editor}: {typed}"));
        self.client(editor).flush();
        Ok(())
    }

    /// The buffer's text and the file's at each moment since the buffer was loaded.
    fn since_load(&self, editor: usize, name: Name) -> Vec<(Text, Text)> {
        let buffer = &self.files.buffers[&(name, editor)];
        let with_same_load = |files: &Files| {
            let then = files.buffers.get(&(name, editor)).filter(|then| then.loaded == buffer.loaded)?;
            Some((then.text.clone(), files.on_disk(name)))
        };
        self.moments.iter().rev().map_while(with_same_load).collect()
    }

    /// A text that the file has had and lost may be a reload that is reported late.
    fn looks_reloaded(&self, editor: usize, name: Name, text: &Text) -> bool {
        !self.files.buffers[&(name, editor)].is_modified()
            && self.files.on_disk(name) != *text
            && self.since_load(editor, name).iter().any(|(_, disk)| disk == text)
    }

    /// Whether no server could tell an undo to `text` from something else.
    fn is_ambiguous_undo(&self, editor: usize, name: Name, text: &Text) -> bool {
        let (buffer, since_load) = (&self.files.buffers[&(name, editor)], self.since_load(editor, name));
        // While the buffer equalled its file it may have been reloaded unseen, and then this undo is typing.
        let looks_typed =
            *text == buffer.loaded && since_load.iter().any(|(then, disk)| then == disk && then != text);
        self.looks_reloaded(editor, name, text) || looks_typed
    }

    pub fn undo_typing(&mut self) -> Checked {
        let Some((name, editor)) = self.pick_buffer() else { return Ok(()) };
        let Some(text) = self.window(editor).undo_steps.entry(name).or_default().pop() else { return Ok(()) };
        if self.is_ambiguous_undo(editor, name, &text) {
            return Ok(());
        }
        let typed = self.retype_unsent(editor, name, text);
        self.window(editor).undo_steps.entry(name).or_default().pop();
        self.log(format!("the person undoes in {name} in editor {editor}: {typed}"));
        self.client(editor).flush();
        Ok(())
    }

    pub fn save_file(&mut self) -> Checked {
        let Some((name, editor)) = self.pick_buffer() else { return Ok(()) };
        let (buffer, disk) = (self.files.buffers[&(name, editor)].clone(), self.files.on_disk(name));
        // Every editor warns before it overwrites a change on disk.
        let overwrites = buffer.loaded != disk;
        if buffer.is_modified() && (!overwrites || self.one_in(2)) {
            let how = if overwrites { ", overwriting it" } else { "" };
            self.log(format!(
                "the person saves {name} in editor {editor}{how}: {}",
                described(&disk, &buffer.text)
            ));
            self.save(editor, name);
        }
        Ok(())
    }

    pub fn reload_file(&mut self) -> Checked {
        let Some((name, editor)) = self.pick_buffer() else { return Ok(()) };
        let buffer = self.files.buffers[&(name, editor)].clone();
        if let Some(disk) = self.files.disk.get(name).filter(|disk| **disk != buffer.loaded) {
            self.log(format!(
                "the person reloads {name} in editor {editor}: {}",
                described(&buffer.text, disk)
            ));
            self.reload(editor, name);
        }
        Ok(())
    }

    pub fn merge_disk_change(&mut self) -> Checked {
        let Some((name, editor)) = self.pick_buffer() else { return Ok(()) };
        let (buffer, Some(disk)) =
            (self.files.buffers[&(name, editor)].clone(), self.files.disk.get(name).cloned())
        else {
            return Ok(());
        };
        if !buffer.is_modified() || disk == buffer.loaded {
            return Ok(());
        }
        self.log(format!("the person merges the change on disk into {name} in editor {editor}"));
        self.permits_clash = true;
        let outcome = self.command(editor, "redline.merge", json!([uri(&self.project.path(name))]))?;
        self.permits_clash = false;
        if self.window(editor).has_clash(name) {
            self.note("it has a clash, so the person reloads it".into());
            self.reload(editor, name);
            self.count("merges with a clash");
        } else if outcome["status"] != "failed" && !self.was_disturbed {
            let buffer = self.files.buffers.get_mut(&(name, editor)).unwrap();
            buffer.catch_up(&buffer.text.clone(), vec![disk], |_| false);
            self.files.check_save(name, editor)?;
            self.count("merges");
        }
        Ok(())
    }

    pub fn close_file(&mut self) -> Checked {
        let Some((name, editor)) = self.pick_buffer() else { return Ok(()) };
        self.log(format!("the person closes {name} in editor {editor} without saving"));
        self.client(editor).close(name);
        self.window(editor).undo_steps.remove(name);
        self.files.buffers.remove(&(name, editor));
        self.record();
        Ok(())
    }

    pub fn start_or_quit_editor(&mut self) -> Checked {
        let editor = self.random.usize(..self.windows.len());
        if self.windows[editor].is_none() {
            return self.start_editor(editor);
        }
        let ended: Vec<usize> = self
            .waiting()
            .into_iter()
            .filter(|proposal| self.proposals[*proposal].editor == Some(editor))
            .collect();
        let crashes = self.one_in(4);
        if crashes {
            self.log(format!("editor {editor} crashes"));
            // Only the very last keys may be lost in a crash.
            ended.iter().try_for_each(|proposal| self.await_kept(*proposal))?;
        } else {
            self.log(format!("the person quits editor {editor} without saving"));
            let response = self.request(editor, "shutdown", Value::Null)?;
            ensure!(response["error"].is_null(), Protocol, "shutdown failed: {response}");
            self.client(editor).notify("exit", Value::Null);
        }
        let mut window = self.windows[editor].take().unwrap();
        self.files.buffers.retain(|(_, holder), _| *holder != editor);
        self.record();
        // Helix's next release kills the server at once.
        if !crashes && window.client.persona != Persona::Helix {
            self.wait("the server's exit", |_| window.client.child.try_wait().unwrap())?;
        }
        drop(window);
        ended.into_iter().for_each(|proposal| self.proposals[proposal].facts.stage = Stage::Abandoned);
        if self.running().is_empty() && !self.one_in(4) {
            self.start_editor(editor)?;
        }
        Ok(())
    }
}
