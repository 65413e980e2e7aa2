//! Plays git's steps on one file, leaving out the edits, and compares the result with what the disk holds.

use super::history::{History, Stash, Stopped};
use super::reflog::Kind;
use super::span::{Sides, Span};
use super::state::{self, State};
use crate::workspace::version::{Difference, Version};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Edit,
    Git,
    /// Git changed the file to this version, and then it was edited.
    EditAfterGit(Option<Version>),
    Unclear,
}

/// One file on its way through a history.
pub struct Replay<'a> {
    history: &'a History,
    name: &'a [u8],
    difference: &'a Difference,
    before: State,
    after: State,
    /// What git alone would have left so far, or `None` after a conflict.
    state: Option<State>,
    /// The last of git's changes to the file.
    touched: Option<&'a Sides>,
    was_committed: bool,
    /// Git wrote over work that no commit or stash holds.
    lost_work: bool,
    /// Git may have left the file alone after all, as a soft reset does.
    is_doubtful: bool,
}

impl<'a> Replay<'a> {
    pub fn new(history: &'a History, name: &'a [u8], difference: &'a Difference) -> Self {
        let (before, after) = (State::of(difference.before.as_ref()), State::of(difference.after.as_ref()));
        let (state, touched) = (Some(before.clone()), None);
        let [was_committed, lost_work, is_doubtful] = [false; 3];
        Self {
            history,
            name,
            difference,
            before,
            after,
            state,
            touched,
            was_committed,
            lost_work,
            is_doubtful,
        }
    }

    pub fn cause(mut self) -> Cause {
        let history = self.history;
        if let Some(ended) = &history.ended {
            self.give_up(ended);
        }
        let stashed: Vec<_> = history.pushed.iter().filter_map(|stash| self.push(stash)).collect();
        for step in &history.steps {
            match self.sides(&step.span) {
                Some(_) if step.kind == Kind::Unknown => return Cause::Unclear,
                Some(_) if step.kind.is_commit() => self.was_committed = true,
                Some(sides) => self.follow(step.kind, sides),
                None => {}
            }
        }
        if let Some(Stopped { incoming, written }) = &history.stopped
            && let Some(sides) = self.sides(written.as_ref().unwrap_or(incoming))
        {
            self.follow(Kind::Combine, sides);
        }
        for (sides, states) in stashed {
            self.apply(sides, states);
        }
        let kept = history
            .kept
            .iter()
            .filter(|_| self.difference.before.is_none() || history.may_have_merged(self.name));
        for stash in Vec::from_iter(history.dropped.iter().chain(kept)) {
            if let Some(sides) = stash.sides(&history.repository, self.name) {
                self.apply(sides, self.states(sides));
            }
        }
        self.touched.map_or(Cause::Edit, |touched| self.judge(touched))
    }

