//! `redline doctor`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;

use super::terminal::say;
use super::{Root, review, unreviewed};
use crate::failure::{Code, Result};
use crate::link::{self, EditorInfo};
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
        say(&finding.map_or_else(
            |failure| format!("  PROBLEM: {}", failure.to_person()),
            |line| format!("  {line}"),
        ));
    };
    say(&format!("redline {}\n\nRunning editors", env!("CARGO_PKG_VERSION")));
    match EditorInfo::all() {
        Ok(editors) if editors.is_empty() => report(Ok(
            "None. An editor starts redline when it opens a file that redline is set up for.".into(),
        )),
        Ok(editors) => {
            for editor in editors {
                report(describe(&editor).await);
            }
        }
        Err(failure) => report(Err(failure)),
    }

    let given = args.path.unwrap_or(args.root.absolute()?);
    let path = std::path::absolute(&given)
        .and_then(|path| guard::resolve(&path))
        .map_err(|error| io_failure("follow the path", given.display(), &error))?;
    say(&format!("\nAn edit to {}", path.display()));
    let route = async { link::route(EditorInfo::all()?, std::slice::from_ref(&path), None).await };
    report(route.await.map(|route| {
        match route {
            Some(editor) => format!("reaches {editor}"),
            None => {
                "reaches no editor: an agent's own edit lands unreviewed; redline's tools ask in the terminal or the MCP client"
                    .into()
            }
        }
    }));
    if let Err(refusal) =
        Guard::new(Access::Edit).vet(&[args.root.or_repository().absolute()?], &path.to_string_lossy())
    {
        report(Ok(format!("is refused from here ({}): {}", refusal.code, refusal.to_person())));
    }

    say("\nUnreviewed changes");
    report(unreviewed::describe(&args.root).await);

    say("\nLog");
    report(
        crate::log::path()
            .map(|log| log.display().to_string())
            .map_err(|error| io_failure("find", "the log", &error)),
    );

    say("\nSetup");
    let machine = Machine::current()?;
    let folder = if path.is_dir() { path } else { args.root.or_repository().absolute()? };
    for target in Target::value_variants() {
        let name = format!("{:<9}", target.to_string());
        report(match target.health(&machine, &folder) {
            Health::SetUp => Ok(format!("{name} set up")),
            Health::NotSetUp => Ok(format!("{name} not set up: run `redline setup {target}`")),
            Health::NotInstalled => Ok(format!("{name} not installed")),
            Health::Misconfigured(why) => Err(Code::Io.because(format!("{target}: {why}"))),
        });
    }
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn describe(editor: &EditorInfo) -> Result<String> {
    let waiting = review::waiting_in(editor).await?.map_or(0, |(_, proposals)| proposals.len());
    let roots = listed(editor.roots.iter().map(|root| root.display()), editor.roots.len());
    Ok(format!("{editor}, redline {}, in {roots}: {} waiting", editor.version, counted(waiting, "proposal")))
}
