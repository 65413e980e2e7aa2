//! Keeps a panel's list in step with its fields.
//!
//! The list is written only after the fields or the files have changed, and never to mend what the person did to it.
//! In Zed and VS Code an undo takes our edit back first, so a list that came back at once would trap every undo.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::timeout;
use tower_lsp_server::gen_lsp_types::DiagnosticSeverity;

use crate::lsp::marks::diagnostic;
use crate::lsp::panels::{Ending, Owed, Panel, Parsed, Run, Sent};
use crate::lsp::server::Server;
use crate::lsp::{editor, workspace_edit};
use crate::review::Problem;
use crate::review::panel::{Choices, Listing, Progress};
use crate::session::FileEdit;
use crate::tasks::off_thread;
use crate::text::words::counted;
use crate::text::{Edits, diff, lines};
use crate::workspace::buffer::Buffer;
use crate::workspace::proposal_folder;

pub const OWNER: &str = "panel";
const OTHER_FIELDS: &str = "This list is for earlier fields. Undo once more, or pick Search again.";
const TICK: Duration = Duration::from_millis(15);
/// A search starts after this pause in typing, and the list is written after the longer one.
const SEARCH_PAUSE: Duration = Duration::from_millis(30);
const WRITE_PAUSE: Duration = Duration::from_millis(140);
/// Each list is an undo step, so those of a search that still runs come at doubling intervals, from this one on.
const FIRST_INTERVAL: Duration = Duration::from_millis(200);
/// The search is repeated after this pause in typing in a file.
const SOURCE_PAUSE: Duration = Duration::from_millis(600);
/// Zed closes and reopens documents at will, and so does Neovim's `:edit`.
const CLOSING: Duration = Duration::from_millis(500);
const EDIT_PATIENCE: Duration = Duration::from_secs(8);
const LANDING_PATIENCE: Duration = Duration::from_secs(20);
/// Up to this many, a list's changed lines are sent one by one, which leaves the cursor where it is.
const MOST_EDITS: usize = 40;

struct Follower {
    server: Arc<Server>,
    panel: Arc<Panel>,
    /// The panel's buffer as last seen, and its text if that could be parsed.
    seen: Option<(Buffer, Option<Arc<Parsed>>)>,
    /// When the person last changed that buffer.
    typed: Instant,
    closed: Option<Instant>,
    /// The revision that the last list was sent for.
    sent_for: Option<u64>,
    /// The number of a list that is sure to land, and when it was sent. A second one would be mixed into it.
    landing: Option<(usize, Instant)>,
    /// When the search started, how many files its last list had, and how long it must have run for the next.
    started: Instant,
    listed: Option<usize>,
    next_list: Duration,
    sources: HashMap<PathBuf, Option<u64>>,
    source_typed: Option<Instant>,
}

pub async fn follow(server: Arc<Server>, panel: Arc<Panel>) {
    let (buffers, now) = (server.session.buffers(), Instant::now());
    let mut changes = buffers.watch_changes();
    let sources = buffers.paths().into_iter().map(|path| (path.clone(), buffers.revision(&path))).collect();
    let mut follower = Follower {
        server,
        panel: panel.clone(),
        seen: None,
        typed: now,
        closed: None,
        sent_for: None,
        landing: None,
        started: now,
        listed: None,
        next_list: FIRST_INTERVAL,
        sources,
        source_typed: None,
    };
    while !panel.has_stopped() {
        let is_busy = follower.step().await;
        tokio::select! {
            _ = changes.changed() => {}
            () = panel.wake.notified() => {}
            () = tokio::time::sleep(TICK), if is_busy => {}
        }
    }
    if let Some((buffer, _)) = &follower.seen {
        follower.server.announcer.marks.set_in(OWNER, &buffer.uri, Vec::new());
    }
    follower.server.views.files.sweep();
}

