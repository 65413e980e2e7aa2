//! The callers: two agents over MCP, and a shell that runs `redline call`.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Value, json};

use super::call::Call;
use super::proposals::Proposal;
use crate::oracle::files::{Change, Effect, Name};
use crate::oracle::report::Stage;
use crate::oracle::text::{BODY, Text};
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::support::agent::{Agent, checked};
use crate::support::{ending, tool};
use crate::world::{NAMES, World};

const AGENTS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Manner {
    /// It hears `pending` at once, and asks again later.
    Polling,
    /// Its call stays open until there is an outcome.
    Patient,
    Unreviewed,
}

impl Manner {
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Polling => &["--wait", "0"],
            Self::Patient => &["--wait", "3600"],
            Self::Unreviewed => &["--wait", "0", "--yes"],
        }
    }
}

pub struct Caller {
    /// The shell has none.
    agent: Option<Agent>,
    manner: Manner,
    pub reads: BTreeMap<Name, Text>,
    /// The files that it has read or written whole, at some time.
    known: BTreeSet<Name>,
    /// The proposals whose outcome it has yet to hear, each with the request that is open for it.
    pub wanted: BTreeMap<usize, Option<u64>>,
    /// The proposals that it has given up, which another caller may still want.
    cancelled: BTreeSet<usize>,
}

impl Caller {
    fn new(agent: Option<Agent>, manner: Manner) -> Self {
        let (reads, known, wanted, cancelled) = Default::default();
        Self { agent, manner, reads, known, wanted, cancelled }
    }
}

impl World {
    fn new_agent(&mut self, caller: usize) -> Caller {
        let manner =
            self.pick([Manner::Polling, Manner::Polling, Manner::Patient, Manner::Unreviewed]).unwrap();
        self.log(format!("caller {caller} starts: an agent, {manner:?}"));
        Caller::new(Some(Agent::start(&self.project, manner.flags())), manner)
    }

    pub fn start_callers(&mut self) {
        self.callers = (0..AGENTS).map(|caller| self.new_agent(caller)).collect();
        self.callers.push(Caller::new(None, Manner::Polling));
    }

    pub fn agent(&mut self, caller: usize) -> &mut Agent {
        self.callers[caller].agent.as_mut().unwrap()
    }

    fn ask_agent(&mut self, caller: usize, call: &Value) -> Checked<Value> {
        let request = self.agent(caller).begin_tool(call);
        self.wait("a tool's result", |world| world.agent(caller).try_response(request))
    }

    fn run_call(&mut self, caller: usize, manner: Manner, call: &Value) -> Checked<Value> {
        // The editor that takes the call may have something to say.
        self.windows.iter_mut().flatten().for_each(|window| window.is_settled = false);
        if self.callers[caller].agent.is_some() {
            return self.ask_agent(caller, call).map(checked);
        }
        Ok(self.run_command(&[&["call", "--json"], manner.flags()].concat(), call.to_string())?.outcome())
    }

    pub fn read_file(&mut self) -> Checked {
        let (caller, name, is_partial) = (self.random.usize(..AGENTS), self.pick_name(), self.one_in(4));
        self.log(format!("caller {caller} reads {}{name}", if is_partial { "the start of " } else { "" }));
        let arguments = json!({ "path": name, "end_line": is_partial.then_some(BODY.len()) });
        let result = self.ask_agent(caller, &tool("read_file", arguments))?["result"].take();
        if result["isError"] == true {
            let code = ending(&result["structuredContent"]);
            self.note(format!("it hears {code}"));
            let is_true = match code {
                "file_not_found" => !self.files.disk.contains_key(name),
                _ => {
                    code == "conflict"
                        && self.files.modified(name).next().is_some()
                        && self.files.plain_text(name).is_none()
                }
            };
            ensure!(is_true, FalseReport, "a read of {name} failed: {}", result["content"][0]["text"]);
            self.count(&format!("reads: {code}"));
            return Ok(());
        }
        let raw = &result["content"][0]["text"].as_str().unwrap().replace("\r\n", "\n");
        if !is_partial {
            let text = Text::parse(raw)?;
            self.files.check_current(name, &text)?;
            self.callers[caller].reads.insert(name, text);
            self.callers[caller].known.insert(name);
        } else if let Some(start) =
            Text::parse(raw).ok().filter(|_| !self.callers[caller].known.contains(name))
        {
            // A careless agent takes the start for the whole.
            self.callers[caller].reads.insert(name, start);
        }
        self.count("reads");
        Ok(())
    }

