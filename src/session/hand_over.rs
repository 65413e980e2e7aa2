//! An accepted edit that its agent writes: the texts for the disk, and the buffers once the agent has written.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::agent_writes::{AgentWrite, BareWrite, Handover, WRITE_PATIENCE, Written};
use super::context::Context;
use super::editor::{Notice, Saving};
use super::landed::difference;
use super::loader::{Loader, Purpose};
use super::plan::Plan;
use super::rebasing::{rebase_file, reload};
use super::snapshot::{FileEdit, place_of};
use super::{commit, merge, new_errors, saving};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::review::Comment;
use crate::tasks::off_thread;
use crate::text::endings::{LfView, to_lf};
use crate::text::lines;
use crate::workspace::baseline::SyncState;
use crate::workspace::disk;
use crate::workspace::kept::KeptDraft;

/// The agent's hook normally reports the write well within this. If it does not, the disk is watched.
const LOOK_PERIOD: Duration = Duration::from_millis(500);
const LONGEST_WATCH: Duration = Duration::from_secs(3600);

/// What the person has had to do with an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scrutiny {
    Unreviewed,
    Accepted,
    Adjusted,
}

/// One accepted file.
struct Handed {
    /// It is made for the true text.
    file: FileEdit,
    write: AgentWrite,
    /// The text that the accepted hunks were made on, where that has some of the person's unsaved text.
    made_on: Option<Arc<String>>,
}

/// `plan` is made for the disk, which is what the agent has read. Fails where the editors stand in its way.
pub fn check(context: &Context, plan: &Plan) -> Result<()> {
    let loader = Loader::new(context, &plan.request.roots, Purpose::Proposing);
    plan.files.iter().try_for_each(|file| match file.change.operation {
        // The review shows a clash with unsaved text, and it can be resolved there.
        Operation::Edit | Operation::Create => reload(&loader, file).map(drop),
        Operation::Delete | Operation::Move { .. } => rebase_file(&loader, file).map(drop),
    })
}

/// With no review in which to resolve a clash, the edit is made for the disk alone, and is merged into the buffer later.
fn rebase_on_disk(context: &Context, plan: &Plan, files: &[FileEdit]) -> Result<Vec<FileEdit>> {
    let loader = Loader::new(context, &plan.request.roots, Purpose::FollowingAgent);
    files.iter().filter_map(|file| rebase_file(&loader, file).transpose()).collect()
}

/// The person's other unsaved text stays out of what the agent writes.
fn for_disk(file: FileEdit) -> Result<Handed> {
    let (target, destination) = (&file.snapshot.target, file.placement.destination.as_ref());
    let mut write = AgentWrite {
        path: target.real().into(),
        destination: destination.map(|to| to.real().into()),
        change: file.change.clone(),
        encoding: file.snapshot.format.encoding.name().into(),
        has_bom: file.snapshot.format.has_bom,
        saved_along: None,
    };
    if file.snapshot.buffer.is_none() {
        return Ok(Handed { file, write, made_on: None });
    }
    let stored = disk::read(target.real(), target.name(), None)?;
    let operation = if stored.is_some() { Operation::Edit } else { Operation::Create };
    let on_disk = stored.map(|stored| stored.text).unwrap_or_default();
    let apart =
        saving::without_unsaved_text(&file.change, &on_disk).map_or_else(|| file.change.clone(), Arc::new);
    write.saved_along = difference(target.name(), &on_disk, &apart.old);
    let edits = LfView::new(&on_disk).rewrite(&to_lf(&apart.new_text()));
    let change = FileChange::new(target.name().into(), operation, on_disk.into(), edits);
    write.change = change.with_bom(file.change.has_bom).into();
    let made_on = write.saved_along.is_some().then(|| apart.old.clone());
    Ok(Handed { file, write, made_on })
}

