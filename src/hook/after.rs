//! After an edit: checks what the agent wrote, records it for undo, and gathers the editor's new errors.

use std::time::Duration;

use futures_util::future::join_all;

use super::event::{Event, Names};
use super::pending::{Accepted, Pending};
use super::project::Project;
use super::words;
use crate::control::Control;
use crate::link::wire::{Ask, Reply};
use crate::link::{Connection, EditorInfo};
use crate::present::model;
use crate::session::{NewError, Written, difference};
use crate::text::endings::same_lines;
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
                let written = check(*accepted, project, names, has_just_run, &mut news);
                news.extend(model::new_errors(&ask(&editor, event, Some((id, written))).await));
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
        }
    }
    news
}

/// The errors that have come since the model last heard.
pub async fn late_errors(event: &Event, project: &Project) -> Option<String> {
    let mut editors = EditorInfo::all().unwrap_or_default();
    editors.retain(|editor| project.roots.iter().any(|root| editor.overlaps(root)));
    model::new_errors(&join_all(editors.iter().map(|editor| ask(editor, event, None))).await.concat())
}

async fn ask(editor: &EditorInfo, event: &Event, written: Option<(String, Written)>) -> Vec<NewError> {
    let asked = async {
        let ask = Ask::AfterTool { conversation: event.conversation.clone(), written };
        Connection::open(editor).await.ok()??.ask(&ask, &Control::default()).await.ok()
    };
    match tokio::time::timeout(PATIENCE, asked).await {
        Ok(Some(Reply::NewErrors(errors))) => errors,
        _ => Vec::new(),
    }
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
    project: &Project,
    names: &Names,
    has_just_run: bool,
    news: &mut Vec<String>,
) -> Written {
    let (mut changed, mut unwritten, mut differences) = (Vec::new(), Vec::new(), Vec::new());
    for (then, wanted) in expectations(&accepted) {
        let name = project.name_of(&wanted.path);
        let Some(mut now) = Snapshot::take(&wanted.path) else {
            differences.push(words::differs(&name, None));
            continue;
        };
        // Agents' tools change line endings, the BOM and the final line break unasked.
        let texts = now.text.as_deref().zip(wanted.text.as_deref());
        if has_just_run
            && now != wanted
            && now != then
            && texts.is_some_and(|(now, wanted)| same_lines(now, wanted))
        {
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
