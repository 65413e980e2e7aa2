//! The calls that are under way, and the outcomes that someone may still ask for.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::{Approval, Caller, Outcome, Plan};
use crate::failure::{Code, Result};
use crate::limits;
use crate::text::Digest;
use crate::text::words::shortened;
use crate::workspace::private;

/// After this, the same call is a new call.
pub const OUTCOME_LIFE: Duration = Duration::from_secs(3600);
const MOST_OUTCOMES: usize = 2 * limits::WAITING_PROPOSALS;
/// Outcomes hold diffs and texts, so of those that were heard only this much stays.
const MOST_HEARD_BYTES: usize = 8 << 20;

enum Stage {
    Waiting(Arc<Plan>),
    Committing,
    Ended(Arc<Outcome>, Instant),
}

/// One call's life, from its plan to its outcome.
pub struct Ticket {
    pub id: String,
    pub title: String,
    pub caller: Caller,
    pub approval: Approval,
    pub key: Option<Digest>,
    stage: watch::Sender<Stage>,
    /// Callers who are waiting for the outcome right now.
    pub(super) hearers: AtomicUsize,
    told_pending: AtomicBool,
    heard: AtomicBool,
}

impl Ticket {
    fn new(key: Option<Digest>, plan: &Plan, stage: Stage) -> Arc<Self> {
        let (proposal, order) = (&plan.proposal, &plan.order);
        Self::of(
            proposal.id.clone(),
            proposal.title.clone(),
            order.request.caller,
            order.request.approval,
            key,
            stage,
        )
    }

    fn of(
        id: String,
        title: String,
        caller: Caller,
        approval: Approval,
        key: Option<Digest>,
        stage: Stage,
    ) -> Arc<Self> {
        let (hearers, told_pending, heard) = Default::default();
        Arc::new(Self {
            id,
            title,
            caller,
            approval,
            key,
            stage: watch::Sender::new(stage),
            hearers,
            told_pending,
            heard,
        })
    }

    /// For a dry run, which no one else ever hears of.
    pub(super) fn ended(outcome: Outcome) -> Arc<Self> {
        Self::of(
            String::new(),
            String::new(),
            Caller::Editor,
            Approval::Given,
            None,
            Stage::Ended(outcome.into(), Instant::now()),
        )
    }

    /// The plan, while it waits for a verdict.
    pub fn plan(&self) -> Option<Arc<Plan>> {
        match &*self.stage.borrow() {
            Stage::Waiting(plan) => Some(plan.clone()),
            _ => None,
        }
    }

    /// Ends the wait. Of several verdicts, only the first gets the plan.
    pub(super) fn take_plan(&self) -> Option<Arc<Plan>> {
        let mut taken = None;
        self.stage.send_if_modified(|stage| {
            if let Stage::Waiting(plan) = stage {
                taken = Some(plan.clone());
                *stage = Stage::Committing;
            }
            taken.is_some()
        });
        taken
    }

    fn ending(&self) -> Option<(Arc<Outcome>, Instant)> {
        match &*self.stage.borrow() {
            Stage::Ended(outcome, at) => Some((outcome.clone(), *at)),
            _ => None,
        }
    }

    pub async fn outcome(&self) -> Arc<Outcome> {
        let mut stage = self.stage.subscribe();
        loop {
            if let Some((outcome, _)) = self.ending() {
                return outcome;
            }
            let _ = stage.changed().await;
        }
    }

    pub(super) fn mark_heard(&self) {
        self.heard.store(true, Relaxed);
    }

    pub(super) fn mark_told_pending(&self) {
        self.told_pending.store(true, Relaxed);
    }

    pub fn was_told_pending(&self) -> bool {
        self.told_pending.load(Relaxed)
    }
}

#[derive(Default)]
pub struct Desk {
    token: OnceLock<String>,
    count: AtomicUsize,
    /// Oldest first.
    tickets: Mutex<Vec<Arc<Ticket>>>,
    closed: watch::Sender<bool>,
}

impl Desk {
    /// Starts every id of this desk, and names its process in files that it leaves.
    pub fn token(&self) -> &str {
        self.token.get_or_init(private::token)
    }

    pub(super) fn next_id(&self) -> String {
        format!("{}-{}", self.token(), self.count.fetch_add(1, Relaxed) + 1)
    }

    fn matching(&self, wanted: impl Fn(&Ticket) -> bool) -> Vec<Arc<Ticket>> {
        self.tickets.lock().unwrap().iter().filter(|ticket| wanted(ticket)).cloned().collect()
    }

    pub fn waiting(&self) -> Vec<Arc<Ticket>> {
        self.matching(|ticket| ticket.plan().is_some())
    }

    pub fn waiting_plans(&self) -> Vec<Arc<Plan>> {
        self.tickets.lock().unwrap().iter().filter_map(|ticket| ticket.plan()).collect()
    }

