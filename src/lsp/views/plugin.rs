//! `diff` review: a plugin gets the old and proposed texts, and answers with the verdict.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::adjustments::{Adjustments, Reviewed};
use crate::change::Operation;
use crate::failure::{Code, Result};
use crate::lsp::client::Client;
use crate::lsp::protocol::{DraftParams, ReviewRequest};
use crate::lsp::roots::Roots;
use crate::lsp::workspace_edit::uri_of;
use crate::review::Verdict;
use crate::review::offer::{Answer, Choice, Offer, taken_as};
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
    pub adjustments: Adjustments,
    is_open: tokio::sync::Mutex<()>,
}

pub struct PluginView {
    client: Client,
    session: Arc<Session>,
    roots: Arc<Roots>,
    offered: Mutex<VecDeque<Arc<Offered>>>,
}

impl Offered {
    /// The review that was last sent, with the draft that `texts` are of it. Without `texts`, it is as it was sent.
    fn read(&self, texts: Option<Vec<Option<String>>>) -> Result<Option<Reviewed>> {
        let Some((review, _)) = self.shown.lock().unwrap().clone() else { return Ok(None) };
        let taken = texts.map_or_else(|| Ok(review.as_shown()), |texts| taken_as(&review.shown, texts))?;
        let shown = Some((review.clone(), review.draft(&taken)));
        *self.shown.lock().unwrap() = shown.clone();
        Ok(shown)
    }

    fn keep(&self, client: &Client) {
        if let Some((review, draft)) = self.shown.lock().unwrap().clone() {
            self.adjustments.update(client, draft.and_then(|draft| review.adjustments(&draft)).as_deref());
        }
    }

    /// What accepting the view means, as the person last had it.
    pub fn acceptance(&self, reason: Option<String>) -> Result<Option<(Decision, Reviewed)>> {
        let Some((review, draft)) = self.shown.lock().unwrap().clone() else { return Ok(None) };
        let taken = draft.as_ref().map_or_else(|| review.as_shown(), |draft| review.taken(draft));
        Ok(Some((review.decision(Verdict::Accept { taken, reason })?, (review, draft))))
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

    /// Opens the view, and returns when the person has decided or closed it. `on_show` hears when it is open.
    pub async fn offer(
        &self,
        call: &Arc<CallHandle>,
        plan: &Arc<Plan>,
        on_show: impl Fn(bool),
    ) -> Result<()> {
        let offered = self.get_or_add(&call.id, || self.roots.of(&plan.files[0].snapshot.target));
        let Ok(_is_open) = tokio::time::timeout(ANSWER_LAG, offered.is_open.lock()).await else {
            self.client.say("That review is open already.");
            return Ok(());
        };
        while call.plan().is_some() {
            let earlier = offered.shown.lock().unwrap().clone();
            let review = self.session.open_review(plan.clone(), earlier).await?;
            let own_offered = offered.clone();
            let offer = off_thread(move || {
                *own_offered.shown.lock().unwrap() = Some((review.clone(), review.draft(&review.as_shown())));
                offer_of(&review)
            });
            let offer = offer.await?;
            on_show(true);
            let answer = self.client.request::<ReviewRequest>(offer).await;
            on_show(false);
            let answer = answer.map_err(|cause| {
                Code::NoReviewer.because(format!(
                    "The editor's plugin gave no verdict ({cause}), so the review opens as a file."
                ))
            })?;
            let (client, session, call, offered) =
                (self.client.clone(), self.session.clone(), call.clone(), offered.clone());
            if off_thread(move || take_answer(&client, &session, &call, &offered, answer)).await?? {
                break;
            }
        }
        Ok(())
    }

    /// It runs on the thread that reads, so that drafts keep their order and none is left behind at an exit.
    pub fn take_draft(&self, DraftParams { id, texts }: DraftParams) {
        let id: String = id.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(40).collect();
        let offered = self.get_or_add(&id, || self.roots.resolved().into_iter().next().unwrap_or_default());
        if offered.shown.lock().unwrap().is_none() {
            // The view has outlived the server that opened it, so there is no old text to compare with.
            offered.adjustments.end(&Report::default(), !self.session.is_closed());
            offered
                .adjustments
                .update(&self.client, Some(&texts.into_iter().flatten().collect::<Vec<_>>().join("\n")));
        } else if offered.read(Some(texts)).is_ok() {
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
    // Conflict markers are no part of the change.
    (offer.added, offer.removed) = review.plan.proposal.size();
    offer.notes = review.shown.notes_for_reviewer();
    for (index, file) in offer.files.iter_mut().enumerate() {
        // Earlier adjustments may have spared the file, and emptying it deletes it again.
        file.is_deleted = review.plan.files[index].change.operation == Operation::Delete;
        (file.uri, file.is_dropped, file.clash_line) =
            (uri_of(&review.plan.files[index]), review.dropped[index], review.clash_lines[index]);
    }
    offer
}

/// Returns `false` where the view must open again.
fn take_answer(
    client: &Client,
    session: &Arc<Session>,
    call: &Arc<CallHandle>,
    offered: &Offered,
    answer: Answer,
) -> Result<bool> {
    let Answer { verdict, reason, texts } = answer;
    if texts.is_some() || verdict == Choice::Accept {
        let read = offered.read(texts);
        if verdict == Choice::Accept {
            read?;
        }
    }
    if verdict != Choice::Accept || call.plan().is_none() {
        offered.keep(client);
    }
    match (verdict, call.plan()) {
        (Choice::Later, _) | (_, None) => {}
        (Choice::Reject, Some(plan)) => {
            _ = session.decide(call, Decision { plan, verdict: Verdict::Reject { reason } }, || {})
        }
        (Choice::Accept, Some(_)) => match offered.acceptance(reason) {
            Ok(None) => {}
            Ok(Some((decision, reviewed))) => {
                if !session.decide(call, decision, || offered.adjustments.accept(reviewed)) {
                    offered.keep(client);
                }
            }
            Err(unresolved) => {
                offered.keep(client);
                client.say_failed(&unresolved);
                return Ok(false);
            }
        },
    }
    Ok(true)
}
