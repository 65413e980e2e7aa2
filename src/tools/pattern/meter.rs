//! Counts the work of a search, so that the clock and the caller are consulted often but cheaply.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crate::control::Control;
use crate::failure::{Code, Failure};
use crate::limits;

const STEPS_BETWEEN_CHECKS: usize = 1 << 14;

/// Why a search ended early.
#[derive(Clone, Copy)]
pub enum Stop {
    /// By the deadline, the caller, or another thread of the same search.
    Interrupted,
    /// The backtracker used up its patience.
    Struggling,
    StackFull,
    ResultTooLarge,
    OutOfMemory,
}

impl Stop {
    pub fn failure(self, control: &Control) -> Failure {
        match self {
            Stop::Interrupted | Stop::Struggling => control.check().err().unwrap_or_else(|| {
                Code::Timeout.because(format!(
                    "The pattern ran past its time limit of {} s. Simplify it (nested repeats such as `(a+)+` \
                     are the usual cause) or search fewer lines.",
                    limits::PATTERN_TIME.as_secs()
                ))
            }),
            Stop::StackFull => Code::TooLarge.because(format!(
                "The pattern needs more than the limit of {} MiB to backtrack. Repeat a class such as `[^x]*` \
                 in place of a group, or search fewer lines.",
                super::backtrack::STACK_BYTES >> 20
            )),
            Stop::ResultTooLarge => limits::file_too_large("The result"),
            Stop::OutOfMemory => limits::out_of_memory("So many replacements"),
        }
    }
}

pub struct Meter<'a> {
    control: &'a Control,
    abandoned: Option<&'a AtomicBool>,
    deadline: Instant,
    next_check: usize,
    /// A step is about one instruction run or one byte read.
    pub spent: usize,
    /// Spending past this is `Stop::Struggling`.
    pub patience: usize,
}

impl<'a> Meter<'a> {
    pub fn new(control: &'a Control) -> Self {
        let deadline = Instant::now() + limits::PATTERN_TIME;
        Self { control, abandoned: None, deadline, next_check: 0, spent: 0, patience: usize::MAX }
    }

    /// A meter with the same deadline, that also stops once `abandoned` is set.
    pub fn for_speculation(&self, abandoned: &'a AtomicBool) -> Self {
        Self { abandoned: Some(abandoned), ..*self }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.spent += steps;
        if self.spent < self.next_check { Ok(()) } else { self.check() }
    }

    #[cold]
    fn check(&mut self) -> Result<(), Stop> {
        self.next_check = self.spent + STEPS_BETWEEN_CHECKS;
        let is_abandoned = self.abandoned.is_some_and(|abandoned| abandoned.load(Relaxed));
        if is_abandoned || self.control.check().is_err() || Instant::now() >= self.deadline {
            return Err(Stop::Interrupted);
        }
        if self.spent > self.patience { Err(Stop::Struggling) } else { Ok(()) }
    }
}
