//! A caller's end of the socket.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::io::BufReader;

use super::editor_info::{self, EditorInfo};
use super::socket::{self, Stream};
use super::wire::{self, Ask, Reply};
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::session::Report;

/// Many missed heartbeats: the server is stopped or stuck.
const SILENCE: Duration = Duration::from_secs(10);
/// An editor on another project must not hold up this one for long.
const STRANGER_PATIENCE: Duration = Duration::from_millis(500);

pub struct Connection {
    pub editor: EditorInfo,
    stream: BufReader<Stream>,
    patience: Duration,
    /// The server has ended. A killed one may close its socket a moment before it frees its lock.
    pub has_hung_up: bool,
}

impl Connection {
    /// `None` where the editor has quit.
    pub async fn open(editor: &EditorInfo) -> Result<Option<Self>> {
        if editor.protocol != wire::PROTOCOL {
            return Err(Code::Io.because(format!(
                "{editor} runs redline {}, which cannot talk to this redline {}, so nothing changed. Restart whichever is older.",
                editor.version,
                env!("CARGO_PKG_VERSION")
            )));
        }
        match socket::connect(&editor.address).await {
            Ok(stream) => Ok(Some(Self {
                editor: editor.clone(),
                stream: BufReader::with_capacity(64 << 10, stream),
                patience: SILENCE,
                has_hung_up: false,
            })),
            Err(_) if !editor.is_running() => Ok(None),
            Err(error) => Err(editor_info::blocked(&format!("the socket of {editor}"), &error)),
        }
    }

    /// As `ask_each`, but it fails if a concerned editor does.
    pub(super) async fn ask_all(
        editors: Vec<EditorInfo>,
        ask: &Ask,
        is_concerned: impl Fn(&EditorInfo) -> bool,
    ) -> Result<Vec<(EditorInfo, Reply)>> {
        Self::ask_each(editors, ask, is_concerned).await.into_iter().collect()
    }

    /// Asks each editor the same. One that is not concerned may fail to answer, and is then left out.
    pub(super) async fn ask_each(
        editors: Vec<EditorInfo>,
        ask: &Ask,
        is_concerned: impl Fn(&EditorInfo) -> bool,
    ) -> Vec<Result<(EditorInfo, Reply)>> {
        let ask_one = async |editor: EditorInfo| {
            let asked = async {
                let Some(mut connection) = Self::open(&editor).await? else { return Ok(None) };
                if !is_concerned(&editor) {
                    connection.patience = STRANGER_PATIENCE;
                }
                match connection.ask(ask, &Control::default()).await {
                    Err(_) if connection.has_hung_up => Ok(None),
                    reply => reply.map(Some),
                }
            };
            match asked.await {
                Err(failure) if is_concerned(&editor) => Err(failure),
                reply => Ok(reply.ok().flatten().map(|reply| (editor, reply))),
            }
        };
        join_all(editors.into_iter().map(ask_one)).await.into_iter().filter_map(Result::transpose).collect()
    }

    /// Never answers `Working` or `Failed`.
    pub async fn ask(&mut self, ask: &Ask, control: &Control) -> Result<Reply> {
        let editor = &self.editor;
        let silent = |_| {
            Code::Timeout.because(format!(
                "{editor} has not answered for {} s and may be suspended. Resume or quit it, then try again.",
                self.patience.as_secs()
            ))
        };
        let mut gone = || {
            self.has_hung_up = true;
            Code::NotApplied.because(format!(
            "{editor} quit before it answered. Unless the person had just accepted and saved it, the edit was not applied: read the file, then repeat the call."
        ))
        .or_to_person(format!("{editor} quit before it answered. Unless you had accepted and saved the edit, it is not applied."))
        };
        tokio::time::timeout(self.patience, wire::write_line(&mut self.stream, ask))
            .await
            .map_err(silent)?
            .map_err(|_| gone())?;
        loop {
            let line = tokio::time::timeout(self.patience, wire::read_line(&mut self.stream)).await;
            let line = line.map_err(silent)?.ok_or_else(&mut gone)??;
            match serde_json::from_slice(&line).map_err(|_| gone())? {
                Reply::Working(status) => status.into_iter().for_each(|status| control.report(status)),
                Reply::Failed(failure) => return Err(failure),
                reply => return Ok(reply),
            }
        }
    }

    pub fn unexpected(&self) -> Failure {
        Code::Io.because(format!("{} gave an answer that makes no sense. Restart it.", self.editor))
    }

    pub async fn report(&mut self, ask: &Ask, control: &Control) -> Result<Report> {
        match self.ask(ask, control).await? {
            Reply::Report(report) => Ok(*report),
            _ => Err(self.unexpected()),
        }
    }
}
