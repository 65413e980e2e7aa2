//! `redline review`.

use std::process::ExitCode;

use super::terminal::{self, Terminal};
use super::{edit, prompt};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::wire::{Ask, Listed, Reply};
use crate::link::{Card, Connection};
use crate::review::offer::Answer;
use crate::session::Status;
use crate::text::words::listed;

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
    for card in Card::all()? {
        match waiting_in(&card).await {
            Ok(Some((connection, mut proposals))) => {
                proposals.retain(|proposal| args.id.as_ref().is_none_or(|id| *id == proposal.id));
                if !proposals.is_empty() {
                    terminal::say(&format!(
                        "{card} in {}:",
                        listed(card.roots.iter().map(|root| root.display()), card.roots.len())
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
                        if let Err(failure) = decide(&mut terminal, &mut connection, proposal.id).await {
                            terminal::print_failure(&failure);
                            exit_code = ExitCode::FAILURE;
                        }
                    }
                }
            }
        },
    }
    Ok(exit_code)
}

pub async fn waiting_in(card: &Card) -> Result<Option<(Connection, Vec<Listed>)>> {
    let Some(mut connection) = Connection::open(card).await? else { return Ok(None) };
    match connection.ask(&Ask::List, &Control::default()).await? {
        Reply::Waiting(proposals) => Ok(Some((connection, proposals))),
        _ => Err(connection.unexpected()),
    }
}

async fn decide(terminal: &mut Terminal, connection: &mut Connection, id: String) -> Result<()> {
    let control = Control::default();
    let Reply::Offer(offer) = connection.ask(&Ask::Show { id: id.clone() }, &control).await? else {
        return Err(connection.unexpected());
    };
    let proposal = offer.into_proposal();
    terminal.print("\n");
    let Some(verdict) = prompt::review(terminal, &proposal, true) else { return Ok(()) };
    let outcome =
        connection.outcome(&Ask::Decide { id, answer: Answer::new(&proposal, verdict) }, &control).await?;
    if let Some(failure) = outcome.error {
        return Err(failure);
    }
    edit::print_verdict(&outcome);
    if outcome.status == Status::Applied && !outcome.saved {
        terminal::say("It is in the editor's buffer, and reaches the disk when that is saved.");
    }
    Ok(())
}
