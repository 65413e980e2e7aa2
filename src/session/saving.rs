//! Agents read and test from disk, so an edit to a buffer is only half done until it is saved.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{Outcome, Placed, Session, off_thread};
use crate::change::rebase::rebase;
use crate::control::Control;
use crate::text::endings::same_lines;
use crate::text::words::listed;
use crate::workspace::disk;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Saving {
    Saved,
    /// Saved after more changes to the same lines, by hand or by a formatter.
    SavedChanged,
    Unsaved,
    /// Undone, or closed without saving.
    Dropped,
}

#[derive(PartialEq, Eq)]
enum Trace {
    Whole,
    Altered,
    None,
}

/// How much of the edit `text` has.
fn trace(file: &Placed, text: &str) -> Trace {
    let change = &file.change;
    match rebase(&change.old, &change.edits, text) {
        Ok(left) if left.edits.is_empty() => Trace::Whole,
        _ if *change.old != text && same_lines(&change.new_text(), text) => Trace::Whole,
        Ok(left) if !left.partly_there => Trace::None,
        _ => Trace::Altered,
    }
}

impl Session {
    fn saving(&self, file: &Placed) -> Saving {
        let buffer = self.buffers.get(file.path());
        let on_disk = disk::read(file.path(), "", None)
            .map(|stored| stored.map_or(Trace::None, |stored| trace(file, &stored.text)));
        let edited_at = file.place.buffer.as_ref().map_or(0, |buffer| buffer.revision);
        let was_saved = buffer.as_ref().is_none_or(|buffer| buffer.saved_revision > edited_at);
        match on_disk {
            Ok(Trace::Whole) => Saving::Saved,
            _ if !was_saved => Saving::Unsaved,
            Ok(Trace::None) if buffer.is_some() && self.buffer_has(file) => Saving::Unsaved,
            Ok(Trace::None) => Saving::Dropped,
            Ok(Trace::Altered) if buffer.is_some() && self.has_unsaved_text(file.path()) => Saving::Unsaved,
            Ok(Trace::Altered) => Saving::SavedChanged,
            // In a legacy encoding, only the editor's report of the save tells.
            Err(_) if buffer.is_some() => Saving::Saved,
            Err(_) => Saving::Unsaved,
        }
    }

    fn buffer_has(&self, file: &Placed) -> bool {
        self.buffers
            .get(file.path())
            .and_then(|buffer| buffer.text("").ok())
            .is_some_and(|text| trace(file, &text) != Trace::None)
    }

    /// Whether an editor holds the edit and the disk does not.
    pub(super) fn still_unsaved(&self, outcome: &Outcome) -> bool {
        outcome.in_editor.iter().any(|file| self.saving(file) == Saving::Unsaved && self.buffer_has(file))
    }

    /// Waits until the disk has the edit, or `until`, and tells `outcome`. With no `until`, the person
    /// made the call and knows when to save.
    pub(super) async fn await_save(
        self: &Arc<Self>,
        outcome: &mut Outcome,
        until: Option<Instant>,
        control: &Control,
    ) {
        let Some(until) = until else {
            return outcome.llm_content.push_str(" It is in the editor and not saved yet.");
        };
        let names = listed(outcome.in_editor.iter().map(|file| &file.change.name), outcome.in_editor.len());
        control.report(format!("Accepted; waiting for {names} to be saved"));
        let mut saves = self.buffers.watch_saves();
        let mut is_last_look = false;
        let saving = loop {
            self.await_reopening().await;
            let (session, files) = (self.clone(), outcome.in_editor.clone());
            let worst = move || {
                files
                    .iter()
                    .map(|file| session.saving(file))
                    .max_by_key(|saving| (*saving == Saving::Unsaved, *saving))
            };
            match off_thread(worst).await.ok().flatten().unwrap_or(Saving::Unsaved) {
                Saving::Unsaved if !is_last_look => {}
                saving => break saving,
            }
            // An editor that is not attached to the file saves without telling us.
            tokio::select! {
                _ = saves.changed() => {}
                () = tokio::time::sleep(Duration::from_millis(500)) => {}
                () = tokio::time::sleep_until(until) => is_last_look = true,
                () = self.desk.closed() => is_last_look = true,
            }
        };
        outcome.saved = saving <= Saving::SavedChanged;
        match saving {
            Saving::Saved => outcome.llm_content.push_str("\nIt is saved to disk."),
            Saving::SavedChanged => {
                outcome.add_note(format!("{names} changed further before it was saved. Read it again."))
            }
            Saving::Unsaved => {
                outcome.add_note(format!(
                    "The edit is in the editor, but {names} is not saved, so the disk still has the old text. Do not repeat the edit: ask the person to save before you build or test."
                ));
                self.editor
                    .iter()
                    .for_each(|editor| editor.tell(&format!("Save {names}: its edit is not on disk yet.")));
            }
            Saving::Dropped => {
                outcome.known.clear();
                outcome.add_note(format!("The person then undid the edit or closed {names} without saving, so the disk does not have it. Read it again."));
            }
        }
    }
}
