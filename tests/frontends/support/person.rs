//! What a person does in the scripted editor.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::document::{Document, Persona};
use super::editor::{Editor, uri};

impl Editor {
    /// Opens a file as this editor would load it, unless it is open.
    pub fn open(&mut self, name: impl AsRef<Path>) {
        let path = self.root.join(name);
        if self.is_open(&path) {
            return;
        }
        let bytes = std::fs::read(&path).unwrap_or_default();
        let is_legacy = encoding_rs::Encoding::for_bom(&bytes).is_none() && str::from_utf8(&bytes).is_err();
        let text = if is_legacy { encoding_rs::WINDOWS_1252 } else { encoding_rs::UTF_8 }.decode(&bytes).0;
        self.open_as(
            path,
            &if self.persona == Persona::Zed { text.replace("\r\n", "\n") } else { text.into() },
        );
    }

    pub fn open_as(&mut self, name: impl AsRef<Path>, text: &str) {
        let (path, version) = (self.root.join(name), i64::from(self.persona == Persona::VsCode));
        let sent = if self.persona == Persona::Neovim && text.is_empty() { "\n" } else { text };
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri(&path), "languageId": "text", "version": version, "text": sent } }));
        self.documents.insert(
            path,
            Document { persona: self.persona, encoding: self.encoding.clone(), text: text.into(), version },
        );
    }

    pub fn is_open(&self, name: impl AsRef<Path>) -> bool {
        self.documents.contains_key(&self.root.join(name))
    }

    pub fn document(&self, name: impl AsRef<Path>) -> &Document {
        &self.documents[&self.root.join(name)]
    }

    pub fn text(&self, name: impl AsRef<Path>) -> String {
        self.document(name).text.clone()
    }

    /// Does not report it yet.
    pub fn type_at(&mut self, name: impl AsRef<Path>, bytes: std::ops::Range<usize>, new: &str) {
        let path = self.root.join(name);
        let document = self.documents.get_mut(&path).unwrap();
        let range = json!({ "start": document.position(bytes.start), "end": document.position(bytes.end) });
        self.unsent.entry(path).or_default().push(json!({ "range": range, "text": new }));
        document.text.replace_range(bytes, new);
        document.version += 2;
    }

    /// Replaces the first `old`, and does not report it yet.
    pub fn type_unsent(&mut self, name: impl AsRef<Path>, old: &str, new: &str) {
        let at = self.text(&name).find(old).unwrap_or_else(|| panic!("no {old:?} in {:?}", self.text(&name)));
        self.type_at(name, at..at + old.len(), new);
    }

    pub fn type_over(&mut self, name: impl AsRef<Path>, old: &str, new: &str) {
        self.type_unsent(name, old, new);
        self.flush();
    }

    /// Reports the whole text, as a client with full sync does.
    pub fn retype(&mut self, name: impl AsRef<Path>, text: &str) {
        let path = self.root.join(name);
        let document = self.documents.get_mut(&path).unwrap();
        (document.text, document.version) = (text.into(), document.version + 2);
        self.unsent.insert(path, vec![json!({ "text": text })]);
        self.flush();
    }

    pub fn flush(&mut self) {
        for (path, changes) in std::mem::take(&mut self.unsent) {
            let document = json!({ "uri": uri(&path), "version": self.documents[&path].version });
            self.notify(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": changes }),
            );
        }
    }

    pub fn save(&mut self, name: impl AsRef<Path>) {
        std::fs::write(self.root.join(&name), self.text(&name)).unwrap();
        self.report_save(name);
    }

    pub fn report_save(&mut self, name: impl AsRef<Path>) {
        let (path, text) = (self.root.join(&name), self.text(name));
        self.notify("textDocument/didSave", json!({ "textDocument": { "uri": uri(&path) }, "text": text }));
    }

    pub fn close(&mut self, name: impl AsRef<Path>) {
        let path = self.root.join(name);
        self.documents.remove(&path);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri(&path) } }));
    }

    pub fn diagnostics(&self, name: impl AsRef<Path>) -> &[Value] {
        self.diagnostics.get(&self.root.join(name)).map_or(&[], Vec::as_slice)
    }

    pub fn actions_in(&mut self, name: impl AsRef<Path>, range: Value, context: Value) -> Vec<Value> {
        let params = json!({ "textDocument": { "uri": uri(&self.root.join(name)) }, "range": range, "context": context });
        self.request("textDocument/codeAction", params)["result"].as_array().unwrap().clone()
    }

    /// With the cursor at the start of `at`. It asks as an editor does by itself, which leaves out the way to the panel.
    pub fn actions(&mut self, name: impl AsRef<Path>, at: &str) -> Vec<Value> {
        let start = self.document(&name).range_of(at)["start"].clone();
        self.actions_in(
            name,
            json!({ "start": start, "end": start }),
            json!({ "diagnostics": [], "triggerKind": 2 }),
        )
    }

    /// Picks the action whose title starts with `title`, and returns its command's outcome.
    #[track_caller]
    pub fn pick(&mut self, actions: &[Value], title: &str) -> Value {
        let found = actions.iter().find(|action| action["title"].as_str().unwrap().starts_with(title));
        let mut action = found.unwrap_or_else(|| panic!("no {title:?} in {actions:#?}")).clone();
        if action["command"].is_object() {
            assert!(action["edit"].is_null(), "Zed would not run this command");
            return self.command(
                action["command"]["command"].as_str().unwrap(),
                action["command"]["arguments"].clone(),
            );
        }
        if action["edit"].is_null() {
            action = self.request("codeAction/resolve", action)["result"].take();
        }
        assert!(self.apply(&action["edit"]));
        self.flush();
        Value::Null
    }

    #[track_caller]
    pub fn choose(&mut self, name: impl AsRef<Path>, at: &str, title: &str) -> Value {
        let actions = self.actions(name, at);
        self.pick(&actions, title)
    }

    /// Waits for the next document that the server shows.
    #[track_caller]
    pub fn next_shown(&mut self) -> PathBuf {
        self.until("a shown document", |editor| !editor.shown.is_empty());
        self.shown.remove(0).0
    }
}
