//! An editor's end of the socket.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::RwLock;

use super::closing::Closing;
use super::keys::Keys;
use super::registration::Registration;
use super::socket::{Socket, Stream};
use super::wire::{self, Ask, KeyStep, Listed, Probe, Reply};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::review::offer::Offer;
use crate::session::{CallerId, Review, Session, UnsavedFile, titles};
use crate::tasks::{contained, off_thread};
use crate::text::Digest;
use crate::workspace::baseline::SyncState;

const REGISTRATION_CHECK: Duration = Duration::from_millis(400);

/// What callers need to know of the editor's window, to choose among several.
pub trait Window: Send + Sync {
    /// The time since 1970 at which the person last worked in it.
    fn last_used(&self) -> Duration;

    fn is_suspended(&self) -> bool;

    /// Whether it has crashed or was closed, and has left its server running.
    fn is_gone(&self) -> BoxFuture<'_, bool>;

    /// Whether a buffer with no unsaved text follows its file.
    fn reloads_buffers(&self) -> bool;

    /// See `EditorInfo::hides_files`.
    fn hides_files(&self) -> bool;
}

pub struct Listener {
    session: Arc<Session>,
    window: Arc<dyn Window>,
    registration: Mutex<Registration>,
    /// How many connections each calling process has open.
    callers: Mutex<HashMap<CallerId, usize>>,
    /// Held for reading by each ask until its reply is out.
    answering: RwLock<()>,
    pub closing: Closing,
    pub keys: Keys,
}

/// What one connection has told us.
struct Peer {
    listener: Arc<Listener>,
    caller: Option<CallerId>,
    shown: Option<Arc<Review>>,
}

impl Peer {
    fn identify(&mut self, caller: &CallerId) {
        if self.caller.is_none() && *caller != CallerId::Commands {
            *self.listener.callers.lock().unwrap().entry(caller.clone()).or_default() += 1;
            self.caller = Some(caller.clone());
        }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let Some(caller) = &self.caller else { return };
        let mut callers = self.listener.callers.lock().unwrap();
        callers.entry(caller.clone()).and_modify(|count| *count -= 1);
        if callers.get(caller) == Some(&0) {
            callers.remove(caller);
            drop(callers);
            self.listener.session.caller_left(caller);
        }
    }
}

impl Listener {
    pub fn start(
        session: Arc<Session>,
        window: Arc<dyn Window>,
        editor: &str,
        roots: &[PathBuf],
    ) -> io::Result<Arc<Self>> {
        let mut registration = Registration::new(&session.calls.token, editor);
        registration.info.hides_files = window.hides_files();
        registration.set_roots(roots);
        let socket = registration.register()?;
        let (callers, answering, closing, keys) = Default::default();
        let listener = Arc::new(Self {
            session,
            window,
            registration: registration.into(),
            callers,
            answering,
            closing,
            keys,
        });
        tokio::spawn(listener.clone().accept(socket));
        Ok(listener)
    }

