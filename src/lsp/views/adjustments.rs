//! What a person has typed in one view. It is kept on disk until it lands, whatever ends the proposal.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::lsp::client::Client;
use crate::present::person;
use crate::review::Feedback;
use crate::review::editable_diff::as_reasons;
use crate::session::report::{Ending, FileState};
use crate::session::{Draft, Report, Review};
use crate::workspace::kept::KeptDraft;

/// A review, with what the person has made of it.
pub type Reviewed = (Arc<Review>, Option<Draft>);

/// What was accepted in a view, with that view's adjustments.
pub type Accepted = (Arc<Adjustments>, Reviewed);

#[derive(Default)]
struct State {
    /// The draft that was accepted in this view.
    accepted: Option<Reviewed>,
    has_ended: bool,
    /// The editor is quitting, so the next one must tell the person.
    is_unheard: bool,
    /// The adjustments that are kept now.
    text: Option<String>,
    /// The note and the comments, until a verdict takes them to the agent.
    feedback: Feedback,
    is_feedback_passed_on: bool,
}

pub struct Adjustments {
    kept: KeptDraft,
    state: Mutex<State>,
}

impl Adjustments {
    /// `root` is the resolved folder to keep them in.
    pub fn new(root: PathBuf, id: &str) -> Arc<Self> {
        Arc::new(Self { kept: KeptDraft::new(root, id), state: Mutex::default() })
    }

    /// `text` is all that the view has of them now. Once the view has ended, the person is told at once.
    pub fn update(&self, client: &Client, text: Option<&str>) {
        let mut state = self.state.lock().unwrap();
        if !state.has_ended {
            return self.keep(&mut state, text.map(String::from));
        }
        let text = text.filter(|text| state.accepted_text().as_deref() != Some(text)).map(String::from);
        if text.is_some() || !state.feedback.is_empty() {
            let text = text.or(state.text.take());
            self.keep(&mut state, text);
            if !state.is_unheard
                && let Some(path) = self.kept.announce()
            {
                client.say_kept(&person::adjustments_kept(&path));
            }
        }
    }

    /// `git apply` passes over the lines that come before a diff.
    fn keep(&self, state: &mut State, text: Option<String>) {
        let reasons = as_reasons(&state.feedback).strip_prefix('\n').map(|lines| format!("{lines}\n"));
        let whole = String::from_iter(reasons.iter().chain(&text).map(String::as_str));
        self.kept.set((reasons.is_some() || text.is_some()).then_some(&whole));
        state.text = text;
    }

    /// The next `update` keeps `feedback` too.
    pub fn set_feedback(&self, feedback: Feedback) {
        let mut state = self.state.lock().unwrap();
        if !state.is_feedback_passed_on {
            state.feedback = feedback;
        }
    }

    pub fn feedback(&self) -> Feedback {
        self.state.lock().unwrap().feedback.clone()
    }

    /// A verdict has taken the note and the comments along.
    pub fn pass_on_feedback(&self) {
        let mut state = self.state.lock().unwrap();
        state.is_feedback_passed_on = true;
        if !std::mem::take(&mut state.feedback).is_empty() {
            let text = state.text.take();
            self.keep(&mut state, text);
        }
    }

    pub fn accept(&self, reviewed: Reviewed) {
        self.state.lock().unwrap().accepted = Some(reviewed);
    }

    pub fn is_accepted(&self) -> bool {
        self.state.lock().unwrap().accepted.is_some()
    }

    /// Another view has taken the adjustments over.
    pub fn hand_over(&self) {
        let mut state = self.state.lock().unwrap();
        (state.has_ended, state.is_feedback_passed_on, state.feedback) = (true, true, Feedback::default());
        self.keep(&mut state, None);
    }

    /// Names the file that has them, unless they have landed. While the editor quits, `is_heard` is false, and
    /// the next editor tells the person.
    pub fn end(&self, report: &Report, is_heard: bool) -> Option<String> {
        let mut state = self.state.lock().unwrap();
        (state.has_ended, state.is_unheard) = (true, !is_heard);
        if state.has_accepted_several() {
            return None;
        }
        self.settle(&state, has_landed(report), is_heard)
    }

    /// As `end`, for an accepted review of several proposals, once all of those that still waited have ended.
    pub fn end_all(&self, reports: &[Report], is_heard: bool) -> Option<String> {
        let state = self.state.lock().unwrap();
        let (review, _) = state.accepted.as_ref().filter(|_| state.has_accepted_several())?;
        // A proposal that the reviewer has dropped has none of their text.
        let is_settled = |own: &Review| {
            let report = reports.iter().find(|report| report.id.as_ref() == Some(&own.shown.id));
            report.is_some_and(|report| has_landed(report) || matches!(report.ending, Ending::Rejected))
        };
        self.settle(&state, review.proposals().all(is_settled), is_heard).filter(|_| is_heard)
    }

    fn settle(&self, state: &State, is_applied: bool, is_heard: bool) -> Option<String> {
        if state.accepted.is_some() {
            self.kept.set((!is_applied).then(|| state.accepted_text()).flatten().as_deref());
        }
        if is_heard { self.kept.announce() } else { self.kept.name() }
    }
}

fn has_landed(report: &Report) -> bool {
    matches!(report.ending, Ending::Committed | Ending::Accepted(_))
        && !report.files.iter().any(|file| matches!(file.state, FileState::NotApplied(_)))
}

/// Keeps the adjustments to proposals that are no longer in `review`, and tells the person.
pub fn keep_left_out(client: &Client, root: &Path, review: &Review) {
    for (id, diff) in &review.left_out {
        let kept = KeptDraft::new(root.into(), id);
        kept.set(Some(diff));
        kept.announce().iter().for_each(|path| client.say_kept(&person::adjustments_kept(path)));
    }
}

impl State {
    fn has_accepted_several(&self) -> bool {
        self.accepted.as_ref().is_some_and(|(review, _)| review.has_several())
    }

    fn accepted_text(&self) -> Option<String> {
        let (review, draft) = self.accepted.as_ref()?;
        review.adjustments(draft.as_ref()?)
    }
}
