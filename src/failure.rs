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
    /// `message` speaks to a model. Its first line must stand alone, as editors show only that one.
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { code: self, message: message.into(), for_person: None }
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
    /// The words for a person, where `message` will not do for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_person: Option<String>,
}

impl Failure {
    /// A parameter's name in backticks becomes the flag or label that the person can see.
    pub fn or_to_person(self, words: impl Into<String>) -> Self {
        Self { for_person: Some(words.into()), ..self }
    }

    pub fn to_person(&self) -> &str {
        self.for_person.as_ref().unwrap_or(&self.message)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
