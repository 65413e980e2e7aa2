//! Puts approved edits where they belong: in the editor for an open file, else on disk.

use std::sync::Arc;

use super::landing::keeps_changing;
use super::outcome::Done;
use super::place::differs_from_disk;
use super::plan::place_of;
use super::{
    Approval, Caller, Order, Outcome, Placed, Plan, SMALL_BYTES, Session, off_thread, off_thread_if_large,
    text_bytes,
};
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::review::account::Account;
use crate::review::{Taken, Verdict};
use crate::text::rebase::rebase;
use crate::text::words::listed;
use crate::workspace::guard::{Access, Guard};
use crate::workspace::history;
use crate::workspace::transaction::{self, Receipt, Rewrite, WriteError};

const MOST_ATTEMPTS: usize = 50;

impl From<Failure> for WriteError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// The files of `plan` as the reviewer took them.
pub(super) fn accepted(plan: &Plan, taken: Vec<Taken>) -> Vec<Placed> {
    let file = |(file, taken): (&Placed, Taken)| {
        Some(Placed { place: file.place.clone(), change: file.change.as_taken(taken)? })
    };
    plan.files.iter().zip(taken).filter_map(file).collect()
}

fn paths(files: &[Placed]) -> Vec<std::path::PathBuf> {
    files.iter().map(|file| file.path().into()).collect()
}

/// Has another core make what a large outcome needs, while the commit waits for the disk or the editor.
fn prepare_outcome(plan: &Plan) {
    if text_bytes(&plan.files) >= SMALL_BYTES {
        let (order, changes) = (plan.order.clone(), plan.proposal.changes.clone());
        tokio::task::spawn_blocking(move || {
            let mut wanted = order.request.diff_bytes;
            for change in changes {
                if wanted > 0 {
                    wanted = wanted.saturating_sub(change.diff().blocks.inserted().len());
                }
                if order.request.tracks {
                    change.digests();
                }
            }
        });
    }
}

impl Session {
    /// No one saw this plan, so where a file has changed the tool simply runs again.
    pub(super) async fn commit_unreviewed(self: Arc<Self>, mut plan: Plan, control: Control) -> Outcome {
        prepare_outcome(&plan);
        let committed = async {
            let mut turn = self.turns.take(paths(&plan.files)).await;
            let mut turn_among_processes = None;
            for attempt in 1.. {
                control.check()?;
                match self.commit(&plan.order, plan.files.clone(), plan.replacements).await {
                    Ok(done) => return Ok(done),
                    Err(WriteError::Failed(failure)) => return Err(failure),
                    Err(WriteError::Stale(name)) if attempt == MOST_ATTEMPTS => {
                        return Err(keeps_changing(&name));
                    }
                    Err(WriteError::Stale(_)) => {}
                }
                if turn_among_processes.is_none() && plan.files[0].place.buffer.is_none() {
                    let path = plan.files[0].path().to_path_buf();
                    turn_among_processes = off_thread(move || history::take_turn(&path)).await?;
                }
                let before = paths(&plan.files);
                plan = self.plan_again(plan.order.clone(), plan.proposal.id.clone(), &control).await?;
                if paths(&plan.files) != before {
                    drop((turn, turn_among_processes.take()));
                    turn = self.turns.take(paths(&plan.files)).await;
                }
            }
            unreachable!("the last attempt returns")
        };
        let outcome = match committed.await {
            Ok(done) => {
                let bytes = text_bytes(&plan.files);
                off_thread_if_large(bytes, move || {
                    Outcome::applied(&plan, &plan.files, done, &Account::default(), None)
                })
                .await
            }
            Err(failure) => Err(failure),
        };
        outcome.unwrap_or_else(Outcome::failed)
    }

    pub(super) async fn commit_verdict(self: Arc<Self>, plan: Arc<Plan>, verdict: Verdict) -> Outcome {
        let (taken, reason) = match verdict {
            Verdict::Reject { reason } => return Outcome::rejected(&plan, reason),
            Verdict::Accept { taken, reason } => (taken, reason),
        };
        let own_plan = plan.clone();
        let (account, files) =
            match off_thread(move || (Account::new(&own_plan.proposal, &taken), accepted(&own_plan, taken)))
                .await
            {
                Ok(accounted) => accounted,
                Err(failure) => return Outcome::failed(failure),
            };
        if files.is_empty() {
            return Outcome::rejected(&plan, reason);
        }
        let _turn = self.turns.take(paths(&files)).await;
        let mut committed = Err(WriteError::Stale(String::new()));
        for _ in 0..MOST_ATTEMPTS {
            committed = match self.rebase_all(&plan.order, &files).await {
                Ok(rebased) => {
                    self.commit(&plan.order, rebased, plan.replacements.saturating_sub(account.dropped_edits))
                        .await
                }
                Err(failure) => Err(failure.into()),
            };
            if !matches!(committed, Err(WriteError::Stale(_))) {
                break;
            }
        }
        let outcome = off_thread(move || match committed {
            Ok(done) => Outcome::applied(&plan, &files, done, &account, reason),
            Err(WriteError::Stale(name)) => {
                Outcome::failed_after_review(keeps_changing(&name), &files, &account)
            }
            Err(WriteError::Failed(failure)) => Outcome::failed_after_review(failure, &files, &account),
        });
        outcome.await.unwrap_or_else(Outcome::failed)
    }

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
            Some(text) if change.is_new && !text.is_empty() && text != change.new_text() => {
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
        if edits.result_len(current.len()) > crate::limits::FILE_BYTES {
            return Err(crate::limits::file_too_large(&change.name));
        }
        loaded.check_holds(&edits, order.job.encoding)?;
        // The same text keeps its change, whose diff is known.
        Ok(Some(if current == *change.old && change.is_new == loaded.text.is_none() {
            Placed { place: loaded.place, change: change.clone() }
        } else {
            loaded.with_edits(edits)
        }))
    }

    /// The disk first, as that can be taken back.
    async fn commit(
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
        editor.save(
            &landing
                .landed
                .iter()
                .filter(|file| to_save.iter().any(|path| path == file.path()))
                .cloned()
                .collect::<Vec<_>>(),
        );
        done.in_editor = landing.landed;
        Ok(done)
    }

    /// Writes the closed files, and leaves the rest in `in_editor`. Also names those to save afterwards.
    fn divide_and_write(
        &self,
        order: &Order,
        files: Vec<Placed>,
        summary: &str,
    ) -> Result<(Done, Option<Receipt>, Vec<std::path::PathBuf>), WriteError> {
        let (mut done, mut to_save) = (Done::default(), Vec::new());
        for file in files {
            let goes_there = |editor: &&dyn super::Editor| {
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
                to_save.push(file.path().to_path_buf());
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
            old: Some(file.change.old.as_str()).filter(|_| !file.change.is_new),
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
            || done.on_disk.iter().filter(|file| !file.change.is_new).map(|file| &file.change.name);
        if self.editor.as_ref().is_some_and(|editor| editor.hides_files()) && existing().next().is_some() {
            let names = listed(existing(), existing().count());
            done.notes.push(format!("Written to disk. If the editor has {names} open, reload it there."));
        }
        Ok((done, Some(receipt), to_save))
    }
}
