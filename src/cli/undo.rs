//! `redline undo` and `redline redo`.

use std::process::ExitCode;
use std::time::Duration;

use super::{Root, edit, terminal};
use crate::control::Control;
use crate::failure::Result;
use crate::link::Dispatcher;
use crate::present::{Outcome, Reader, Status, Vocabulary};
use crate::session::{Approval, CallerId, Direction, Policy, Request, Task, find_entry};
use crate::text::words::counted;
use crate::workspace::history::{self, Entry};
use crate::workspace::io_failure;

/// An editor that takes longer than this to apply the change has stopped answering.
const WAIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// The change from --list to take, in place of the last
    id: Option<String>,
    /// List the changes, newest first
    #[arg(long, conflicts_with_all = ["id", "yes"])]
    list: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Do not print the diff
    #[arg(short, long, requires = "yes")]
    quiet: bool,
    #[command(flatten)]
    root: Root,
}

pub async fn run(args: Args, direction: Direction) -> Result<ExitCode> {
    let root = args.root.or_repository().resolved()?;
    if args.list {
        let entries = Dispatcher::new(root).history(direction).await?;
        entries.iter().for_each(|entry| {
            terminal::say(&format!("{}  {:>14}  {}", entry.id(), age(entry), entry.summary()))
        });
        if entries.is_empty() {
            terminal::say(&format!("There is nothing to {} here.", direction.verb()));
        }
        return Ok(ExitCode::SUCCESS);
    }
    let revert = async |id: Option<String>, approval, diff_bytes| {
        let policy = Policy { diff_bytes, ..Policy::agent(approval, CallerId::Commands) };
        let request = Request { task: Task::Revert { direction, id }, roots: vec![root.clone()], policy };
        edit::dispatch(request, WAIT, None, &Control::default()).await
    };
    let mut id = args.id;
    if !args.yes {
        let proposed = revert(id, Approval::DryRun, usize::MAX).await?;
        // The answer holds for this entry, even if a newer one arrives meanwhile.
        id = proposed.history_id;
        let (entry, _) = find_entry(std::slice::from_ref(&root), direction, id.as_deref())?;
        terminal::print_diff(&proposed.diff);
        if !terminal::confirm(&format!("{}, from {}?", proposed.title, age(&entry)))? {
            return Ok(Status::Rejected.exit_code().into());
        }
    }
    let report = revert(id, Approval::Given, if args.yes && !args.quiet { usize::MAX } else { 0 }).await?;
    terminal::print_diff(&report.diff);
    Ok(edit::print_verdict(&Outcome::new(report, Reader::Person(Vocabulary::Flags))))
}

pub fn forget(args: Args) -> Result<ExitCode> {
    let root = args.root.or_repository().resolved()?;
    let entries = history::entries(&root)?;
    let what = format!("the history of {} in {}", counted(entries.len(), "change"), root.display());
    if !entries.is_empty() && !args.yes && !terminal::confirm(&format!("Erase {what}?"))? {
        return Ok(Status::Rejected.exit_code().into());
    }
    entries.iter().try_for_each(Entry::erase).map_err(|error| io_failure("erase", &what, &error))?;
    terminal::say(&format!("Erased {what}."));
    Ok(ExitCode::SUCCESS)
}

fn age(entry: &Entry) -> String {
    let seconds = entry.time().elapsed().unwrap_or_default().as_secs() as usize;
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1, "second"));
    format!("{} ago", counted(seconds / size, unit))
}
