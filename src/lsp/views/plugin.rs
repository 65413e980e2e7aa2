//! `diff` review: a plugin gets the old and proposed texts, and answers with the verdict.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::failure::{Code, Result};
use crate::lsp::server::Server;
use crate::lsp::workspace_edit::uri_of;
use crate::review::offer::{Answer, Choice, Offer};
use crate::review::{Proposal, Verdict};
use crate::session::{Outcome, Plan, Ticket, off_thread};

#[derive(Clone, Default)]
struct Offered {
    is_open: bool,
    /// The texts as the person left them for later.
    draft: Option<Vec<Option<String>>>,
}

#[derive(Default)]
pub struct Offers(Mutex<HashMap<String, Offered>>);

impl Offers {
    pub fn forget(&self, id: &str) {
        self.0.lock().unwrap().remove(id);
    }

    /// What accepting means outside the plugin's view.
    pub fn draft_verdict(&self, proposal: &Proposal) -> Result<Verdict> {
        let texts = self.0.lock().unwrap().get(&proposal.id).and_then(|offered| offered.draft.clone());
        Ok(Answer { verdict: Choice::Accept, reason: None, texts }
            .into_verdict(proposal)?
            .unwrap_or(proposal.accepted_whole(None)))
    }
}

impl Server {
    pub(super) async fn offer_to_plugin(self: Arc<Self>, ticket: Arc<Ticket>, plan: Arc<Plan>) {
        let before = {
            let mut offers = self.views.offers.0.lock().unwrap();
            let offered = offers.entry(ticket.id.clone()).or_default();
            std::mem::replace(offered, Offered { is_open: true, draft: offered.draft.clone() })
        };
        if before.is_open {
            return self.say("That review is open already.");
        }
        let asked = self.ask_plugin(&ticket, plan.clone(), before.draft).await;
        self.views.set_shown(&ticket.id, false);
        self.views
            .offers
            .0
            .lock()
            .unwrap()
            .entry(ticket.id.clone())
            .and_modify(|offered| offered.is_open = false);
        if let Err(failure) = asked
            && ticket.plan().is_some()
        {
            self.say_failed(&Outcome::failed(failure));
            if let Err(failure) = self.show_as_file(&ticket, plan).await {
                self.say_failed(&Outcome::failed(failure));
            }
        }
    }

    async fn ask_plugin(
        &self,
        ticket: &Arc<Ticket>,
        plan: Arc<Plan>,
        draft: Option<Vec<Option<String>>>,
    ) -> Result<()> {
        let (own_plan, sent) = (plan.clone(), draft.clone());
        let offer = off_thread(move || {
            let mut offer = Offer::new(&own_plan.proposal);
            offer
                .files
                .iter_mut()
                .zip(&own_plan.files)
                .for_each(|(offered, file)| offered.uri = uri_of(file));
            for (offered, text) in offer.files.iter_mut().zip(draft.into_iter().flatten()) {
                match text {
                    Some(text) => offered.new_text = text,
                    None => offered.is_dropped = true,
                }
            }
            json!(offer)
        });
        let offer = offer.await?;
        self.views.set_shown(&ticket.id, true);
        let failed = |cause: String| {
            Code::NoReviewer.because(format!(
                "The editor's plugin gave no verdict ({cause}), so the review opens as a file."
            ))
        };
        let answer =
            self.peer.request("redline/review", offer).await.map_err(|error| failed(error.message.into()))?;
        let answer: Answer = serde_json::from_value(answer).map_err(|error| failed(error.to_string()))?;
        if let Some(texts) = answer
            .texts
            .clone()
            .filter(|texts| answer.verdict == Choice::Later && texts.len() == plan.files.len())
        {
            self.views
                .offers
                .0
                .lock()
                .unwrap()
                .entry(ticket.id.clone())
                .and_modify(|offered| offered.draft = Some(texts));
        }
        let answer = Answer { texts: answer.texts.or(sent), ..answer };
        if let Some(verdict) = off_thread(move || answer.into_verdict(&plan.proposal)).await?? {
            self.session.decide(ticket, verdict);
        }
        Ok(())
    }
}