impl Follower {
    /// Returns whether it waits for a time, and not only for a change.
    async fn step(&mut self) -> bool {
        let Some(buffer) = self.server.session.buffers().get(&self.panel.path) else {
            if self.seen.is_some() && self.closed.get_or_insert_with(Instant::now).elapsed() > CLOSING {
                self.panel.end();
            }
            return self.seen.is_some();
        };
        self.closed = None;
        if self.seen.as_ref().is_none_or(|(seen, _)| seen.revision != buffer.revision) {
            self.read(buffer.clone());
        }
        self.watch_sources();
        let Some((_, Some(parsed))) = self.seen.clone() else { return false };
        let (run, owed) = {
            let mut state = self.panel.state.lock().unwrap();
            if !state.is_started && self.typed.elapsed() >= SEARCH_PAUSE {
                state.is_started = true;
                (self.started, self.listed, self.next_list) = (Instant::now(), None, FIRST_INTERVAL);
                tokio::spawn(state.run.clone().search(self.server.session.clone(), state.memory.clone()));
            }
            (state.run.clone(), state.owed.clone())
        };
        self.landing
            .take_if(|(number, sent)| parsed.number() == Some(*number) || sent.elapsed() > LANDING_PATIENCE);
        let Some(owed) = owed else { return self.source_typed.is_some() };
        // An edit that the editor has not shown may still land, and one that it has refused would fare no better.
        if self.sent_for == Some(buffer.revision) {
            return false;
        }
        if self.landing.is_some() {
            return true;
        }
        // The list of a search that is only repeated stays until that has ended.
        let is_repeat = parsed.listing.fields == run.fields && parsed.listing.is_complete();
        let has_news =
            !is_repeat && self.started.elapsed() >= self.next_list && self.listed != Some(run.count_files());
        if self.typed.elapsed() < WRITE_PAUSE + self.server.client.profile.typing_lag
            || (run.ending().is_none() && !has_news)
        {
            return true;
        }
        self.write(buffer, parsed, run, owed).await
    }

    fn read(&mut self, buffer: Buffer) {
        let lost = Problem {
            line: 0,
            message: "redline has lost track of this text. Close the panel, and open it again.",
        };
        let parsed = buffer.text("").map_err(|_| lost).and_then(|text| self.panel.parse(text));
        if !parsed.as_ref().is_ok_and(|parsed| self.is_own_list(parsed)) {
            self.typed = Instant::now();
        }
        // VS Code reverts a tab that is closed unsaved, and an edit would bring that tab back.
        let had_list = self
            .seen
            .as_ref()
            .is_some_and(|(_, seen)| seen.as_ref().is_some_and(|it| it.number() != Some(0)));
        if had_list
            && parsed
                .as_ref()
                .is_ok_and(|parsed| parsed.number() == Some(0) && parsed.head.fields == parsed.listing.fields)
        {
            self.panel.state.lock().unwrap().owed = None;
        }
        self.mark(&buffer, parsed.as_ref());
        self.seen = Some((buffer, parsed.ok().map(Arc::new)));
    }

    /// Whether all that has changed is that the last list has landed.
    fn is_own_list(&self, parsed: &Parsed) -> bool {
        let last = self.panel.state.lock().unwrap().next_number.checked_sub(1);
        let seen = self.seen.as_ref().and_then(|(_, seen)| seen.as_ref());
        parsed.number() == last
            && seen.is_some_and(|seen| seen.number() != last && seen.head.fields == parsed.head.fields)
    }

    fn mark(&self, buffer: &Buffer, parsed: Result<&Parsed, &Problem>) {
        let error =
            |problem: &Problem| diagnostic(problem.line, DiagnosticSeverity::Error, problem.message.into());
        let remark = |line, message| diagnostic(line, DiagnosticSeverity::Information, message);
        let marks = parsed.map_or_else(
            |problem| vec![error(problem)],
            |parsed| {
                let (reading, state) = (parsed.reading(), self.panel.state.lock().unwrap());
                let (ending, is_left) = (state.run.ending(), state.owed.is_none() && !state.is_spent);
                drop(state);
                let status_line = lines::count_breaks(&parsed.text[..parsed.head.end]);
                let mut marks = Vec::from_iter(reading.problem.as_ref().map(error));
                if let Some(Ending::Fault(fault)) = ending {
                    marks.push(diagnostic(
                        parsed.head.line_of(fault.field),
                        DiagnosticSeverity::Error,
                        fault.message,
                    ));
                }
                if is_left && parsed.listing.fields != parsed.head.fields {
                    marks.push(diagnostic(status_line, DiagnosticSeverity::Warning, OTHER_FIELDS.into()));
                } else if !reading.has_written_counts() {
                    let (skipped, count) = (reading.skipped(), counted(reading.count, "occurrence"));
                    marks.push(remark(
                        status_line,
                        format!("{skipped} skipped. Accept all replaces {count}."),
                    ));
                }
                marks.extend(reading.remarks.iter().map(|(line, message)| remark(*line, (*message).into())));
                marks
            },
        );
        self.server.announcer.marks.set_in(OWNER, &buffer.uri, marks);
    }

