//! Turns an entry of the undo history into the change set that reverts it, over any later edits.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::rebasing::{carry_over, load_for};
use super::request::{Approval, CallerId, Direction, Policy};
use super::snapshot::{FileEdit, Placement};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Failure, Result};
use crate::text::words::listed;
use crate::text::{BOM, Edits, outline};
use crate::workspace::guard::{self, Guard};
use crate::workspace::history::{self, Entry, RecordedFile};
use crate::workspace::{disk, io_failure};

impl Direction {
    pub fn verb(self) -> &'static str {
        if self == Self::Undo { "undo" } else { "redo" }
    }

    fn reverts(self, entry: &Entry) -> bool {
        entry.is_undo() == (self == Self::Redo)
    }
}

/// The entries below the resolved `root` that can be reverted in `direction`, newest first.
pub fn revertible(root: &Path, direction: Direction) -> Result<Vec<Entry>> {
    let mut entries = history::entries(root)?;
    entries.retain(|entry| direction.reverts(entry));
    Ok(entries)
}

/// Returns the entry with the resolved root that has it.
pub fn find(roots: &[PathBuf], direction: Direction, id: Option<&str>) -> Result<(Entry, PathBuf)> {
    find_among(roots, direction, id, history::entries)
}

/// As `find`. An undo that went to buffers and was thrown away there does not count, so its change comes first again.
pub fn find_current(
    loader: &Loader,
    roots: &[PathBuf],
    direction: Direction,
    id: Option<&str>,
    policy: &Policy,
) -> Result<(Entry, PathBuf)> {
    find_among(roots, direction, id, |root| {
        let entries = history::entries(root)?;
        let undos = entries.iter().filter(|_| direction == Direction::Undo);
        let in_question = undos
            .take_while(|entry| entry.is_undo() || id.is_some())
            .filter(|entry| id.is_none_or(|id| id == entry.id()));
        let gone = in_question.filter(|entry| is_thrown_away(loader, root, entry, policy));
        let forgotten = gone.filter(|entry| entry.forget().is_ok()).count();
        if forgotten == 0 { Ok(entries) } else { history::entries(root) }
    })
}

/// As `revertible`, but an undo that was thrown away gives way to its change. It blocks, and changes nothing.
pub fn list(context: &Context, root: &PathBuf, direction: Direction) -> Result<Vec<Entry>> {
    let loader = Loader::new(context, std::slice::from_ref(root), Purpose::Proposing);
    let policy = Policy::agent(Approval::DryRun, CallerId::Commands);
    let current = |entry: Entry| {
        if is_thrown_away(&loader, root, &entry, &policy) { entry.into_undone() } else { Some(entry) }
    };
    let mut entries: Vec<Entry> = history::entries(root)?.into_iter().filter_map(current).collect();
    entries.retain(|entry| direction.reverts(entry));
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.time()));
    Ok(entries)
}

/// Whether `entry` is an undo that went to buffers, and that neither they nor the disk have.
fn is_thrown_away(loader: &Loader, root: &Path, entry: &Entry, policy: &Policy) -> bool {
    let is_reverted = |file: &RecordedFile| match revert(loader, root, file, policy) {
        Ok(Reverted::Already) => true,
        Ok(Reverted::Overtaken) => was_never_saved(loader, root, file, entry),
        _ => false,
    };
    entry.is_undo() && entry.is_in_buffers() && entry.files().is_ok_and(|files| files.iter().all(is_reverted))
}

/// Whether `file` has no unsaved text, and was last written before `entry` went to its buffer.
fn was_never_saved(loader: &Loader, root: &Path, file: &RecordedFile, entry: &Entry) -> bool {
    let loaded =
        Guard::vet_recorded(root, &file.path).and_then(|target| loader.load_preferring_disk(target, None));
    let written = fs::metadata(&file.path).and_then(|metadata| metadata.modified());
    loaded.is_ok_and(|loaded| loaded.snapshot.buffer.is_none())
        && written.is_ok_and(|written| written < entry.time())
}

fn find_among(
    roots: &[PathBuf],
    direction: Direction,
    id: Option<&str>,
    entries: impl Fn(&Path) -> Result<Vec<Entry>>,
) -> Result<(Entry, PathBuf)> {
    let mut found = Vec::new();
    for root in roots.iter().filter_map(|root| guard::resolve(root).ok()) {
        let is_wanted = |entry: &Entry| direction.reverts(entry) && id.is_none_or(|id| id == entry.id());
        found.extend(entries(&root)?.into_iter().find(is_wanted).map(|entry| (entry, root)));
    }
    found.into_iter().max_by_key(|(entry, _)| entry.time()).ok_or_else(|| {
        let (verb, what) = (direction.verb(), id.map_or("nothing".into(), |id| format!("no change {id:?}")));
        let place = listed(roots.iter().map(|root| root.display()), roots.len());
        Code::NoChange.because(format!(
            "There is {what} to {verb} in {place}. `redline {verb} --list` shows what there is."
        ))
    })
}

