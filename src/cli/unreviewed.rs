//! `redline changes` and `redline mode`, and orders on unreviewed changes from outside the editor.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};

use super::terminal::{self, Terminal};
use super::{Root, edit, prompt};
use crate::change::{Operation, unified};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::Dispatcher;
use crate::present::unreviewed as words;
use crate::present::{Outcome, Reader, Vocabulary, person};
use crate::session::{Approval, Decision, Policy, Request, Task};
use crate::session::{Order, Selection, Tally, Verb, store_failure};
use crate::text::lines;
use crate::workspace::kept::KeptDraft;
use crate::workspace::unreviewed::{Change, Entry, Folder, Kind, Mode};

#[derive(clap::Args)]
pub struct ChangesArgs {
    /// Print them as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    root: Root,
}

#[derive(clap::Args)]
pub struct ModeArgs {
    /// The new mode; with none, the current one is printed
    mode: Option<Mode>,
    #[command(flatten)]
    root: Root,
}

/// The resolved folder of the project that `folder` is in.
fn project_around(folder: &Path) -> Result<PathBuf> {
    Folder::around(folder).map(|folder| folder.root).map_err(|error| store_failure(&error))
}

fn project(root: &Root) -> Result<PathBuf> {
    project_around(&root.resolved()?)
}

/// Keeps, reverts or comments at `selection`, or finds the next change from there. With an editor on the project, lines
/// are those of its buffer.
pub async fn order(selection: Selection, verb: Verb) -> Result<Tally> {
    let root = match selection.path.as_deref().and_then(Path::parent) {
        Some(folder) => project_around(folder)?,
        None => project(&Root { root: None })?,
    };
    Dispatcher::new(root.clone()).order(Order { root, selection, verb }).await
}

pub fn mode(ModeArgs { mode, root }: ModeArgs) -> Result<ExitCode> {
    let root = project(&root)?;
    match mode {
        Some(mode) => {
            mode.set(&root).map_err(|error| store_failure(&error))?;
            terminal::say(&words::mode(mode));
        }
        None => terminal::say(Mode::of(&root).name()),
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn changes(args: ChangesArgs) -> Result<ExitCode> {
    let root = project(&args.root)?;
    let unreviewed =
        Dispatcher::new(root.clone()).local().unreviewed(root.clone(), Selection::default()).await?;
    if args.json {
        let files = Vec::from_iter(unreviewed.entries.iter().map(file_as_json));
        let all =
            json!({ "root": root, "mode": Mode::of(&root), "files": files, "notes": unreviewed.notes() });
        let _ = std::io::Write::write_all(&mut std::io::stdout(), format!("{all}\n").as_bytes());
        return Ok(ExitCode::SUCCESS);
    }
    terminal::print_diff(&String::from_iter(unreviewed.entries.iter().map(patch)));
    let nothing = unreviewed.entries.is_empty().then(|| "There are no unreviewed changes.".into());
    nothing.into_iter().chain(unreviewed.notes()).for_each(|note| terminal::warn(&note));
    Ok(ExitCode::SUCCESS)
}

/// The number of unreviewed changes, and a line on them for `redline doctor`.
pub(super) async fn describe(root: &Root) -> Result<(usize, String)> {
    let root = project(root)?;
    let unreviewed =
        Dispatcher::new(root.clone()).local().unreviewed(root.clone(), Selection::default()).await?;
    let count = format!("{} in {}.", unreviewed.count(), root.display());
    Ok((
        unreviewed.count(),
        [vec![count, words::mode(Mode::of(&root))], unreviewed.notices].concat().join(" "),
    ))
}

/// Reviews all of the project's unreviewed changes as one diff. Returns `None` where it has none.
pub(super) async fn review(is_listing: bool) -> Result<Option<ExitCode>> {
    let root = project(&Root { root: None })?;
    let session = Dispatcher::new(root.clone()).local().clone();
    let policy = Policy { needs_disk: true, diff_bytes: 0, ..Policy::editor(Approval::Review) };
    let request = Request { task: Task::Unreviewed(Selection::default()), roots: vec![root.clone()], policy };
    let call = match session.submit(request, &Control::default()).await {
        Err(failure) if failure.code == Code::NoChange => return Ok(None),
        call => call?,
    };
    let plan = call.plan().expect("only this process can decide it");
    let Some(mut terminal) = Terminal::open().filter(|_| !is_listing) else {
        terminal::say(&format!("{}. `redline changes` prints them.", plan.proposal.headline()));
        return Ok(Some(ExitCode::SUCCESS));
    };
    let kept = KeptDraft::new(root, &call.id);
    let mut exit_code = ExitCode::SUCCESS;
    if let Some(verdict) = prompt::review(&mut terminal, &plan.proposal, true, &kept) {
        let is_accepted = verdict.is_accepted;
        session.decide(&call, Decision::on(plan, verdict), || {});
        let outcome = Outcome::new(call.finished().await.report.clone(), Reader::Person(Vocabulary::Flags));
        if is_accepted && outcome.error.is_none() && outcome.notes.is_empty() {
            kept.set(None);
        }
        exit_code = edit::print_verdict(&outcome);
    }
    kept.announce().into_iter().for_each(|path| terminal::say(&person::adjustments_kept(&path)));
    Ok(Some(exit_code))
}

/// It is what git would print, and names a file that has no lines to show.
fn patch(entry: &Entry) -> String {
    let (change, mut patch) = (entry.as_change(), String::new());
    let header = unified::git_header(&change.name, &change.operation);
    if entry.has_lines() {
        change.write_patch(&mut patch, usize::MAX);
    } else if !change.edits.is_empty() && entry.changes()[0].kind != Kind::Permissions
        || change.operation != Operation::Edit
    {
        patch = unified::without_lines(&change.name, &change.operation, !change.edits.is_empty());
    }
    let git_mode = |mode: u32| format!("100{:03o}", mode & 0o777);
    match entry.changed_mode().zip(entry.mode) {
        Some((old, new)) => {
            let rest = patch.strip_prefix(&format!("{header}\n")).unwrap_or(&patch);
            let gap = if rest.is_empty() { "\n" } else { "" };
            format!("{header}\nold mode {}\nnew mode {}\n{rest}{gap}", git_mode(old), git_mode(new))
        }
        None => patch,
    }
}

fn file_as_json(entry: &Entry) -> Value {
    let status = match entry.old_name() {
        None => "created",
        Some(_) if entry.is_deleted() => "deleted",
        Some(old) if old != entry.name => "moved",
        Some(_) => "edited",
    };
    let change = |change: Change| {
        json!({
            "line": change.lines.start + 1, "added": change.lines.len(), "removed": lines::count(&change.old),
            "note": words::note(&change), "mayBeYours": !change.is_sure,
        })
    };
    let changes = Vec::from_iter(entry.changes().into_iter().map(change));
    json!({ "path": entry.name, "status": status, "movedFrom": entry.moved_from(), "changes": changes, "diff": patch(entry) })
}
