//! Takes a plan and its verdict to a report.

use std::sync::Arc;

use super::authorship::Authorship;
use super::commit::Commit;
use super::context::Context;
use super::hand_over::Scrutiny;
use super::landed::{FileVersion, Landed};
use super::plan::{Plan, Work, replacements};
use super::report::{Ending, FileReport, FileState, Note, Report, SaveAdvice};
use super::request::{Approval, Knowledge};
use super::saving::{self, BufferEdit};
use super::seen::known_after;
use super::snapshot::{FileEdit, place_of, text_bytes};
use super::unreviewed_verdict::Deciding;
use super::{hand_over, new_errors, summary};
use crate::control::Control;
use crate::failure::Result;
use crate::review::summary::ReviewSummary;
use crate::review::{Feedback, Taken, Verdict, dropped};
use crate::tasks::{SMALL_BYTES, off_thread, off_thread_if_large};
use crate::tools::Tool;
use crate::workspace::private;

/// A call's report, with what it takes to tell later whether that is still true.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Finished {
    pub report: Report,
    /// Each has the index of its file in the report.
    pub landed: Vec<(usize, Landed)>,
    /// The files as they were when a reviewed commit failed.
    pub failed_on: Vec<FileVersion>,
}

impl<T: Into<Report>> From<T> for Finished {
    fn from(report: T) -> Self {
        Self { report: report.into(), ..Self::default() }
    }
}

/// A plan as the reviewer took it.
pub struct Approved {
    pub plan: Arc<Plan>,
    pub files: Vec<FileEdit>,
    /// The id that the change gets in the undo history.
    pub history_id: String,
    review: Option<ReviewSummary>,
    feedback: Feedback,
    /// It is an agent's, and no person has seen it.
    is_unreviewed: bool,
}

impl Approved {
    pub fn whole(plan: Arc<Plan>) -> Self {
        let is_unreviewed = plan.request.policy.is_unreviewed;
        let (files, history_id) = (plan.files.clone(), private::token());
        Self { plan, files, history_id, review: None, feedback: Feedback::default(), is_unreviewed }
    }

    /// For a waiting proposal that the person lets through unseen.
    pub fn let_through(plan: Arc<Plan>) -> Self {
        Self { is_unreviewed: true, ..Self::whole(plan) }
    }

    /// It is slow where the reviewer has adjusted a large change.
    pub fn new(plan: Arc<Plan>, taken: Vec<Taken>, feedback: Feedback) -> Self {
        let review = ReviewSummary::new(&plan.proposal, &taken);
        let file = |(index, (file, taken)): (usize, (&FileEdit, Taken))| {
            let change = file.change.as_taken(taken)?;
            let first = file.first_change.as_ref().filter(|_| !Arc::ptr_eq(&change, &file.change));
            let in_clash = first.and_then(|first| dropped::count_in_clash(first, &change));
            let replacements =
                file.replacements.saturating_sub(in_clash.unwrap_or_else(|| review.dropped_in(index)));
            Some(FileEdit { replacements, ..file.with_change(change) })
        };
        let files = plan.files.iter().zip(taken).enumerate().filter_map(file).collect();
        Self {
            plan,
            files,
            history_id: private::token(),
            review: Some(review).filter(ReviewSummary::is_modified),
            feedback,
            is_unreviewed: false,
        }
    }

    fn report(&self, ending: Ending) -> Report {
        let Feedback { reason, comments, is_elsewhere } = self.feedback.clone();
        let review = self.review.clone();
        Report {
            review,
            reason,
            comments,
            has_feedback_elsewhere: is_elsewhere,
            is_unreviewed: self.is_unreviewed,
            ..outline(&self.plan, ending)
        }
    }
}

/// A report that says nothing of the files yet.
pub fn outline(plan: &Plan, ending: Ending) -> Report {
    Report {
        id: Some(plan.proposal.id.clone()),
        ending,
        title: plan.proposal.title.clone(),
        place: place_of(&plan.files),
        diff_bytes: plan.request.policy.diff_bytes,
        has_secrets: plan.has_secrets,
        was_modified_before: plan.request.job().is_some_and(|job| job.modified_by_user),
        ..Report::default()
    }
}

/// Adds what `files` change to `report`.
fn describe(mut report: Report, plan: &Plan, files: Vec<FileEdit>) -> Report {
    let most = report.diff_bytes;
    let mut applied = report.files.iter_mut().filter(|file| file.has_edit());
    for file in &files {
        let start = report.diff.len();
        if start <= most && most > 0 {
            file.change.write_patch(&mut report.diff, most);
        }
        applied.next().into_iter().for_each(|file| file.diff = start..report.diff.len());
    }
    report.notes.splice(..0, plan.notes.iter().cloned());
    let action = plan.request.action(&files, plan.idle_matches + replacements(&files));
    let place = place_of(&files);
    Report { action, place, history_summary: summary::of(plan, &files), edits: files, ..report }
}

