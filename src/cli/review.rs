//! `redline review`.

use std::process::ExitCode;

use super::terminal::{self, Terminal};
use super::{edit, prompt};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::wire::{Ask, Listed, Reply};
use crate::link::{Connection, EditorInfo};
use crate::present::{Outcome, Reader, Vocabulary, person};
use crate::review::offer::Answer;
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
    match args.id {
        Some(id) if waiting.is_empty() => {
            return Err(Code::InvalidParameter.because(format!(
                "No proposal {id} is waiting. `redline review --list` shows those that are."
            )));
        }
        _ if waiting.is_empty() => terminal::say("No proposal is waiting."),
        _ if args.list => {}
        _ => match Terminal::open() {
            None => terminal::say("Nothing was decided: that takes a terminal."),
            Some(mut terminal) => {
                for (mut connection, proposals) in waiting {
                    for proposal in proposals {
                        if !decide(&mut terminal, &mut connection, proposal).await {
                            exit_code = ExitCode::FAILURE;
                        }
                    }
                }
            }
        },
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

/// Returns `false` after a failure, which it has printed.
async fn decide(
    terminal: &mut Terminal,
    connection: &mut Connection,
    Listed { id, root, .. }: Listed,
) -> bool {
    let (control, kept) = (Control::default(), KeptDraft::new(root, &id));
    let decided = async {
        let Reply::Offer(offer) = connection.ask(&Ask::Show { id: id.clone() }, &control).await? else {
            return Err(connection.unexpected());
        };
        let proposal = offer.into_proposal();
        terminal.print("\n");
        let Some(verdict) = prompt::review(terminal, &proposal, true, &kept) else { return Ok(None) };
        connection
            .report(&Ask::Decide { id, answer: Answer::new(&proposal, verdict) }, &control)
            .await
            .map(Some)
    };
    let Some(mut report) = decided.await.unwrap_or_else(|failure| Some(failure.into())) else {
        kept.announce().into_iter().for_each(|path| terminal::say(&person::adjustments_kept(&path)));
        return true;
    };
    edit::settle_draft(&kept, &mut report);
    let outcome = Outcome::new(report, Reader::Person(Vocabulary::Parameters));
    edit::print_verdict(&outcome);
    outcome.error.is_none()
}
