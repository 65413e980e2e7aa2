//! Plays git's steps on one file, and compares the result with what the disk holds.

use super::history::{History, Stopped};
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
    /// What git has left so far, or `None` after a conflict.
    state: Option<State>,
    /// The last of git's changes to the file.
    touched: Option<&'a Sides>,
    /// Whether `state` holds an edit that was committed on the way.
    has_edit: bool,
    /// Whether git may have left the file alone after all, as a soft reset does.
    is_doubtful: bool,
}

impl<'a> Replay<'a> {
    pub fn new(history: &'a History, name: &'a [u8], difference: &'a Difference) -> Self {
        let (before, after) = (State::of(difference.before.as_ref()), State::of(difference.after.as_ref()));
        let state = Some(before.clone());
        Self {
            history,
            name,
            difference,
            before,
            after,
            state,
            touched: None,
            has_edit: false,
            is_doubtful: false,
        }
    }

    /// With `is_filtered`, git's blobs say nothing of the bytes on disk.
    pub fn cause(mut self, is_filtered: impl FnOnce() -> bool) -> Cause {
        let history = self.history;
        if let Some(ended) = &history.ended {
            self.end(ended);
        }
        self.push_stashes();
        for step in &history.steps {
            if let Some(sides) = self.sides(&step.span)
                && let Some(cause) = self.step(step.kind, sides)
            {
                return cause;
            }
        }
        if let Some(stopped) = &history.stopped {
            self.stop(stopped);
        }
        self.apply_stashes();
        let Some(touched) = self.touched else { return Cause::Edit };
        let is_conflict_text = self.state.is_none() && self.is_as_written();
        if !self.has_edit && (is_conflict_text || self.state.as_ref() == Some(&self.after)) {
            return self.cause_of_mode(touched);
        }
        if self.has_edit || self.after == State::Unknown || is_filtered() {
            return Cause::Unclear;
        }
        self.cause_of_rest(touched)
    }

