//! Puts approved edits where they belong: in the editor for an open file, else on disk.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::outcome::Done;
use super::place::differs_from_disk;
use super::plan::place_of;
use super::{Approval, Caller, Editor, Order, Placed, Session, off_thread};
use crate::failure::{Failure, Result};
use crate::text::words::listed;
use crate::workspace::transaction::{self, Receipt, Rewrite, WriteError};

impl From<Failure> for WriteError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub(super) fn paths(files: &[Placed]) -> Vec<PathBuf> {
    files.iter().map(|file| file.path().into()).collect()
}

impl Session {
    /// The disk first, as that can be taken back.
    pub(super) async fn commit(
        self: &Arc<Self>,
        order: &Arc<Order>,
        files: Vec<Placed>,
        replacements: usize,
    ) -> Result<Done, WriteError> {
        if let Some(moved) = files.iter().find(|file| self.has_moved(file)) {
            return Err(WriteError::Stale(moved.change.name.clone()));
        }
        let summary = order.action(&files, replacements).done(&place_of(&files));
        let (session, own_order, label) = (self.clone(), order.clone(), summary.clone());
        let (mut done, receipt, to_save) =
            off_thread(move || session.divide_and_write(&own_order, files, &summary)).await??;
        let Some(editor) = self.editor.as_deref().filter(|_| !done.in_editor.is_empty()) else {
            return Ok(done);
        };

        let mut landing = self.land(editor, std::mem::take(&mut done.in_editor), &label).await;
        if landing.landed.is_empty() {
            let undo = move |receipt: Receipt| {
                receipt.entry().is_some_and(|entry| {
                    entry.prepare("".as_ref()).and_then(|files| entry.undo(&files)).is_ok()
                })
            };
            if off_thread(move || receipt.is_none_or(undo)).await? {
                return Err(landing.failures.swap_remove(0).into());
            }
        }
        done.notes.extend(
            landing.notes.into_iter().chain(landing.failures.into_iter().map(|failure| failure.message)),
        );
        let to_save: Vec<Placed> =
            landing.landed.iter().filter(|file| to_save.contains(file.path())).cloned().collect();
        editor.save(&to_save);
        done.in_editor = landing.landed;
        Ok(done)
    }

    /// Writes the closed files, and leaves the rest in `in_editor`. Also names those to save afterwards.
    fn divide_and_write(
        &self,
        order: &Order,
        files: Vec<Placed>,
        summary: &str,
    ) -> Result<(Done, Option<Receipt>, HashSet<PathBuf>), WriteError> {
        let (mut done, mut to_save) = (Done::default(), HashSet::new());
        for file in files {
            let goes_there = |editor: &&dyn Editor| {
                file.place.buffer.is_some()
                    || (order.request.caller == Caller::Editor && editor.takes_closed(&file))
            };
            let Some(editor) = self.editor.as_deref().filter(goes_there) else {
                done.on_disk.push(file);
                continue;
            };
            // With no acceptance, the person's own unsaved text is not ours to save.
            let is_clean = || {
                file.place
                    .buffer
                    .as_ref()
                    .is_some_and(|buffer| !differs_from_disk(file.path(), buffer, &file.change.old))
            };
            if order.request.approval == Approval::Review
                || (order.request.caller != Caller::Editor && is_clean())
            {
                to_save.insert(file.path().to_path_buf());
            }
            let (file, note) = editor.fit(file)?;
            done.notes.extend(note);
            done.in_editor.push(file);
        }
        if done.on_disk.is_empty() {
            return Ok((done, None, to_save));
        }
        let rewrites = done.on_disk.iter().map(|file| Rewrite {
            path: file.path(),
            name: &file.change.name,
            format: file.place.format,
            old: Some(file.change.old.as_str()).filter(|_| !file.change.is_new()),
            edits: &file.change.edits,
            removes: false,
        });
        let receipt = transaction::commit(&transaction::Change {
            rewrites: rewrites.collect(),
            summary,
            buffers: paths(&done.in_editor),
            undoes: None,
        })?;
        done.notes.extend(receipt.note());
        let existing =
            || done.on_disk.iter().filter(|file| !file.change.is_new()).map(|file| &file.change.name);
        if self.editor.as_ref().is_some_and(|editor| editor.hides_files()) && existing().next().is_some() {
            let names = listed(existing(), existing().count());
            done.notes.push(format!("Written to disk. If the editor has {names} open, reload it there."));
        }
        Ok((done, Some(receipt), to_save))
    }
}
