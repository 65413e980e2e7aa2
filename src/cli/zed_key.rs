//! `redline zed-key`: what Zed's keys do with proposals and unreviewed changes. Its task gives the place in the
//! environment.

use std::path::Path;
use std::process::ExitCode;

use super::ask::{ask, variable};
use super::decided::ask_editors;
use super::terminal;
use super::unreviewed::order;
use crate::failure::{Code, Failure, Result};
use crate::link::wire::{Ask, TabKey};
use crate::lsp::open_in_zed;
use crate::present::{self, person};
use crate::session::{Selection, Verb};
use crate::workspace::kept::KeptDraft;
use crate::workspace::{guard, io_failure, private, proposal_folder};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Action {
    Keep,
    Revert,
    Comment,
    Next,
    Previous,
}

pub async fn run(action: Action) -> Result<ExitCode> {
    // With no place, a keep or a revert would mean every change.
    let (Some(file), Some(line)) =
        (variable("ZED_FILE"), variable("ZED_ROW").and_then(|row| row.parse().ok()))
    else {
        return Err(Code::MissingParameter.because("Run this as a task of Zed, with the cursor in a file."));
    };
    let file = Path::new(&file);
    let verb = match action {
        Action::Keep => Verb::Keep,
        Action::Revert => Verb::Revert { on_disk: true, is_blocked: false },
        Action::Comment => match ask(&format!("Comment on line {line}, for the agent"), None)? {
            text if text.trim().is_empty() => return Ok(ExitCode::SUCCESS),
            text => Verb::Comment(text),
        },
        Action::Next => Verb::Next,
        Action::Previous => Verb::Previous,
    };
    let path = guard::resolve(file).map_err(|error| io_failure("find", file.display(), &error))?;
    if matches!(action, Action::Keep | Action::Revert) && path.iter().any(|part| part == private::FOLDER) {
        let key = TabKey { path: path.clone(), is_accepted: action == Action::Keep };
        if ask_editors(Ask::KeyInTab(key)).await.is_some() {
            return Ok(ExitCode::SUCCESS);
        }
        if proposal_folder::is_abandoned(&path) {
            return Err(ended_with_its_server(&path));
        }
    }
    let tally = order(Selection { path: Some(path), line: Some(line), id: None }, verb).await?;
    tally.report.as_ref().and_then(present::failure).map_or(Ok(()), Err)?;
    // After a comment, the keys go back from the task's terminal to the file.
    let next = tally.next.as_ref().map(|next| (next.path.as_path(), next.line));
    if let Some((file, line)) = if action == Action::Comment { Some((file, line)) } else { next }
        && !open_in_zed(Path::new("."), file, line).await
    {
        terminal::warn(&format!("Zed's command line was not found. Go to {}:{line}.", file.display()));
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

/// The key has saved and closed the tab, and the next server would sweep its file away.
fn ended_with_its_server(path: &Path) -> Failure {
    let keep = || {
        let (text, id) =
            (std::fs::read_to_string(path).ok()?, path.file_name()?.to_str()?.split('.').next()?);
        let kept = KeptDraft::new(path.parent()?.parent()?.into(), id);
        kept.set(Some(&text));
        kept.announce().inspect(|_| proposal_folder::remove(path))
    };
    let kept = keep().map(|kept| format!(" {}", person::adjustments_kept(&kept))).unwrap_or_default();
    Code::NotApplied.because(format!("That proposal ended when its server did, so nothing changed.{kept}"))
}
