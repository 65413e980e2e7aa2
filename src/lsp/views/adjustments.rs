//! What a person has typed in one view. It is kept on disk until it lands, whatever ends the proposal.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::lsp::client::Client;
use crate::present::person;
use crate::session::report::{Ending, FileState};
use crate::session::{Draft, Report, Review};
use crate::workspace::kept::KeptDraft;

/// A review, with what the person has made of it.
pub type Reviewed = (Arc<Review>, Option<Draft>);

#[derive(Default)]
struct State {
    /// The draft that was accepted in this view.
    accepted: Option<Reviewed>,
    has_ended: bool,
    /// The editor is quitting, so the next one must tell the person.
    is_unheard: bool,
}

pub struct Adjustments {
    kept: KeptDraft,
    state: Mutex<State>,
}

impl Adjustments {
    /// `root` is the resolved folder to keep them in.
    pub fn new(root: PathBuf, id: &str) -> Self {
        Self { kept: KeptDraft::new(root, id), state: Mutex::default() }
    }

    /// `text` is all that the view has of them now. Once the view has ended, the person is told at once.
    pub fn update(&self, client: &Client, text: Option<&str>) {
        let state = self.state.lock().unwrap();
        if !state.has_ended {
            return self.kept.set(text);
        }
        let was_accepted = |text: &&str| state.accepted_text().as_deref() == Some(text);
        if let Some(text) = text.filter(|text| !was_accepted(text)) {
            self.kept.set(Some(text));
            if !state.is_unheard
                && let Some(path) = self.kept.announce()
            {
                client.say_kept(&person::adjustments_kept(&path));
            }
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
        self.state.lock().unwrap().has_ended = true;
        self.kept.set(None);
    }

    /// Names the file that has them, unless they have landed. While the editor quits, `is_heard` is false, and
    /// the next editor tells the person.
    pub fn end(&self, report: &Report, is_heard: bool) -> Option<String> {
        let mut state = self.state.lock().unwrap();
        (state.has_ended, state.is_unheard) = (true, !is_heard);
        let is_applied = matches!(report.ending, Ending::Committed | Ending::Accepted(_))
            && !report.files.iter().any(|file| matches!(file.state, FileState::NotApplied(_)));
        if state.accepted.is_some() {
            self.kept.set((!is_applied).then(|| state.accepted_text()).flatten().as_deref());
        }
        if is_heard { self.kept.announce() } else { self.kept.name() }
    }
}

impl State {
    fn accepted_text(&self) -> Option<String> {
        let (review, draft) = self.accepted.as_ref()?;
        review.adjustments(draft.as_ref()?)
    }
}
