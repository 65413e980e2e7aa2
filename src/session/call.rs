//! One call's life, from its plan to its report, and who is owed that report.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use tokio::sync::watch;
use tracing::Span;

use super::carry_out::Finished;
use super::plan::Plan;
use super::request::{CallerId, Policy};
use crate::text::Digest;

pub(super) enum Stage {
    Waiting(Arc<Plan>),
    Committing,
    Ended(Arc<Finished>, SystemTime),
}

/// A caller that wants the report and has not had it.
#[derive(Default)]
pub(super) struct Party {
    /// How many of its requests are waiting right now.
    pub waiting: usize,
    /// It went away without the report, and may come back for it.
    pub will_return: bool,
}

#[derive(Default)]
pub(super) struct Parties {
    pub owed: HashMap<CallerId, Party>,
    pub served: HashSet<CallerId>,
}

pub struct CallHandle {
    pub id: String,
    pub title: String,
    /// The policy of the request that started it.
    pub policy: Policy,
    pub(super) key: Option<Digest>,
    pub(super) span: Span,
    pub(super) parties: Mutex<Parties>,
    stage: watch::Sender<Stage>,
}

impl CallHandle {
    pub(super) fn new(
        id: String,
        title: String,
        policy: Policy,
        key: Option<Digest>,
        stage: Stage,
    ) -> Arc<Self> {
        let span = tracing::info_span!(parent: None, "call", id);
        Arc::new(Self {
            id,
            title,
            policy,
            key,
            span,
            parties: Mutex::default(),
            stage: watch::Sender::new(stage),
        })
    }

    pub(super) fn of(plan: &Plan, key: Option<Digest>, stage: Stage) -> Arc<Self> {
        Self::new(
            plan.proposal.id.clone(),
            plan.proposal.title.clone(),
            plan.request.policy.clone(),
            key,
            stage,
        )
    }

    /// The plan, while it waits for a verdict.
    pub fn plan(&self) -> Option<Arc<Plan>> {
        match &*self.stage.borrow() {
            Stage::Waiting(plan) => Some(plan.clone()),
            _ => None,
        }
    }

    pub fn is_committing(&self) -> bool {
        matches!(*self.stage.borrow(), Stage::Committing)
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

    pub(super) fn end(&self, finished: Arc<Finished>) {
        self.stage.send_replace(Stage::Ended(finished, SystemTime::now()));
    }

    /// Keeps what a later look at the files has shown.
    pub(super) fn update(&self, finished: Arc<Finished>) {
        self.stage.send_if_modified(|stage| {
            if let Stage::Ended(known, _) = stage {
                *known = finished;
            }
            false
        });
    }

    pub(super) fn ending(&self) -> Option<(Arc<Finished>, SystemTime)> {
        match &*self.stage.borrow() {
            Stage::Ended(finished, at) => Some((finished.clone(), *at)),
            _ => None,
        }
    }

    /// Waits for the end, without counting as a caller.
    pub async fn finished(&self) -> Arc<Finished> {
        let mut stage = self.stage.subscribe();
        loop {
            if let Some((finished, _)) = self.ending() {
                return finished;
            }
            let _ = stage.changed().await;
        }
    }

    pub(super) fn mark_served(&self, caller: &CallerId) {
        let mut parties = self.parties.lock().unwrap();
        parties.owed.remove(caller);
        parties.served.insert(caller.clone());
    }

    /// Whether someone may come back for the report. An unreviewed call that is answered at once is simply over.
    pub(super) fn is_owed(&self) -> bool {
        let is_reviewed = self.policy.approval.needs_verdict();
        self.key.is_some()
            && self.parties.lock().unwrap().owed.values().any(|party| is_reviewed || party.will_return)
    }
}
