//! Turns an entry of the undo history into the change set that reverts it, over any later edits.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::rebasing::{carry_over, load_for};
use super::request::{Approval, CallerId, Direction, Policy};
use super::snapshot::{FileEdit, Loaded, Placement};
use crate::change::trace::{Trace, trace};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Failure, Result};
use crate::text::endings::Endings;
use crate::text::words::listed;
use crate::text::{BOM, Edits};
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
        Ok(Reverted::Overtaken(redo)) => was_never_saved(loader, root, file, entry, redo.as_deref()),
        _ => false,
    };
    entry.is_undo() && entry.is_in_buffers() && entry.files().is_ok_and(|files| files.iter().all(is_reverted))
}

/// Whether the disk still has what the undo `entry` took out of the buffer of `file`, under later work on the same
/// lines. `redo` would put that back.
fn was_never_saved(
    loader: &Loader,
    root: &Path,
    file: &RecordedFile,
    entry: &Entry,
    redo: Option<&FileChange>,
) -> bool {
    let loaded =
        Guard::vet_recorded(root, &file.path).and_then(|target| loader.load_preferring_disk(target, None));
    let Some(text) =
        loaded.ok().filter(|loaded| loaded.snapshot.buffer.is_none()).and_then(|loaded| loaded.text)
    else {
        return false;
    };
    let is_older = disk::modified(&file.path).is_some_and(|written| written < entry.time());
    redo.map_or(is_older, |redo| match trace(&redo.old, &redo.edits, &text) {
        Trace::None => false,
        // Lines that have changed are not known, so only added text can be seen in them.
        Trace::Whole | Trace::Altered => is_older || !redo.edits.inserted().is_empty(),
        Trace::Partly => is_older,
    })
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
        entry.files()?.into_par_iter().map(|file| (revert(loader, root, &file, policy), file)).collect();
    let (mut files, mut changed) = (Vec::new(), Vec::new());
    for (outcome, recorded) in reverted {
        match outcome? {
            Reverted::By(file) => files.push(*file),
            Reverted::Already => check_disk_lacks(loader, root, &recorded)?,
            Reverted::Overtaken(_) => changed.push(guard::name_in(root, &recorded.path)),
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

/// Fails where only a buffer's unsaved text has lost the change, and the disk still has it.
fn check_disk_lacks(loader: &Loader, root: &Path, file: &RecordedFile) -> Result<()> {
    let RecordedFile { path, in_buffer, reversal } = file;
    let loaded = Guard::vet_recorded(root, path).and_then(|target| loader.load_preferring_disk(target, None));
    let Some(Loaded { snapshot, .. }) = loaded.ok().filter(|loaded| loaded.snapshot.buffer.is_some()) else {
        return Ok(());
    };
    let encoding = reversal.format().ok().filter(|_| !in_buffer).map(|format| format.encoding);
    let text = disk::read(path, "", encoding).ok().flatten().map(|stored| stored.text);
    let back = text.filter(|text| !reversal.found(text)).and_then(|text| reversal.edits_over(&text));
    if !reversal.existed || back.is_none_or(|back| back.is_empty()) {
        return Ok(());
    }
    let name = snapshot.target.name();
    let step = match snapshot.merged {
        Some(_) => format!("Run \"Merge the change on disk\" in {name} and save it first"),
        None => format!("Save {name} first"),
    };
    Err(Code::Conflict.because(format!(
        "{step}: the editor has taken this change back there, but the disk still has it. Nothing changed."
    )))
}

/// The edit by which a command in the editor would revert `file` now.
pub fn in_editor(loader: &Loader, root: &Path, file: &RecordedFile) -> Option<FileEdit> {
    match revert(loader, root, file, &Policy::editor(Approval::DryRun)) {
        Ok(Reverted::By(edit)) => Some(*edit),
        _ => None,
    }
}

enum Reverted {
    By(Box<FileEdit>),
    Already,
    /// Later work is in the way of this change, where that is known.
    Overtaken(Option<Arc<FileChange>>),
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
    let is_mixed = || {
        disk::read(path, &name, None).ok().flatten().is_some_and(|it| Endings::of(&it.text) == Endings::Mixed)
    };
    // What went to the disk comes back there byte for byte, whatever an editor would make of it.
    let mut placement = Placement {
        mode: reversal.mode,
        prefers_disk: !in_buffer && (policy.needs_disk || is_mixed()),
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
            match on_disk.filter(|text| reversal.left(text)) {
                None if reversal.found(text) => return Ok(Reverted::Already),
                left => left.or_else(|| reversal.recall(text)),
            }
        }
    };
    let Some(left) = left else { return Ok(Reverted::Overtaken(None)) };
    let edits = match operation {
        Operation::Delete => Edits::one(0..left.len(), ""),
        _ => reversal.edits_to(&left).map_err(damaged)?,
    };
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
        Err(failure) if failure.code == Code::Conflict => Ok(Reverted::Overtaken(Some(change))),
        Err(failure) => Err(failure),
    }
}
