//! An editor: how it answers redline, and what it does by itself.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use super::reviewer::View;
use crate::oracle::files::{Buffer, Name};
use crate::oracle::text::Text;
use crate::oracle::view::MARKERS;
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::support::Project;
use crate::support::document::Persona;
use crate::support::editor::{Editor, path_of};
use crate::world::{NAMES, NOTES, World};

/// Each editor, with the capabilities of its plugin. None takes pings, as a busy machine would make it look crashed.
pub const SETUPS: [(Persona, &[&str]); 6] = [
    (Persona::Neovim, &["redlineReview", "redlineWrite"]),
    (Persona::Neovim, &["redlineReview", "redlineWrite"]),
    (Persona::Neovim, &[]),
    (Persona::Helix, &[]),
    (Persona::VsCode, &["redlineReview"]),
    (Persona::Zed, &[]),
];

pub struct Window {
    pub client: Editor,
    pub plugin: &'static [&'static str],
    /// The line ending in its buffers.
    pub ending: &'static str,
    /// The earlier texts of each buffer.
    pub undo_steps: BTreeMap<Name, Vec<Text>>,
    /// The open reviews, by id.
    pub views: BTreeMap<String, View>,
    /// Every message so far.
    pub messages: Vec<String>,
    /// Whether its server and it have had all of each other's notifications.
    pub is_settled: bool,
}

impl Window {
    pub fn has_plugin(&self) -> bool {
        !self.plugin.is_empty()
    }

    pub fn has_clash(&self, name: Name) -> bool {
        self.client.text(name).contains(MARKERS[0])
    }

    pub fn text(&self, name: Name) -> Checked<Text> {
        Text::parse_with(&self.client.text(name), self.ending)
    }
}

/// The files that a message tells its reader to save.
pub fn advised_saves(message: &str) -> Vec<Name> {
    let sentences = message.lines().flat_map(|line| line.split(". "));
    let advice: String = sentences
        .filter(|sentence| sentence.starts_with("Save ") || sentence.contains("is in the editor, but"))
        .collect();
    NAMES.into_iter().filter(|name| advice.contains(name)).collect()
}

pub fn start_client(project: &Project, persona: Persona, plugin: &[&str]) -> Editor {
    let mut client = Editor::start_with(project, persona, |params| {
        params["capabilities"]["experimental"] = plugin.iter().map(|name| (*name, true)).collect();
        params["initializationOptions"] = json!({ "review": "auto" });
    });
    client.holds_edits = true;
    client.open(NOTES);
    client
}

pub fn reload_as(client: &mut Editor, name: Name, text: &str) {
    if client.persona == Persona::Neovim {
        client.close(name);
        client.open_as(name, text);
    } else {
        client.retype(name, text);
    }
}

/// Whether the file at `path` is as the `params` of a `redline/write` say.
pub fn finds_disk_as_said(path: &Path, params: &Value) -> bool {
    let found = path.metadata().ok().map(|file| {
        let time = file.modified().unwrap().duration_since(UNIX_EPOCH).unwrap();
        json!({ "size": file.len(), "seconds": time.as_secs(), "nanoseconds": time.subsec_nanos() })
    });
    json!(found) == params["disk"]
}

impl World {
    pub fn running(&self) -> Vec<usize> {
        (0..self.windows.len()).filter(|editor| self.windows[*editor].is_some()).collect()
    }

    pub fn window(&mut self, editor: usize) -> &mut Window {
        self.windows[editor].as_mut().unwrap()
    }

    /// The client, for sending something.
    pub fn client(&mut self, editor: usize) -> &mut Editor {
        let window = self.window(editor);
        window.is_settled = false;
        &mut window.client
    }

    pub fn start_editor(&mut self, editor: usize) -> Checked {
        let (persona, plugin) = self.pick(SETUPS).unwrap();
        self.log(format!("editor {editor} starts: {persona:?} {plugin:?}"));
        let client = start_client(&self.project, persona, plugin);
        let (undo_steps, views, messages, is_settled) = Default::default();
        let ending = if persona == Persona::Zed { "\n" } else { self.ending };
        self.windows[editor] =
            Some(Window { client, plugin, ending, undo_steps, views, messages, is_settled });
        self.settle()
    }

    pub fn request(&mut self, editor: usize, method: &str, params: Value) -> Checked<Value> {
        let id = self.client(editor).begin(method, params);
        self.response(editor, id)
    }

    /// Returns the outcome, also of a failure.
    pub fn command(&mut self, editor: usize, command: &str, arguments: Value) -> Checked<Value> {
        let id = self.client(editor).begin_command(command, arguments);
        let mut response = self.response(editor, id)?;
        ensure!(
            response["error"].is_null() || response["error"]["data"].is_object(),
            Protocol,
            "{command} failed with no outcome: {}",
            response["error"]["message"]
        );
        Ok(if response["error"].is_null() {
            response["result"].take()
        } else {
            response["error"]["data"].take()
        })
    }

    fn response(&mut self, editor: usize, id: u64) -> Checked<Value> {
        self.wait("a response to the editor", |world| world.window(editor).client.try_response(id))
    }

