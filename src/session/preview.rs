//! Review in the editor's own preview of a `WorkspaceEdit`, where the verdict and the commit are one step.

use std::sync::Arc;

use super::apply_in_editor::{self, Observed, Reply};
use super::carry_out::Approved;
use super::commit::{self, Commit};
use super::context::Context;
use super::editor::{Editor, Sending};
use super::plan::Plan;
use super::snapshot::FileEdit;
use crate::change::rebase::rebase;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::review::{Feedback, Taken};
use crate::tasks::off_thread;

pub enum Previewed {
    /// These hunks are in the buffers already.
    Applied(Box<(Approved, Commit)>),
    Discarded,
    /// A file changed meanwhile. The editor then answers as it does for a Discard, so the preview is shown again.
    Outdated,
}

/// The hunks that the document got. Any other change in it is the person's own typing.
fn ticked((file, seen): (&FileEdit, &Observed)) -> Taken {
    let text = match seen {
        Observed::Landed | Observed::Unseen => return Taken::Whole,
        Observed::Unchanged => return Taken::Nothing,
        Observed::Other(text) => text,
    };
    let (old, diff) = (&file.change.old, file.change.diff());
    let is_there =
        |index| rebase(old, &diff.only(|other| other == index), text).is_ok_and(|left| left.edits.is_empty());
    match diff.subset_giving(old, text).unwrap_or_else(|| diff.only(is_there)) {
        edits if edits.is_empty() => Taken::Nothing,
        edits if edits == diff.blocks => Taken::Whole,
        edits => Taken::Edits(edits),
    }
}

/// Shows `plan` once, and reads the verdict from what the documents then hold.
pub async fn show(context: &Arc<Context>, editor: &dyn Editor, plan: Arc<Plan>) -> Result<Previewed> {
    if plan.files.iter().any(|file| file.placement.needs_disk) {
        return Err(Code::Conflict.because("A preview edits buffers, and this change must go to the disk."));
    }
    context.await_reopening().await;
    let (own_context, own_plan) = (context.clone(), plan.clone());
    let files = off_thread(move || commit::rebase_all(&own_context, &own_plan, &own_plan.files)).await??;
    if files.is_empty() {
        return Err(Code::NoChange
            .because("The files got the same change in the meantime. There is nothing left to do."));
    }
    let fitted = |file: FileEdit| editor.fit(file)?.0.for_buffer();
    let plan = Arc::new(plan.with_files(files.into_iter().map(fitted).collect::<Result<_>>()?));
    let label =
        [plan.proposal.headline()].iter().chain(&plan.proposal.notes).cloned().collect::<Vec<_>>().join(" ");
    let (reply, seen) =
        apply_in_editor::apply(context, editor, &plan.files, Sending::ForPreview, &label).await;
    let context = context.clone();
    off_thread(move || {
        let taken: Vec<Taken> = plan.files.iter().zip(&seen).map(ticked).collect();
        if !matches!(reply, Reply::Applied) || taken.iter().all(|taken| *taken == Taken::Nothing) {
            let has_changed = seen.iter().any(|seen| matches!(seen, Observed::Other(_)));
            return if has_changed { Previewed::Outdated } else { Previewed::Discarded };
        }
        let seen: Vec<_> = seen
            .iter()
            .zip(&taken)
            .filter(|(_, taken)| **taken != Taken::Nothing)
            .map(|(seen, _)| matches!(seen, Observed::Unseen))
            .collect();
        let approved = Approved::new(plan.clone(), taken, Feedback::default());
        let mut commit =
            Commit::new(context, plan, &approved.files, approved.history_id.clone(), Control::default());
        approved.files.iter().zip(seen).for_each(|(file, is_unseen)| commit.landed(file.clone(), is_unseen));
        Previewed::Applied((approved, commit).into())
    })
    .await
}
