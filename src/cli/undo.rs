//! `redline undo`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{EXIT_REJECTED, Root, terminal};
use crate::change::unified;
use crate::failure::{Code, Result};
use crate::link;
use crate::text::words::{counted, listed};
use crate::workspace::guard;
use crate::workspace::history::{self, Entry};

#[derive(clap::Args)]
pub struct Args {
    /// Revert this change from --list in place of the last
    id: Option<String>,
    /// List the changes that can be undone, newest first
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

pub async fn run(args: Args) -> Result<ExitCode> {
    let root = args.root.resolved()?;
    let entries = history::entries(&root)?;
    if args.list {
        entries.iter().for_each(|entry| {
            terminal::say(&format!("{}  {:>14}  {}", entry.id(), age(entry), entry.summary()))
        });
        if entries.is_empty() {
            terminal::say("There is nothing to undo here.");
        }
        return Ok(ExitCode::SUCCESS);
    }
    let entry = entries.iter().find(|entry| args.id.as_ref().is_none_or(|id| id == entry.id())).ok_or_else(|| {
        Code::NoChange.because(format!("There is nothing to undo in {}. `redline undo --list` shows its history; edits to open buffers are undone in the editor.", root.display()))
    })?;
    let files = entry.prepare(&root)?;
    let paths: Vec<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
    let open = open_and_saved(&root, &paths).await?;

    for file in files.iter().filter(|_| !args.quiet) {
        terminal::print_diff(&unified::render(&file.name, &file.text, &file.edits));
        if file.removes {
            terminal::say(&format!("{} will be removed.", file.name));
        }
    }
    if !entry.buffers().is_empty() {
        terminal::say(&format!(
            "That change also edited open buffers, which this does not revert. Undo those in the editor: {}",
            names(&root, entry.buffers())
        ));
    }
    if !args.yes {
        if !terminal::confirm(&format!("Undo \"{}\", from {}?", entry.summary(), age(entry)))? {
            return Ok(EXIT_REJECTED.into());
        }
        open_and_saved(&root, &paths).await?;
    }
    entry.undo(&files)?;
    terminal::say(&format!("Undid: {}", entry.summary()));
    if !open.is_empty() {
        terminal::say(&format!("Reload in the editor: {}", names(&root, &open)));
    }
    Ok(ExitCode::SUCCESS)
}

/// Those of `paths` that an editor has open. Unsaved text in one is later work.
async fn open_and_saved(root: &Path, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let open = link::open_files(paths).await?;
    let unsaved: Vec<PathBuf> =
        open.iter().filter(|file| file.is_unsaved).map(|file| file.path.clone()).collect();
    if !unsaved.is_empty() {
        return Err(Code::Conflict.because(format!("The editor has other text than the disk in {}, so nothing changed. Reload it there, or undo by hand.", names(root, &unsaved))));
    }
    Ok(open.into_iter().map(|file| file.path).collect())
}

fn names(root: &Path, paths: &[PathBuf]) -> String {
    listed(paths.iter().map(|path| guard::name_in(root, path)), paths.len())
}

fn age(entry: &Entry) -> String {
    let seconds = entry.time().elapsed().unwrap_or_default().as_secs() as usize;
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1, "second"));
    format!("{} ago", counted(seconds / size, unit))
}
