//! A proposal as a file under `.redline/`, and what the person has made of it.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::adjustments::Adjustments;
use crate::failure::{Code, Result};
use crate::review::editable_diff::{self, ViewText};
use crate::review::{Problem, Verdict, copy};
use crate::session::{Draft, Review};
use crate::text::Digest;
use crate::workspace::buffer::Buffer;
use crate::workspace::buffers::Buffers;
use crate::workspace::disk;
use crate::workspace::stamp::Stamp;

/// A key that accepts and closes may deliver the close first, and Zed closes for no reason.
const CLOSED_TEXT_LIFE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Diff,
    /// The whole proposed text.
    Copy,
}

/// The revision of a target's buffer, and the stamp of its file.
type TargetVersion = (Option<u64>, Option<Stamp>);

pub struct ProposalFile {
    pub id: String,
    /// It counts the proposal's files from 1. A new one is written when the target has changed.
    pub number: usize,
    pub path: PathBuf,
    pub form: Form,
    pub review: Arc<Review>,
    pub written: ViewText,
    pub adjustments: Arc<Adjustments>,
    /// What the editor had when it last closed the file.
    pub(super) closed: Mutex<Option<(Buffer, Instant)>>,
    /// The digest of the text that `adjustments` last heard of.
    pub(super) kept_for: Mutex<Option<Digest>>,
    /// The targets' versions when `has_new_clash` was last worked out.
    pub(super) checked_for: Mutex<Option<Vec<TargetVersion>>>,
    /// A target has changed where the edit goes since this file was written.
    pub has_new_clash: AtomicBool,
    /// The person wants to comment, which only a `.diff` has room for.
    pub needs_diff: AtomicBool,
}

/// The file's text as the person last saw it.
pub struct Edited {
    pub text: String,
    /// An editor has saved it, and may have trimmed it.
    was_saved: bool,
}

impl ProposalFile {
    pub fn edited(&self, buffers: &Buffers) -> Result<Edited> {
        let name = "the proposal";
        let on_disk = disk::read(&self.path, name, None);
        let was_saved = !matches!(&on_disk, Ok(Some(stored)) if stored.text == self.written.text);
        let closed = self.closed.lock().unwrap().clone();
        // Zed's diff tab closes without asking, so closing it cannot mean "discard".
        let just_closed = closed.filter(|(_, at)| self.form == Form::Copy || at.elapsed() < CLOSED_TEXT_LIFE);
        let text = match buffers.get(&self.path).or(just_closed.map(|(buffer, _)| buffer)) {
            Some(buffer) => buffer.text(name)?,
            None => {
                on_disk?
                    .ok_or_else(|| {
                        Code::FileNotFound.because("The proposal's file is gone. Review it again.")
                    })?
                    .text
            }
        };
        Ok(Edited { text, was_saved })
    }

    /// Whether the editor has told us of this file, and so of its unsaved text.
    pub fn was_announced(&self, buffers: &Buffers) -> bool {
        buffers.revision(&self.path).is_some() || self.closed.lock().unwrap().is_some()
    }

    /// What accepting `edited` would mean, and the draft that it is.
    pub fn read(&self, Edited { text, was_saved }: &Edited) -> Result<(Verdict, Option<Draft>), Problem> {
        let (shown, written) = (&self.review.shown, &self.written.text);
        let verdict = match self.form {
            Form::Diff => editable_diff::read(shown, written, text, *was_saved)?,
            Form::Copy => Verdict::accepting(vec![copy::read(&shown.changes[0], text, *was_saved)], None),
        };
        let draft = self.review.draft(&verdict.taken);
        Ok((verdict, draft))
    }

    /// What rejecting `edited` means. The person's words count even where their hunks cannot be read.
    pub fn rejection(&self, edited: &Edited) -> Verdict {
        let shown = &self.review.shown;
        let verdict = self.read(edited).map(|(verdict, _)| verdict).unwrap_or_else(|_| {
            let taken = self.review.as_shown();
            let feedback = editable_diff::feedback(shown, &self.written.text, &edited.text, &taken);
            Verdict::accepting(taken, feedback)
        });
        Verdict { is_accepted: false, ..verdict }
    }

    /// What to keep if `edited` never lands, and why it cannot be read if it cannot. Such a text is kept as it is.
    pub fn to_keep(&self, edited: &Edited) -> (Option<String>, Option<Problem>) {
        match self.read(edited) {
            Ok((_, draft)) => (draft.and_then(|draft| self.review.adjustments(&draft)), None),
            Err(_) if edited.text == self.written.text => (None, None),
            Err(problem) => (Some(edited.text.clone()), Some(problem)),
        }
    }
}
