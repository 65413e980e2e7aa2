//! `redline review`.

use std::process::ExitCode;

use super::terminal::{self, Terminal};
use super::{edit, prompt};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::wire::{Ask, Listed, Reply};
use crate::link::{Connection, EditorInfo};
use crate::present::{self, Outcome, Reader, Status, Vocabulary, person};
use crate::review::offer::Answer;
use crate::session::report::Ending;
use crate::session::{CallRegistry, Report};
use crate::text::words::listed;
use crate::workspace::kept::KeptDraft;

#[derive(clap::Args)]
pub struct Args {
    /// Review only this proposal
    id: Option<String>,
    /// List the proposals and decide nothing
    #[arg(long)]
    list: bool,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let (mut waiting, mut exit_code) = (Vec::new(), ExitCode::SUCCESS);
    for editor in EditorInfo::all()? {
        match waiting_in(&editor).await {
            Ok(Some((connection, mut proposals))) => {
                proposals.retain(|proposal| args.id.as_ref().is_none_or(|id| *id == proposal.id));
                if !proposals.is_empty() {
                    terminal::say(&format!(
                        "{editor} in {}:",
                        listed(editor.roots.iter().map(|root| root.display()), editor.roots.len())
                    ));
                    proposals.iter().for_each(|proposal| {
                        terminal::say(&format!("  {}  {}", proposal.id, proposal.headline))
                    });
                    waiting.push((connection, proposals));
                }
            }
            Ok(None) => {}
            Err(failure) => {
                terminal::print_failure(&failure);
                exit_code = ExitCode::FAILURE;
            }
        }
    }
    let has_proposals = !waiting.is_empty();
    match &args.id {
        Some(id) if waiting.is_empty() => {
            return Err(Code::InvalidParameter.because(format!(
                "No proposal {id} is waiting. `redline review --list` shows those that are."
            )));
        }
        _ if waiting.is_empty() || args.list => {}
        _ => match Terminal::open() {
            None => terminal::say("Nothing was decided: that takes a terminal."),
            Some(mut terminal) => {
                for (mut connection, proposals) in waiting {
                    let mut seen = Vec::new();
                    for proposal in proposals {
                        let seen = args.id.is_none().then_some(&mut seen);
                        if !decide(&mut terminal, &mut connection, proposal, seen).await {
                            exit_code = ExitCode::FAILURE;
                        }
                    }
                }
            }
        },
    }
    match if args.id.is_none() { super::unreviewed::review(args.list).await? } else { None } {
        Some(code) if exit_code == ExitCode::SUCCESS => exit_code = code,
        None if !has_proposals => terminal::say("No proposal is waiting."),
        _ => {}
    }
    Ok(exit_code)
}

pub async fn waiting_in(editor: &EditorInfo) -> Result<Option<(Connection, Vec<Listed>)>> {
    let Some(mut connection) = Connection::open(editor).await? else { return Ok(None) };
    match connection.ask(&Ask::List, &Control::default()).await? {
        Reply::Waiting(proposals) => Ok(Some((connection, proposals))),
        _ => Err(connection.unexpected()),
    }
}

/// Returns `false` after a failure, which it has printed. With `seen`, the agent's other proposals are in the same
/// review, and it has the ids of those that were shown or decided.
async fn decide(
    terminal: &mut Terminal,
    connection: &mut Connection,
    Listed { id, root, .. }: Listed,
    mut seen: Option<&mut Vec<String>>,
) -> bool {
    if seen.as_ref().is_some_and(|seen| seen.contains(&id)) {
        return true;
    }
    let (control, kept) = (Control::default(), KeptDraft::new(root, &id));
    let decided = async {
        let show = Ask::Show { id: id.clone(), is_alone: seen.is_none() };
        let Reply::Offer(offer) = connection.ask(&show, &control).await? else {
            return Err(connection.unexpected());
        };
        let other_ids = offer.other_ids.clone();
        seen.iter_mut().for_each(|seen| seen.extend(other_ids.clone()));
        let proposal = offer.into_proposal();
        terminal.print("\n");
        let Some(verdict) = prompt::review(terminal, &proposal, true, &kept) else { return Ok(Vec::new()) };
        let decide = Ask::Decide { id, answer: Answer::new(&proposal, verdict) };
        let Reply::Reports(mut reports) = connection.ask(&decide, &control).await? else {
            return Err(connection.unexpected());
        };
        let ids: Vec<_> = reports.iter().filter_map(|report| report.id.clone()).collect();
        let gone = other_ids.iter().filter(|id| !ids.contains(id));
        reports.extend(gone.map(|id| CallRegistry::no_longer_waits(id).into()));
        seen.iter_mut().for_each(|seen| seen.extend(ids.clone()));
        Ok(reports)
    };
    let reports = decided.await.unwrap_or_else(|failure| vec![failure.into()]);
    let is_landing = |report: &Report| {
        matches!(report.ending, Ending::Accepted(_)) || present::status(report) == Status::Applied
    };
    let has_failed = reports.iter().any(|report| present::status(report) == Status::Failed);
    if !has_failed && reports.iter().any(|report| is_landing(report) && report.review.is_some()) {
        kept.set(None);
    }
    for report in reports {
        edit::print_verdict(&Outcome::new(report, Reader::Person(Vocabulary::Parameters)));
    }
    kept.announce().into_iter().for_each(|path| terminal::say(&person::adjustments_kept(&path)));
    !has_failed
}
