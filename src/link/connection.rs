//! A caller's end of the socket.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};

use super::card::{self, Card};
use super::socket::{self, Stream};
use super::wire::{self, Ask, Reply};
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::session::Outcome;

/// Many missed heartbeats: the server is suspended.
const SILENCE: Duration = Duration::from_secs(10);

pub struct Connection {
    card: Card,
    stream: BufReader<Stream>,
    patience: Duration,
}

impl Connection {
    /// `None` where the editor has quit.
    pub async fn open(card: &Card) -> Result<Option<Self>> {
        if card.protocol != wire::PROTOCOL {
            return Err(Code::Io.because(format!(
                "{card} runs redline {}, which cannot talk to this redline {}, so nothing changed. Restart whichever is older.",
                card.version,
                env!("CARGO_PKG_VERSION")
            )));
        }
        match socket::connect(&card.address).await {
            Ok(stream) => Ok(Some(Self {
                card: card.clone(),
                stream: BufReader::with_capacity(64 << 10, stream),
                patience: SILENCE,
            })),
            Err(_) if !card.is_running() => Ok(None),
            Err(error) => Err(card::blocked(&format!("the socket of {card}"), &error)),
        }
    }

    pub(super) fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Never answers `Working` or `Failed`.
    pub async fn ask(&mut self, ask: &Ask, control: &Control) -> Result<Reply> {
        let card = &self.card;
        let silent = |_| {
            Code::Timeout.because(format!(
                "{card} has not answered for {} s and may be suspended. Resume or quit it, then try again.",
                self.patience.as_secs()
            ))
        };
        let gone = || {
            Code::NotApplied.because(format!(
            "{card} quit before it answered. Unless the person had just accepted and saved it, the edit was not applied: read the file, then repeat the call."
        ))
        };
        tokio::time::timeout(self.patience, wire::write_line(&mut self.stream, ask))
            .await
            .map_err(silent)?
            .map_err(|_| gone())?;
        loop {
            let _ = tokio::time::timeout(self.patience, self.stream.fill_buf()).await.map_err(silent)?;
            let line = wire::read_line(&mut self.stream).await.ok_or_else(gone)??;
            match serde_json::from_slice(&line).map_err(|_| gone())? {
                Reply::Working(status) => status.into_iter().for_each(|status| control.report(status)),
                Reply::Failed(failure) => return Err(failure),
                reply => return Ok(reply),
            }
        }
    }

    pub fn unexpected(&self) -> Failure {
        Code::Io.because(format!("{} gave an answer that makes no sense. Restart it.", self.card))
    }

    pub async fn outcome(&mut self, ask: &Ask, control: &Control) -> Result<Outcome> {
        match self.ask(ask, control).await? {
            Reply::Outcome(outcome) => Ok(*outcome),
            _ => Err(self.unexpected()),
        }
    }
}
