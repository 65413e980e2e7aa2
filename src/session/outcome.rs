//! What the caller hears: the same object at every frontend.

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::place::differs_from_disk;
use super::plan::{place_of, was_seen};
use super::{Order, Placed, Plan, Ticket};
use crate::failure::Failure;
use crate::review::summary::ReviewSummary;
use crate::text::words::shortened;
use crate::text::{Digest, lines};

/// How much of a diff a model is shown in `llmContent`.
const MOST_QUOTED_CHARS: usize = 4000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Applied,
    Rejected,
    Pending,
    Proposed,
    #[default]
    Failed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Outcome {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub summary: String,
    pub llm_content: String,
    pub return_display: String,
    pub replacements: usize,
    pub notes: Vec<String>,
    pub modified_by_user: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_edits: Option<String>,
    pub saved: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    pub consecutive_mistakes: usize,

    /// For a caller that `tracks`. Its frontend takes these out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<Known>,
    /// The edits made or proposed, for a call made in the editor.
    #[serde(skip)]
    pub files: Vec<Placed>,
    /// Those that landed in the editor, and so may not be saved.
    #[serde(skip)]
    pub in_editor: Vec<Placed>,
    #[serde(skip)]
    pub unapplied_work: Option<UnappliedWork>,
    /// It ended with no verdict, as its caller or its editor went away.
    #[serde(skip)]
    pub is_withdrawn: bool,
}

/// What a reviewer adjusted and accepted, where it then could not be applied.
#[derive(Clone, Debug)]
pub struct UnappliedWork {
    pub root: PathBuf,
    pub diff: String,
}

/// A caller that knew the text `before` now knows the text `after`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Known {
    pub path: PathBuf,
    pub before: Digest,
    pub after: Digest,
}

/// What a commit did.
#[derive(Default)]
pub(super) struct Done {
    pub on_disk: Vec<Placed>,
    pub in_editor: Vec<Placed>,
    pub notes: Vec<String>,
}

fn sentence(text: &str) -> String {
    let text = text.trim();
    format!("{text}{}", if text.ends_with(['.', '!', '?']) { "" } else { "." })
}

fn stated(reason: Option<String>) -> Option<String> {
    reason.filter(|reason| !reason.trim().is_empty()).map(|reason| sentence(&reason))
}

fn patch(files: &[Placed], most: usize) -> String {
    let mut patch = String::new();
    for file in files {
        if patch.len() <= most && most > 0 {
            file.change.write_patch(&mut patch, most);
        }
    }
    patch
}

impl Outcome {
    pub fn failed(failure: Failure) -> Self {
        let summary = failure.message.lines().next().unwrap_or_default().into();
        Self {
            summary,
            llm_content: format!("Failed ({}): {}", failure.code, failure.message),
            error: Some(failure),
            ..Self::default()
        }
    }

    pub(super) fn failed_after_review(
        failure: Failure,
        accepted: &[Placed],
        account: &ReviewSummary,
    ) -> Self {
        let mut outcome = Self::failed(failure);
        if account.is_modified() {
            outcome.add_account(account, "Keep their changes when you redo the edit:");
            outcome.unapplied_work = accepted.first().map(|file| UnappliedWork {
                root: file.place.target.root().into(),
                diff: patch(accepted, usize::MAX),
            });
        }
        outcome
    }

    pub fn pending(ticket: &Ticket) -> Self {
        let (awaited, state) = match ticket.plan() {
            Some(_) => ("review", "A person has yet to decide, and nothing has changed so far."),
            None => ("the editor", "The edit was sent, and the editor has yet to answer."),
        };
        Self {
            status: Status::Pending,
            id: Some(ticket.id.clone()),
            summary: format!("Waiting for {awaited}: {}", ticket.title),
            llm_content: format!("Pending as {}: {}. {state}", ticket.id, ticket.title),
            ..Self::default()
        }
    }

    pub(super) fn rejected(plan: &Plan, reason: Option<String>) -> Self {
        let reason = stated(reason);
        let advice =
            reason.as_ref().map_or("They gave no reason: ask before you try it again.".into(), |reason| {
                format!("Their reason: {reason}")
            });
        Self {
            status: Status::Rejected,
            summary: format!("Rejected: {}", plan.proposal.title),
            llm_content: format!(
                "The reviewer rejected the edit, and {} did not change. {advice}",
                place_of(&plan.files)
            ),
            notes: reason.map(|reason| format!("Reason: {reason}")).into_iter().collect(),
            ..Self::default()
        }
    }

    pub(super) fn proposed(plan: Plan) -> Self {
        let title = &plan.proposal.title;
        let mut outcome = Self {
            status: Status::Proposed,
            id: Some(plan.proposal.id.clone()),
            summary: format!("Would {}{}", title[..1].to_lowercase(), &title[1..]),
            replacements: plan.replacements,
            modified_by_user: plan.order.job.modified_by_user,
            ..Self::default()
        };
        outcome.llm_content = format!("{}. Nothing has changed.", outcome.summary);
        outcome.add_files(&plan.order, plan.files);
        if !outcome.return_display.is_empty() {
            outcome.llm_content +=
                &format!("\n{}", shortened(outcome.return_display.trim_end_matches('\n'), MOST_QUOTED_CHARS));
        }
        plan.proposal.notes.into_iter().for_each(|note| outcome.add_note(note));
        outcome
    }

