//! The record of proposals, held against what the editors offer for review.

use std::rc::Rc;

use serde_json::{Value, json};

use super::call::Call;
use crate::oracle::files::Change;
use crate::oracle::report::{Facts, Stage};
use crate::oracle::text::Mark;
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::support::Project;
use crate::support::editor::uri;
use crate::world::NOTES;
use crate::world::World;

/// The code actions list no more than five.
const MOST_WAITING: usize = 4;

/// One run of a call, under one id.
pub struct Proposal {
    pub id: String,
    pub call: Rc<Call>,
    pub editor: Option<usize>,
    pub facts: Facts,
    /// The reviewer's marks that have yet to land or be kept.
    pub adjustments: Vec<Mark>,
    /// The moment of its last change of stage.
    pub since: usize,
}

impl Proposal {
    pub fn waits_in(&self) -> Option<usize> {
        self.editor.filter(|_| self.facts.stage == Stage::Waiting)
    }
}

impl World {
    pub fn is_crowded(&self) -> bool {
        self.proposals.iter().filter_map(Proposal::waits_in).count() >= MOST_WAITING
    }

    pub fn add_proposal(&mut self, id: &str, call: Rc<Call>, editor: Option<usize>) -> usize {
        let (facts, since) = (Facts::at(Stage::Waiting), self.moments.len() - 1);
        self.proposals.push(Proposal { id: id.into(), call, editor, facts, adjustments: Vec::new(), since });
        self.proposals.len() - 1
    }

    pub fn record_acceptance(&mut self, proposal: usize, landed: Change) {
        let proposal = &mut self.proposals[proposal];
        let is_counted = proposal.adjustments.is_empty() && !proposal.call.is_rewrite();
        proposal.adjustments.retain(|mark| landed.iter().all(|(_, effect)| effect.item.mark != *mark));
        proposal.facts = Facts {
            replacements: is_counted.then_some(landed.len()),
            landed: landed.clone(),
            ..Facts::at(Stage::Accepted)
        };
        proposal.since = self.step_start;
        if !landed.is_empty() {
            self.history.add(landed, (!self.was_disturbed).then_some(self.moments.len() - 1));
        }
    }

    /// A proposal that an editor lists and the record lacks.
    pub fn find_unknown(&mut self) -> Checked<Option<(String, usize)>> {
        for editor in self.running() {
            let listed = self.waiting_in(editor)?;
            if let Some(id) = listed.into_iter().find(|id| self.proposals.iter().all(|known| known.id != *id))
            {
                return Ok(Some((id, editor)));
            }
        }
        Ok(None)
    }

    pub fn waiting(&self) -> Vec<usize> {
        (0..self.proposals.len()).filter(|proposal| self.proposals[*proposal].waits_in().is_some()).collect()
    }

    /// Those that no one wants any more must go, and the others must stay.
    pub fn await_withdrawals(&mut self) -> Checked {
        for proposal in self.waiting() {
            if self.all_wanted().all(|(_, wanted, _)| wanted != proposal) {
                self.await_end(proposal)?;
                self.proposals[proposal].facts.stage = Stage::Abandoned;
                self.count("withdrawals");
            }
        }
        self.waiting().into_iter().try_for_each(|proposal| self.check_waiting(proposal))
    }

    /// Whether the editor still offers the proposal.
    pub fn is_listed(&mut self, proposal: usize) -> Checked<bool> {
        let listed = self.waiting_in(self.proposals[proposal].editor.unwrap())?;
        Ok(listed.contains(&self.proposals[proposal].id))
    }

    pub fn check_waiting(&mut self, proposal: usize) -> Checked {
        ensure!(
            self.is_listed(proposal)?,
            LostProposal,
            "{} is wanted and undecided, yet gone",
            self.proposals[proposal].id
        );
        Ok(())
    }

    pub fn await_end(&mut self, proposal: usize) -> Checked {
        self.poll("the end of a proposal", |world| Ok((!world.is_listed(proposal)?).then_some(())))
    }

    /// The ids that the code actions offer for review.
    pub fn waiting_in(&mut self, editor: usize) -> Checked<Vec<String>> {
        Ok(reviews_offered(&self.request(
            editor,
            "textDocument/codeAction",
            review_actions(&self.project),
        )?))
    }
}

/// The parameters of a request for the code actions that offer reviews.
pub fn review_actions(project: &Project) -> Value {
    let start = json!({ "line": 0, "character": 0 });
    json!({
        "textDocument": { "uri": uri(&project.path(NOTES)) },
        "range": { "start": start, "end": start },
        "context": { "diagnostics": [] },
    })
}

/// The ids in the response to that request.
pub fn reviews_offered(actions: &Value) -> Vec<String> {
    let commands = actions["result"].as_array().unwrap().iter().map(|action| &action["command"]);
    let reviews = commands.filter(|command| command["command"] == "redline.review");
    reviews.filter_map(|command| command["arguments"][0].as_str().map(String::from)).collect()
}
