//! Keep, revert, comment and "next change", as every frontend asks for them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::call::CallHandle;
use super::context::Context;
use super::plan::Work;
use super::report::{Ending, Report, Withdrawal};
use super::request::{Approval, Policy, Request, Task};
use super::selection::Selection;
use super::service::Session;
use super::unreviewed::{self, Unreviewed, open_store, store_failure};
use crate::change::Action;
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::tasks::off_thread;
use crate::text::lines;
use crate::workspace::unreviewed::{Entry, Reaction, Store, text_of};
use crate::workspace::version::Version;
use crate::workspace::{guard, stand_ins};

/// A plugin may run a formatter before it saves.
const WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verb {
    Keep,
    /// With `on_disk`, a buffer takes the edit only if it has unsaved text. `is_blocked` says that the editor cannot
    /// take one before it has this answer.
    Revert {
        on_disk: bool,
        is_blocked: bool,
    },
    Comment(String),
    Next,
    Previous,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    /// The project's resolved folder.
    pub root: PathBuf,
    pub selection: Selection,
    pub verb: Verb,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// For a file that is gone or is no text, it is a file under `.redline/` that stands for it.
    pub path: PathBuf,
    /// It counts from 1.
    pub line: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// What a keep or a revert did.
    pub report: Option<Report>,
    /// How many changes it decided, and how many are left.
    pub count: usize,
    pub left: usize,
    /// The next change from the selection on. The first one follows the last.
    pub next: Option<Place>,
}

impl Tally {
    /// This one, after an `earlier` project's.
    pub fn joined(self, earlier: Self) -> Self {
        let (count, left) = (self.count + earlier.count, self.left + earlier.left);
        let report = self.report.map(|mut report| {
            if let Action::Decide { kept, reverted: 0, .. } = &mut report.action {
                *kept = count;
            }
            report
        });
        Self { report, count, left, next: earlier.next.or(self.next) }
    }
}

impl Session {
    /// The project's unreviewed changes, for the files' true texts.
    pub async fn unreviewed(&self, root: PathBuf, selection: Selection) -> Result<Unreviewed> {
        let context = self.context.clone();
        off_thread(move || Unreviewed::of(&context, &root, &selection)).await?
    }

    /// Starts the review that `request` asks for, in place of any earlier one. Returns that one where it still has
    /// the same changes, with what the person has made of them.
    pub async fn review_unreviewed(
        self: &Arc<Self>,
        request: Request,
        control: &Control,
    ) -> Result<Option<Arc<CallHandle>>> {
        if let Some(earlier) = self.withdraw_outdated_review(&request.roots[0], false).await? {
            return Ok(Some(earlier));
        }
        self.submit(request, control).await.map(|_| None)
    }

    /// Withdraws the project's review of unreviewed changes if none are left or, unless `only_if_empty`, if they are
    /// others by now. Returns it otherwise.
    pub async fn withdraw_outdated_review(
        &self,
        root: &Path,
        only_if_empty: bool,
    ) -> Result<Option<Arc<CallHandle>>> {
        for call in self.calls.waiting() {
            let Some(plan) = call.plan().filter(|plan| plan.request.roots[0] == root) else { continue };
            let Work::Unreviewed { unreviewed: shown, .. } = &plan.request.work else { continue };
            let now = self.unreviewed(root.into(), Selection::default()).await?.entries;
            if now == shown.entries || only_if_empty && !now.is_empty() {
                return Ok(Some(call));
            }
            self.withdraw(&call, Withdrawal::Outdated);
        }
        Ok(None)
    }

    pub async fn carry_out_order(self: &Arc<Self>, mut order: Order) -> Result<Tally> {
        order.selection.path =
            order.selection.path.map(|path| stand_ins::original(&order.root, &path).unwrap_or(path));
        let context = self.context.clone();
        context.await_reopening().await;
        let mut report = None;
        if let Verb::Revert { on_disk, is_blocked } = order.verb {
            let (session, order) = (self.clone(), order.clone());
            let buffer = order.selection.path.as_ref().and_then(|path| context.buffers.checked(path));
            let reverting = tokio::spawn(async move { session.revert(order, on_disk).await });
            if is_blocked && buffer.is_some_and(|buffer| buffer.sync_state().has_unsaved_text()) {
                return Ok(Tally::default());
            }
            report = Some(reverting.await.map_err(|_| Code::NotApplied.because("The editor is quitting."))??);
        }
        off_thread(move || {
            let mut store = open_store(&order.root)?;
            let done = match &order.verb {
                Verb::Keep => keep(&context, &mut store, &order.selection).map(Some),
                Verb::Comment(text) => comment(&context, &mut store, &order.selection, text).map(|()| None),
                _ => Ok(report),
            };
            let tally = done.map(|report| tally(&context, &store, &order, report));
            store.save().map_err(|error| store_failure(&error))?;
            tally
        })
        .await?
    }