    /// Searches again once the person has changed a file. One that had no match may have one now.
    fn watch_sources(&mut self) {
        let (run, is_spent) = {
            let state = self.panel.state.lock().unwrap();
            (state.run.clone(), state.is_spent)
        };
        if is_spent || run.ending().is_none() {
            self.source_typed = None;
            return;
        }
        let buffers = self.server.session.buffers();
        for path in buffers.paths() {
            let revision = buffers.revision(&path);
            let differs = |file: FileEdit| {
                let text = buffers.get(&path).and_then(|buffer| buffer.text("").ok());
                file.snapshot.revision != revision && text.is_some_and(|text| text != *file.change.old)
            };
            if self.sources.insert(path.clone(), revision) != Some(revision)
                && !proposal_folder::holds(&path)
                && run.file_at(&path).is_none_or(differs)
            {
                self.source_typed = Some(Instant::now());
            }
        }
        if self.source_typed.take_if(|at| at.elapsed() > SOURCE_PAUSE).is_some() {
            self.panel.search_again(Owed::Update);
        }
    }

    /// Returns whether to try again without a change.
    async fn write(&mut self, buffer: Buffer, parsed: Arc<Parsed>, run: Arc<Run>, owed: Owed) -> bool {
        let number = {
            let mut state = self.panel.state.lock().unwrap();
            state.next_number += 1;
            state.next_number - 1
        };
        (self.listed, self.next_list) = (Some(run.count_files()), self.started.elapsed() * 2);
        let (own_parsed, own_run, own_owed) = (parsed.clone(), run.clone(), owed.clone());
        let Ok(next) = off_thread(move || next_list(number, &own_parsed, &own_run, own_owed)).await else {
            return false;
        };
        if self.server.session.buffers().revision(&self.panel.path) != Some(buffer.revision) {
            self.listed = None;
            return true;
        }
        self.mark(&buffer, Ok(&parsed));
        let listing = match next {
            Next::Unreadable => return false,
            Next::Same => {
                self.panel.state.lock().unwrap().settle(Sent { number: parsed.listing.number, run, owed });
                return true;
            }
            Next::New(listing) => Arc::<Listing>::from(listing),
        };
        self.sent_for = Some(buffer.revision);
        self.landing = self.server.client.profile.rebases_edits.then(|| (number, Instant::now()));
        {
            let mut state = self.panel.state.lock().unwrap();
            state.sent = (listing.progress != Progress::Searching).then_some(Sent { number, run, owed });
            state.remember(listing.clone());
        }
        let client = &self.server.client;
        let edit = workspace_edit::of_own_file(
            &client.profile,
            &buffer,
            &parsed.text,
            &edits_for(&parsed, &listing),
        );
        let _ = timeout(EDIT_PATIENCE, editor::apply(client, "List the matches", edit)).await;
        true
    }
}

enum Next {
    New(Box<Listing>),
    Same,
    /// Writing the list would discard something that the person has typed in it.
    Unreadable,
}

fn next_list(number: usize, parsed: &Parsed, run: &Run, owed: Owed) -> Next {
    let (reading, (progress, found)) = (parsed.reading(), run.snapshot());
    let list = |progress, found, choices| Listing::new(number, run.fields.clone(), progress, found, choices);
    let choices = match owed {
        Owed::Receipt(lines) => {
            return Next::New(list(Progress::Done(lines), &[], Choices::default()).into());
        }
        Owed::Rewrite { keeps_skips: true } => reading.choices,
        Owed::Rewrite { keeps_skips: false } => reading.choices.without_skips(),
        Owed::Update
            if parsed.listing.fields == run.fields
                && progress != Progress::Searching
                && list(progress.clone(), &found, parsed.listing.choices.clone())
                    .is_like(&parsed.listing) =>
        {
            return Next::Same;
        }
        Owed::Update if reading.problem.is_some() => return Next::Unreadable,
        Owed::Update => reading.choices,
    };
    Next::New(list(progress, &found, choices).into())
}

/// The edits that give the panel `listing`, and leave its fields alone.
fn edits_for(parsed: &Parsed, listing: &Listing) -> Edits {
    let (head, old) = parsed.text.split_at(parsed.head.end);
    let new = if head.ends_with('\n') { listing.text() } else { format!("\n{}", listing.text()) };
    let by_line = Some(diff::between(old, &new)).filter(|edits| edits.len() <= MOST_EDITS);
    let mut edits = Edits::default();
    edits.append(&by_line.unwrap_or_else(|| Edits::one(0..old.len(), &new)), head.len());
    edits
}
