//! Sends edits to the editor and learns from the documents' text, never from its answer, what landed.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout, timeout_at};

use super::context::Context;
use super::editor::{Editor, Notice, Sending};
use super::loader::{Loader, Purpose};
use super::rebasing::rebase_file;
use super::snapshot::FileEdit;
use crate::tasks::off_thread;
use crate::workspace::buffer::Fingerprint;
use crate::workspace::buffers::Expectation;
use crate::workspace::disk;
use crate::workspace::stamp::Stamp;

/// How long an editor may take to answer, besides a millisecond for every ten edits.
const ANSWER_PATIENCE: Duration = Duration::from_secs(8);
/// How long an editor may take to report a change that it says it made.
const REPORT_PATIENCE: Duration = Duration::from_secs(3);
/// After some other change, or for a file that it has not announced, ours follows within this.
const FOLLOW_UP: Duration = Duration::from_millis(400);

/// What became of one file's edit.
pub enum Observed {
    Landed,
    /// The editor never showed us the file.
    Unseen,
    Unchanged,
    /// It has this text, which is neither the old nor the new.
    Other(String),
}

/// What the editor says of an edit, which need not be true.
pub enum Reply {
    Applied,
    Refused(String),
    /// An edit that it applies later after all is taken back.
    NoAnswer,
}

/// Sends `files`, which are made for their buffers' own texts. Returns the editor's reply, and what each document showed.
pub async fn apply(
    context: &Arc<Context>,
    editor: &dyn Editor,
    files: &[FileEdit],
    sending: Sending,
    label: &str,
) -> (Reply, Vec<Observed>) {
    let expect = |file: &FileEdit| {
        let text = Fingerprint::of(&file.change.old, &file.change.edits);
        context.buffers.expect(file.path(), text, file.snapshot.merged.clone())
    };
    let expectations: Vec<_> = files.iter().map(expect).collect();
    let edits: usize = files.iter().map(|file| file.change.edits.len()).sum();
    let patience = match sending {
        Sending::Approved => ANSWER_PATIENCE + Duration::from_millis(edits as u64 / 10),
        Sending::ForPreview => Duration::MAX,
    };
    let mut answer = editor.send(files.to_vec(), sending, label.into());
    let reply = match timeout(patience, &mut answer).await {
        Ok(answer) => answer.map_or_else(Reply::Refused, |()| Reply::Applied),
        Err(_) => Reply::NoAnswer,
    };
    let seen = watch_all(context, files, &expectations, matches!(reply, Reply::Applied)).await;
    if matches!(reply, Reply::NoAnswer) {
        tracing::warn!("the editor has not answered an edit");
        let missing =
            files.iter().cloned().zip(expectations).filter(|(_, expectation)| !expectation.is_met());
        let ((files, expectations), context): ((Vec<_>, Vec<_>), _) = (missing.unzip(), context.clone());
        tokio::spawn(async move {
            let seen = watch_all(&context, &files, &expectations, answer.await.is_ok()).await;
            let late = files.into_iter().zip(seen).filter(|(_, seen)| matches!(seen, Observed::Landed));
            take_back(&context, late.map(|(file, _)| file).collect()).await;
        });
    }
    (reply, seen)
}

async fn watch_all(
    context: &Context,
    files: &[FileEdit],
    expected: &[Arc<Expectation>],
    is_claimed: bool,
) -> Vec<Observed> {
    let (answered, mut seen) = (Instant::now(), Vec::new());
    for (file, expectation) in files.iter().zip(expected) {
        seen.push(watch(context, file, expectation, answered, is_claimed).await);
    }
    seen
}

async fn watch(
    context: &Context,
    file: &FileEdit,
    expectation: &Expectation,
    answered: Instant,
    is_claimed: bool,
) -> Observed {
    let mut changes = context.buffers.watch_changes();
    let old = file.change.old.as_str();
    let mut changed_at = None;
    let buffer = loop {
        let buffer = context.buffers.get(file.path());
        if expectation.is_met() {
            return Observed::Landed;
        }
        let deadline = match buffer.as_ref().map(|buffer| &buffer.mirror) {
            Some(mirror) if mirror.rope.slice(..mirror.text_len()) != old => {
                *changed_at.get_or_insert_with(Instant::now) + FOLLOW_UP
            }
            Some(_) if is_claimed => answered + REPORT_PATIENCE,
            _ => answered + FOLLOW_UP,
        };
        if timeout_at(deadline, changes.changed()).await.is_err() {
            break buffer;
        }
    };
    let on_disk = || {
        let text = disk::read(file.path(), "", None).ok().flatten().map(|stored| stored.text);
        text.filter(|text| text != old && !text.is_empty())
    };
    match buffer.map_or_else(on_disk, |buffer| buffer.text("").ok()) {
        _ if expectation.is_met() => Observed::Landed,
        Some(text) if text == old => Observed::Unchanged,
        Some(text) => Observed::Other(text),
        None if is_claimed && file.snapshot.buffer.is_none() => {
            context.unseen.lock().unwrap().insert(file.path().into(), Stamp::of(file.path()));
            Observed::Unseen
        }
        None => Observed::Unchanged,
    }
}

/// Reverts edits that landed after their caller had heard that they did not, and tells the person.
pub fn take_back(context: &Arc<Context>, files: Vec<FileEdit>) -> futures_util::future::BoxFuture<'_, ()> {
    Box::pin(async move {
        let Some(editor) = context.editor.as_deref() else { return };
        for file in files {
            let _locks = context.locks.lock(vec![file.path().into()]).await;
            let (own_context, name) = (context.clone(), file.change.name.clone());
            let inverse = off_thread(move || {
                let inverse = file.with_change(file.change.inverse().into());
                let back =
                    rebase_file(&Loader::new(&own_context, &[], Purpose::Reading), &inverse).ok()??;
                back.for_buffer().ok().filter(|back| back.snapshot.buffer.is_some())
            });
            let is_taken_back = match inverse.await.ok().flatten() {
                Some(back) => {
                    let (_, seen) =
                        apply(context, editor, &[back], Sending::Approved, "Take back a late edit").await;
                    matches!(seen[..], [Observed::Landed])
                }
                None => false,
            };
            editor.tell(Notice::LateEdit { name, is_taken_back });
        }
    })
}
