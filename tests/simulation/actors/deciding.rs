//! The person accepts or rejects what a review has on the screen.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::reviewer::{Form, texts};
use crate::oracle::files::{Change, Effect, Name};
use crate::oracle::report::{Stage, check_outcome, counted, counted_as_shown};
use crate::oracle::text::{BODY, Item};
use crate::oracle::view::{MARKERS, Shown};
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::world::{NAMES, World};

impl World {
    /// Gives the verdict, and returns once it has been carried out. Only a command has an outcome.
    fn give_verdict(&mut self, proposal: usize, form: &Form, verdict: &str) -> Checked<Option<Value>> {
        let (editor, id) = (self.proposals[proposal].editor.unwrap(), self.proposals[proposal].id.clone());
        self.leave_other_diffs(editor, &id);
        let Form::Offer(request, files) = form else {
            return self.command(editor, &format!("redline.{verdict}"), json!([id])).map(Some);
        };
        let told = self.window(editor).messages.len();
        self.window(editor).views.remove(&id);
        self.client(editor).answer(request, json!({ "verdict": verdict, "texts": texts(files) }));
        // News of another editor's adjustments may come at any time.
        let is_word = |message: &String| !message.contains("ended with the editor");
        self.wait("word of the verdict", |world| {
            world.window(editor).messages[told..].iter().any(is_word).then_some(())
        })?;
        self.poll("the end of the review", |world| {
            Ok((!world.is_listed(proposal)? || world.window(editor).views.contains_key(&id)).then_some(None))
        })
    }

    /// The effects of the call and of its adjustments that are on the screen.
    pub fn accepted(&self, proposal: usize, shown: &Shown) -> Change {
        let proposal = &self.proposals[proposal];
        let mut accepted = Change::new();
        for (name, effect) in proposal.call.permitted() {
            let place = effect.item.place;
            let line = if place.is_below { "log" } else { BODY[place.line] };
            let marks = proposal.adjustments.iter().copied().chain([effect.item.mark]);
            let on_screen = marks.filter(|mark| shown.contains_key(&(name, *mark, line.into())));
            accepted.extend(on_screen.map(|mark| (name, Effect { item: Item { mark, place }, ..effect })));
        }
        accepted
    }

    /// The files in which less is in place than the review showed.
    fn missed(&self, shown: &Shown, accepted: &Change, landed: &Change) -> BTreeSet<Name> {
        let is_in_place = |(name, effect): &&(Name, Effect)| {
            let mut texts = self.moments[self.step_start..].iter().flat_map(|files| files.true_items(name));
            landed.contains(&(*name, *effect)) || texts.any(|items| effect.holds_in(&items))
        };
        let in_place = counted(&accepted.iter().filter(is_in_place).copied().collect());
        let is_short =
            |(key, count): &(_, i32)| in_place.get(key).is_none_or(|there| there.abs() < count.abs());
        counted_as_shown(shown).into_iter().filter(is_short).map(|((name, _), _)| name).collect()
    }

    /// Whether the file has had one plain text since `moment`, which no other editor has typed in.
    pub fn is_unchanged(&self, name: Name, editor: usize, moment: usize) -> bool {
        let now = self.files.plain_text(name);
        now.is_some()
            && self.moments[moment..].iter().all(|files| {
                files.plain_text(name) == now && files.modified(name).all(|(holder, _)| holder == editor)
            })
    }

    pub fn record_verdict(
        &mut self,
        proposal: usize,
        accepts: bool,
        shown: &Shown,
        accepted: &Change,
        landed: Change,
    ) {
        let missed = if accepts { self.missed(shown, accepted, &landed) } else { BTreeSet::new() };
        self.record_acceptance(proposal, landed);
        let facts = &mut self.proposals[proposal].facts;
        (facts.stage, facts.missed) = (if accepts { Stage::Accepted } else { Stage::Rejected }, missed);
    }

    pub fn decide_review(&mut self) -> Checked {
        let Some((proposal, editor, id, view)) = self.pick_view() else { return Ok(()) };
        let (screen, shown) = self.screen(editor, &view.form);
        let has_clash = screen.contains(MARKERS[0]);
        // A call may rightly be made anew once its edit is gone, and the edit may come back by other means since.
        let is_back = |(name, effect): &(Name, Effect)| {
            effect.adds && self.files.true_items(name).iter().any(|items| effect.holds_in(items))
        };
        let accepts = !self.proposals[proposal].call.permitted().iter().any(is_back) && !self.one_in(6);
        if has_clash && accepts && !self.one_in(3) {
            return Ok(());
        }
        let verdict = if accepts { "accept" } else { "reject" };
        let accepted = if accepts && !has_clash { self.accepted(proposal, &shown) } else { Change::new() };
        let must_land =
            accepts && shown.keys().all(|(name, _, _)| self.is_unchanged(name, editor, view.since));
        self.log(format!("the person {verdict}s {id}{}", if has_clash { " with its clash" } else { "" }));
        self.focus(editor);
        self.check_waiting(proposal)?;
        let (outcome, landed) =
            self.permitting(accepted.clone(), |world| world.give_verdict(proposal, &view.form, verdict))?;
        outcome.iter().for_each(|outcome| self.log_outcome("the editor", outcome));
        if has_clash && accepts {
            return self.check_waiting(proposal);
        }
        ensure!(
            !must_land || self.was_disturbed || counted_as_shown(&shown) == counted(&landed),
            NeedlessRefusal,
            "the review showed {shown:?}, and nothing has changed since, but {landed:?} landed"
        );
        if accepts && landed.is_empty() && self.is_listed(proposal)? {
            self.note("it keeps waiting".into());
            self.count("acceptances refused, and the proposal waits");
            if matches!(view.form, Form::Diff(_)) {
                self.leave_view(editor, &id);
            }
            return Ok(());
        }
        self.count(if !accepts {
            "rejections"
        } else if landed.is_empty() {
            "acceptances that changed nothing"
        } else {
            "acceptances that landed"
        });
        self.record_verdict(proposal, accepts, &shown, &accepted, landed);
        if let Some(outcome) = outcome {
            check_outcome(
                &outcome,
                &self.proposals[proposal].facts,
                &self.moments[self.step_start..],
                &NAMES,
            )?;
        }
        if let Form::Diff(path) = view.form {
            self.window(editor).views.remove(&id);
            self.client(editor).close(path);
        }
        Ok(())
    }
}
