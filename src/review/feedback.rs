//! What a reviewer says in words: a note, and comments on lines.

use serde::{Deserialize, Serialize};

use crate::text::lines;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    /// The file's path from the workspace root.
    pub name: String,
    /// It counts from 1, in the text as the reviewer had it.
    pub line: usize,
    /// It is `None` for a file that may hold secrets, and past the end of a file.
    pub line_text: Option<String>,
    pub text: String,
}

impl Comment {
    /// A comment on `line` of `file_text`.
    pub fn on(name: &str, file_text: &str, line: usize, text: String) -> Self {
        let quoted = line.checked_sub(1).and_then(|index| lines::split(file_text).nth(index));
        Self { name: name.into(), line, line_text: quoted.map(|line| lines::content(line).into()), text }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Feedback {
    pub reason: Option<String>,
    pub comments: Vec<Comment>,
    /// The same agent gets the reviewer's words with another proposal of this verdict.
    pub is_elsewhere: bool,
}

impl From<Option<String>> for Feedback {
    fn from(reason: Option<String>) -> Self {
        Self { reason: reason.filter(|reason| !reason.trim().is_empty()), ..Self::default() }
    }
}

impl Feedback {
    pub fn is_empty(&self) -> bool {
        self.reason.is_none() && self.comments.is_empty()
    }

    /// Adds what was said after this.
    pub fn add(&mut self, later: impl Into<Self>) {
        let later = later.into();
        self.reason = match (self.reason.take(), later.reason) {
            (Some(first), Some(second)) if first != second => Some(format!("{first}; {second}")),
            (first, second) => first.or(second),
        };
        self.comments.extend(later.comments);
    }
}
