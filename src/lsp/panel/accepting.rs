//! Makes the change that a panel shows.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use super::opening;
use crate::failure::{Code, Failure, Result};
use crate::lsp::panels::{Ending, Owed, Panel, Parsed, Run};
use crate::lsp::server::Server;
use crate::present::{self, person};
use crate::review::Problem;
use crate::review::panel::{Choices, Fields};
use crate::session::{CallHandle, FileEdit, Report};
use crate::tasks::off_thread;

/// Helix waits five seconds for a key's answer.
const SEARCH_PATIENCE: Duration = Duration::from_secs(3);
const OUT_OF_DATE: &str = "The list was out of date. Look at the new one, then accept again.";
const SPENT: &str = "This replacement has been made.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    All,
    /// The matches above the cut.
    Listed,
}

/// A change on its way from a panel.
pub struct Accepted {
    call: Arc<CallHandle>,
    panel: Arc<Panel>,
    fields: Fields,
    choices: Choices,
}

pub fn refusal(why: &str) -> Failure {
    Code::InvalidParameter.because(format!("{why} Nothing has changed."))
}

fn nothing_to_replace() -> Failure {
    Code::NoChange.because("There is no match to replace.")
}

fn unreadable(Problem { line, message }: &Problem) -> Failure {
    refusal(&format!("Line {} of the panel: {message}", line + 1))
}

/// The search whose matches the panel shows. A replacement that was typed a moment ago need not be listed yet.
fn run_on_screen(panel: &Panel, parsed: &Parsed) -> Result<Arc<Run>> {
    let state = panel.state.lock().unwrap();
    let (listing, fields) = (&parsed.listing, &parsed.head.fields);
    let has_same_matches = listing.is_complete()
        && Fields { replace: fields.replace.clone(), ..listing.fields.clone() } == *fields;
    match &state.settled {
        _ if state.is_spent => Err(refusal(SPENT)),
        Some((number, run)) if *number == listing.number && run.fields == *fields => Ok(run.clone()),
        _ if state.owed.is_some() && has_same_matches => Ok(state.run.clone()),
        _ if state.owed.is_some() => {
            Err(refusal("The list is not complete yet. Look at it, then accept again."))
        }
        _ => {
            drop(state);
            panel.search_again(Owed::Update);
            Err(refusal(OUT_OF_DATE))
        }
    }
}

/// Starts the change, and does not wait for the editor. An error leaves the panel as it is.
pub async fn accept(server: &Server, panel: &Arc<Panel>, extent: Extent) -> Result<Accepted> {
    tokio::time::sleep(server.client.profile.typing_lag).await;
    let buffer = server.session.buffers().get(&panel.path).ok_or_else(|| refusal("The panel is closed."))?;
    let parsed = panel.parse(buffer.text("the panel")?).map_err(|problem| unreadable(&problem))?;
    parsed.reading().problem.map_or(Ok(()), |problem| Err(unreadable(&problem)))?;
    let run = run_on_screen(panel, &parsed)?;
    match timeout(SEARCH_PATIENCE, run.ended()).await.ok().flatten() {
        Some(Ending::Found { .. }) => {}
        Some(Ending::Fault(fault)) => return Err(refusal(&fault.message)),
        Some(Ending::Nothing(_)) => return Err(nothing_to_replace()),
        None => return Err(refusal("The search is still running. Accept again once it has ended.")),
    }
    let (search, fields) = (run.query().map_err(|fault| refusal(&fault.message))?, run.fields.clone());
    let trim = move || {
        let (mut choices, mut files) = (parsed.reading().choices, Vec::new());
        for file in &run.files() {
            let (edits, replacements) =
                parsed.listing.accepted(&run.found(file), &mut choices, extent == Extent::Listed)?;
            files.extend((!edits.is_empty()).then(|| FileEdit { replacements, ..file.with_edits(edits) }));
        }
        Some((files, choices))
    };
    let (files, choices) = off_thread(trim).await?.ok_or_else(|| refusal(OUT_OF_DATE))?;
    if files.is_empty() {
        return Err(nothing_to_replace());
    }
    let plan =
        server.session.plan_trimmed(search, files).await.inspect_err(|_| panel.search_again(Owed::Update))?;
    let mut state = panel.state.lock().unwrap();
    if std::mem::replace(&mut state.is_spent, true) {
        return Err(refusal(SPENT));
    }
    state.owed = None;
    Ok(Accepted { call: server.session.commit_accepted(plan), panel: panel.clone(), fields, choices })
}

impl Accepted {
    /// Tidies up after the change, also if the result is dropped. `is_closing` says that a key closes the panel
    /// whatever comes of it.
    pub fn finish(
        self,
        server: &Arc<Server>,
        is_closing: bool,
    ) -> impl Future<Output = Result<Report>> + use<> {
        let tidied = tokio::spawn(self.tidy_up(server.clone(), is_closing));
        async { tidied.await.map_err(|error| Code::Io.because(error.to_string())) }
    }

    async fn tidy_up(self, server: Arc<Server>, is_closing: bool) -> Report {
        let (report, panel) = (self.call.finished().await.report.clone(), self.panel);
        match (report.edits.is_empty(), is_closing) {
            // The skips and the hand edits must not go with the buffer.
            (true, true) => {
                if let Ok(again) = opening::create(&server, panel.scope.clone(), self.fields, self.choices) {
                    opening::show(&server, &again).await;
                }
            }
            (true, false) => panel.search_again(Owed::Update),
            (false, true) => {}
            _ if server.client.profile.closes_panel && present::failure(&report).is_none() => {
                opening::close(&server, &panel).await;
            }
            _ => receipt(&server, &panel, &report),
        }
        report
    }
}

/// Says in the panel, which stays open, what has come of it.
fn receipt(server: &Server, panel: &Panel, report: &Report) {
    let profile = &server.client.profile;
    let mut lines = vec![format!("{}.", person::summary(report))];
    lines.extend(present::failure(report).as_ref().map(person::failure_line));
    lines.extend(person::saving_advice(report, profile.save_key));
    lines.push(format!("{}, or type a new search.", profile.how_to_close));
    let mut state = panel.state.lock().unwrap();
    if state.is_spent {
        state.undo = report.history_id.clone().map(|id| (id, lines[0].clone()));
        state.owed = Some(Owed::Receipt(lines));
    }
    panel.wake.notify_one();
}