    /// One caller's proposals would open as one review, which only `review_batch` follows.
    fn may_propose(&self, caller: usize) -> bool {
        let Caller { wanted, cancelled, .. } = &self.callers[caller];
        !self.is_crowded()
            && wanted.keys().chain(cancelled).all(|own| self.proposals[*own].waits_in().is_none())
    }

    pub fn pick_batch_caller(&mut self) -> Option<usize> {
        let caller = self.random.usize(..AGENTS);
        let is_free = self.may_propose(caller) && self.waiting().len() <= 2;
        (is_free && self.callers[caller].manner == Manner::Polling).then_some(caller)
    }

    pub fn make_call(&mut self) -> Checked {
        let caller = self.pick([0, 0, 0, 1, 1, 1, AGENTS]).unwrap();
        let manner = if caller == AGENTS && self.random.bool() {
            Manner::Unreviewed
        } else {
            self.callers[caller].manner
        };
        if manner == Manner::Unreviewed || self.may_propose(caller) {
            self.call_in(manner, caller)
        } else {
            Ok(())
        }
    }

    pub fn make_call_as(&mut self, caller: usize) -> Checked {
        self.call_in(Manner::Polling, caller)
    }

    fn call_in(&mut self, manner: Manner, caller: usize) -> Checked {
        let name = self.callers[caller].reads.keys().next().copied().unwrap_or_else(|| self.pick_name());
        let read = self.callers[caller].reads.remove(name);
        let Some(call) = self.new_call(name, read).map(Rc::new) else { return Ok(()) };
        // The same call would be a repeat.
        if self.proposals.iter().any(|proposal| proposal.call.json == call.json) {
            return Ok(());
        }
        self.log(format!(
            "caller {caller} ({manner:?}) calls {} on {:?} for {:?}",
            call.json["tool"], call.name, call.effects
        ));
        if call.is_rewrite() && !self.files.disk.contains_key(name) {
            self.callers[caller].known.insert(name);
        }
        if manner == Manner::Patient {
            return self.call_patiently(caller, call);
        }
        let permitted = if manner == Manner::Unreviewed { call.permitted() } else { Change::new() };
        let (outcome, landed) = self.permitting(permitted, |world| {
            loop {
                let outcome = world.run_call(caller, manner, &call.json)?;
                // On a busy machine a commit may outlast its call.
                if manner != Manner::Unreviewed || outcome["status"] != "pending" {
                    return Ok(outcome);
                }
            }
        })?;
        if outcome["status"] == "pending" {
            return self.hear_pending(caller, &call, &outcome);
        }
        if landed.is_empty() {
            return self.hear_refusal(caller, &call, &outcome);
        }
        let proposal = self.add_proposal(outcome["id"].as_str().unwrap_or_default(), call, None);
        self.record_acceptance(proposal, landed);
        self.hear(caller, proposal, &outcome, self.step_start)
    }

    fn call_patiently(&mut self, caller: usize, call: Rc<Call>) -> Checked {
        let request = self.agent(caller).begin_tool(&call.json);
        let first_sign =
            self.poll("a proposal or a failure", |world| match world.agent(caller).try_response(request) {
                Some(response) => Ok(Some(Err(checked(response)))),
                None => Ok(world.find_unknown()?.map(Ok)),
            })?;
        match first_sign {
            Ok((id, editor)) => {
                self.note(format!("{id} waits in editor {editor}"));
                let proposal = self.add_proposal(&id, call, Some(editor));
                self.callers[caller].wanted.insert(proposal, Some(request));
                Ok(())
            }
            Err(outcome) => self.hear_refusal(caller, &call, &outcome),
        }
    }

    pub fn all_wanted(&self) -> impl Iterator<Item = (usize, usize, Option<u64>)> {
        let callers = self.callers.iter().enumerate();
        callers.flat_map(|(index, caller)| {
            caller.wanted.iter().map(move |(proposal, request)| (index, *proposal, *request))
        })
    }

    pub fn open_requests(&self) -> Vec<(usize, usize, u64)> {
        self.all_wanted()
            .filter_map(|(caller, proposal, request)| Some((caller, proposal, request?)))
            .collect()
    }

