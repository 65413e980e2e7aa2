//! `redline doctor`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;

use super::terminal::say;
use super::{Root, review};
use crate::failure::{Code, Result};
use crate::link::{self, Card};
use crate::setup::{Health, Machine, Target};
use crate::text::words::{counted, listed};
use crate::workspace::guard::{self, Access, Guard};
use crate::workspace::io_failure;

#[derive(clap::Args)]
pub struct Args {
    /// The file or folder to trace [default: the current folder]
    path: Option<PathBuf>,
    #[command(flatten)]
    root: Root,
}

/// Exits with 1 where something is wrong, and not where it is merely unused.
pub async fn run(args: Args) -> Result<ExitCode> {
    let mut is_well = true;
    let mut report = |finding: Result<String>| {
        is_well &= finding.is_ok();
        say(&finding.map_or_else(|failure| format!("  PROBLEM: {failure}"), |line| format!("  {line}")));
    };
    say(&format!("redline {}\n\nRunning editors", env!("CARGO_PKG_VERSION")));
    match Card::all() {
        Ok(cards) if cards.is_empty() => report(Ok(
            "None. An editor starts redline when it opens a file that redline is set up for.".into(),
        )),
        Ok(cards) => {
            for card in cards {
                report(describe(&card).await);
            }
        }
        Err(failure) => report(Err(failure)),
    }

    let given = args.path.unwrap_or(args.root.absolute()?);
    let path = std::path::absolute(&given)
        .and_then(|path| guard::resolve(&path))
        .map_err(|error| io_failure("follow the path", given.display(), &error))?;
    say(&format!("\nAn edit to {}", path.display()));
    report(link::route(std::slice::from_ref(&path), None).await.map(|route| {
        match route {
            Some(route) => format!("reaches {}", route.card),
            None => {
                "reaches no editor: it is reviewed in the terminal or by the MCP client, and written to disk"
                    .into()
            }
        }
    }));
    if let Err(refusal) = Guard::new(Access::Edit).vet(&[args.root.absolute()?], &path.to_string_lossy()) {
        report(Ok(format!("is refused from here ({}): {refusal}", refusal.code)));
    }

    say("\nSetup");
    let machine = Machine::current()?;
    for target in Target::value_variants() {
        let name = format!("{:<9}", target.to_string());
        report(match target.health(&machine) {
            Health::SetUp => Ok(format!("{name} set up")),
            Health::NotSetUp => Ok(format!("{name} not set up: run `redline setup {target}`")),
            Health::NotInstalled => Ok(format!("{name} not installed")),
            Health::Misconfigured(why) => Err(Code::Io.because(format!("{target}: {why}"))),
        });
    }
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn describe(card: &Card) -> Result<String> {
    let waiting = review::waiting_in(card).await?.map_or(0, |(_, proposals)| proposals.len());
    let roots = listed(card.roots.iter().map(|root| root.display()), card.roots.len());
    Ok(format!("{card}, redline {}, in {roots}: {} waiting", card.version, counted(waiting, "proposal")))
}
