//! Whether an outcome is true of what happened, and of the files.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::files::{Change, Effect, Files, Name};
use super::text::{Items, Mark};
use super::view::{Shown, shown_by_diff};
use super::{Checked, ensure};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Waiting,
    /// By the person, or by `--yes`.
    Accepted,
    Rejected,
    /// Withdrawn, or its editor quit.
    Abandoned,
}

/// What really became of a proposal.
#[derive(Clone)]
pub struct Facts {
    pub stage: Stage,
    pub landed: Change,
    /// The files that were accepted and did not get their edit.
    pub missed: BTreeSet<Name>,
    /// How many of the call's replacements landed, unless the reviewer added text.
    pub replacements: Option<usize>,
}

impl Facts {
    pub fn at(stage: Stage) -> Self {
        Self { stage, landed: Change::new(), missed: BTreeSet::new(), replacements: None }
    }
}

/// The marks that a change adds or removes, counted by file.
pub fn counted(change: &Change) -> BTreeMap<(Name, Mark), i32> {
    sum(change.iter().map(|(name, effect)| ((*name, effect.item.mark), if effect.adds { 1 } else { -1 })))
}

pub fn counted_as_shown(shown: &Shown) -> BTreeMap<(Name, Mark), i32> {
    sum(shown.iter().map(|((name, mark, _), count)| ((*name, *mark), *count)))
}

fn sum(counts: impl Iterator<Item = ((Name, Mark), i32)>) -> BTreeMap<(Name, Mark), i32> {
    let mut sums = BTreeMap::new();
    counts.for_each(|(key, count)| *sums.entry(key).or_default() += count);
    sums
}

/// Whether `state` is true of a file. An edit that someone has since taken out in part may be called either way.
fn has_state(files: &Files, name: Name, landed: &[Effect], state: &str) -> bool {
    let has_some = |items: &Items| landed.iter().any(|effect| effect.holds_in(items));
    let has_all = |items: &Items| landed.iter().all(|effect| effect.holds_in(items));
    let disk = files.on_disk(name).items;
    let is_gone = !files.disk.contains_key(name);
    match state {
        "saved" => !is_gone && has_some(&disk),
        // The disk may never have had a line that the edit removes.
        "unsaved" => {
            (is_gone || !has_all(&disk) || landed.iter().all(|effect| !effect.adds))
                && files.modified(name).any(|(_, buffer)| has_some(&buffer.text.items))
                && (is_gone || files.true_items(name).iter().any(has_some))
        }
        // A removal is overwritten along with its function, though the line stays absent.
        "dropped" => is_gone || !landed.iter().all(|effect| files.surely_holds(&(name, *effect))),
        _ => false,
    }
}

/// `moments` are the states that the files went through while the outcome was being made.
pub fn check_outcome(outcome: &Value, facts: &Facts, moments: &[Files], names: &[Name]) -> Checked {
    let (status, stage) = (outcome["status"].as_str().unwrap_or_default(), facts.stage);
    let fits = match status {
        "pending" => stage == Stage::Waiting,
        "rejected" => {
            facts.landed.is_empty()
                && facts.missed.is_empty()
                && matches!(stage, Stage::Rejected | Stage::Accepted)
        }
        "applied" => stage == Stage::Accepted && facts.missed.is_empty(),
        "failed" => matches!(stage, Stage::Accepted | Stage::Abandoned),
        _ => false,
    };
    ensure!(
        fits,
        FalseReport,
        "{status}, though it is {stage:?}, landed {:?} and missed {:?}",
        facts.landed,
        facts.missed
    );

    let listed = outcome["files"].as_array().map_or(&[][..], Vec::as_slice);
    let mut states = Vec::new();
    for name in names {
        let landed: Vec<Effect> =
            facts.landed.iter().filter(|(file, _)| file == name).map(|(_, effect)| *effect).collect();
        let entry = listed.iter().find(|file| file["path"].as_str().is_some_and(|path| path.ends_with(name)));
        let state = entry.and_then(|file| file["state"].as_str());
        states.extend(state);
        if landed.is_empty() {
            let is_claimed = matches!(state, Some("saved" | "unsaved"));
            ensure!(
                !(is_claimed && facts.missed.contains(name)),
                FalseReport,
                "{name} is called {state:?}, and got nothing"
            );
            continue;
        }
        // With no entry for the file, the outcome's other fields speak for it.
        let claims: &[&str] = match (state, status) {
            (Some(state), _) => &[state],
            (None, "applied") if outcome["saved"] == true => &["saved"],
            (None, "applied") => &["saved", "unsaved"],
            (None, _) => &["dropped"],
        };
        let is_true = |files: &Files| claims.iter().any(|claim| has_state(files, name, &landed, claim));
        ensure!(
            moments.iter().any(is_true),
            FalseReport,
            "{status}, with {landed:?} in {name} called {claims:?}"
        );
    }
    if !states.is_empty() && matches!(status, "applied" | "failed") {
        let is_whole = states.iter().all(|state| matches!(*state, "saved" | "unsaved"));
        ensure!(is_whole == (status == "applied"), FalseReport, "{status}, with files that are {states:?}");
        let is_saved = states.iter().all(|state| *state == "saved");
        ensure!(
            !is_whole || outcome["saved"] == is_saved,
            FalseReport,
            "saved is {}, with {states:?}",
            outcome["saved"]
        );
    }
    if status == "applied" && !facts.landed.is_empty() {
        let diff =
            counted_as_shown(&shown_by_diff(outcome["returnDisplay"].as_str().unwrap_or_default(), names));
        // Over MCP only a dry run has a diff.
        ensure!(
            outcome["returnDisplay"].is_null() || diff == counted(&facts.landed),
            FalseReport,
            "the diff has {diff:?}, but {:?} landed",
            facts.landed
        );
        if let (Some(made), Some(said)) = (facts.replacements, outcome["replacements"].as_u64()) {
            ensure!(made as u64 == said, FalseReport, "{said} replacements, but {:?} landed", facts.landed);
        }
    }
    Ok(())
}
