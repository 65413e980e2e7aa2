//! From a request to the edits that it asks for. Nothing changes here.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::place::{Loaded, differs_from_disk};
use super::{Approval, Caller, Placed, Request, Session, off_thread};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::review::Proposal;
use crate::text::endings::to_lf;
use crate::text::words::counted;
use crate::text::{Digest, lines};
use crate::tools::{Action, Job, Read, Tool};
use crate::workspace::guard::{Access, Guard};
use crate::workspace::transaction;

/// A request whose call has been checked.
pub struct Order {
    pub job: Job,
    /// Its call has moved into `job`.
    pub request: Request,
}

impl Order {
    fn new(mut request: Request) -> Result<Self> {
        let job = Job::new(std::mem::take(&mut request.call))?;
        request.dry_run |= job.dry_run;
        Ok(Self { job, request })
    }

    pub(super) fn action(&self, files: &[Placed], replacements: usize) -> Action {
        match self.job.tool {
            Tool::Write(_) if files.iter().all(|file| file.change.is_new()) => Action::Create,
            Tool::Write(_) => Action::Rewrite,
            _ => Action::Replace(replacements),
        }
    }
}

pub struct Plan {
    pub order: Arc<Order>,
    pub proposal: Proposal,
    /// In the order of the proposal's changes.
    pub files: Vec<Placed>,
    pub replacements: usize,
}

/// One file by its name, several by their number.
pub(super) fn place_of(files: &[Placed]) -> String {
    match files {
        [file] => file.change.name.clone(),
        _ => counted(files.len(), "file"),
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reading {
    pub path: PathBuf,
    pub text: String,
    pub note: Option<String>,
    /// Of the whole file.
    pub digest: Digest,
}

impl Session {
    pub(super) async fn plan(
        self: &Arc<Self>,
        request: Request,
        id: String,
        control: &Control,
    ) -> Result<Plan> {
        self.await_reopening().await;
        let mut typing = self.buffers.watch_changes();
        let (session, own_control, own_id) = (self.clone(), control.clone(), id.clone());
        let (order, planned) = off_thread(move || {
            let order = Arc::new(Order::new(request)?);
            Ok((order.clone(), session.plan_order(order, own_id, &own_control)))
        })
        .await??;
        // What the person's command misses may be text that they typed a moment ago.
        let lag = self
            .editor
            .as_ref()
            .map(|editor| editor.typing_lag())
            .filter(|lag| !lag.is_zero() && order.request.caller == Caller::Editor);
        let is_miss =
            |code| matches!(code, Code::NoMatch | Code::CountMismatch | Code::InvalidRange | Code::NoChange);
        match (planned, lag) {
            (Err(failure), Some(lag)) if is_miss(failure.code) => {
                match tokio::time::timeout(lag, typing.changed()).await {
                    Ok(_) => self.plan_again(order, id, control).await,
                    Err(_) => Err(failure),
                }
            }
            (planned, _) => planned,
        }
    }

    pub(super) async fn plan_again(
        self: &Arc<Self>,
        order: Arc<Order>,
        id: String,
        control: &Control,
    ) -> Result<Plan> {
        let (session, control) = (self.clone(), control.clone());
        off_thread(move || session.plan_order(order, id, &control)).await?
    }

    pub(super) async fn await_reopening(&self) {
        if let Some(lag) =
            self.editor.as_ref().map(|editor| editor.reopening_lag()).filter(|lag| !lag.is_zero())
        {
            tokio::time::sleep(lag).await;
        }
    }

    fn plan_order(&self, order: Arc<Order>, id: String, control: &Control) -> Result<Plan> {
        transaction::recover();
        let (guard, job) = (Guard::new(Access::Edit), &order.job);
        let paths = std::iter::once(&job.path).chain(&order.request.more_paths);
        let mut targets =
            paths.map(|path| guard.vet(&order.request.roots, path)).collect::<Result<Vec<_>>>()?;
        let (mut files, replacements, notes) = match &job.tool {
            Tool::Search(search) if targets.len() > 1 || targets[0].is_folder() => {
                self.search_all(&order, search, &guard, targets, control)?
            }
            tool => {
                let loaded = self.load(targets.swap_remove(0), job.encoding)?;
                if matches!(tool, Tool::Write(_)) && order.request.caller != Caller::Editor {
                    check_seen(&loaded, order.request.seen)?;
                }
                let edited = job.run(loaded.source(), control)?;
                loaded.check_holds(&edited.edits, job.encoding)?;
                (vec![loaded.with_edits(edited.edits)], edited.replacements, edited.notes)
            }
        };
        if order.request.approval == Approval::Review {
            self.share_texts(&mut files);
        }
        let title = order.action(&files, replacements).asked(&place_of(&files));
        let proposal =
            Proposal { id, title, notes, changes: files.iter().map(|file| file.change.clone()).collect() };
        if order.request.approval == Approval::Review && !order.request.is_form {
            // Every view needs the hunks, and here is the place for slow work.
            proposal.size();
        }
        Ok(Plan { order, proposal, files, replacements })
    }

    /// Many proposals may wait on one large file, and those made for the same text need it only once.
    fn share_texts(&self, files: &mut [Placed]) {
        let waiting = self.desk.waiting_plans();
        let latest: HashMap<&Path, &Arc<String>> =
            waiting.iter().flat_map(|plan| &plan.files).map(|file| (file.path(), &file.change.old)).collect();
        for file in files {
            let same = latest.get(file.path()).filter(|text| ***text == file.change.old);
            if let (Some(same), Some(change)) = (same, Arc::get_mut(&mut file.change)) {
                change.old = Arc::clone(same);
            }
        }
    }

    /// `read_file`.
    pub async fn read(
        self: &Arc<Self>,
        roots: Vec<PathBuf>,
        arguments: Map<String, Value>,
    ) -> Result<Reading> {
        let session = self.clone();
        off_thread(move || {
            transaction::recover();
            let read = Read::new(arguments)?;
            let loaded = session.load(Guard::new(Access::Read).vet(&roots, &read.path)?, read.encoding)?;
            let (text, note) = read.run(loaded.source())?;
            Ok(Reading {
                path: loaded.place.target.real().into(),
                text: text.into(),
                note,
                digest: Digest::of(loaded.text.as_deref().unwrap_or_default()),
            })
        })
        .await?
    }
}

/// Whether `seen` is the digest of `text`, give or take the endings and final break that editors change.
pub(super) fn was_seen(text: &str, seen: Digest) -> bool {
    Digest::of(text) == seen || {
        let lf = to_lf(text);
        let crlf = lf.replace('\n', "\r\n");
        [(&*lf, "\n"), (&crlf, "\r\n")].into_iter().any(|(text, ending)| {
            let body = lines::content(text);
            Digest::of(body) == seen || Digest::of_pieces([body, ending]) == seen
        })
    }
}

/// A rewrite would silently undo whatever its caller has not seen.
fn check_seen(loaded: &Loaded, seen: Option<Digest>) -> Result<()> {
    let (Some(text), target) = (&loaded.text, &loaded.place.target) else { return Ok(()) };
    let unseen = match (seen, &loaded.place.buffer) {
        (Some(seen), _) if !was_seen(text, seen) => "has changed since you last read or wrote it",
        (None, Some(buffer)) if differs_from_disk(target.real(), buffer, text) => {
            "has unsaved text in the editor"
        }
        _ => return Ok(()),
    };
    Err(Code::Conflict.because(format!(
        "{} {unseen}, and a rewrite would lose that. Get its text with read_file and write again, or use `replace`.",
        target.name()
    )))
}