pub fn dry_run(plan: &Plan) -> Report {
    let history_id = match &plan.request.work {
        Work::Revert { entry, .. } => Some(entry.id().into()),
        _ => None,
    };
    describe(Report { history_id, ..outline(plan, Ending::Proposed) }, plan, plan.files.clone())
}

pub async fn verdict(context: Arc<Context>, plan: Arc<Plan>, verdict: Verdict) -> Result<Finished> {
    super::review::check_moves(&plan, &verdict)?;
    let Verdict { is_accepted, taken, feedback, .. } = verdict;
    if plan.request.is_of_unreviewed() {
        return decide_unreviewed(context, plan, is_accepted.then_some(taken), feedback).await;
    }
    let mut approved = off_thread(move || Approved::new(plan, taken, feedback)).await?;
    if !is_accepted || approved.files.is_empty() {
        // A version with nothing left in it says no more than the rejection.
        approved.review.take_if(|_| approved.files.is_empty());
        return Ok(approved.report(Ending::Rejected).into());
    }
    approval(context, approved, Control::default()).await
}

pub async fn approval(context: Arc<Context>, approved: Approved, control: Control) -> Result<Finished> {
    if !approved.plan.request.policy.applies {
        return verdict_only(&context, approved).await;
    }
    if approved.plan.request.is_of_unreviewed() {
        return decide_unreviewed(context, approved.plan, None, approved.feedback).await;
    }
    let Approved { plan, files, history_id, is_unreviewed, .. } = &approved;
    let Some(begin) = Authorship::needed_for(&plan.request, files, *is_unreviewed, history_id.clone()) else {
        return commit(context, approved, control).await;
    };
    let (authorship, is_unreviewed) = (off_thread(begin).await?, approved.is_unreviewed);
    let caller = approved.plan.request.policy.caller.clone();
    let mut finished = commit(context.clone(), approved, control).await?;
    match authorship {
        Ok(Some(authorship)) => finished.report = authorship.end(&context, finished.report, &caller).await?,
        // A sandbox may keep a caller from the home folder, and its edit must work all the same.
        Err(failure) if is_unreviewed => finished.report.notes.push(Note::Remark(failure.message)),
        _ => {}
    }
    Ok(finished)
}

/// See `Deciding::begin`.
async fn decide_unreviewed(
    context: Arc<Context>,
    plan: Arc<Plan>,
    taken: Option<Vec<Taken>>,
    feedback: Feedback,
) -> Result<Finished> {
    let (own_context, own_plan) = (context.clone(), plan.clone());
    let (deciding, files) = off_thread(move || Deciding::begin(&own_context, &own_plan, taken)).await??;
    let mut finished = match files.is_empty() {
        true => outline(&plan, Ending::Committed).into(),
        false => commit(context, Approved { files, ..Approved::whole(plan) }, Control::default()).await?,
    };
    off_thread(move || {
        deciding.end(&mut finished.report, feedback);
        finished
    })
    .await
}

async fn commit(context: Arc<Context>, approved: Approved, control: Control) -> Result<Finished> {
    prepare_report(&approved);
    let _locks = context.locks.lock(approved.files.iter().map(|file| file.path().into()).collect()).await;
    new_errors::before_edit(&context, &approved.plan.request, &approved.files);
    let commit = Commit::new(
        context.clone(),
        approved.plan.clone(),
        &approved.files,
        approved.history_id.clone(),
        control,
    );
    match commit.run(approved.files.clone()).await {
        Ok(commit) => conclude(&context, approved, commit).await,
        Err(failure) => {
            let (context, report) = (context.clone(), approved.report(Ending::Failed(failure)));
            let versions =
                move || approved.files.iter().map(|file| FileVersion::of(&context, file.path())).collect();
            Ok(Finished { failed_on: off_thread(versions).await?, ..report.into() })
        }
    }
}

async fn verdict_only(context: &Arc<Context>, mut approved: Approved) -> Result<Finished> {
    let scrutiny = match &approved.review {
        _ if approved.is_unreviewed => Scrutiny::Unreviewed,
        Some(review) if review.rewritten > 0 => Scrutiny::Adjusted,
        _ => Scrutiny::Accepted,
    };
    let (files, comments) = (approved.files.clone(), &mut approved.feedback.comments);
    let report = match hand_over::start(context, &approved.plan, files, scrutiny, comments).await {
        Ok((files, writes)) => {
            // The agent's hook makes the entry, once the files are written.
            let history_id = Some(approved.history_id.clone());
            let report = Report { history_id, ..approved.report(Ending::Accepted(writes)) };
            describe(report, &approved.plan, files)
        }
        Err(failure) => approved.report(Ending::Failed(failure)),
    };
    Ok(report.into())
}