    pub fn committing(&self) -> Vec<Arc<Ticket>> {
        self.matching(|ticket| matches!(*ticket.stage.borrow(), Stage::Committing))
    }

    pub fn find(&self, id: &str) -> Result<Arc<Ticket>> {
        self.matching(|ticket| ticket.id == id).pop().ok_or_else(|| {
            let id = shortened(id, 60);
            Code::InvalidParameter.because(format!(
                "No proposal {id:?} is known. Check the id, or read the file to see its state."
            ))
        })
    }

    pub fn find_waiting(&self, id: &str) -> Result<(Arc<Ticket>, Arc<Plan>)> {
        let ticket = self.find(id)?;
        let ended = || {
            Code::InvalidParameter
                .because(format!("Proposal {id} was already decided or withdrawn. There is nothing to do."))
        };
        ticket.plan().map(|plan| (ticket.clone(), plan)).ok_or_else(ended)
    }

    /// The outcomes that their callers have yet to collect.
    pub fn unheard(&self) -> Vec<Arc<Ticket>> {
        self.matching(|ticket| {
            ticket.key.is_some()
                && ticket.was_told_pending()
                && !ticket.heard.load(Relaxed)
                && ticket.ending().is_some()
        })
    }

    /// The earlier call that one with `key` repeats. Until the disk has a reviewed edit, a caller
    /// who reads the disk may take it for lost, and so its repeat is not a new call either.
    pub fn repeated(&self, key: Digest, is_unsaved: impl Fn(&Outcome) -> bool) -> Option<Arc<Ticket>> {
        self.matching(|ticket| ticket.key == Some(key)).into_iter().rfind(|ticket| {
            let is_reviewed = ticket.approval == Approval::Review;
            let is_owed = !ticket.heard.load(Relaxed) && (is_reviewed || ticket.was_told_pending());
            ticket.ending().map_or(is_owed, |(outcome, at)| {
                at.elapsed() < OUTCOME_LIFE && (is_owed || is_reviewed && is_unsaved(&outcome))
            })
        })
    }

    /// Also says whether the ticket is new: the same call may have been planned twice at once.
    pub(super) fn add_waiting(&self, key: Option<Digest>, plan: Plan) -> Result<(Arc<Ticket>, bool)> {
        let mut tickets = self.tickets.lock().unwrap();
        let waiting = || tickets.iter().filter(|ticket| ticket.plan().is_some());
        if let Some(twin) = waiting().find(|ticket| key.is_some() && ticket.key == key) {
            return Ok((twin.clone(), false));
        }
        if self.is_closed() {
            return Err(
                Code::NotApplied.because("The editor is quitting, and nothing was applied. Repeat the call.")
            );
        }
        if waiting().count() >= limits::WAITING_PROPOSALS {
            let limit = limits::WAITING_PROPOSALS;
            return Err(Code::TooLarge.because(format!(
                "{limit} proposals are waiting, which is the limit. Have some decided, then call again."
            )));
        }
        let plan = Arc::new(plan);
        let ticket = Ticket::new(key, &plan, Stage::Waiting(plan.clone()));
        tickets.push(ticket.clone());
        Ok((ticket, true))
    }

    pub(super) fn add_committing(&self, key: Option<Digest>, plan: &Plan) -> Arc<Ticket> {
        let ticket = Ticket::new(key, plan, Stage::Committing);
        self.tickets.lock().unwrap().push(ticket.clone());
        ticket
    }

    pub(super) fn end(&self, ticket: &Arc<Ticket>, outcome: Arc<Outcome>) {
        ticket.stage.send_replace(Stage::Ended(outcome, Instant::now()));
        let mut tickets = self.tickets.lock().unwrap();
        let may_be_asked_for =
            ticket.key.is_some() && (ticket.approval == Approval::Review || ticket.was_told_pending());
        let (mut kept, mut heard_bytes) = (0, 0);
        tickets.reverse();
        tickets.retain(|other| match other.ending() {
            None => true,
            Some(_) if Arc::ptr_eq(other, ticket) => may_be_asked_for,
            Some((outcome, at)) => {
                let is_heard = other.heard.load(Relaxed);
                let texts = outcome.in_editor.iter().map(|file| file.change.old.len());
                kept += 1;
                heard_bytes += if is_heard { outcome.return_display.len() + texts.sum::<usize>() } else { 0 };
                at.elapsed() < OUTCOME_LIFE
                    && kept <= MOST_OUTCOMES
                    && (!is_heard || heard_bytes <= MOST_HEARD_BYTES)
            }
        });
        tickets.reverse();
    }

    pub(super) fn close(&self) {
        self.closed.send_replace(true);
    }

    pub fn is_closed(&self) -> bool {
        *self.closed.borrow()
    }

    pub async fn closed(&self) {
        let _ = self.closed.subscribe().wait_for(|closed| *closed).await;
    }
}