    fn sides(&self, span: &'a Span) -> Option<&'a Sides> {
        span.sides(&self.history.repository, self.name)
    }

    fn stored(&self, sides: &Sides) -> [Option<Version>; 2] {
        sides.each_ref().map(|blob| state::stored(&self.history.objects, blob.as_ref()))
    }

    fn states(&self, sides: &Sides) -> [State; 2] {
        self.stored(sides).map(|version| State::of(version.as_ref()))
    }

    /// Whether the disk holds what git's last merge wrote, conflict markers and all.
    fn is_as_written(&self) -> bool {
        let written = self.history.written.as_ref().and_then(|span| self.sides(span));
        written.is_some_and(|sides| self.states(sides)[1] == self.after)
    }

    /// Whether the disk already holds the change from `old` to `new`.
    fn has_change(&self, old: &State, new: &State) -> bool {
        self.after.merge(old, new).as_ref() == Some(&self.after)
    }

    /// A merge that is given up takes back what it wrote. One that is finished commits that.
    fn give_up(&mut self, ended: &'a Stopped) {
        if self.history.steps.first().is_none_or(|step| !step.kind.is_commit())
            && let Some(sides) = self.sides(ended.written.as_ref().unwrap_or(&ended.incoming))
        {
            let [head, written] = self.states(sides);
            if self.before == written {
                (self.state, self.touched, self.is_doubtful) = (Some(head), Some(sides), true);
            }
        }
    }

    /// Returns the change that applying the stash again would make.
    fn push(&mut self, stash: &'a Stash) -> Option<(&'a Sides, [State; 2])> {
        let sides = stash.sides(&self.history.repository, self.name)?;
        let [head, _] = self.states(sides);
        (self.touched, self.is_doubtful) = (Some(sides), true);
        Some((sides, [head.clone(), self.state.replace(head)?]))
    }

    fn follow(&mut self, kind: Kind, sides: &'a Sides) {
        let [old, new] = self.states(sides);
        self.touched = Some(sides);
        self.is_doubtful |= kind == Kind::Reset;
        let merged = self.state.as_ref().and_then(|state| state.merge(&old, &new));
        if kind != Kind::Combine && self.after == new {
            self.lost_work |= !self.was_committed && merged.as_ref() != Some(&new);
            self.state = Some(new);
        } else {
            self.state = merged;
        }
    }

    /// A stash counts as applied if the file now has its change, or the markers of a conflict with it.
    fn apply(&mut self, sides: &'a Sides, [base, stashed]: [State; 2]) {
        let Some(state) = self.state.as_ref().filter(|state| **state != self.after) else { return };
        let applied = state.merge(&base, &stashed);
        let was_applied = match &applied {
            Some(applied) => applied != state && self.has_change(state, applied),
            None => self.is_as_written(),
        };
        if was_applied {
            (self.state, self.touched) = (applied, Some(sides));
        }
    }

    fn judge(&self, touched: &Sides) -> Cause {
        let is_too_large = [&self.before, &self.after].contains(&&State::Unknown);
        let is_as_left = self.state.as_ref().map_or_else(|| self.is_as_written(), |left| *left == self.after);
        if is_as_left && !self.lost_work && !is_too_large {
            self.judge_form(touched)
        } else if is_too_large || self.history.is_filtered(self.name) {
            // The blobs say nothing of such a file, but the index knows whether git wrote it last.
            let is_clean = match self.after {
                State::Absent => touched[1].is_none(),
                _ => self.history.is_clean(self.name),
            };
            if is_clean && !self.was_committed && !self.is_doubtful { Cause::Git } else { Cause::Unclear }
        } else if self.lost_work {
            Cause::Edit
        } else {
            self.judge_edit(touched)
        }
    }

    /// The text is what git left, but its line endings or its mode may have been changed since.
    fn judge_form(&self, touched: &Sides) -> Cause {
        let Difference { before, after: Some(after), .. } = self.difference else { return Cause::Git };
        let has_crlf = |version: &Version| version.bytes().is_some_and(state::has_crlf);
        let has_other_endings = |version: &Version| has_crlf(version) != has_crlf(after);
        let has_lines = |version: &Version| version.bytes().is_some_and(|bytes| bytes.contains(&b'\n'));
        if before.as_ref().is_some_and(|before| has_lines(before) && has_other_endings(before))
            && self.stored(touched).iter().flatten().all(has_other_endings)
            && !self.history.is_clean(self.name)
        {
            return Cause::Unclear;
        }
        let old_mode = before.as_ref().and_then(|before| before.mode);
        let mut modes = old_mode.into_iter().chain(touched.iter().flatten().map(|blob| blob.mode & 0o777));
        match (modes.clone().next(), after.mode) {
            (Some(left), Some(mode)) if modes.all(|other| (other ^ mode) & 0o100 != 0) => {
                Cause::EditAfterGit(Some(Version { mode: Some(left), ..after.clone() }))
            }
            _ => Cause::Git,
        }
    }

    /// The disk holds something else than what git left.
    fn judge_edit(&self, touched: &Sides) -> Cause {
        let Some(left) = &self.state else { return Cause::Unclear };
        if *left == self.before {
            return Cause::Edit;
        }
        if self.is_doubtful && !self.has_change(&self.before, left) {
            return if self.has_change(left, &self.before) { Cause::Edit } else { Cause::Unclear };
        }
        let Difference { before, after, .. } = self.difference;
        let blob = self.stored(touched).into_iter().flatten().rfind(|blob| State::of(Some(blob)) == *left);
        left.version(blob, before.as_ref(), after.as_ref()).map_or(Cause::Unclear, Cause::EditAfterGit)
    }
}
