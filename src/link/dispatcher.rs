//! Runs a call from outside any editor: in the editor that holds its file, else in this process.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use super::connection::Connection;
use super::editor_info::EditorInfo;
use super::other_editors::RunningEditors;
use super::route::route;
use super::wire::{Ask, PanelStart, Reply};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::review::Verdict;
use crate::session::{
    CallHandle, CallerId, Decision, Direction, Order, Plan, Reading, Report, Request, Session, Tally, Task,
    revertible,
};
use crate::text::Digest;
use crate::tools::Call;
use crate::workspace::buffers::Buffers;
use crate::workspace::history::Entry;
use crate::workspace::{guard, private};

/// Asks a person for a verdict when no editor can.
pub struct Reviewer {
    pub ask: Box<dyn FnOnce(Arc<Plan>) -> BoxFuture<'static, Result<Verdict>> + Send>,
    /// How long the call waits for this reviewer.
    pub wait: Duration,
    /// The person is there now, and so is asked in place of a suspended editor.
    pub is_present: bool,
}

pub struct Dispatcher {
    root: PathBuf,
    local: Arc<Session>,
    /// One open connection for each editor where a proposal of ours has waited, by its token. It shows that we are alive.
    connections: Arc<Mutex<HashMap<String, Connection>>>,
    /// The ids of the local proposals that a reviewer has been asked about.
    asked: Arc<Mutex<HashSet<String>>>,
}

impl Dispatcher {
    /// `root` is absolute.
    pub fn new(root: PathBuf) -> Self {
        let token = private::token();
        let local = Session::new(token.clone(), Buffers::default(), None, RunningEditors::besides(&token));
        Self { root, local, connections: Arc::default(), asked: Arc::default() }
    }

    /// The same caller, with its waiting calls, in another absolute `root`.
    pub fn in_root(&self, root: PathBuf) -> Self {
        Self {
            root,
            local: self.local.clone(),
            connections: self.connections.clone(),
            asked: self.asked.clone(),
        }
    }

    pub fn root(&self) -> &PathBuf {
        &self.root
    }

    /// The id of a caller whose proposals are withdrawn when this process ends.
    pub fn process_id(&self) -> CallerId {
        CallerId::Process(self.local.calls.token.clone())
    }

