//! `diff` review: a plugin gets the old and proposed texts, and answers with the verdict.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::adjustments::{Accepted, Adjustments, Reviewed, keep_left_out};
use crate::change::Operation;
use crate::failure::{Code, Result};
use crate::lsp::client::Client;
use crate::lsp::protocol::{DraftParams, ReviewRequest};
use crate::lsp::roots::Roots;
use crate::lsp::workspace_edit::uri_of;
use crate::review::offer::{LineComment, Offer, feedback_on, taken_as};
use crate::review::{Taken, Verdict};
use crate::session::{CallHandle, Decision, Plan, Report, Review, Session};
use crate::tasks::off_thread;

/// A plugin may answer one request and ask for the next at once.
const ANSWER_LAG: Duration = Duration::from_millis(300);
/// A plugin may still show this many views whose proposal has ended.
const MOST_ENDED: usize = 8;

/// One proposal's view, across all the times that it is opened.
pub struct Offered {
    id: String,
    /// The review that was last sent, and what the person has made of it.
    shown: Mutex<Option<Reviewed>>,
    pub adjustments: Arc<Adjustments>,
    is_open: tokio::sync::Mutex<()>,
}

pub struct PluginView {
    client: Client,
    session: Arc<Session>,
    roots: Arc<Roots>,
    offered: Mutex<VecDeque<Arc<Offered>>>,
}

impl Offered {
    /// Takes `texts` as the draft of the review that was last sent.
    fn read(&self, texts: Vec<Option<String>>) -> Result<()> {
        let Some(review) = self.review() else { return Ok(()) };
        let draft = review.draft(&taken_as(&review.shown, texts)?);
        *self.shown.lock().unwrap() = Some((review, draft));
        Ok(())
    }

    /// The review that was last sent, with what the person has taken of it.
    fn taken(&self) -> Option<(Arc<Review>, Vec<Taken>)> {
        let (review, draft) = self.shown.lock().unwrap().clone()?;
        let taken = draft.map_or_else(|| review.as_shown(), |draft| review.taken(&draft));
        Some((review, taken))
    }

    /// A message with neither leaves those of an earlier one.
    fn read_feedback(&self, reason: Option<String>, comments: Option<Vec<LineComment>>) {
        if reason.is_some() || comments.is_some() {
            let (review, taken) = self.taken().unzip();
            let changes = review.as_ref().map_or(&[][..], |review| &review.shown.changes);
            self.adjustments.set_feedback(feedback_on(changes, &taken.unwrap_or_default(), reason, comments));
        }
    }

    fn keep(&self, client: &Client) {
        if let Some((review, draft)) = self.shown.lock().unwrap().clone() {
            self.adjustments.update(client, draft.and_then(|draft| review.adjustments(&draft)).as_deref());
        }
    }

    /// The review that was last sent.
    pub fn review(&self) -> Option<Arc<Review>> {
        Some(self.shown.lock().unwrap().as_ref()?.0.clone())
    }

    /// The verdict on the view as the person last had it.
    pub fn verdict(&self, is_accepted: bool) -> Result<Option<(Decision, Option<Accepted>)>> {
        let Some((review, taken)) = self.taken() else { return Ok(None) };
        let verdict = Verdict::accepting(taken, self.adjustments.feedback());
        self.decision(&review, Verdict { is_accepted, ..verdict }).map(Some)
    }

    fn decision(&self, review: &Arc<Review>, verdict: Verdict) -> Result<(Decision, Option<Accepted>)> {
        let accepted = || (self.adjustments.clone(), (review.clone(), review.draft(&verdict.taken)));
        let accepted = verdict.is_accepted.then(accepted);
        Ok((review.decision(verdict)?, accepted))
    }
}

impl PluginView {
    pub fn new(client: Client, session: Arc<Session>, roots: Arc<Roots>) -> Self {
        Self { client, session, roots, offered: Mutex::default() }
    }

    pub fn get(&self, id: &str) -> Option<Arc<Offered>> {
        self.offered.lock().unwrap().iter().find(|offered| offered.id == id).cloned()
    }

    fn get_or_add(&self, id: &str, root: impl FnOnce() -> PathBuf) -> Arc<Offered> {
        let mut all = self.offered.lock().unwrap();
        all.iter().find(|offered| offered.id == id).cloned().unwrap_or_else(|| {
            let (shown, is_open) = Default::default();
            all.push_back(Arc::new(Offered {
                id: id.into(),
                shown,
                adjustments: Adjustments::new(root(), id),
                is_open,
            }));
            all[all.len() - 1].clone()
        })
    }

    /// Whether the view of any waiting proposal is open.
    pub fn is_any_open(&self) -> bool {
        let is_open = |offered: Arc<Offered>| offered.is_open.try_lock().is_err();
        self.session.calls.waiting().iter().filter_map(|call| self.get(&call.id)).any(is_open)
    }