    /// `accepted` are the edits as approved, and `done` has them as they were made.
    pub(super) fn applied(
        plan: &Plan,
        accepted: &[Placed],
        done: Done,
        account: &ReviewSummary,
        reason: Option<String>,
    ) -> Self {
        let order = &plan.order;
        let mut files: Vec<Placed> = done.on_disk.into_iter().chain(done.in_editor.iter().cloned()).collect();
        files.sort_by(|a, b| a.change.name.cmp(&b.change.name));
        let was_made =
            |file: &&Placed| files.binary_search_by(|made| made.change.name.cmp(&file.change.name)).is_ok();
        let not_made: usize =
            accepted.iter().filter(|file| !was_made(file)).map(|file| file.change.edits.len()).sum();
        let replacements = if order.request.is_form {
            accepted.iter().map(|file| file.change.edits.len()).sum()
        } else {
            plan.replacements.saturating_sub(account.dropped_edits)
        };
        let replacements = replacements.saturating_sub(not_made);
        let (action, place) = (order.action(&files, replacements), place_of(&files));
        let mut outcome = Self {
            status: Status::Applied,
            summary: action.done(place.rsplit('/').next().unwrap_or(&place)),
            llm_content: sentence(&action.done(&place)),
            replacements,
            modified_by_user: order.job.modified_by_user,
            saved: done.in_editor.is_empty(),
            known: if order.request.tracks {
                accepted.iter().filter(was_made).filter_map(|file| known(order, file)).collect()
            } else {
                Vec::new()
            },
            in_editor: done.in_editor,
            ..Self::default()
        };
        if account.is_modified() && !order.request.is_form {
            outcome.add_account(account, "The file has their version; do not change it back:");
        }
        let reason = stated(reason).map(|reason| format!("The reviewer's reason: {reason}"));
        reason
            .into_iter()
            .chain(plan.proposal.notes.iter().cloned())
            .chain(done.notes)
            .for_each(|note| outcome.add_note(note));
        outcome.add_files(order, files);
        outcome
    }

    fn add_account(&mut self, account: &ReviewSummary, advice: &str) {
        let quoted = shortened(account.user_edits.trim_end_matches('\n'), MOST_QUOTED_CHARS);
        self.llm_content += &format!("\n{} {advice}\n{quoted}", account.sentence());
        (self.modified_by_user, self.user_edits) = (true, Some(account.user_edits.clone()));
    }

    fn add_files(&mut self, order: &Order, files: Vec<Placed>) {
        let most = order.request.diff_bytes;
        self.return_display = patch(&files, most);
        for (diff, name) in [
            (Some(&mut self.return_display), "returnDisplay"),
            (self.user_edits.as_mut().filter(|_| most > 0), "userEdits"),
        ] {
            if let Some(diff) = diff.filter(|diff| diff.len() > most) {
                diff.truncate(lines::start(diff, most));
                self.notes.push(format!("{name} is cut at {} KiB.", most >> 10));
            }
        }
        if order.request.caller == super::Caller::Editor {
            self.files = files;
        }
    }

    pub fn add_note(&mut self, note: String) {
        self.llm_content += &format!("\n{note}");
        self.notes.push(note);
    }

    /// Counts this outcome after `before` failed calls in a row, and returns the new count.
    pub fn count_mistake(&mut self, before: usize) -> usize {
        self.consecutive_mistakes = match self.status {
            Status::Failed => before + 1,
            Status::Rejected | Status::Pending => before,
            Status::Applied | Status::Proposed => 0,
        };
        if let Some(error) = self.error.as_mut().filter(|_| self.consecutive_mistakes >= 3) {
            let advice = format!(
                "\n{} calls in a row have failed. Re-read the file before you try again.",
                self.consecutive_mistakes
            );
            error.message += &advice;
            self.llm_content += &advice;
        }
        self.consecutive_mistakes
    }
}

/// `None` where the caller edited unsaved text that it never read, and so still knows no more than the disk.
fn known(order: &Order, file: &Placed) -> Option<Known> {
    let (path, old) = (file.path(), &file.change.old);
    if order.request.seen.is_none()
        && file.place.buffer.as_ref().is_some_and(|buffer| differs_from_disk(path, buffer, old))
    {
        return None;
    }
    let (before, after) = file.change.digests();
    let before = order
        .request
        .seen
        .filter(|seen| *seen == before || file.change.is_new() || was_seen(old, *seen))
        .unwrap_or(before);
    Some(Known { path: path.into(), before, after })
}

/// One caller's failed calls in a row.
#[derive(Default)]
pub struct Mistakes(AtomicUsize);

impl Mistakes {
    pub fn count(&self, mut outcome: Outcome) -> Outcome {
        self.0.store(outcome.count_mistake(self.0.load(Relaxed)), Relaxed);
        outcome
    }
}
