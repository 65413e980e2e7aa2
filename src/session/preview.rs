//! Review in the editor's own preview of a `WorkspaceEdit`, where the verdict and the commit are one step.

use std::sync::Arc;

use super::landing::Seen;
use super::outcome::Done;
use super::{Editor, Outcome, Placed, Plan, Sending, Session, Ticket, off_thread};
use crate::failure::Result;
use crate::review::account::Account;
use crate::review::{Proposal, Taken, Verdict};
use crate::text::endings::to_lf;

impl Session {
    /// Shows `ticket`, and ends it by what the documents then hold. The caller queues previews.
    pub async fn preview(self: &Arc<Self>, ticket: &Arc<Ticket>) {
        let Some(editor) = self.editor.as_deref() else { return };
        while let Some(plan) = ticket.plan() {
            let fitted = |files: Vec<Placed>| {
                files.into_iter().map(|file| Ok(editor.fit(file)?.0)).collect::<Result<Vec<_>>>()
            };
            let files = match self.rebase_all(&plan.order, &plan.files).await.and_then(fitted) {
                Ok(files) => files,
                Err(failure) => {
                    self.fail(ticket, failure);
                    return;
                }
            };
            let label = [plan.proposal.headline()]
                .iter()
                .chain(&plan.proposal.notes)
                .cloned()
                .collect::<Vec<_>>()
                .join(" ");
            let (answer, seen) = self.send_and_watch(editor, &files, Sending::ForPreview, &label).await;
            match answer {
                Ok(()) => return self.conclude_preview(editor, ticket, &plan, files, seen).await,
                // The editor refuses a preview whose file changed, in the same words as a Discard.
                Err(_) if seen.iter().any(|seen| matches!(seen, Seen::Other(_))) => {}
                Err(_) => return self.decide(ticket, Verdict::Reject { reason: None }),
            }
        }
    }

    async fn conclude_preview(
        self: &Arc<Self>,
        editor: &dyn Editor,
        ticket: &Arc<Ticket>,
        plan: &Plan,
        files: Vec<Placed>,
        seen: Vec<Seen>,
    ) {
        let mut done = Done::default();
        let taken = files.iter().zip(seen).map(|(file, seen)| match seen {
            Seen::Landed => Taken::Whole,
            Seen::Unchanged => Taken::Nothing,
            Seen::Other(text) => file.change.taken_as(&to_lf(&text)),
            Seen::Unseen => {
                done.notes.push(self.note_unseen(file));
                Taken::Whole
            }
        });
        let taken: Vec<Taken> = taken.collect();
        let changes = files.iter().map(|file| file.change.clone()).collect();
        let proposal = Proposal {
            changes,
            id: ticket.id.clone(),
            title: ticket.title.clone(),
            notes: plan.proposal.notes.clone(),
        };
        let shown = Plan { order: plan.order.clone(), proposal, files, replacements: plan.replacements };
        done.in_editor = super::commit::accepted(&shown, taken.clone());
        if ticket.take_plan().is_none() {
            return self.take_back(editor, ticket, &done.in_editor).await;
        }
        self.finish(ticket, async move {
            let outcome = off_thread(move || match done.in_editor.clone() {
                accepted if accepted.is_empty() => Outcome::rejected(&shown, None),
                accepted => {
                    Outcome::applied(&shown, &accepted, done, &Account::new(&shown.proposal, &taken), None)
                }
            });
            outcome.await.unwrap_or_else(Outcome::failed)
        });
    }

    /// A preview cannot be closed from here, so one that was withdrawn meanwhile can still be applied.
    async fn take_back(self: &Arc<Self>, editor: &dyn Editor, ticket: &Ticket, applied: &[Placed]) {
        if ticket.outcome().await.status == super::Status::Applied {
            return;
        }
        let inverse = |file: &Placed| {
            let loaded = self.load_open(&file.place.target).ok()??;
            let back = crate::text::rebase::rebase(
                &file.change.new_text(),
                &file.change.edits.inverse(&file.change.old),
                loaded.text.as_deref()?,
            )
            .ok()?;
            Some(loaded.with_edits(back.edits))
        };
        let reverted = self
            .land(editor, applied.iter().filter_map(inverse).collect(), "Take back a withdrawn edit")
            .await
            .landed
            .len();
        let what =
            if reverted == applied.len() { "was taken back" } else { "is still in the editor: undo it" };
        editor.tell(&format!("That preview had been withdrawn, and its edit {what}."));
    }
}
