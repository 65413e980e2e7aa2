//! An agent sends several proposals in a row, and the person decides them in one review.

use serde_json::json;

use super::reviewer::Form;
use crate::oracle::files::Change;
use crate::oracle::report::{counted, counted_as_shown};
use crate::oracle::view::{MARKERS, Shown};
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::world::World;

impl World {
    pub fn review_batch(&mut self) -> Checked {
        let known = self.proposals.len();
        let Some(caller) = self.pick_batch_caller() else { return Ok(()) };
        (0..self.random.usize(2..=3)).try_for_each(|_| self.make_call_as(caller))?;
        match self.random.u32(..4) {
            0 => self.type_in_file()?,
            1 => self.edit_in_shell()?,
            _ => {}
        }
        // Those that cannot be shown together are reviewed in turn.
        while let Some(first) = self.waiting().into_iter().find(|proposal| *proposal >= known) {
            self.settle()?;
            self.step_start = self.moments.len() - 1;
            self.open_review_of(first)?;
            self.decide_batch(first)?;
        }
        Ok(())
    }

    fn share_of(&self, proposal: usize, shown: &Shown) -> Shown {
        let own = counted(&self.proposals[proposal].call.permitted());
        shown.clone().into_iter().filter(|((name, mark, _), _)| own.contains_key(&(name, *mark))).collect()
    }

    fn decide_batch(&mut self, first: usize) -> Checked {
        let (editor, id) = (self.proposals[first].editor.unwrap(), self.proposals[first].id.clone());
        let view = self.window(editor).views[&id].clone();
        let (screen, shown) = self.screen(editor, &view.form);
        let mut batch = self.waiting();
        batch.retain(|proposal| *proposal >= first);
        let is_plain = shown.keys().all(|(name, _, _)| self.is_unchanged(name, editor, view.since));
        let accepts = is_plain && !screen.contains(MARKERS[0]) && !self.one_in(6);
        let verdict = if accepts { "accept" } else { "reject" };
        self.log(format!("the person {verdict}s all of that"));
        let accepted: Change =
            batch.iter().filter(|_| accepts).flat_map(|proposal| self.accepted(*proposal, &shown)).collect();
        self.leave_other_diffs(editor, &id);
        let (_, landed) = self.permitting(accepted, |world| {
            world.command(editor, &format!("redline.{verdict}"), json!([id]))
        })?;
        ensure!(
            !accepts || self.was_disturbed || counted_as_shown(&shown) == counted(&landed),
            NeedlessRefusal,
            "the review showed {shown:?}, and nothing has changed since, but {landed:?} landed"
        );
        let mut decided = 0;
        for proposal in batch {
            let share = self.share_of(proposal, &shown);
            if self.is_listed(proposal)? {
                ensure!(
                    share.is_empty() || self.was_disturbed,
                    LostProposal,
                    "{share:?} was shown, and still waits"
                );
                continue;
            }
            let accepted = self.accepted(proposal, &share);
            self.record_verdict(proposal, accepts, &share, &accepted, &landed & &accepted);
            decided += 1;
        }
        self.count(if decided > 1 { "reviews of several proposals" } else { "reviews of one of several" });
        self.leave_view(editor, &id);
        if let Form::Diff(path) = view.form {
            self.client(editor).close(path);
        }
        Ok(())
    }
}
