//! Why a call failed: a public code, and a message that gives the next step.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    MissingParameter,
    InvalidParameter,
    OutsideWorkspace,
    Ignored,
    FileNotFound,
    NotATextFile,
    NoMatch,
    CountMismatch,
    NoChange,
    InvalidRegex,
    InvalidRange,
    Truncated,
    Omission,
    Conflict,
    NoReviewer,
    NotApplied,
    TooLarge,
    Timeout,
    Io,
}

impl Code {
    /// The first line of `message` must stand alone: editors show only that one.
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { code: self, message: message.into() }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub code: Code,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
