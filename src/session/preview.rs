//! Review in the editor's own preview of a `WorkspaceEdit`, where the verdict and the commit are one step.

use std::sync::Arc;

use super::landing::Seen;
use super::outcome::Done;
use super::{Editor, Outcome, Placed, Plan, Sending, Session, Ticket, off_thread};
use crate::change::rebase::rebase;
use crate::failure::Result;
use crate::review::summary::ReviewSummary;
use crate::review::{Proposal, Taken, Verdict};

/// The hunks that the document got. Any other change in it is the person's own typing.
fn ticked((file, seen): (&Placed, Seen)) -> Taken {
    let text = match seen {
        Seen::Landed | Seen::Unseen => return Taken::Whole,
        Seen::Unchanged => return Taken::Nothing,
        Seen::Other(text) => text,
    };
    let (old, diff) = (&file.change.old, file.change.diff());
    let is_there = |index| {
        rebase(old, &diff.only(|other| other == index), &text).is_ok_and(|left| left.edits.is_empty())
    };
    match diff.subset_giving(old, &text).unwrap_or_else(|| diff.only(is_there)) {
        edits if edits.is_empty() => Taken::Nothing,
        edits if edits == diff.blocks => Taken::Whole,
        edits => Taken::Edits(edits),
    }
}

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
            let has_changed = seen.iter().any(|seen| matches!(seen, Seen::Other(_)));
            let unseen = files.iter().zip(&seen).filter(|(_, seen)| matches!(seen, Seen::Unseen));
            let notes = unseen.map(|(file, _)| self.note_unseen(file)).collect();
            let sent = files.clone();
            let taken = match off_thread(move || sent.iter().zip(seen).map(ticked).collect::<Vec<_>>()).await
            {
                Ok(taken) => taken,
                Err(failure) => return self.fail(ticket, failure),
            };
            if answer.is_ok() && taken.iter().any(|taken| *taken != Taken::Nothing) {
                return self.conclude_preview(editor, ticket, &plan, files, taken, notes).await;
            }
            // An editor passes over a preview whose file changed in the same words as a Discard, so that is shown again.
            if !has_changed {
                return self.decide(ticket, Verdict::Reject { reason: None });
            }
        }
    }

    async fn conclude_preview(
        self: &Arc<Self>,
        editor: &dyn Editor,
        ticket: &Arc<Ticket>,
        plan: &Plan,
        files: Vec<Placed>,
        taken: Vec<Taken>,
        notes: Vec<String>,
    ) {
        let mut done = Done { notes, ..Done::default() };
        let changes = files.iter().map(|file| file.change.clone()).collect();
        let proposal = Proposal {
            changes,
            id: ticket.id.clone(),
            title: ticket.title.clone(),
            notes: plan.proposal.notes.clone(),
        };
        let shown = Plan { order: plan.order.clone(), proposal, files, replacements: plan.replacements };
        done.in_editor = super::approved::accepted(&shown, taken.clone());
        if ticket.take_plan().is_none() {
            return self.take_back(editor, ticket, &done.in_editor).await;
        }
        self.finish(ticket, async move {
            let account = move || {
                let accepted = done.in_editor.clone();
                Outcome::applied(&shown, &accepted, done, &ReviewSummary::new(&shown.proposal, &taken), None)
            };
            let outcome = off_thread(account);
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
            let back = rebase(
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
