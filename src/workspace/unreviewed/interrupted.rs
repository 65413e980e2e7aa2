//! Lists an agent's change whose process was killed between writing it and recording it. The undo history has its bytes.

use std::fs;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::recording::Author;
use super::store::Store;
use crate::change::unreviewed::Certainty;
use crate::text::Edits;
use crate::workspace::history::{self, RecordedFile};
use crate::workspace::version::{Difference, Version};
use crate::workspace::{disk, guard, modes, private, transaction};

#[derive(Serialize, Deserialize)]
struct Intent {
    conversation: String,
    history_id: String,
}

/// Later edits to the file are on both sides. `None` where they cannot be told from the change.
fn difference(name: &str, RecordedFile { path, reversal, .. }: &RecordedFile) -> Option<Difference> {
    let (format, bytes) = (reversal.format().ok()?, disk::read_bytes(path, name).ok()?);
    let text = bytes.map(|bytes| format.decode(bytes)).transpose().ok()?;
    let (exists, text) = (text.is_some(), Arc::new(text.unwrap_or_default()));
    let back = match exists {
        true => reversal.edits_over(&text)?,
        false => reversal.edits_to("").ok().filter(|_| reversal.after.is_none())?,
    };
    let mode = reversal.mode.or_else(|| modes::of(path));
    let version = |edits: &Edits| Version::of_text(&text, edits, format, mode);
    Some(Difference {
        name: name.into(),
        before: reversal.existed.then(|| version(&back)),
        after: exists.then(|| version(&Edits::default())),
    })
}

impl Store {
    /// Call it before writing the change of `conversation` that is to have `history_id`. `save` takes the note away.
    pub fn expect_commit(&mut self, conversation: &str, history_id: &str) {
        let intent = Intent { conversation: conversation.into(), history_id: history_id.into() };
        let json = serde_json::to_vec(&intent).expect("strings are valid JSON");
        self.has_intent |= private::write_file(&self.folder.intent(), json).is_ok();
        self.state.last_commit = intent.history_id;
    }

    pub(super) fn record_interrupted(&mut self) {
        let Ok(json) = fs::read(self.folder.intent()) else { return };
        self.has_intent = true;
        let Ok(Intent { conversation, history_id }) = serde_json::from_slice(&json) else { return };
        // The kill may have come just after the recording.
        if history_id == self.state.last_commit {
            return;
        }
        transaction::recover();
        let entries = history::entries(self.root()).unwrap_or_default();
        let entry = entries.iter().find(|entry| entry.id() == history_id && !entry.is_undo());
        let mut differences = Vec::new();
        for file in entry.and_then(|entry| entry.files().ok()).unwrap_or_default() {
            if !file.path.starts_with(self.root()) {
                continue;
            }
            let name = guard::name_in(self.root(), &file.path);
            match difference(&name, &file) {
                Some(difference) => differences.push(difference),
                None => self.note_loss(format!(
                    "redline was killed before it could list an agent's change to {name}. It is {history_id} in `redline undo --list`."
                )),
            }
        }
        self.record(differences, &Author::Agent { conversation, certainty: Certainty::Sure });
        self.state.last_commit = history_id;
    }
}