/// Returns the `accepted` files for their current texts, with what the agent is to write. A task is left to
/// watch for that write.
pub async fn start(
    context: &Arc<Context>,
    plan: &Arc<Plan>,
    accepted: Vec<FileEdit>,
    scrutiny: Scrutiny,
    comments: &mut [Comment],
) -> Result<(Vec<FileEdit>, Vec<BareWrite>)> {
    let _locks = context.locks.lock(accepted.iter().map(|file| file.path().into()).collect()).await;
    // An agent may send several edits at once, and each must be made for the text that the last one leaves.
    let is_ours = |path: &PathBuf| accepted.iter().any(|file| path == file.path() || path == file.new_path());
    for earlier in context.handovers.all() {
        if earlier.writes.iter().any(|write| is_ours(&write.path) || write.destination.iter().any(is_ours)) {
            earlier.wait_for_write().await;
        }
    }
    let is_reviewed = scrutiny != Scrutiny::Unreviewed;
    let (own_context, own_plan) = (context.clone(), plan.clone());
    let handed = off_thread(move || {
        let rebase = if is_reviewed { commit::rebase_all } else { rebase_on_disk };
        let files = rebase(&own_context, &own_plan, &accepted)?;
        if files.is_empty() {
            return Err(commit::already_made(&place_of(&accepted)));
        }
        new_errors::before_edit(&own_context, &own_plan.request, &files);
        files.into_iter().map(for_disk).collect::<Result<Vec<_>>>()
    })
    .await??;
    // The reviewer's line numbers count unsaved lines, which the agent will not find.
    for Comment { name, line, line_text, .. } in comments {
        let written = handed.iter().map(|handed| &handed.write.change).find(|change| change.name == *name);
        if let Some((change, quote)) = written.zip(line_text.as_ref()) {
            *line = lines::nearest_like(&change.new_text(), quote, *line);
        }
    }
    let kept = KeptDraft::new(
        handed[0].file.snapshot.target.root().into(),
        &format!("{}-accepted", plan.proposal.id),
    );
    if scrutiny == Scrutiny::Adjusted {
        let mut diff = String::new();
        handed.iter().for_each(|handed| handed.file.change.write_patch(&mut diff, usize::MAX));
        kept.set(Some(&diff));
    }
    for Handed { file, write, .. } in &handed {
        context.note_overwritten(file, &write.change.old);
    }
    let (files, writes): (_, Vec<_>) = handed.iter().map(|it| (it.file.clone(), it.write.clone())).unzip();
    let bare = writes.iter().map(AgentWrite::bare).collect();
    let handover = context.handovers.add(plan.proposal.id.clone(), writes);
    tokio::spawn(follow(context.clone(), handover, handed, is_reviewed.then_some(kept)));
    Ok((files, bare))
}

/// `kept` is for an edit that the person has reviewed. They are told if that one is not written as they accepted it.
async fn follow(
    context: Arc<Context>,
    handover: Arc<Handover>,
    handed: Vec<Handed>,
    kept: Option<KeptDraft>,
) {
    let Some(editor) = context.editor.as_deref() else { return };
    let place = place_of(&Vec::from_iter(handed.iter().map(|handed| handed.file.clone())));
    let tell = |written| {
        if let Some(kept) = &kept {
            editor.tell(Notice::NotAsAccepted { place: place.clone(), written, kept: kept.announce() });
        }
    };
    let mut is_overdue = false;
    let written = loop {
        let period = LOOK_PERIOD.max(handover.at.elapsed() / 20);
        handover.wait_for(Instant::now() + period, |progress| progress.written.is_some()).await;
        if let Some(written) = handover.progress.borrow().written {
            break written;
        }
        let own = handover.clone();
        if off_thread(move || own.writes.iter().all(AgentWrite::is_done)).await == Ok(true) {
            handover.conclude(Written::AsAccepted);
        } else if handover.at.elapsed() > LONGEST_WATCH {
            handover.conclude(Written::NotAtAll);
        } else if handover.at.elapsed() > WRITE_PATIENCE && !std::mem::replace(&mut is_overdue, true) {
            tell(None);
        }
    };
    match written {
        Written::AsAccepted => kept.iter().for_each(|kept| kept.set(None)),
        Written::NotAtAll if is_overdue => {}
        _ => tell(Some(written)),
    }
    if written != Written::NotAtAll {
        let saved = handover.saved.lock().unwrap().clone();
        for mut handed in handed {
            handed.made_on.take_if(|_| saved.iter().any(|saved| saved.path == handed.write.path));
            show(&context, &handed).await;
        }
    }
    handover.progress.send_modify(|progress| progress.is_shown = true);
}

/// Brings the written text into the file's buffer.
async fn show(context: &Arc<Context>, Handed { file, write, made_on }: &Handed) {
    let (Some(editor), Some(buffer)) = (context.editor.as_deref(), context.buffers.checked(file.path()))
    else {
        return;
    };
    let name = write.change.name.clone();
    if let Some(to) = &file.placement.destination {
        return editor.follow_move(&buffer, to.written());
    }
    match buffer.sync_state() {
        SyncState::OutOfDate => editor.reload(&buffer),
        SyncState::Diverged => {
            let root = file.snapshot.target.root();
            match merge::merge_disk_change(context, root, &buffer.path, made_on.clone()).await {
                Ok(None) if editor.saving() == Saving::GivenText => {}
                Ok(clash_line) => editor.tell(Notice::Merged { name, clash_line }),
                // The buffer stays marked, with the code action that merges it.
                Err(failure) if failure.code == Code::NoChange => {}
                Err(failure) => tracing::warn!(name, code = %failure.code, "cannot merge an agent's write"),
            }
        }
        SyncState::Clean | SyncState::Unsaved => {}
    }
}