    fn sides(&self, span: &'a Span) -> Option<&'a Sides> {
        span.sides(&self.history.repository, self.name)
    }

    fn states(&self, sides: &Sides) -> [State; 2] {
        sides.each_ref().map(|blob| State::of(state::stored(&self.history.objects, blob.as_ref()).as_ref()))
    }

    fn is_as_written(&self) -> bool {
        let written = self.history.written.as_ref().and_then(|span| self.sides(span));
        written.is_some_and(|sides| self.states(sides)[1] == self.after)
    }

    /// A merge that is given up takes its conflict markers back. One that is finished commits them next.
    fn end(&mut self, ended: &'a Stopped) {
        let is_given_up = self.history.steps.first().is_some_and(|step| !step.kind.is_commit());
        if is_given_up && let Some(sides) = ended.written.as_ref().and_then(|span| self.sides(span)) {
            let [head, written] = self.states(sides);
            if self.before == written {
                (self.state, self.touched) = (Some(head), Some(sides));
            }
        }
    }

    fn push_stashes(&mut self) {
        for stash in &self.history.pushed {
            if let Some(sides) = stash.sides(&self.history.repository, self.name) {
                let [head, stashed] = self.states(sides);
                // An edit that was stashed and applied again is still an edit.
                self.has_edit |= stashed != self.before && self.after == stashed;
                if self.after != stashed {
                    (self.state, self.touched, self.is_doubtful) = (Some(head), Some(sides), true);
                }
            }
        }
    }

    /// Returns the cause if this step settles it.
    fn step(&mut self, kind: Kind, sides: &'a Sides) -> Option<Cause> {
        let [old, new] = self.states(sides);
        match kind {
            Kind::Unknown => return Some(Cause::Unclear),
            Kind::Commit | Kind::Authored => {
                self.has_edit |= self.state.as_ref() != Some(&new);
                self.state = Some(new);
                return None;
            }
            Kind::Reset if !self.has_edit && self.after == new && self.loses_work(&old, &new) => {
                return Some(Cause::Edit);
            }
            // What was committed stays behind on the other branch.
            Kind::Checkout | Kind::Reset if self.after == new => self.has_edit = false,
            _ => {}
        }
        self.is_doubtful |= kind == Kind::Reset;
        self.state = match &self.state {
            // Git refuses to write over a change, so a file too large to compare was as committed.
            Some(State::Unknown) if kind != Kind::Reset => Some(new),
            state => state.as_ref().and_then(|state| state.merge(&old, &new)),
        };
        self.touched = Some(sides);
        None
    }

    fn loses_work(&self, old: &State, new: &State) -> bool {
        self.state.as_ref().is_some_and(|state| state != old && state != new)
    }

    fn stop(&mut self, stopped: &'a Stopped) {
        match &stopped.written {
            Some(written) => {
                if let Some(sides) = self.sides(written) {
                    let [head, written] = self.states(sides);
                    self.state = self.state.as_ref().and_then(|state| state.merge(&head, &written));
                    self.touched = Some(sides);
                }
            }
            None => {
                if let Some(sides) = self.sides(&stopped.incoming) {
                    let [base, theirs] = self.states(sides);
                    self.state = self.state.as_ref().and_then(|state| state.merge(&base, &theirs));
                    self.touched = Some(sides);
                }
            }
        }
    }

    /// A stash counts as applied if the file now has its change, or the markers of a conflict with it.
    fn apply_stashes(&mut self) {
        for stash in &self.history.applicable {
            let Some(state) = self.state.as_ref().filter(|state| **state != self.after) else { return };
            let Some(sides) = stash.sides(&self.history.repository, self.name) else { continue };
            let [base, stashed] = self.states(sides);
            let applied = state.merge(&base, &stashed);
            let was_applied = match &applied {
                Some(applied) => applied != state && self.has_change(state, applied),
                None => self.is_as_written(),
            };
            if was_applied {
                (self.state, self.touched) = (applied, Some(sides));
            }
        }
    }

    /// Whether the file on disk already holds the change from `old` to `new`.
    fn has_change(&self, old: &State, new: &State) -> bool {
        self.after.merge(old, new).as_ref() == Some(&self.after)
    }

    /// The text is what git left, but the file may have been made executable since.
    fn cause_of_mode(&self, touched: &Sides) -> Cause {
        let Difference { before, after, .. } = self.difference;
        let Some((after, mode)) = after.as_ref().and_then(|after| Some((after, after.mode?))) else {
            return Cause::Git;
        };
        let old_mode = before.as_ref().and_then(|before| before.mode);
        let mut modes = touched.iter().flatten().map(|blob| blob.mode).chain(old_mode);
        match modes.clone().next() {
            Some(own) if modes.all(|other| (other ^ mode) & 0o100 != 0) => {
                let mode = Some(old_mode.unwrap_or(own & 0o777));
                Cause::EditAfterGit(Some(Version { mode, ..after.clone() }))
            }
            _ => Cause::Git,
        }
    }

    /// The disk holds something else than what git left.
    fn cause_of_rest(&self, touched: &Sides) -> Cause {
        let Some(left) = self.state.as_ref().filter(|left| **left != State::Unknown) else {
            return Cause::Unclear;
        };
        if *left == self.before {
            return Cause::Edit;
        }
        if self.is_doubtful && !self.has_change(&self.before, left) {
            return if self.has_change(left, &self.before) { Cause::Edit } else { Cause::Unclear };
        }
        let Difference { before, after, .. } = self.difference;
        let like = before.as_ref().or(after.as_ref());
        let blobs = touched.iter().map(|blob| state::stored(&self.history.objects, blob.as_ref()));
        // A blob with carriage returns of its own is on disk as it is stored.
        let mut exact = blobs.flatten().filter(|blob| blob.bytes().is_some_and(state::has_crlf));
        Cause::EditAfterGit(match exact.find(|blob| State::of(Some(blob)) == *left) {
            Some(blob) => Some(Version { mode: like.and_then(|like| like.mode), ..blob }),
            None => left.version(like),
        })
    }
}