    async fn accept(self: Arc<Self>, mut socket: Socket) {
        let mut check = tokio::time::interval(REGISTRATION_CHECK);
        check.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                accepted = socket.accept() => match accepted {
                    Ok(stream) => drop(tokio::spawn(self.clone().serve(stream))),
                    // Out of file handles, most likely; others will close theirs.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                },
                _ = check.tick() => {
                    let mut registration = self.registration.lock().unwrap();
                    if registration.is_damaged() && let Ok(fresh) = registration.register() {
                        tracing::info!("registered again, as ~/.redline/editors had been cleared");
                        socket = fresh;
                    }
                }
            }
        }
    }

    pub fn set_roots(&self, roots: &[PathBuf]) -> io::Result<()> {
        let mut registration = self.registration.lock().unwrap();
        registration.set_roots(roots);
        registration.info.publish()
    }

    /// Call it after `Session::close`. It lets the last replies out.
    pub async fn stop(&self) {
        self.registration.lock().unwrap().retract();
        let _ = tokio::time::timeout(Duration::from_secs(1), self.answering.write()).await;
    }

    async fn serve(self: Arc<Self>, stream: Stream) {
        let (reader, mut writer) = tokio::io::split(stream);
        let mut reader = BufReader::with_capacity(64 << 10, reader);
        let mut peer = Peer { listener: self.clone(), caller: None, shown: None };
        while let Some(line) = wire::read_line(&mut reader).await {
            let _answering = self.answering.read().await;
            let control = Control::default();
            let mut answer = std::pin::pin!(contained(self.answer(line, &control, &mut peer)));
            let mut may_hang_up = true;
            let reply = loop {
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
            };
            let _ = wire::write_line(&mut writer, &reply).await;
        }
    }

    async fn answer(&self, line: Result<Vec<u8>>, control: &Control, peer: &mut Peer) -> Result<Reply> {
        let session = &self.session;
        let ask = serde_json::from_slice(&line?).map_err(|error| {
            Code::InvalidParameter.because(format!(
                "The message cannot be read: {error}. Use the same release of redline at both ends."
            ))
        })?;
        match ask {
            Ask::Probe { paths, call } => self.probe(paths, call).await.map(Reply::Probed),
            Ask::UnsavedFiles => self.unsaved_files().await.map(Reply::UnsavedFiles),
            Ask::UnsavedText(path) => super::unsaved_text::answer(session.clone(), path).await,
            Ask::Run { request, wait, has_other_reviewer } => {
                let caller = request.policy.caller.clone();
                peer.identify(&caller);
                let is_away =
                    (has_other_reviewer && self.window.is_suspended()) || self.window.is_gone().await;
                if is_away && !session.has_call(request.key().map(|key| (key, caller.clone()))).await? {
                    return Ok(Reply::Unavailable);
                }
                let call = session.submit(*request, control).await?;
                Ok(Reply::Report(session.wait_for_outcome(&call, &caller, wait, control).await.into()))
            }
            Ask::Wait { id, caller, wait } => {
                peer.identify(&caller);
                Ok(Reply::Report(
                    session.wait_for_outcome(&session.calls.find(&id)?, &caller, wait, control).await.into(),
                ))
            }
            Ask::Read { .. } if self.window.is_gone().await => Ok(Reply::Unavailable),
            Ask::Read { roots, arguments } => Ok(Reply::Reading(session.read(roots, arguments).await?)),
            Ask::List => {
                let mut plans = session.calls.waiting_plans();
                plans.retain(|plan| !plan.proposal.is_unreviewed);
                let headlines = titles(&plans, |plan| plan.proposal.headline());
                let listed = plans.iter().zip(headlines).map(|(plan, headline)| Listed {
                    id: plan.proposal.id.clone(),
                    headline,
                    root: plan.files[0].snapshot.target.root().into(),
                });
                Ok(Reply::Waiting(listed.collect()))
            }
            Ask::SavedSinceVerdict { id } => Ok(Reply::Saved(session.agents().saved_since_verdict(&id))),
            Ask::AfterTool { conversation, written } => {
                Ok(Reply::NewErrors(session.agents().hear_from_agent(&conversation, written).await))
            }
            Ask::Order(order) => Ok(Reply::Tally(session.carry_out_order(order).await?.into())),
            Ask::Key(key) => match self.keys.press(session, key).await? {
                Some(script) => self.closing.play(script).map(Reply::Decided),
                None => self.closing.answer(session, KeyStep::OpenFirst).await.map(Reply::Decided),
            },
            Ask::KeyInTab(key) => self.keys.press_in_tab(key).map(|()| Reply::Decided(Some(String::new()))),
            Ask::Panel { start, editor_pid } => {
                self.keys.open_panel(start, editor_pid).map(|()| Reply::Decided(Some(String::new())))
            }
            Ask::Decided(KeyStep::Say) => self.keys.end().map(|message| Reply::Decided(Some(message))),
            Ask::Decided(step) => self.closing.answer(session, step).await.map(Reply::Decided),
            Ask::Show { id, is_alone } => {
                let plans = session.calls.together_with(session.calls.find_waiting(&id)?.1, |_| !is_alone);
                let review = session.open_review(plans, None).await?;
                peer.shown = Some(review.clone());
                let offer = move || Offer { other_ids: review.other_ids(), ..Offer::new(&review.shown) };
                Ok(Reply::Offer(off_thread(offer).await?))
            }
            Ask::Decide { id, answer } => {
                let (call, _) = session.calls.find_waiting(&id)?;
                let invalid = |why: &str| Code::InvalidParameter.because(why);
                let review = peer
                    .shown
                    .take()
                    .filter(|review| review.shown.id == id)
                    .ok_or_else(|| invalid("That proposal was not shown."))?;
                let decision = move || {
                    review.decision(
                        answer
                            .into_verdict(&review.shown, review.as_shown())?
                            .ok_or_else(|| invalid("`later` is no verdict."))?,
                    )
                };
                let mut reports = Vec::new();
                for call in session.decide(&call, off_thread(decision).await??, || {}) {
                    reports.push(call.finished().await.report.clone());
                }
                if reports.is_empty() {
                    session.calls.find_waiting(&id)?;
                }
                Ok(Reply::Reports(reports))
            }
        }
    }

    async fn probe(&self, paths: Vec<PathBuf>, call: Option<(Digest, CallerId)>) -> Result<Probe> {
        let session = self.session.clone();
        let states = move || {
            let open = session
                .buffers()
                .paths()
                .into_iter()
                .filter(|open| paths.iter().any(|path| open.starts_with(path)));
            open.filter_map(|path| Some(session.buffers().checked(&path)?.sync_state())).collect::<Vec<_>>()
        };
        let states = off_thread(states).await?;
        Ok(Probe {
            has_open: !states.is_empty(),
            has_unsaved_text: states.iter().any(|state| state.has_unsaved_text()),
            needs_edit: !self.window.reloads_buffers() && states.contains(&SyncState::Clean),
            has_call: self.session.has_call(call).await?,
            is_responsive: !self.window.is_suspended() && !self.window.is_gone().await,
            last_used: self.window.last_used(),
        })
    }

    /// A crashed window's unsaved text is in its editor's backup, and would block its file for hours.
    async fn unsaved_files(&self) -> Result<Vec<UnsavedFile>> {
        let (session, editor) = (self.session.clone(), self.registration.lock().unwrap().info.editor.clone());
        let editor =
            if self.window.is_suspended() { format!("{editor}, which is suspended") } else { editor };
        let files = move || {
            let unsaved = session
                .buffers()
                .all_checked()
                .into_iter()
                .filter(|buffer| buffer.sync_state().has_unsaved_text());
            let files = unsaved.map(|buffer| UnsavedFile {
                path: buffer.path.to_path_buf(),
                id: buffer.baseline.disk.stamp.and_then(|stamp| stamp.shared_id()),
                editor: editor.clone(),
            });
            files.collect::<Vec<_>>()
        };
        let files = off_thread(files).await?;
        Ok(if !files.is_empty() && self.window.is_gone().await { Vec::new() } else { files })
    }
}
