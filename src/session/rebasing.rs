//! Brings reviewed edits up to date with what happened to their files during the review.

use std::sync::Arc;

use super::plan::place_of;
use super::{Order, Placed, Session, off_thread};
use crate::change::rebase::rebase;
use crate::failure::{Code, Result};
use crate::limits;
use crate::workspace::guard::{Access, Guard};

impl Session {
    /// `files` carried over to their current texts, less those that have the change already.
    pub(super) async fn rebase_all(
        self: &Arc<Self>,
        order: &Arc<Order>,
        files: &[Placed],
    ) -> Result<Vec<Placed>> {
        self.await_reopening().await;
        let (session, order, files) = (self.clone(), order.clone(), files.to_vec());
        off_thread(move || {
            let guard = Guard::new(Access::Edit);
            let rebased = files
                .iter()
                .filter_map(|file| session.rebase_one(&guard, &order, file).transpose())
                .collect::<Result<Vec<_>>>()?;
            if rebased.is_empty() {
                return Err(Code::NoChange.because(format!(
                    "{} got the same change during the review. There is nothing left to do.",
                    place_of(&files)
                )));
            }
            Ok(rebased)
        })
        .await?
    }

    fn rebase_one(&self, guard: &Guard, order: &Order, file: &Placed) -> Result<Option<Placed>> {
        let (change, target) = (&file.change, &file.place.target);
        let conflict = |what: &str| {
            Code::Conflict.because(format!(
                "{} {what} during the review, so nothing changed. Read it again and redo the edit.",
                change.name
            ))
        };
        guard.vet_again(target)?;
        let encoding =
            if file.place.buffer.is_some() { order.job.encoding } else { Some(file.place.format.encoding) };
        let loaded = self.load(target.clone(), encoding)?;
        let current = match loaded.text.as_deref() {
            None if !change.old.is_empty() => return Err(conflict("was removed")),
            Some(text) if change.is_new() && !text.is_empty() && text != change.new_text() => {
                return Err(conflict("was created by someone else"));
            }
            text => text.unwrap_or_default(),
        };
        let edits = rebase(&change.old, &change.edits, current)
            .map_err(|clash| conflict(&format!("was changed at line {} too", clash.line)))?
            .edits;
        if edits.is_empty() && loaded.text.is_some() {
            return Ok(None);
        }
        if edits.result_len(current.len()) > limits::FILE_BYTES {
            return Err(limits::file_too_large(&change.name));
        }
        loaded.check_holds(&edits, order.job.encoding)?;
        // The same text keeps its change, whose diff is known.
        Ok(Some(if current == *change.old && change.is_new() == loaded.text.is_none() {
            Placed { place: loaded.place, change: change.clone() }
        } else {
            loaded.with_edits(edits)
        }))
    }
}