/// Computes the diffs and digests of a large report on another thread, while the commit waits for the disk or the editor.
fn prepare_report(approved: &Approved) {
    if text_bytes(&approved.files) >= SMALL_BYTES {
        let policy = &approved.plan.request.policy;
        let (mut wanted, is_tracked) = (policy.diff_bytes, matches!(policy.knowledge, Knowledge::Tracked(_)));
        let changes: Vec<_> = approved.files.iter().map(|file| file.change.clone()).collect();
        tokio::task::spawn_blocking(move || {
            for change in changes {
                if wanted > 0 {
                    wanted = wanted.saturating_sub(change.diff().blocks.inserted().len());
                }
                if is_tracked {
                    change.digests();
                }
            }
        });
    }
}

/// Saves the buffers that `commit` has edited, and reports on every file.
pub async fn conclude(context: &Arc<Context>, approved: Approved, mut commit: Commit) -> Result<Finished> {
    let saved = saving::save(context, &commit.in_editor, &approved.plan.request, &mut commit.notes).await?;
    let history_id = Some(commit.history_id().into());
    let Commit { on_disk, in_editor, failed, notes, .. } = commit;
    let (context, bytes) = (context.clone(), text_bytes(&on_disk) + text_bytes(&in_editor));
    off_thread_if_large(bytes, move || {
        let file_report = |file: &FileEdit, state| FileReport {
            name: file.change.name.clone(),
            operation: file.change.operation.clone(),
            state,
            in_editor: false,
            replacements: file.replacements,
            diff: 0..0,
            saved_along: None,
            changed_since: None,
        };
        let mut rows: Vec<(FileReport, Option<(FileEdit, Landed)>)> = Vec::new();
        for file in on_disk {
            rows.push((file_report(&file, FileState::Saved), Some((file.clone(), Landed::on_disk(&file)))));
        }
        for (file, BufferEdit { landed, saved_along, .. }) in in_editor.into_iter().zip(saved) {
            let report = FileReport {
                in_editor: true,
                saved_along,
                ..file_report(&file, FileState::Unsaved(SaveAdvice::Save))
            };
            rows.push((report, Some((file, landed))));
        }
        rows.extend(
            failed
                .into_iter()
                .map(|(file, failure)| (file_report(&file, FileState::NotApplied(failure)), None)),
        );
        rows.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));

        let mut report = Report { notes, history_id, ..approved.report(Ending::Committed) };
        let (mut made, mut landed) = (Vec::new(), Vec::new());
        for (index, (file, edit)) in rows.into_iter().enumerate() {
            report.files.push(file);
            if let Some((edit, whereabouts)) = edit {
                made.push(edit);
                landed.push((index, whereabouts));
            }
        }
        // A tool that ran again has edited text that `approved` does not have.
        let policy = &approved.plan.request.policy;
        let told = if policy.approval == Approval::Given { &made } else { &approved.files };
        let is_whole = approved.plan.request.job().is_some_and(|job| matches!(job.tool, Tool::Write(_)));
        let was_made =
            |file: &&FileEdit| made.binary_search_by(|made| made.change.name.cmp(&file.change.name)).is_ok();
        report.known = told
            .iter()
            .filter(was_made)
            .filter_map(|file| known_after(file, policy.knowledge, is_whole))
            .collect();
        let mut finished =
            Finished { report: describe(report, &approved.plan, made), landed, failed_on: Vec::new() };
        finished.look_again(&context, |file| file.in_editor);
        finished
    })
    .await
}

impl Finished {
    /// Brings the state of the files that `wanted` picks up to date. It reads the disk, and returns whether a
    /// buffer may yet be saved with its edit.
    pub fn look_again(&mut self, context: &Context, wanted: impl Fn(&FileReport) -> bool) -> bool {
        let mut awaits_save = false;
        for (index, landed) in &mut self.landed {
            let file = &mut self.report.files[*index];
            if wanted(file) {
                let found = landed.find(context);
                awaits_save |= found.may_return || matches!(found.state, FileState::Unsaved(_));
                file.changed_since = found.changed_since;
                file.saved_along.take_if(|_| found.state == FileState::Saved && !found.was_saved);
                self.report.set_state(*index, found.state);
            }
        }
        awaits_save
    }

    /// The size of the texts that it holds.
    pub fn bytes(&self) -> usize {
        self.report.diff.len() + self.landed.iter().map(|(_, landed)| landed.change.old.len()).sum::<usize>()
    }
}