    /// Opens the view of `plans`, and returns when the person has decided or closed it. `may_show` is asked at the last
    /// moment, and what it gives is dropped once the view counts as shown.
    pub async fn offer<T>(
        &self,
        call: &Arc<CallHandle>,
        plans: &[Arc<Plan>],
        mut is_unasked: bool,
        mut may_show: impl FnMut() -> Option<T>,
    ) -> Result<Option<(Decision, Option<Accepted>)>> {
        let root = self.roots.of(&plans[0].files[0].snapshot.target);
        let offered = self.get_or_add(&call.id, || root.clone());
        let Ok(_is_open) = tokio::time::timeout(ANSWER_LAG, offered.is_open.lock()).await else {
            self.client.say("That review is open already.");
            return Ok(None);
        };
        let mut refused = None;
        while call.plan().is_some() {
            let earlier = offered.shown.lock().unwrap().clone();
            let review = self.session.open_review(plans.into(), earlier).await?;
            let own_review = review.clone();
            let (draft, offer) =
                off_thread(move || (own_review.draft(&own_review.as_shown()), offer_of(&own_review))).await?;
            let Some(showing) = may_show() else { break };
            keep_left_out(&self.client, &root, &review);
            *offered.shown.lock().unwrap() = Some((review.clone(), draft));
            drop(showing);
            let offer = Offer { is_unasked: std::mem::take(&mut is_unasked), ..offer };
            let answer = self.client.request::<ReviewRequest>(offer).await.map_err(|cause| {
                Code::NoReviewer.because(format!(
                    "The editor's plugin gave no verdict ({cause}), so the review opens as a file."
                ))
            })?;
            let answer = answer.after(refused);
            refused = Some(answer.clone());
            let (client, offered) = (self.client.clone(), offered.clone());
            let read = move || {
                if let Some(texts) = answer.texts.clone() {
                    let _ = offered.read(texts);
                }
                offered.read_feedback(answer.reason.clone(), answer.comments.clone());
                offered.keep(&client);
                let verdict = answer.into_verdict(&review.shown, review.as_shown())?;
                Result::<_>::Ok(verdict.map(|verdict| offered.decision(&review, verdict)).transpose())
            };
            match off_thread(read).await?? {
                Err(unresolved) if call.plan().is_some() => self.client.say_failed(&unresolved),
                decided => return Ok(decided.ok().flatten()),
            }
        }
        Ok(None)
    }

    /// It runs on the thread that reads, so that drafts keep their order and none is left behind at an exit.
    pub fn take_draft(&self, DraftParams { id, texts, reason, comments }: DraftParams) {
        let id: String = id.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
        let offered = self.get_or_add(&id, || self.roots.resolved().into_iter().next().unwrap_or_default());
        if offered.shown.lock().unwrap().is_none() {
            // The view has outlived the server that opened it, so there is no old text to compare with.
            offered.read_feedback(reason, comments);
            offered.adjustments.end(&Report::default(), !self.session.is_closed());
            offered
                .adjustments
                .update(&self.client, Some(&texts.into_iter().flatten().collect::<Vec<_>>().join("\n")));
        } else if offered.read(texts).is_ok() {
            offered.read_feedback(reason, comments);
            offered.keep(&self.client);
        }
    }

    /// The proposal `id` has ended. Names the file that keeps its adjustments, if those did not land.
    pub fn close(&self, id: &str, report: &Report) -> Option<String> {
        let kept = self.get(id)?.adjustments.end(report, !self.session.is_closed());
        let waiting: Vec<_> = self.session.calls.waiting().iter().map(|call| call.id.clone()).collect();
        let mut all = self.offered.lock().unwrap();
        let mut surplus =
            all.iter().filter(|offered| !waiting.contains(&offered.id)).count().saturating_sub(MOST_ENDED);
        all.retain(|offered| {
            let goes = surplus > 0 && offered.id != id && !waiting.contains(&offered.id);
            surplus -= usize::from(goes);
            !goes
        });
        kept
    }
}

fn offer_of(review: &Review) -> Offer {
    let mut offer = Offer::new(&review.shown);
    offer.other_ids = review.other_ids();
    offer.notes = review.shown.notes_for_reviewer();
    for (index, file) in offer.files.iter_mut().enumerate() {
        // Earlier adjustments may have spared the file, and emptying it deletes it again.
        file.is_deleted = review.plan.files[index].change.operation == Operation::Delete;
        (file.uri, file.is_dropped, file.clash_line) =
            (uri_of(&review.plan.files[index]), review.dropped[index], review.clash_lines[index]);
    }
    offer
}
