//! How an editor carries out redline's edits and saves, while the person and the shell get in the way.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::editor::finds_disk_as_said;
use super::reviewer::has_mark;
use crate::oracle::files::Buffer;
use crate::oracle::files::{Name, Writer};
use crate::oracle::text::Text;
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::support::document::Persona;
use crate::world::{World, described};

impl World {
    /// Things happen between redline's look at a file and the arrival of its request.
    fn get_in_the_way(&mut self, editor: usize, name: Name, may_type: bool) {
        match self.random.u32(..16) {
            0 | 1 if may_type => {
                let typed = self.type_unsent(editor, name);
                self.note(format!("just before, the person types in {name}: {typed}"));
            }
            2 if self.files.disk.contains_key(name) => {
                let changed = self.change_on_disk(name);
                self.note(format!("just before, the shell {changed}"));
            }
            _ => return,
        }
        self.was_disturbed = true;
    }

    pub fn apply_edit(&mut self, editor: usize, request: &Value) -> Checked {
        self.observe_disk()?;
        let (edit, persona) = (&request["params"]["edit"], self.window(editor).client.persona);
        let changes = edit["documentChanges"].as_array().unwrap().iter();
        let uris = changes.map(|change| change.get("uri").unwrap_or(&change["textDocument"]["uri"]));
        let names: BTreeSet<Name> = uris.filter_map(|uri| self.name_of(uri)).collect();
        for name in &names {
            ensure!(
                self.window(editor).client.is_open(name),
                Protocol,
                "an edit came for {name}, which is closed"
            );
        }
        let target = self.pick(names.iter().copied());
        if let Some(name) = target {
            // Neovim does not check version 0, so no server can guard typing against an edit that is on its way.
            let is_guarded =
                persona != Persona::Neovim || self.window(editor).client.document(name).version > 0;
            self.get_in_the_way(editor, name, is_guarded);
        }
        let refuses = target.is_some() && self.one_in(40);
        self.was_disturbed |= refuses;
        let is_applied = !refuses && self.client(editor).apply(edit);
        if !is_applied {
            self.note(format!("editor {editor} skips an edit of {names:?}"));
            self.count("edits that an editor skipped");
        }
        for name in names.iter().copied() {
            // The files before the one that it skips have their edit.
            if is_applied
                || !refuses
                    && self
                        .window(editor)
                        .text(name)
                        .is_ok_and(|text| text != self.files.buffers[&(name, editor)].text)
            {
                self.take_buffer_edit(editor, name)?;
            }
        }
        if let Some(name) = target.filter(|_| !self.permits_clash && self.one_in(16)) {
            let typed = self.type_unsent(editor, name);
            self.note(format!("just after, the person types in {name}: {typed}"));
            self.was_disturbed = true;
        }
        self.client(editor).answer_applied(request, is_applied);
        Ok(())
    }

    /// The text may be as it was, where the edit takes out again all that a merge brings in.
    pub fn take_buffer_edit(&mut self, editor: usize, name: Name) -> Checked {
        let Buffer { text: before, loaded, .. } = self.files.buffers[&(name, editor)].clone();
        if self.permits_clash && self.window(editor).has_clash(name) {
            let marked = self.window(editor).client.text(name);
            let lost = before
                .items
                .difference(&loaded.items)
                .find(|item| !has_mark(&marked, item.mark) && item.mark.0 == 't');
            ensure!(lost.is_none(), Lost, "the merge of {name} dropped {lost:?}");
            return Ok(());
        }
        let after = self.window(editor).text(name)?;
        if after != before {
            self.note(format!("redline edits {name} in editor {editor}: {}", described(&before, &after)));
            self.count("edits to buffers");
        }
        let mut disks: Vec<Text> =
            self.moments[self.step_start..].iter().map(|files| files.on_disk(name)).collect();
        disks.dedup();
        let own = self.files.check_buffer_edit((name, editor), &after, &disks, &self.permitted)?;
        self.take_effects(own);
        self.files
            .buffers
            .get_mut(&(name, editor))
            .unwrap()
            .catch_up(&after, disks, |effect| self.permitted.contains(&(name, effect)));
        if after != before {
            self.set_buffer(editor, name, after);
        }
        self.record();
        Ok(())
    }

    pub fn write_for_redline(&mut self, editor: usize, request: &Value) -> Checked {
        self.observe_disk()?;
        let (params, name) = (&request["params"], self.name_of(&request["params"]["uri"]).unwrap());
        self.get_in_the_way(editor, name, !self.permits_clash);
        self.client(editor).flush();
        if !finds_disk_as_said(&self.project.path(name), params) {
            self.note(format!("editor {editor} does not write {name}, which has changed"));
            self.client(editor).answer(request, json!({ "error": "The file has changed on disk." }));
            return Ok(());
        }
        let text = params["text"].as_str().unwrap();
        self.take_write(name, Some(text), Writer::Plugin(editor))?;
        match self.client(editor).text(name) == text {
            true => self.client(editor).save(name),
            false => self.project.write(name, text),
        }
        // A buffer with conflict markers is reloaded before the step ends.
        if !self.window(editor).has_clash(name) {
            self.set_loaded(editor, name);
        }
        self.client(editor).answer(request, json!({}));
        Ok(())
    }

    pub fn save_for_redline(&mut self, editor: usize, name: Name) -> Checked {
        self.observe_disk()?;
        let Some(buffer) = self.files.buffers.get(&(name, editor)).cloned() else { return Ok(()) };
        self.note(format!("redline has editor {editor} save {name}"));
        self.files.check_save(name, editor)?;
        self.files.check_no_other_typing(name, Writer::Plugin(editor))?;
        if self.window(editor).plugin.contains(&"redlineWrite") {
            self.take_write(name, Some(&buffer.text.spelled(self.ending)), Writer::Plugin(editor))?;
        } else if ![buffer.loaded, buffer.text].contains(&self.files.on_disk(name)) {
            self.note("the editor refuses, as the file has changed on disk".into());
            return Ok(());
        }
        self.save(editor, name);
        Ok(())
    }
}