    /// `None` for a path that the guard is sure to refuse.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        guard::resolve(&self.root.join(path)).ok().filter(|path| path.to_str().is_some())
    }

    /// The resolved paths that `call` names.
    pub fn paths_of_call(&self, call: &Call) -> Vec<PathBuf> {
        if call.is_patch() {
            let paths = crate::session::paths_in_patch(call, std::slice::from_ref(&self.root));
            return paths.iter().filter_map(|path| self.resolve(path)).collect();
        }
        Vec::from_iter(call.path().and_then(|path| self.resolve(path)))
    }

    fn paths_of(&self, task: &Task) -> Vec<PathBuf> {
        match task {
            Task::Tool { call, more_paths } => {
                let more = more_paths.iter().filter_map(|path| self.resolve(path));
                self.paths_of_call(call).into_iter().chain(more).collect()
            }
            Task::Changes(changes) => {
                changes.iter().filter_map(|change| self.resolve(&change.name)).collect()
            }
            Task::Unreviewed(selection) => vec![selection.path.clone().unwrap_or(self.root.clone())],
            Task::Revert { direction, id } => {
                let entries =
                    self.resolve("").and_then(|root| revertible(&root, *direction).ok()).unwrap_or_default();
                let entry = entries.iter().find(|entry| id.as_ref().is_none_or(|id| id == entry.id()));
                entry.into_iter().flat_map(|entry| entry.paths().cloned()).collect()
            }
        }
    }

    async fn connect(
        &self,
        paths: impl Fn() -> Vec<PathBuf>,
        call: Option<(Digest, CallerId)>,
    ) -> Result<Option<Connection>> {
        // An editor that quits just now is gone from the next look.
        loop {
            let editors = EditorInfo::all()?;
            let paths = if editors.is_empty() { Vec::new() } else { paths() };
            let Some(editor) = route(editors, &paths, call.clone()).await? else { return Ok(None) };
            if let Some(connection) = Connection::open(&editor).await? {
                return Ok(Some(connection));
            }
        }
    }

    /// `wait` is for a review in an editor; a `reviewer` comes with its own.
    pub async fn run(
        &self,
        mut request: Request,
        wait: Duration,
        reviewer: Option<Reviewer>,
        control: &Control,
    ) -> Result<Report> {
        let caller = request.policy.caller.clone();
        let call = request.key().map(|key| (key, caller.clone()));
        let is_local = self.local.has_call(call.clone()).await?;
        if !is_local && let Some(mut connection) = self.connect(|| self.paths_of(&request.task), call).await?
        {
            let has_other_reviewer = reviewer.as_ref().is_some_and(|reviewer| reviewer.is_present);
            let ask = Ask::Run { request: request.into(), wait, has_other_reviewer };
            match (connection.ask(&ask, control).await, ask) {
                (Ok(Reply::Report(report)), _) => return Ok(self.keep_open_if_pending(*report, connection)),
                (Ok(Reply::Unavailable), Ask::Run { request: unused, .. }) => request = *unused,
                (Err(failure), Ask::Run { request, .. }) if connection.has_hung_up => {
                    // The editor may have stored the verdict before it was killed.
                    let key = request.key();
                    let Some(call) = key.and_then(|key| self.local.left_by(&connection.editor.token, key))
                    else {
                        return Err(failure);
                    };
                    return Ok(self.local.wait_for_outcome(&call, &caller, Duration::ZERO, control).await);
                }
                (reply, _) => return Err(reply.err().unwrap_or_else(|| connection.unexpected())),
            }
        }
        let call = self.local.submit(request, control).await?;
        let wait = reviewer.as_ref().map_or(wait, |reviewer| reviewer.wait);
        if let Some(plan) = call.plan().filter(|_| self.asked.lock().unwrap().insert(call.id.clone())) {
            self.start_review(call.clone(), plan, reviewer);
        }
        Ok(self.local.wait_for_outcome(&call, &caller, wait, control).await)
    }

    fn keep_open_if_pending(&self, report: Report, connection: Connection) -> Report {
        if report.is_pending() {
            let mut connections = self.connections.lock().unwrap();
            connections.retain(|_, open| open.editor.is_running());
            connections.entry(connection.editor.token.clone()).or_insert(connection);
        }
        report
    }

    fn start_review(&self, call: Arc<CallHandle>, plan: Arc<Plan>, reviewer: Option<Reviewer>) {
        let Some(reviewer) = reviewer else {
            let failure = Code::NoReviewer.because("No one can review this edit: no editor with redline has this workspace open, and there is no other way to ask. Open it in such an editor (see `redline setup`), run the command in a terminal, or have the person allow unreviewed edits with --yes.");
            return self.local.fail(&call, failure.or_to_person("Nothing changed: there is no editor or terminal to review in. Pass --yes, run the command in a terminal, or open the project in an editor with redline."));
        };
        let session = self.local.clone();
        tokio::spawn(async move {
            tokio::select! {
                verdict = (reviewer.ask)(plan.clone()) => match verdict {
                    Ok(verdict) => _ = session.decide(&call, Decision::on(plan, verdict), || {}),
                    Err(failure) => session.fail(&call, failure),
                },
                _ = call.finished() => {}
            }
        });
    }

    /// Runs the tool `wait_for_review`.
    pub async fn wait_for(&self, id: &str, wait: Duration, control: &Control) -> Result<Report> {
        let (token, caller) = (id.split('-').next().unwrap_or_default(), self.process_id());
        if let Some(editor) = EditorInfo::all()?.into_iter().find(|editor| editor.token == token)
            && let Some(mut connection) = Connection::open(&editor).await?
        {
            match connection.report(&Ask::Wait { id: id.into(), caller: caller.clone(), wait }, control).await
            {
                Err(_) if connection.has_hung_up => {}
                report => return Ok(self.keep_open_if_pending(report?, connection)),
            }
        }
        let call = self.local.calls.find(id).map_err(|unknown| match self.connections.lock().unwrap().get(token) {
            Some(connection) => Code::NotApplied.because(format!(
                "{} has quit, and left no verdict on {id}. Read the file to see its state, then repeat the call.",
                connection.editor
            )),
            None => unknown,
        })?;
        Ok(self.local.wait_for_outcome(&call, &caller, wait, control).await)
    }

    /// Runs the tool `read_file`.
    pub async fn read(&self, arguments: Map<String, Value>) -> Result<Reading> {
        let (roots, path) = (vec![self.root.clone()], arguments.get("path").and_then(Value::as_str));
        if let Some(mut connection) =
            self.connect(|| Vec::from_iter(path.and_then(|path| self.resolve(path))), None).await?
        {
            match connection
                .ask(&Ask::Read { roots: roots.clone(), arguments: arguments.clone() }, &Control::default())
                .await?
            {
                Reply::Reading(reading) => return Ok(reading),
                Reply::Unavailable => {}
                _ => return Err(connection.unexpected()),
            }
        }
        self.local.read(roots, arguments).await
    }

    pub async fn order(&self, order: Order) -> Result<Tally> {
        let path = order.selection.path.clone().unwrap_or(order.root.clone());
        let Some(mut connection) = self.connect(|| vec![path.clone()], None).await? else {
            return self.local.carry_out_order(order).await;
        };
        match connection.ask(&Ask::Order(order), &Control::default()).await? {
            Reply::Tally(tally) => Ok(*tally),
            _ => Err(connection.unexpected()),
        }
    }

    pub async fn open_panel(&self, start: PanelStart) -> Result<()> {
        let no_editor = || {
            Code::NoReviewer.because("No editor with redline has this project open. Open a file in it first.")
        };
        let mut connection = self.connect(|| vec![self.root.clone()], None).await?.ok_or_else(no_editor)?;
        connection.ask(&Ask::Panel { start, editor_pid: None }, &Control::default()).await.map(drop)
    }

    /// This process's own session, which has no editor.
    pub fn local(&self) -> &Arc<Session> {
        &self.local
    }

    /// The changes that can be reverted in `direction`, newest first. The root must be resolved.
    pub async fn history(&self, direction: Direction) -> Result<Vec<Entry>> {
        self.local.history(self.root.clone(), direction).await
    }

    /// Whether this process is changing files right now.
    pub fn is_writing(&self) -> bool {
        !self.local.calls.committing().is_empty()
    }

    /// Withdraws what waits here, and lets what is being written finish.
    pub async fn close(&self) {
        self.connections.lock().unwrap().clear();
        self.local.close().await;
    }
}