pub fn plan(
    loader: &Loader,
    entry: &Entry,
    root: &Path,
    direction: Direction,
    policy: &Policy,
) -> Result<Vec<FileEdit>> {
    let verb = direction.verb();
    let reverted: Vec<_> =
        entry.files()?.into_par_iter().map(|file| (revert(loader, root, &file, policy), file.path)).collect();
    let (mut files, mut changed) = (Vec::new(), Vec::new());
    for (file, path) in reverted {
        match file? {
            Reverted::By(file) => files.push(*file),
            Reverted::Already => {}
            Reverted::Overtaken => changed.push(guard::name_in(root, &path)),
        }
    }
    if !changed.is_empty() {
        return Err(Code::Conflict.because(format!(
            "{} changed after this edit in the same place, and to {verb} it would lose that work, so nothing changed. Revert the later work first, or pick another id from `redline {verb} --list`.",
            listed(&changed, changed.len())
        )));
    }
    if files.is_empty() {
        // Otherwise it would stand in the way of every older entry.
        let _ = entry.forget();
        return Err(Code::NoChange.because(format!(
            "\"{}\" was already reverted by other means, so nothing changed. It has left the list of changes to {verb}.",
            entry.summary()
        )));
    }
    files.sort_by(|a, b| a.change.name.cmp(&b.change.name));
    Ok(files)
}

enum Reverted {
    By(Box<FileEdit>),
    Already,
    /// Later work is in the way.
    Overtaken,
}

/// Whether `text` is `left` after `edits`, where `left` is known only in part and so cannot be rebased.
fn is_as_before(left: &str, edits: &Edits, text: &str) -> bool {
    let fits = |(then, now): (u8, u8)| then == now || outline::is_stand_in(then);
    edits.result_len(left.len()) == text.len()
        && !edits.inserted().is_empty()
        && left.bytes().any(outline::is_stand_in)
        && edits.pieces(left).flat_map(str::bytes).zip(text.bytes()).all(fits)
}

fn revert(
    loader: &Loader,
    root: &Path,
    RecordedFile { path, in_buffer, reversal }: &RecordedFile,
    policy: &Policy,
) -> Result<Reverted> {
    let target = Guard::vet_recorded(root, path)?;
    let name = target.name().to_string();
    let damaged = |error| -> Failure { io_failure("read the history of", &name, &error) };
    let format = reversal.format().map_err(damaged)?;
    let operation = match (reversal.existed, reversal.after) {
        (false, _) => Operation::Delete,
        (true, None) => Operation::Create,
        (true, Some(_)) => Operation::Edit,
    };
    // What went to the disk comes back there byte for byte, whatever an editor would make of it.
    let mut placement = Placement {
        mode: reversal.mode,
        prefers_disk: !in_buffer && policy.needs_disk,
        ..Placement::default()
    };
    let encoding = Some(format.encoding).filter(|_| !in_buffer);
    let mut loaded = load_for(loader, target, encoding, &operation, &placement)?;
    let left = match &loaded.text {
        None if operation == Operation::Delete => return Ok(Reverted::Already),
        _ if operation == Operation::Create => Some(String::new()),
        None => None,
        Some(text) if reversal.left(text) => Some(text.clone()),
        Some(text) => {
            // A change that added a BOM has it as text.
            let stored = disk::read(path, &name, encoding).ok().flatten();
            let on_disk = stored.map(|stored| stored.into_text(!format.has_bom));
            on_disk.filter(|text| reversal.left(text)).or_else(|| reversal.recall(text))
        }
    };
    let Some(left) = left else { return Ok(Reverted::Overtaken) };
    let edits = match operation {
        Operation::Delete => Edits::one(0..left.len(), ""),
        _ => reversal.edits_to(&left).map_err(damaged)?,
    };
    if operation == Operation::Edit
        && loaded.text.as_ref().is_some_and(|text| is_as_before(&left, &edits, text))
    {
        return Ok(Reverted::Already);
    }
    if loaded.text.is_none() {
        loaded.snapshot.format = format;
    }
    let has_bom = loaded.snapshot.format.has_bom
        && loaded.snapshot.format.encoding == encoding_rs::UTF_8
        && !left.starts_with(BOM);
    let change = Arc::new(FileChange::new(name, operation, left.into(), edits).with_bom(has_bom));
    if !in_buffer && change.converts() {
        placement.needs_disk = true;
        loaded = load_for(loader, loaded.snapshot.target, encoding, &change.operation, &placement)?;
    }
    if change.shows_bom() {
        loaded.show_bom();
    }
    match carry_over(&change, &placement, loaded) {
        Ok(file) => Ok(file.map_or(Reverted::Already, |file| Reverted::By(file.into()))),
        Err(failure) if failure.code == Code::Conflict => Ok(Reverted::Overtaken),
        Err(failure) => Err(failure),
    }
}
