//! What a caller hears, held against what happened.

use std::rc::Rc;

use serde_json::Value;

use super::call::Call;
use super::editor::advised_saves;
use super::proposals::Proposal;
use crate::oracle::files::Files;
use crate::oracle::report::{Facts, Stage, check_outcome};
use crate::oracle::{Checked, Kind, ensure};
use crate::runner::Simulation;
use crate::support::agent::checked;
use crate::support::ending;
use crate::world::{NAMES, World};

impl World {
    pub fn hear_pending(&mut self, caller: usize, call: &Rc<Call>, outcome: &Value) -> Checked {
        let id = outcome["id"].as_str().unwrap();
        let known = self.proposals.iter().position(|proposal| proposal.id == id);
        let proposal = match known {
            Some(proposal) => proposal,
            None => {
                let twin = self
                    .proposals
                    .iter()
                    .find(|twin| Rc::ptr_eq(&twin.call, call) && twin.waits_in().is_some());
                ensure!(
                    twin.is_none(),
                    Twice,
                    "{id} waits beside {}, which is the same call",
                    twin.unwrap().id
                );
                let unlisted =
                    || Kind::FalseReport.because(format!("{id} is pending, but no editor offers it"));
                let (_, editor) =
                    self.find_unknown()?.filter(|(listed, _)| listed == id).ok_or_else(unlisted)?;
                self.note(format!("{id} waits in editor {editor}"));
                self.add_proposal(id, call.clone(), Some(editor))
            }
        };
        self.callers[caller].wanted.insert(proposal, None);
        self.hear(caller, proposal, outcome, self.step_start)
    }

    /// A new call ended at once, and changed nothing.
    pub fn hear_refusal(&mut self, caller: usize, call: &Call, outcome: &Value) -> Checked {
        self.log_outcome(&format!("caller {caller}"), outcome);
        ensure!(outcome["status"] == "failed", FalseReport, "{}, but nothing changed", outcome["status"]);
        let has_no_reviewer = ending(outcome) == "no_reviewer" && self.running().is_empty();
        ensure!(
            !call.must_work || self.was_disturbed || has_no_reviewer,
            NeedlessRefusal,
            "{}",
            outcome["llmContent"]
        );
        let facts = Facts { missed: NAMES.into(), ..Facts::at(Stage::Accepted) };
        check_outcome(outcome, &facts, &self.moments[self.step_start..], &NAMES)
    }

    pub fn log_outcome(&mut self, listener: &str, outcome: &Value) {
        let words = outcome["llmContent"].as_str().unwrap_or_default().lines().next().unwrap_or_default();
        self.note(format!(
            "{listener} hears {} of {}, files {}: {words}",
            ending(outcome),
            outcome["id"],
            outcome["files"]
        ));
        self.count(&format!("outcomes: {}", ending(outcome)));
        for file in outcome["files"].as_array().into_iter().flatten() {
            self.count(&format!("files reported: {}", file["state"].as_str().unwrap()));
        }
    }

    /// The outcome was made at moment `since` or later.
    pub fn hear(&mut self, caller: usize, proposal: usize, outcome: &Value, since: usize) -> Checked {
        self.log_outcome(&format!("caller {caller}"), outcome);
        let Proposal { call, facts, .. } = &self.proposals[proposal];
        check_outcome(outcome, facts, &self.moments[since..], &NAMES)?;
        for name in advised_saves(outcome["llmContent"].as_str().unwrap()) {
            let saves = |files: &Files| -> Vec<Checked> {
                files.buffers_of(name).map(|(editor, _)| files.check_save(name, editor)).collect()
            };
            self.moments[since..].iter().flat_map(saves).reduce(Result::or).transpose()?;
        }
        if outcome["status"] != "pending" {
            // It now knows of its own edit, so its earlier reading is no excuse for overwriting that.
            call.names().into_iter().for_each(|name| drop(self.callers[caller].reads.remove(name)));
            self.callers[caller].wanted.remove(&proposal);
        }
        Ok(())
    }

    pub fn hear_patient_calls(&mut self) -> Checked {
        for (caller, proposal, request) in self.open_requests() {
            if let Some(response) = self.agent(caller).try_response(request) {
                self.hear(caller, proposal, &checked(response), self.proposals[proposal].since)?;
            }
        }
        Ok(())
    }
}