    pub fn repeat_call(&mut self) -> Checked {
        let polled: Vec<_> = self.all_wanted().filter(|(_, _, request)| request.is_none()).collect();
        let Some((caller, proposal, _)) = self.pick(polled) else { return Ok(()) };
        let Proposal { id, call, facts, .. } = &self.proposals[proposal];
        let (id, call, stage) = (id.clone(), call.clone(), facts.stage);
        let may_start_anew = stage != Stage::Waiting;
        let in_file = |name: Name| facts.landed.iter().filter(move |(file, _)| *file == name);
        let is_whole_in = |name| {
            in_file(name).next().is_some() && in_file(name).all(|effect| self.files.surely_holds(effect))
        };
        let is_in_place = NAMES.into_iter().any(is_whole_in);
        // As a new call it would rightly overwrite later text, or add again what is left of its edit.
        let is_left = |(name, effect): &(Name, Effect)| {
            effect.adds && self.files.true_items(name).iter().any(|items| effect.holds_in(items))
        };
        let may_overwrite =
            may_start_anew && !is_in_place && (call.is_rewrite() || facts.landed.iter().any(is_left));
        let asks_by_id = caller < AGENTS && (self.random.bool() || may_overwrite);
        if !may_start_anew && !self.one_in(4)
            || may_start_anew && !asks_by_id && (may_overwrite || !self.may_propose(caller))
        {
            return Ok(());
        }
        self.log(format!(
            "caller {caller} {} {id}",
            if asks_by_id { "waits for" } else { "repeats the call of" }
        ));
        let json = if asks_by_id { tool("wait_for_review", json!({ "id": id })) } else { call.json.clone() };
        let outcome = self.run_call(caller, Manner::Polling, &json)?;
        self.settle()?;
        // The other caller's repeat may have started it anew.
        let answered = self
            .proposals
            .iter()
            .position(|known| Rc::ptr_eq(&known.call, &call) && outcome["id"] == known.id);
        if answered != Some(proposal) {
            self.callers[caller].wanted.remove(&proposal);
            // A file whose merge clashes has no true text, so there the repeat may also be refused.
            let is_refused = crate::support::ending(&outcome) == "conflict" && outcome["id"].is_null();
            ensure!(
                !is_in_place || is_refused,
                Twice,
                "{id} is in place, yet the repeat got {}",
                outcome["llmContent"]
            );
            ensure!(may_start_anew, LostProposal, "{id} waits, yet the repeat got {}", outcome["llmContent"]);
        }
        match answered {
            _ if outcome["status"] == "pending" => self.hear_pending(caller, &call, &outcome),
            Some(answered) => self.hear(caller, answered, &outcome, self.step_start),
            None => {
                let call = Call { json, name: call.name, effects: Vec::new(), must_work: false };
                self.hear_refusal(caller, &call, &outcome)
            }
        }
    }

    pub fn join_call(&mut self) -> Checked {
        let (caller, waiting) = (self.random.usize(..self.callers.len()), self.waiting());
        let Some(proposal) = self.pick(waiting) else { return Ok(()) };
        let (id, call) = (self.proposals[proposal].id.clone(), self.proposals[proposal].call.clone());
        // From a caller who has yet to hear of an earlier run of it, the call is a repeat of that.
        let is_earlier =
            |wanted: &usize| *wanted != proposal && Rc::ptr_eq(&self.proposals[*wanted].call, &call);
        let Caller { manner, wanted, .. } = &self.callers[caller];
        if *manner != Manner::Polling || call.is_rewrite() || wanted.keys().any(is_earlier) {
            return Ok(());
        }
        self.log(format!("caller {caller} makes the same call as {id}"));
        let outcome = self.run_call(caller, Manner::Polling, &call.json)?;
        ensure!(
            outcome["status"] == "pending",
            LostProposal,
            "{id} waits, yet the same call got {}",
            outcome["llmContent"]
        );
        self.hear_pending(caller, &call, &outcome)
    }

    pub fn cancel_call(&mut self) -> Checked {
        let Some((caller, proposal, request)) = self.pick(self.open_requests()) else { return Ok(()) };
        self.log(format!("caller {caller} cancels {}", self.proposals[proposal].id));
        self.agent(caller)
            .send(json!({ "method": "notifications/cancelled", "params": { "requestId": request } }));
        self.callers[caller].wanted.remove(&proposal);
        self.callers[caller].cancelled.insert(proposal);
        // redline may have told it of the edit just now.
        self.callers[caller].reads.clear();
        self.await_withdrawals()
    }

    pub fn restart_agent(&mut self) -> Checked {
        let caller = self.random.usize(..AGENTS);
        let is_killed = self.random.bool();
        self.log(format!("caller {caller} {}", if is_killed { "is killed" } else { "exits" }));
        if !is_killed {
            drop(self.agent(caller).child.stdin.take());
            self.wait("the agent's exit", |world| world.agent(caller).child.try_wait().unwrap())?;
        }
        self.callers[caller] = self.new_agent(caller);
        self.await_withdrawals()
    }
}
