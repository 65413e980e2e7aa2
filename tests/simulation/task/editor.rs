//! The editor: how it answers redline, and what it does by itself.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{NAMES, Task};
use crate::actors::editor::{SETUPS, finds_disk_as_said, reload_as, start_client};
use crate::oracle::authorship::in_file;
use crate::oracle::files::{Change, Effect, Name};
use crate::oracle::text::{Items, Mark, split_line};
use crate::oracle::view::MARKERS;
use crate::oracle::{Checked, Kind, ensure};
use crate::runner::Simulation;
use crate::support::document::Persona;
use crate::support::editor::{Editor, path_of};

pub struct Window {
    pub client: Editor,
    /// The line ending in its buffers.
    pub ending: &'static str,
    /// What each buffer last read from the disk or wrote to it.
    pub loaded: BTreeMap<Name, Items>,
}

impl Task {
    pub(super) fn start_editor(&mut self) {
        let (persona, plugin) = self.pick(SETUPS).unwrap();
        self.log(format!("the editor starts: {persona:?} {plugin:?}"));
        let ending = if persona == Persona::Zed { "\n" } else { self.ending };
        let client = start_client(&self.project, persona, plugin);
        self.window = Some(Window { client, ending, loaded: BTreeMap::new() });
    }

    pub(super) fn window(&mut self) -> &mut Window {
        self.window.as_mut().unwrap()
    }

    pub(super) fn client(&mut self) -> &mut Editor {
        &mut self.window().client
    }

    pub(super) fn is_open(&self, name: Name) -> bool {
        self.window.as_ref().is_some_and(|window| window.client.is_open(name))
    }

    pub(super) fn open_names(&self) -> Vec<Name> {
        NAMES.into_iter().filter(|name| self.is_open(name)).collect()
    }

    pub(super) fn buffer(&self, name: Name) -> Checked<Items> {
        let window = self.window.as_ref().unwrap();
        ensure!(window.client.is_open(name), Lost, "{name} was closed");
        self.record.read(name, &window.client.text(name), window.ending)
    }

    pub(super) fn is_modified(&self, name: Name) -> Checked<bool> {
        Ok(self.is_open(name) && self.window.as_ref().unwrap().loaded[name] != self.buffer(name)?)
    }

    pub(super) fn request(&mut self, method: &str, params: Value) -> Checked<Value> {
        let id = self.client().begin(method, params);
        self.wait("a response to the editor", |task| task.client().try_response(id))
    }

    /// Returns the whole response.
    pub(super) fn command(&mut self, command: &str, argument: Value) -> Checked<Value> {
        let params = json!({ "command": format!("redline.{command}"), "arguments": [argument] });
        self.request("workspace/executeCommand", params)
    }

    /// Returns once the server has read all that the editor has sent.
    pub(super) fn settle(&mut self) -> Checked {
        if self.window.is_some() {
            self.request("textDocument/hover", json!({}))?;
        }
        Ok(())
    }

    pub(super) fn serve_editor(&mut self) -> Checked {
        while self.window.as_mut().is_some_and(|window| window.client.poll()) {
            let client = self.client();
            if let Some(message) = client.messages.pop() {
                self.note(format!("the editor shows {message:?}"));
            } else if let Some(message) = client.try_question().or(client.notifications.pop()) {
                self.serve(&message)?;
            }
            // redline may have shown a file.
            for name in self.open_names() {
                if !self.window().loaded.contains_key(name) {
                    self.set_loaded(name)?;
                }
            }
        }
        Ok(())
    }

