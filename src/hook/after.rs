//! After an edit: checks what the agent wrote, records it for undo, and gathers the editor's new errors.

use std::time::Duration;

use futures_util::future::join_all;

use super::event::{Event, Names};
use super::pending::{Accepted, Pending};
use super::project::Project;
use super::words;
use crate::change::rebase::rebase;
use crate::control::Control;
use crate::link::wire::{Ask, Reply};
use crate::link::{Connection, EditorInfo};
use crate::present::model;
use crate::session::{NewError, Written, difference};
use crate::text::diff;
use crate::text::endings::to_lf;
use crate::text::words::{counted, listed};
use crate::workspace::history::Recorder;
use crate::workspace::outside_write::{self, Snapshot};

/// An editor that is stuck must not hold up each of the agent's tools for long.
const PATIENCE: Duration = Duration::from_secs(2);

/// Settles the conversation's earlier edits. Returns what its model must hear.
pub async fn settle(event: &Event, project: &Project, names: &Names) -> Vec<String> {
    let mut news = Vec::new();
    for (pending, has_just_run) in Pending::take(event) {
        match pending {
            Pending::Accepted(accepted) => {
                let (editor, id) = (accepted.editor.clone(), accepted.id.clone());
                let saved = match ask(&editor, Ask::SavedSinceVerdict { id: id.clone() }).await {
                    Some(Reply::Saved(saved)) => saved,
                    _ => Vec::new(),
                };
                let written = check(*accepted, &saved, project, names, has_just_run, &mut news);
                news.extend(model::new_errors(&new_errors(&editor, event, Some((id, written))).await));
            }
            // With no word from its tool, a change may be anyone's.
            Pending::Unreviewed(before) if has_just_run => {
                let files: Vec<_> =
                    before.into_iter().filter_map(with_now).filter(|(then, now)| then != now).collect();
                let place = match &files[..] {
                    [(file, _)] => project.name_of(&file.path),
                    _ => counted(files.len(), "file"),
                };
                let summary = format!("Changed {place} ({}, not reviewed)", names.agent);
                outside_write::record(Recorder::new(summary), &files);
            }
            Pending::Unreviewed(_) => {}
            Pending::Untold(untold) => news.push(untold),
        }
    }
    news
}

/// The errors that have come since the model last heard.
pub async fn late_errors(event: &Event, project: &Project) -> Option<String> {
    let editors = project.editors();
    model::new_errors(&join_all(editors.iter().map(|editor| new_errors(editor, event, None))).await.concat())
}

async fn ask(editor: &EditorInfo, ask: Ask) -> Option<Reply> {
    let asked = async { Connection::open(editor).await.ok()??.ask(&ask, &Control::default()).await.ok() };
    tokio::time::timeout(PATIENCE, asked).await.ok()?
}

async fn new_errors(editor: &EditorInfo, event: &Event, written: Option<(String, Written)>) -> Vec<NewError> {
    match ask(editor, Ask::AfterTool { conversation: event.conversation.clone(), written }).await {
        Some(Reply::NewErrors(errors)) => errors,
        _ => Vec::new(),
    }
}

/// Agents' tools change line endings, the BOM and the last line breaks unasked.
fn is_much_the_same(a: &Snapshot, b: &Snapshot) -> bool {
    let lines = |file: &Snapshot| Some(to_lf(file.text.as_ref()?).trim_end_matches('\n').to_string());
    lines(a).is_some_and(|a| Some(a) == lines(b))
}

/// The change from `then` to `wanted`, made to the text that the person has `saved` since.
fn on_top_of(saved: &Snapshot, then: &Snapshot, wanted: &Snapshot) -> Option<Snapshot> {
    let (old, current) = (then.text.as_ref()?, saved.text.as_ref()?);
    let rebased = rebase(old, &diff::between(old, wanted.text.as_ref()?), current).ok()?;
    Some(Snapshot { text: Some(rebased.edits.apply(current)), ..saved.clone() })
}

fn with_now(then: Snapshot) -> Option<(Snapshot, Snapshot)> {
    let now = Snapshot::take(&then.path)?;
    Some((then, now))
}

/// Each path of an accepted edit as it was, and as it is to be.
fn expectations(accepted: &Accepted) -> Vec<(Snapshot, Snapshot)> {
    let mut files = Vec::new();
    for (write, mode) in accepted.writes.iter().zip(&accepted.modes) {
        for (path, text) in write.results() {
            let (encoding, has_bom, mode) = (write.encoding.clone(), write.has_bom, *mode);
            let wanted = Snapshot { path: path.into(), text, encoding, has_bom, mode };
            let old = (path == write.path && !write.change.is_new()).then(|| write.change.old.to_string());
            files.push((Snapshot { text: old, ..wanted.clone() }, wanted));
        }
    }
    files
}

fn check(
    accepted: Accepted,
    saved: &[Snapshot],
    project: &Project,
    names: &Names,
    has_just_run: bool,
    news: &mut Vec<String>,
) -> Written {
    let (mut changed, mut unwritten, mut differences) = (Vec::new(), Vec::new(), Vec::new());
    for (mut then, mut wanted) in expectations(&accepted) {
        let name = project.name_of(&wanted.path);
        let Some(mut now) = Snapshot::take(&wanted.path) else {
            differences.push(words::differs(&name, None));
            continue;
        };
        let as_accepted = wanted.clone();
        // While the agent asks a question of its own the person may save, and some agents then write over that.
        if let Some(saved) = saved.iter().find(|saved| saved.path == wanted.path && **saved != wanted) {
            match on_top_of(saved, &then, &wanted) {
                Some(both) => wanted = both,
                None if now != *saved => differences.push(words::overwritten(&name)),
                None => {}
            }
            then = saved.clone();
        }
        let can_be_mended = is_much_the_same(&now, &wanted) || is_much_the_same(&now, &as_accepted);
        if has_just_run && now != wanted && now != then && can_be_mended {
            now = now.rewrite_as(&wanted).unwrap_or(now);
        }
        if now != wanted && (now == then || !has_just_run) {
            unwritten.push(name);
            continue;
        }
        if now != wanted {
            let [wanted, now] = [&wanted, &now].map(|file| file.text.as_deref().unwrap_or_default());
            let diff = difference(&name, wanted, now).filter(|_| !accepted.has_secrets);
            differences.push(words::differs(&name, diff.as_deref()));
        }
        changed.push((then, now));
    }
    let written = match (
        changed.is_empty() && differences.is_empty(),
        differences.is_empty() && unwritten.is_empty(),
    ) {
        (true, _) => Written::NotAtAll,
        (_, true) => Written::AsAccepted,
        _ => Written::Otherwise,
    };
    let caveat = if written == Written::Otherwise { ", not as reviewed" } else { "" };
    let summary = format!("{} ({}{caveat})", accepted.summary, names.agent);
    outside_write::record(Recorder::new(summary).with_id(accepted.history_id), &changed);
    news.extend(accepted.untold.into_iter().chain(differences));
    news.extend((!unwritten.is_empty()).then(|| words::not_written(&listed(&unwritten, unwritten.len()))));
    written
}
