//! An editor's end of the socket.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::RwLock;

use super::card::{self, Card};
use super::closing::Closing;
use super::parting;
use super::socket::{Socket, Stream};
use super::wire::{self, Ask, Listed, OpenFile, Probe, Reply};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::review::offer::Offer;
use crate::session::{Caller, Outcome, Session, Status, Ticket, contained, off_thread};
use crate::workspace::{guard, private};

pub struct Listener {
    session: Arc<Session>,
    card: Mutex<Card>,
    last_used: AtomicU64,
    /// Held for reading by each ask until its reply is out.
    answering: RwLock<()>,
    pub closing: Closing,
    _alive: File,
}

impl Listener {
    pub fn start(session: Arc<Session>, editor: &str, roots: &[PathBuf]) -> io::Result<Arc<Self>> {
        let (folder, token) = (card::folder()?, session.desk.token().to_string());
        private::make_folder(&folder)?;
        let _alive = private::lock(&folder.join(format!("{token}.lock")))?;
        let (mut socket, address) = Socket::listen(&folder, &token)?;
        let version = env!("CARGO_PKG_VERSION").into();
        let card = Card {
            protocol: wire::PROTOCOL,
            version,
            token,
            editor: editor.into(),
            pid: std::process::id(),
            roots: Vec::new(),
            address,
        };
        let listener = Arc::new(Self {
            session,
            card: card.into(),
            last_used: 0.into(),
            answering: RwLock::default(),
            closing: Closing::default(),
            _alive,
        });
        listener.mark_used();
        listener.set_roots(roots)?;
        let accepting = listener.clone();
        tokio::spawn(async move {
            loop {
                match socket.accept().await {
                    Ok(stream) => drop(tokio::spawn(accepting.clone().serve(stream))),
                    // Out of file handles, most likely; others will close theirs.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        });
        Ok(listener)
    }

    pub fn set_roots(&self, roots: &[PathBuf]) -> io::Result<()> {
        let mut card = self.card.lock().unwrap();
        card.roots = roots
            .iter()
            .filter_map(|root| guard::resolve(root).ok())
            .filter(|root| root.to_str().is_some())
            .collect();
        card.publish()
    }

    pub fn mark_used(&self) {
        self.last_used.store(
            SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as u64),
            Relaxed,
        );
    }

    /// After `Session::close`: lets the last replies out, and leaves the outcomes that no one has heard.
    pub async fn stop(&self) {
        for ticket in self.session.desk.unheard() {
            let outcome = self.session.hear(&ticket, Duration::ZERO, &Control::default()).await;
            ticket.key.into_iter().for_each(|key| drop(parting::leave(key, &outcome)));
        }
        self.card.lock().unwrap().retract();
        let _ = tokio::time::timeout(Duration::from_secs(1), self.answering.write()).await;
    }

    async fn serve(self: Arc<Self>, stream: Stream) {
        let (reader, mut writer) = tokio::io::split(stream);
        let mut reader = BufReader::with_capacity(64 << 10, reader);
        while let Some(line) = wire::read_line(&mut reader).await {
            let answering = self.answering.read().await;
            let control = Control::default();
            let mut tie = None;
            let reply = {
                let mut answer = std::pin::pin!(contained(self.answer(line, &control, &mut tie)));
                let mut may_hang_up = true;
                loop {
                    tokio::select! {
                        biased;
                        // Dropping the answer withdraws its proposal.
                        has_more = async { reader.fill_buf().await.is_ok_and(|more| !more.is_empty()) }, if may_hang_up => match has_more {
                            true => may_hang_up = false,
                            false => return,
                        },
                        reply = &mut answer => break reply.flatten().unwrap_or_else(Reply::Failed),
                        () = tokio::time::sleep(wire::HEARTBEAT) => {
                            if wire::write_line(&mut writer, &Reply::Working(control.status())).await.is_err() {
                                return;
                            }
                        }
                    }
                }
            };
            let _ = wire::write_line(&mut writer, &reply).await;
            drop(answering);
            if let Some(ticket) = tie {
                tokio::select! {
                    _ = reader.fill_buf() => self.session.abandon(&ticket),
                    _ = ticket.outcome() => {}
                }
                return;
            }
        }
    }

    async fn answer(
        &self,
        line: Result<Vec<u8>>,
        control: &Control,
        tie: &mut Option<Arc<Ticket>>,
    ) -> Result<Reply> {
        let session = &self.session;
        let outcome = |outcome: Outcome| Reply::Outcome(outcome.into());
        let ask = serde_json::from_slice(&line?).map_err(|error| {
            Code::InvalidParameter.because(format!(
                "The message cannot be read: {error}. Use the same release of redline at both ends."
            ))
        })?;
        match ask {
            Ask::Probe { paths, key } => {
                let (session, last_used) = (session.clone(), self.last_used.load(Relaxed));
                let probe = move || {
                    let open = session
                        .buffers
                        .paths()
                        .into_iter()
                        .filter(|open| paths.iter().any(|path| open.starts_with(path)));
                    let open = open
                        .map(|path| OpenFile { is_unsaved: session.has_unsaved_text(&path), path })
                        .collect();
                    Probe { open, knows_call: key.is_some_and(|key| session.knows(key)), last_used }
                };
                Ok(Reply::Probed(off_thread(probe).await?))
            }
            Ask::Run { request, .. } if request.caller == Caller::Editor => {
                Err(Code::InvalidParameter.because("Only the editor can call as the editor."))
            }
            Ask::Run { request, wait, tied } => {
                let ticket = session.submit(*request, control).await?;
                let heard = session.hear(&ticket, wait, control).await;
                *tie = Some(ticket).filter(|_| tied && heard.status == Status::Pending);
                Ok(outcome(heard))
            }
            Ask::Wait { id, wait } => {
                Ok(outcome(session.hear(&session.desk.find(&id)?, wait, control).await))
            }
            Ask::Read { roots, arguments } => Ok(Reply::Reading(session.read(roots, arguments).await?)),
            Ask::List => {
                let plans =
                    session.desk.waiting_plans().into_iter().filter(|plan| !plan.order.request.is_form);
                Ok(Reply::Waiting(
                    plans
                        .map(|plan| Listed {
                            id: plan.proposal.id.clone(),
                            headline: plan.proposal.headline(),
                        })
                        .collect(),
                ))
            }
            Ask::Decided => Ok(Reply::Decided(self.closing.buffer().await)),
            Ask::Show { id } => {
                let (_, plan) = session.desk.find_waiting(&id)?;
                Ok(Reply::Offer(off_thread(move || Offer::new(&plan.proposal)).await?))
            }
            Ask::Decide { id, answer } => {
                let (ticket, plan) = session.desk.find_waiting(&id)?;
                let verdict = off_thread(move || answer.into_verdict(&plan.proposal)).await??;
                session.decide(
                    &ticket,
                    verdict.ok_or_else(|| Code::InvalidParameter.because("`later` is no verdict."))?,
                );
                Ok(outcome(Outcome::clone(&*ticket.outcome().await)))
            }
        }
    }
}