    fn serve(&mut self, message: &Value) -> Checked {
        let params = &message["params"];
        let uris = params["uris"].as_array().into_iter().flatten().chain(params.get("uri"));
        let paths: Vec<_> = uris.map(path_of).collect();
        let mut named = self.open_names();
        named.retain(|name| paths.contains(&self.project.path(name)));
        match (message["method"].as_str().unwrap(), &named[..]) {
            ("workspace/applyEdit", _) => self.client().answer_edit(message),
            ("redline/write", [name]) if finds_disk_as_said(&self.project.path(name), params) => {
                let text = params["text"].as_str().unwrap();
                match self.client().text(name) == text {
                    true => self.client().save(name),
                    false => self.project.write(name, text),
                }
                let items = self.record.read(name, text, self.ending)?;
                self.note(format!("redline has the editor write {name}"));
                self.window().loaded.insert(name, items);
                self.client().answer(message, json!({}));
            }
            ("redline/write", _) => self.client().answer(message, json!({ "error": "It has changed." })),
            ("redline/save", _) => {
                for name in named {
                    if self.read_disk()?.get(name) == self.window().loaded.get(name) {
                        self.note(format!("redline has the editor save {name}"));
                        self.save(name)?;
                    }
                }
            }
            ("redline/reload", _) => named.into_iter().try_for_each(|name| self.reload_if_clean(name))?,
            ("redline/review", _) => self.client().answer(message, json!({ "verdict": "later" })),
            ("window/showMessageRequest", _) => self.client().answer(message, Value::Null),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn set_loaded(&mut self, name: Name) -> Checked {
        let items = self.buffer(name)?;
        self.window().loaded.insert(name, items);
        Ok(())
    }

    pub(super) fn save(&mut self, name: Name) -> Checked {
        self.project.write(name, self.record.text_of(&self.buffer(name)?).spelled(self.ending));
        self.client().report_save(name);
        self.set_loaded(name)
    }

    pub(super) fn close(&mut self, name: Name) {
        self.client().close(name);
        self.window().loaded.remove(name);
    }

    /// The buffer of a file that is gone is closed.
    pub(super) fn reload(&mut self, name: Name) -> Checked {
        let Some(items) = self.read_disk()?.remove(name) else {
            self.close(name);
            return Ok(());
        };
        let text = self.record.text_of(&items).spelled(self.window().ending);
        reload_as(self.client(), name, &text);
        self.set_loaded(name)
    }

    pub(super) fn reload_if_clean(&mut self, name: Name) -> Checked {
        if !self.is_modified(name)? && self.read_disk()?.get(name) != Some(&self.buffer(name)?) {
            self.note(format!("the editor reloads {name}"));
            self.reload(name)?;
        }
        Ok(())
    }

    /// redline merges an agent's change into a buffer with unsaved text a moment after it has recorded that.
    pub(super) fn await_merges(&mut self, written: &Change) -> Checked {
        if self.window.is_none() || written.is_empty() {
            return Ok(());
        }
        // Any such command has the server look at the store.
        self.command("mode", json!({}))?;
        for name in self.open_names() {
            let added =
                |(file, effect): &&(Name, Effect)| *file == name && written.contains(&(name, *effect));
            let due: Vec<Effect> =
                self.record.unreviewed.iter().filter(added).map(|(_, effect)| *effect).collect();
            if !in_file(&self.record.unsaved, name).is_empty() {
                self.wait(&format!("the merge of {due:?} into {name}"), |task| {
                    let is_merged =
                        task.buffer(name).is_ok_and(|items| due.iter().all(|it| it.holds_in(&items)));
                    (is_merged || task.client().text(name).contains(MARKERS[0])).then_some(())
                })?;
                self.resolve_clash(name);
            }
        }
        Ok(())
    }

    /// VS Code and Zed do so soon after the disk changes, but something else may come first.
    pub(super) fn reload_by_itself(&mut self) -> Checked {
        let persona = self.window.as_ref().map(|window| window.client.persona);
        if matches!(persona, Some(Persona::VsCode | Persona::Zed)) && !self.one_in(3) {
            self.open_names().into_iter().try_for_each(|name| self.reload_if_clean(name))?;
        }
        Ok(())
    }

    /// The marks on the lines that redline's diagnostics cover.
    fn marked(&mut self, name: Name) -> BTreeSet<Mark> {
        let (text, diagnostics) = (self.client().text(name), self.client().diagnostics(name));
        let is_marked = |line: &u64| {
            diagnostics.iter().filter(|it| it["code"] == "unreviewed").any(|diagnostic| {
                let [start, end] =
                    ["start", "end"].map(|end| diagnostic["range"][end]["line"].as_u64().unwrap());
                (start..=end).contains(line)
            })
        };
        (0..)
            .zip(text.lines())
            .filter(|(line, _)| is_marked(line))
            .flat_map(|(_, line)| split_line(line).1)
            .collect()
    }

    /// In a buffer with the true text, each line that an agent wrote gets a mark, and a file with no change has none.
    pub(super) fn check_marks(&mut self) -> Checked {
        for name in self.quiet_names().into_iter().filter(|name| self.is_open(name)).collect::<Vec<_>>() {
            if self.record.truth.get(name) != Some(&self.buffer(name)?) {
                continue;
            }
            let unreviewed = in_file(&self.record.unreviewed, name);
            let is_settled = unreviewed.is_empty() && !self.record.moved.contains_key(name);
            let added = unreviewed.iter().filter(|(_, effect)| effect.adds).map(|(_, effect)| effect.item);
            let due: BTreeSet<Mark> = added.map(|item| item.mark).collect();
            let is_right = |task: &mut Self| match is_settled {
                true => task.client().diagnostics(name).iter().all(|it| it["code"] != "unreviewed"),
                false => task.marked(name).is_superset(&due),
            };
            self.wait("", |task| is_right(task).then_some(())).map_err(|fault| match fault.kind {
                Kind::Hang => Kind::NotListed
                    .because(format!("{name} has marks on {:?}, not on {due:?}", self.marked(name))),
                _ => fault,
            })?;
        }
        Ok(())
    }
}