    async fn revert(self: &Arc<Self>, Order { root, selection, .. }: Order, on_disk: bool) -> Result<Report> {
        let policy = Policy { needs_disk: on_disk, diff_bytes: 0, ..Policy::editor(Approval::Given) };
        let (caller, control) = (policy.caller.clone(), Control::default());
        let call = self
            .submit(Request { task: Task::Unreviewed(selection), roots: vec![root], policy }, &control)
            .await?;
        // A buffer that the editor cannot save is not waited for.
        let _ = tokio::time::timeout(WAIT, call.finished()).await;
        Ok(self.wait_for_outcome(&call, &caller, Duration::ZERO, &control).await)
    }
}

fn keep(context: &Context, store: &mut Store, selection: &Selection) -> Result<Report> {
    let entries = match selection.is_one_change() {
        true => unreviewed::select(context, store, selection)?,
        false => unreviewed::stored(store, selection.path.as_deref()).collect(),
    };
    entries.iter().for_each(|entry| store.keep(entry));
    if selection.path.is_none() {
        store.clear_notices();
    }
    let kept = entries.iter().map(|entry| entry.changes().len()).sum();
    Ok(Report {
        ending: Ending::Committed,
        action: Action::Decide { kept, reverted: 0, rewritten: 0 },
        ..Report::default()
    })
}

fn comment(context: &Context, store: &mut Store, selection: &Selection, text: &str) -> Result<()> {
    let text = text.trim().to_string();
    if text.is_empty() {
        return Err(Code::InvalidParameter.because("A comment needs a `text`."));
    }
    let entries = Vec::from_iter(unreviewed::stored(store, selection.path.as_deref()));
    let Some(path) = &selection.path else {
        store.tell_of(entries.iter().flat_map(Entry::origins), Reaction::Note { text });
        return Ok(());
    };
    let name = guard::name_in(store.root(), path);
    let entry = entries
        .into_iter()
        .find(|entry| entry.name == name)
        .map(|entry| unreviewed::on_screen(context, store, entry));
    let whole = context.buffers.get(path).and_then(|buffer| buffer.text(&name).ok()).or_else(|| {
        let version = Version::read(path).or_else(|| entry.as_ref()?.base());
        text_of(version.as_ref()).map(String::from)
    });
    let whole = whole.filter(|whole| !store.is_secret(&name, whole));
    let index = selection.line.map(|line| line.saturating_sub(1));
    let quote =
        index.and_then(|index| Some(lines::content(lines::split(whole.as_ref()?).nth(index)?).to_string()));
    let here = entry.as_ref().zip(index).and_then(|(entry, index)| entry.change_at(index));
    let origins = entry
        .iter()
        .flat_map(Entry::origins)
        .filter(|origin| here.as_ref().is_none_or(|here| here.ids.contains(&origin.id)));
    store.tell_of(origins, Reaction::Comment { name, line: selection.line, quote, text });
    Ok(())
}

fn tally(context: &Context, store: &Store, order: &Order, report: Option<Report>) -> Tally {
    let entries = Vec::from_iter(unreviewed::stored(store, None).map(|entry| {
        let is_open = context.buffers.revision(&store.path_of(&entry.name)).is_some();
        if is_open { unreviewed::current(context, store, entry) } else { entry }
    }));
    let mut places: Vec<(&Entry, std::ops::Range<usize>)> = Vec::new();
    for entry in &entries {
        let count = entry.line_count();
        places.extend(entry.changes().iter().map(|change| (entry, change.marked_lines(count))));
    }
    let name =
        order.selection.path.as_ref().map(|path| guard::name_in(store.root(), path)).unwrap_or_default();
    let here = (name.as_str(), order.selection.line.map(|line| line.saturating_sub(1)));
    let next = match order.verb {
        Verb::Previous => places
            .iter()
            .rfind(|(entry, lines)| (entry.name.as_str(), Some(lines.end - 1)) < here)
            .or(places.last()),
        Verb::Next => places
            .iter()
            .find(|(entry, lines)| (entry.name.as_str(), Some(lines.start)) > here)
            .or(places.first()),
        // A revert moves the lines below it, so the rest of this file goes first, from wherever it is.
        _ => {
            let in_file = || places.iter().filter(|(entry, _)| entry.name == name);
            let after = || places.iter().find(|(entry, _)| entry.name > name);
            in_file()
                .find(|(_, lines)| Some(lines.end) > here.1)
                .or_else(|| in_file().next())
                .or_else(after)
                .or(places.first())
        }
    };
    let count = match report.as_ref().map(|report| &report.action) {
        Some(Action::Decide { kept, reverted, rewritten }) => kept + reverted + rewritten,
        _ => 0,
    };
    let next = next.and_then(|(entry, lines)| {
        Some(Place { path: path_to_show(store.root(), entry)?, line: lines.start + 1 })
    });
    stand_ins::sweep(store.root(), |name| {
        entries.iter().any(|entry| entry.name == name && entry.marked().is_none())
    });
    Tally { report, count, left: places.len(), next }
}

fn path_to_show(root: &Path, entry: &Entry) -> Option<PathBuf> {
    if entry.marked().is_some() {
        return Some(guard::path_in(root, &entry.name));
    }
    let change = entry.as_change();
    let text = if entry.has_lines() {
        change.old.to_string()
    } else {
        [change.old.as_str(), change.edits.inserted()].concat()
    };
    stand_ins::write(root, &entry.name, &text).ok()
}