    /// Returns once each server has read all that its editor has sent.
    pub fn settle(&mut self) -> Checked {
        self.serve_editors()?;
        while let Some(editor) = self.running().into_iter().find(|editor| !self.window(*editor).is_settled) {
            let id = self.client(editor).begin("textDocument/hover", json!({}));
            self.window(editor).is_settled = true;
            self.response(editor, id)?;
        }
        self.observe_disk()
    }

    pub fn serve_editor(&mut self, editor: usize) -> Checked {
        while self.window(editor).client.poll() {
            let client = &mut self.window(editor).client;
            if let Some(message) = client.messages.pop() {
                self.show_message(editor, message)?;
            } else if let Some(message) = client.try_question().or(client.notifications.pop()) {
                self.serve(editor, &message)?;
            } else {
                self.take_shown_files(editor)?;
            }
        }
        Ok(())
    }

    /// After a verdict in a diff, redline puts the editor on the target, which opens that.
    fn take_shown_files(&mut self, editor: usize) -> Checked {
        for name in NAMES {
            if self.window(editor).client.is_open(name) && !self.files.buffers.contains_key(&(name, editor)) {
                self.observe_disk()?;
                self.note(format!("redline opens {name} in editor {editor}"));
                self.window(editor).is_settled = false;
                self.set_loaded(editor, name);
            }
        }
        Ok(())
    }

    fn serve(&mut self, editor: usize, message: &Value) -> Checked {
        let params = &message["params"];
        let named: Vec<Name> =
            params["uris"].as_array().into_iter().flatten().filter_map(|uri| self.name_of(uri)).collect();
        match message["method"].as_str().unwrap() {
            "workspace/applyEdit" => self.apply_edit(editor, message)?,
            "redline/write" => self.write_for_redline(editor, message)?,
            "redline/save" => named.into_iter().try_for_each(|name| self.save_for_redline(editor, name))?,
            "redline/reload" => {
                self.observe_disk()?;
                named.into_iter().for_each(|name| self.reload_if_clean(editor, name));
            }
            "redline/review" if params["isUnasked"] == true => {
                self.client(editor).answer(message, json!({ "verdict": "later" }))
            }
            "redline/review" => self.show_offer(editor, message),
            "redline/status" => self.close_ended_offers(editor, params),
            "window/showMessageRequest" => self.window(editor).client.answer(message, Value::Null),
            _ => {}
        }
        Ok(())
    }

    pub fn name_of(&self, uri: &Value) -> Option<Name> {
        NAMES.into_iter().find(|name| self.project.path(name) == path_of(uri))
    }

    fn show_message(&mut self, editor: usize, message: String) -> Checked {
        self.note(format!("editor {editor} shows {message:?}"));
        for name in advised_saves(&message) {
            self.observe_disk()?;
            if !self.permitted.is_empty() && self.window(editor).client.is_open(name) {
                self.take_buffer_edit(editor, name)?;
            }
            self.files.check_save(name, editor)?;
        }
        self.window(editor).messages.push(message);
        Ok(())
    }

    /// The record of a buffer, which already has `text`.
    pub fn set_buffer(&mut self, editor: usize, name: Name, text: Text) {
        let before = std::mem::replace(&mut self.files.buffers.get_mut(&(name, editor)).unwrap().text, text);
        self.window(editor).undo_steps.entry(name).or_default().push(before);
        self.record();
    }

    /// The record of a buffer that was just read from the disk or written to it.
    pub fn set_loaded(&mut self, editor: usize, name: Name) {
        let text = self.window(editor).text(name).unwrap();
        self.files.buffers.insert((name, editor), Buffer { text, ..Buffer::new(self.files.on_disk(name)) });
        self.record();
    }

    pub fn save(&mut self, editor: usize, name: Name) {
        let text = self.files.buffers[&(name, editor)].text.clone();
        self.project.write(name, text.spelled(self.ending));
        self.client(editor).report_save(name);
        self.files.disk.insert(name, text);
        self.set_loaded(editor, name);
    }

    pub fn reload(&mut self, editor: usize, name: Name) {
        let text = self.files.on_disk(name).spelled(self.window(editor).ending);
        reload_as(self.client(editor), name, &text);
        let before = self.files.buffers[&(name, editor)].text.clone();
        self.window(editor).undo_steps.entry(name).or_default().push(before);
        self.set_loaded(editor, name);
    }

    pub fn reload_if_clean(&mut self, editor: usize, name: Name) {
        let buffer = self.files.buffers.get(&(name, editor)).filter(|buffer| !buffer.is_modified());
        if buffer.zip(self.files.disk.get(name)).is_some_and(|(buffer, disk)| buffer.text != *disk) {
            self.note(format!("editor {editor} reloads {name}"));
            self.reload(editor, name);
        }
    }

    /// VS Code and Zed do so soon after the disk changes, but something else may come first.
    pub fn reload_by_themselves(&mut self) -> Checked {
        for editor in self.running() {
            if matches!(self.window(editor).client.persona, Persona::VsCode | Persona::Zed) && !self.one_in(3)
            {
                NAMES.into_iter().for_each(|name| self.reload_if_clean(editor, name));
            }
        }
        self.settle()
    }
}
