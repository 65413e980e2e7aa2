//! The calls that are under way, and those whose report someone may still ask for.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::call::{CallHandle, Stage};
use super::plan::Plan;
use super::request::{Approval, CallerId, Opening, Policy};
use super::uncollected::{self, OUTCOME_LIFE};
use crate::failure::{Code, Failure, Result};
use crate::limits;
use crate::text::Digest;
use crate::text::words::shortened;

const MOST_ENDED: usize = 2 * limits::WAITING_PROPOSALS;
/// Reports hold diffs and texts, so of those that were collected only this much stays.
const MOST_COLLECTED_BYTES: usize = 8 << 20;

/// A review holds no more proposals than this.
const MOST_TOGETHER: usize = 50;

impl Policy {
    /// Whether it is an agent's proposal, which waits until the person opens it.
    pub fn is_agents(&self) -> bool {
        self.approval == Approval::Review && self.opening == Opening::MarkAndAnnounce
    }

    pub fn is_same_agent(&self, other: &Self) -> bool {
        self.is_agents()
            && other.is_agents()
            && self.conversation == other.conversation
            && (self.conversation.is_some() || self.caller == other.caller)
    }
}

pub struct CallRegistry {
    /// It starts every id, and names this process in the files that it leaves.
    pub token: String,
    count: AtomicUsize,
    /// The oldest is first.
    calls: Mutex<Vec<Arc<CallHandle>>>,
}

impl CallRegistry {
    pub(super) fn new(token: String) -> Self {
        Self { token, count: AtomicUsize::new(0), calls: Mutex::default() }
    }

    pub(super) fn next_id(&self) -> String {
        format!("{}-{}", self.token, self.count.fetch_add(1, Relaxed) + 1)
    }

    fn matching(&self, wanted: impl Fn(&CallHandle) -> bool) -> Vec<Arc<CallHandle>> {
        self.calls.lock().unwrap().iter().filter(|call| wanted(call)).cloned().collect()
    }

    pub fn waiting(&self) -> Vec<Arc<CallHandle>> {
        self.matching(|call| call.plan().is_some())
    }

    pub fn waiting_plans(&self) -> Vec<Arc<Plan>> {
        self.calls.lock().unwrap().iter().filter_map(|call| call.plan()).collect()
    }

    /// The other waiting calls of the agent that made `call`.
    pub fn others_of_agent(&self, call: &CallHandle) -> Vec<Arc<CallHandle>> {
        self.matching(|it| it.id != call.id && it.policy.is_same_agent(&call.policy) && it.plan().is_some())
    }

    /// `plan`, and then the waiting plans of its agent that `is_free` lets into the same review.
    pub fn together_with(&self, plan: Arc<Plan>, is_free: impl Fn(&str) -> bool) -> Vec<Arc<Plan>> {
        let mut plans = self.waiting_plans();
        plans.retain(|other| {
            other.proposal.id != plan.proposal.id
                && other.request.policy.is_same_agent(&plan.request.policy)
                && other.request.roots == plan.request.roots
                && is_free(&other.proposal.id)
        });
        [plan].into_iter().chain(plans).take(MOST_TOGETHER).collect()
    }

    pub fn committing(&self) -> Vec<Arc<CallHandle>> {
        self.matching(CallHandle::is_committing)
    }

    /// The calls with `key` that this process has taken and that `caller` may mean: those owed to it, and the latest.
    pub(super) fn meant_by(&self, key: Digest, caller: &CallerId) -> Vec<Arc<CallHandle>> {
        let mut calls = self.matching(|call| call.key == Some(key));
        let latest = calls.pop();
        calls.retain(|call| call.parties.lock().unwrap().owed.contains_key(caller));
        calls.extend(latest);
        calls
    }

    /// It also finds a call whose editor has quit since the verdict.
    pub fn find(&self, id: &str) -> Result<Arc<CallHandle>> {
        self.matching(|call| call.id == id).pop().or_else(|| uncollected::by_id(id)).ok_or_else(|| {
            let id = shortened(id, 60);
            Code::InvalidParameter
                .because(format!(
                    "No proposal {id:?} is known. Check the id, or read the file to see its state."
                ))
                .or_to_person(format!("No proposal {id:?} is waiting."))
        })
    }

    pub fn find_waiting(&self, id: &str) -> Result<(Arc<CallHandle>, Arc<Plan>)> {
        let call = self.matching(|call| call.id == id).pop();
        call.and_then(|call| Some((call.clone(), call.plan()?))).ok_or_else(|| Self::no_longer_waits(id))
    }

    pub fn no_longer_waits(id: &str) -> Failure {
        let id = shortened(id, 60);
        Code::InvalidParameter.because(format!("Proposal {id} no longer waits: it was decided or withdrawn."))
    }

    /// Also says whether the call is new: the same one may have been planned twice at once.
    pub(super) fn add_waiting(&self, key: Option<Digest>, plan: Plan) -> Result<(Arc<CallHandle>, bool)> {
        let mut calls = self.calls.lock().unwrap();
        let waiting = || calls.iter().filter(|call| call.plan().is_some());
        if let Some(twin) = waiting().find(|call| key.is_some() && call.key == key) {
            return Ok((twin.clone(), false));
        }
        if waiting().count() >= limits::WAITING_PROPOSALS {
            let limit = limits::WAITING_PROPOSALS;
            return Err(Code::TooLarge.because(format!(
                "{limit} proposals are waiting, which is the limit. Try again once some are decided."
            )));
        }
        let plan = Arc::new(plan);
        let call = CallHandle::of(&plan, key, Stage::Waiting(plan.clone()));
        calls.push(call.clone());
        Ok((call, true))
    }

    pub(super) fn add_committing(&self, key: Option<Digest>, plan: &Plan) -> Arc<CallHandle> {
        let call = CallHandle::of(plan, key, Stage::Committing);
        self.calls.lock().unwrap().push(call.clone());
        call
    }

    /// Drops the ended calls that no one can still ask for.
    pub(super) fn prune(&self) {
        let mut calls = self.calls.lock().unwrap();
        let (mut kept, mut collected_bytes) = (0, 0);
        calls.reverse();
        calls.retain(|call| {
            let Some((finished, at)) = call.ending() else { return true };
            let is_owed = call.is_owed();
            if !is_owed && (call.key.is_none() || !call.policy.approval.needs_verdict()) {
                return false;
            }
            kept += 1;
            collected_bytes += if is_owed { 0 } else { finished.bytes() };
            at.elapsed().unwrap_or_default() < OUTCOME_LIFE
                && kept <= MOST_ENDED
                && (is_owed || collected_bytes <= MOST_COLLECTED_BYTES)
        });
        calls.reverse();
    }
}
