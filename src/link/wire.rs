//! What goes over the socket: one JSON value a line. An ask gets any number of `Working`, then one reply.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};

use crate::failure::{Failure, Result};
use crate::limits;
use crate::review::offer::{Answer, Offer};
use crate::session::{CallerId, NewError, Order, Reading, Report, Request, Tally, UnsavedFile, Written};
use crate::text::Digest;
use crate::workspace::outside_write::Snapshot;

/// Rises with any change to these messages.
pub const PROTOCOL: u32 = 6;
/// A server that is at work says so this often.
pub const HEARTBEAT: Duration = Duration::from_millis(250);

#[derive(Debug, Serialize, Deserialize)]
pub enum Ask {
    Probe {
        paths: Vec<PathBuf>,
        call: Option<(Digest, CallerId)>,
    },
    UnsavedFiles,
    UnsavedText(PathBuf),
    /// A process counts as gone once all the connections that it has run or waited on are closed.
    Run {
        request: Box<Request>,
        wait: Duration,
        /// The person can be asked elsewhere if this editor is suspended.
        has_other_reviewer: bool,
    },
    Wait {
        id: String,
        caller: CallerId,
        wait: Duration,
    },
    Read {
        roots: Vec<PathBuf>,
        arguments: Map<String, Value>,
    },
    List,
    Show {
        id: String,
        /// The agent's other proposals stay out of the review.
        is_alone: bool,
    },
    /// It decides the review that this connection was last shown.
    Decide {
        id: String,
        answer: Answer,
    },
    /// Which files of this accepted edit has the person saved while its agent had yet to write?
    SavedSinceVerdict {
        id: String,
    },
    /// Asks for the errors that a conversation has not heard of.
    AfterTool {
        conversation: String,
        /// The id of an accepted edit, and what the agent has made of it.
        written: Option<(String, Written)>,
    },
    Decided(KeyStep),
    /// The answer is the first place that the key is to open.
    Key(AtCursor),
    /// Only the editor whose proposal it is answers.
    KeyInTab(TabKey),
    Order(Order),
    /// Opens the replace panel. With `editor_pid`, only that editor does.
    Panel {
        start: PanelStart,
        editor_pid: Option<u32>,
    },
}

/// Where the replace panel is opened from.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PanelStart {
    /// It is resolved.
    pub path: Option<PathBuf>,
    /// Both count from 1, and the column counts characters.
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub selection: Option<String>,
    /// The search is to keep to `path`, and in it to `lines`.
    pub is_scope: bool,
    pub lines: Option<[usize; 2]>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AtCursor {
    pub action: KeyAction,
    /// The process of the Helix in which the key was pressed.
    pub editor_pid: u32,
    pub path: PathBuf,
    /// It counts from 1.
    pub line: usize,
}

/// A verdict key of Zed, pressed in the proposal's file at `path`.
#[derive(Debug, Serialize, Deserialize)]
pub struct TabKey {
    pub path: PathBuf,
    pub is_accepted: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, clap::ValueEnum)]
pub enum KeyAction {
    /// Accept a proposal, keep a change, or send a comment
    Yes,
    /// Reject a proposal, revert a change, or drop a comment
    No,
    Next,
    Previous,
    Comment,
}

/// The questions that a key of Helix asks, in this order. The answer is an argument for the step's command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum KeyStep {
    /// Which buffer has a file that the agent has just written? It waits for the verdict and the write.
    OpenFirst,
    OpenNext,
    /// May the buffer that was just opened be reloaded?
    Reload,
    /// Which buffer may be closed?
    Close,
    /// What is the message line to say?
    Say,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Working(Option<String>),
    Failed(Failure),
    Probed(Probe),
    UnsavedFiles(Vec<UnsavedFile>),
    UnsavedText(Option<crate::session::UnsavedText>),
    /// The editor cannot take the call now, and the caller is to go on without it.
    Unavailable,
    Report(Box<Report>),
    /// One for each proposal that a verdict has decided.
    Reports(Vec<Report>),
    Reading(Reading),
    Waiting(Vec<Listed>),
    Offer(Offer),
    Saved(Vec<Snapshot>),
    NewErrors(Vec<NewError>),
    Decided(Option<String>),
    Tally(Box<Tally>),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Probe {
    /// It has a file open at or below the paths asked about.
    pub has_open: bool,
    pub has_unsaved_text: bool,
    /// It has one open that a write to the disk would leave out of date.
    pub needs_edit: bool,
    /// The call would join one made there.
    pub has_call: bool,
    pub is_responsive: bool,
    /// The time since 1970 at which the person last worked in it.
    pub last_used: Duration,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Listed {
    pub id: String,
    pub headline: String,
    /// The resolved workspace folder of its first file.
    pub root: PathBuf,
}

/// Gathers one line, and keeps none of it once it is past the message limit.
#[derive(Default)]
pub struct Line {
    bytes: Vec<u8>,
    is_too_long: bool,
}

impl Line {
    /// Takes what belongs to this line from `chunk`. Returns how much that is, and whether the line has ended.
    pub fn take_from(&mut self, chunk: &[u8]) -> (usize, bool) {
        let end = memchr::memchr(b'\n', chunk);
        let part = &chunk[..end.map_or(chunk.len(), |at| at + 1)];
        self.is_too_long = self.is_too_long || limits::reserve_message(&mut self.bytes, part.len()).is_err();
        if self.is_too_long {
            self.bytes = Vec::new();
        } else {
            self.bytes.extend_from_slice(part);
        }
        (part.len(), end.is_some() || chunk.is_empty())
    }

    /// `None` at the end of the input.
    pub fn finish(self) -> Option<Result<Vec<u8>>> {
        if self.is_too_long {
            Some(Err(limits::message_too_large()))
        } else {
            (!self.bytes.is_empty()).then_some(Ok(self.bytes))
        }
    }
}

pub async fn read_line(reader: &mut (impl AsyncBufRead + Unpin)) -> Option<Result<Vec<u8>>> {
    let mut line = Line::default();
    loop {
        let (taken, has_ended) = line.take_from(reader.fill_buf().await.ok()?);
        reader.consume(taken);
        if has_ended {
            return line.finish();
        }
    }
}

pub async fn write_line(writer: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    writer.write_all(&line).await
}
