//! Counts a caller's failed calls in a row, so that a model can be told to stop guessing.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::ending::Status;
use super::outcome::{Outcome, Reader};
use crate::failure::Code;

/// Counts `outcome` after `before` mistakes in a row, and returns the new count.
pub fn count_mistake(outcome: &mut Outcome, before: usize) -> usize {
    let is_mistake = outcome.error.as_ref().is_some_and(|error| {
        !matches!(error.code, Code::Conflict | Code::NoReviewer | Code::NotApplied | Code::Timeout | Code::Io)
    });
    outcome.consecutive_mistakes = match outcome.status {
        Status::Applied | Status::Proposed => 0,
        _ => before + usize::from(is_mistake),
    };
    if is_mistake && outcome.consecutive_mistakes >= 3 {
        let count = outcome.consecutive_mistakes;
        let step = match outcome.error.as_ref().map(|error| error.code) {
            Some(Code::NoMatch | Code::CountMismatch | Code::InvalidRange | Code::Omission) => {
                "Re-read the file before you try again."
            }
            _ => "Do what this error says, or stop and tell the person.",
        };
        let advice = format!("\n{count} calls in a row have failed. {step}");
        outcome.llm_content += &advice;
        outcome
            .error
            .iter_mut()
            .filter(|_| outcome.reader == Reader::Model)
            .for_each(|error| error.message += &advice);
    }
    outcome.consecutive_mistakes
}

/// The count of a caller that stays connected.
#[derive(Default)]
pub struct Mistakes(AtomicUsize);

impl Mistakes {
    pub fn count(&self, mut outcome: Outcome) -> Outcome {
        self.0.store(count_mistake(&mut outcome, self.0.load(Relaxed)), Relaxed);
        outcome
    }
}
