//! Runs a call from outside any editor: in the editor that holds its file, else in this process.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use super::wire::{Ask, Reply};
use super::{Card, Connection, Route, open_files, parting, route};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::review::Verdict;
use crate::session::{Outcome, Plan, Reading, Request, Session, Status, Ticket};
use crate::text::Digest;
use crate::workspace::guard;

/// Asks a person where there is no editor to.
pub type Reviewer = Box<dyn FnOnce(Arc<Plan>) -> BoxFuture<'static, Result<Verdict>> + Send>;

/// A proposal that waits in an editor for as long as this is kept.
struct Tie {
    card: Card,
    key: Digest,
    /// One for each call that was answered `pending`. Closing any withdraws the proposal.
    connections: Vec<Connection>,
}

pub struct Dispatcher {
    root: PathBuf,
    /// Whether proposals are withdrawn when this process ends.
    is_tied: bool,
    local: Arc<Session>,
    ties: Mutex<HashMap<String, Tie>>,
    /// Ids of local proposals that a reviewer has been asked about.
    asked: Mutex<HashSet<String>>,
}

impl Dispatcher {
    /// `root` is absolute.
    pub fn new(root: PathBuf, is_tied: bool) -> Self {
        Self { root, is_tied, local: Arc::default(), ties: Mutex::default(), asked: Mutex::default() }
    }

    pub fn root(&self) -> &PathBuf {
        &self.root
    }

    /// `None` for a path that the guard is sure to refuse.
    pub fn resolve(&self, path: &str) -> Option<PathBuf> {
        guard::resolve(&self.root.join(path)).ok().filter(|path| path.to_str().is_some())
    }

    async fn connect(
        &self,
        paths: impl IntoIterator<Item = &str>,
        key: Option<Digest>,
    ) -> Result<Option<(Connection, Route)>> {
        let paths: Vec<PathBuf> = paths.into_iter().filter_map(|path| self.resolve(path)).collect();
        // An editor that quits just now is gone from the next look.
        while let Some(route) = route(&paths, key).await? {
            if let Some(connection) = Connection::open(&route.card).await? {
                return Ok(Some((connection, route)));
            }
        }
        Ok(None)
    }

    /// `wait` is for a review in an editor; a `reviewer` comes with its own.
    pub async fn run(
        &self,
        mut request: Request,
        wait: Duration,
        reviewer: Option<(Reviewer, Duration)>,
        control: &Control,
    ) -> Result<Outcome> {
        let key = request.key();
        if let Some(outcome) = (!request.dry_run).then(|| parting::collect(key)).flatten() {
            return Ok(outcome);
        }
        let paths: Vec<&str> =
            request.call.path().into_iter().chain(request.more_paths.iter().map(String::as_str)).collect();
        let editor = if self.local.knows(key) { None } else { self.connect(paths, Some(key)).await? };
        let Some((mut connection, Route { card, unsaved_elsewhere })) = editor else {
            let ticket = self.local.submit(request, control).await?;
            let wait = reviewer.as_ref().map_or(wait, |(_, wait)| *wait);
            if let Some(plan) = ticket.plan().filter(|_| self.asked.lock().unwrap().insert(ticket.id.clone()))
            {
                self.start_review(ticket.clone(), plan, reviewer.map(|(reviewer, _)| reviewer));
            }
            return Ok(self.local.hear(&ticket, wait, control).await);
        };
        request.unsaved_elsewhere = unsaved_elsewhere;
        let outcome = connection
            .outcome(&Ask::Run { request: request.into(), wait, tied: self.is_tied }, control)
            .await?;
        if let Some(id) = &outcome.id {
            let mut ties = self.ties.lock().unwrap();
            if outcome.status == Status::Pending {
                ties.entry(id.clone())
                    .or_insert(Tie { card, key, connections: Vec::new() })
                    .connections
                    .push(connection);
            } else {
                ties.remove(id);
            }
        }
        Ok(outcome)
    }

    fn start_review(&self, ticket: Arc<Ticket>, plan: Arc<Plan>, reviewer: Option<Reviewer>) {
        let Some(reviewer) = reviewer else {
            self.local.fail(&ticket, Code::NoReviewer.because(
                "No one can review this edit: no editor with redline has this workspace open, and there is no other way to ask. Open it in such an editor (see `redline setup`), run the command in a terminal, or have the person allow unreviewed edits with --yes.",
            ));
            return;
        };
        let session = self.local.clone();
        tokio::spawn(async move {
            let paths: Vec<PathBuf> = plan.files.iter().map(|file| file.path().into()).collect();
            let verdict = async {
                let verdict = reviewer(plan).await?;
                match open_files(&paths).await?.first().filter(|_| matches!(verdict, Verdict::Accept { .. })) {
                    Some(open) => Err(Code::Conflict.because(format!(
                        "{} was opened in an editor during the review, so nothing changed. Repeat the call to review it there.",
                        open.path.display()
                    ))),
                    None => Ok(verdict),
                }
            };
            tokio::select! {
                verdict = verdict => match verdict {
                    Ok(verdict) => session.decide(&ticket, verdict),
                    Err(failure) => session.fail(&ticket, failure),
                },
                _ = ticket.outcome() => {}
            }
        });
    }

    /// `wait_for_review`.
    pub async fn wait_for(&self, id: &str, wait: Duration, control: &Control) -> Result<Outcome> {
        let tied = self.ties.lock().unwrap().get(id).map(|tie| (tie.card.clone(), tie.key));
        let started_by = |card: &Card| id.split('-').next() == Some(&card.token);
        let Some(card) =
            tied.as_ref().map(|(card, _)| card.clone()).or(Card::all()?.into_iter().find(started_by))
        else {
            return Ok(self.local.hear(&self.local.desk.find(id)?, wait, control).await);
        };
        let outcome = match Connection::open(&card).await? {
            Some(mut connection) => connection.outcome(&Ask::Wait { id: id.into(), wait }, control).await,
            None => tied.and_then(|(_, key)| parting::collect(key)).ok_or_else(|| {
                Code::NotApplied.because(format!("{card} quit without a verdict on {id}. Read the file to see its state, then repeat the call."))
            }),
        };
        if outcome.as_ref().is_ok_and(|outcome| outcome.status != Status::Pending) {
            self.ties.lock().unwrap().remove(id);
        }
        outcome
    }

    /// `read_file`.
    pub async fn read(&self, arguments: Map<String, Value>) -> Result<Reading> {
        let roots = vec![self.root.clone()];
        let Some((mut connection, _)) =
            self.connect(arguments.get("path").and_then(Value::as_str), None).await?
        else {
            return self.local.read(roots, arguments).await;
        };
        match connection.ask(&Ask::Read { roots, arguments }, &Control::default()).await? {
            Reply::Reading(reading) => Ok(reading),
            _ => Err(connection.unexpected()),
        }
    }

    /// Whether this process is changing files right now.
    pub fn is_writing(&self) -> bool {
        !self.local.desk.committing().is_empty()
    }

    /// Withdraws what waits here, and lets what is being written finish.
    pub async fn close(&self) {
        self.ties.lock().unwrap().clear();
        self.local.close().await;
    }
}
