//! `redline setup`: shows the steps for one target or for all that are installed, asks, and applies them.

use std::path::Path;
use std::process::ExitCode;

use anstream::println;
use clap::ValueEnum;

use super::terminal::{confirm, print_diff, print_failure};
use crate::change::unified;
use crate::failure::{Code, Failure, Result};
use crate::present::Status;
use crate::setup::{FileChange, Machine, Offer, Step, Target};
use crate::text::diff;

#[derive(clap::Args)]
pub struct Args {
    /// The editor or agent to connect [default: all that are installed]
    target: Option<Target>,
    /// Apply the changes without asking
    #[arg(long, short)]
    yes: bool,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
    /// For an agent, also register redline's MCP server
    #[arg(long, conflicts_with = "remove")]
    mcp: bool,
    /// Also add keys for reviewing, in Helix or Zed
    #[arg(long, conflicts_with = "remove")]
    keys: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let machine = Machine::current()?;
    let mut is_well = true;
    // Among several targets, one that fails does not stop the others.
    let mut fail = |target: Target, failure: Failure| {
        let message = format!("{}: {}", target.integration().title(), failure.to_person());
        print_failure(&if args.target.is_some() { failure } else { failure.code.because(message) });
        is_well = false;
    };
    let mut plans = Vec::new();
    for target in targets(&args, &machine)? {
        match steps_for(target, &args, &machine) {
            Ok(steps) => plans.push((target, steps)),
            Err(failure) => fail(target, failure),
        }
    }
    for (target, steps) in plans.iter().filter(|(_, steps)| has_changes(steps)) {
        if args.target.is_none() {
            println!("\nFor {}:", target.integration().title());
        }
        show(steps);
    }
    if plans.iter().any(|(_, steps)| has_changes(steps)) && !args.yes && !confirm("Make these changes?")? {
        println!("Nothing was changed.");
        return Ok(Status::Rejected.exit_code().into());
    }
    for (target, steps) in plans {
        if args.target.is_none() {
            println!();
        }
        carry_out(target, &steps, &args, &machine).unwrap_or_else(|failure| fail(target, failure));
    }
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn targets(args: &Args, machine: &Machine) -> Result<Vec<Target>> {
    if let Some(target) = args.target {
        return Ok(vec![target]);
    }
    let all = Target::value_variants().iter().copied();
    // Our entries in a program's files need upgrading and removing even where the program is not to be found.
    let is_there = |target: &Target| {
        target.integration().is_installed(machine) || target.integration().is_set_up(machine).unwrap_or(true)
    };
    let installed = Vec::from_iter(all.clone().filter(is_there));
    if installed.is_empty() {
        return Err(Code::MissingParameter.because(format!(
            "Found no editor or agent that redline works with. Install one, or name it: redline setup {}",
            Vec::from_iter(all.map(|target| target.to_string())).join("|")
        )));
    }
    println!(
        "Found {}.",
        Vec::from_iter(installed.iter().map(|target| target.integration().title())).join(", ")
    );
    Ok(installed)
}

fn steps_for(target: Target, args: &Args, machine: &Machine) -> Result<Vec<Step>> {
    match target.integration() {
        integration if args.remove => integration.remove(machine),
        integration if args.mcp && (args.target.is_some() || !target.is_editor()) => {
            integration.set_up_with_mcp(machine)
        }
        integration => integration.set_up(machine),
    }
}

fn carry_out(target: Target, steps: &[Step], args: &Args, machine: &Machine) -> Result<()> {
    let integration = target.integration();
    let title = integration.title();
    apply(steps)?;
    let obstacle = if args.remove { None } else { integration.obstacle(machine, None)? };
    match (args.remove, has_changes(steps)) {
        _ if steps.iter().any(|step| matches!(step, Step::Todo(_))) => println!("To finish with {title}:"),
        (true, true) => println!("Removed redline from {title}."),
        (false, true) if obstacle.is_some() => println!("To finish with {title}:"),
        (false, true) => println!("{title} is set up. Restart it if it is running."),
        (true, false) => println!("Nothing to remove: {title} is not set up."),
        (false, false) => println!("Nothing to change: {title} is already set up."),
    }
    if let Some(obstacle) = obstacle {
        println!("{obstacle}");
    }
    print_manual(steps);
    let without_keys =
        |failure: Failure| failure.code.because(format!("No keys were added. {}", failure.to_person()));
    if !args.remove
        && let Some(offer) = integration.offer(machine).map_err(without_keys)?
    {
        make_offer(target, args, &offer)?;
    }
    Ok(())
}

fn make_offer(target: Target, args: &Args, offer: &Offer) -> Result<()> {
    let action = format!("add {} keys to {}", target.integration().title(), offer.purpose);
    if has_changes(&offer.steps) {
        if args.keys || !args.yes {
            show(&offer.steps);
        }
        let accepted = args.keys || !args.yes && ask_if_possible(&format!("Also {action}?"))?;
        if !accepted {
            println!("To {action}, run:\n  redline setup {target} --keys");
            return Ok(());
        }
        apply(&offer.steps)?;
        println!("Done. `redline setup {target} --remove` takes this back too.");
    }
    print_manual(&offer.steps);
    Ok(())
}

/// With no terminal, an optional question goes unasked.
fn ask_if_possible(question: &str) -> Result<bool> {
    confirm(question)
        .or_else(|failure| if failure.code == Code::NoReviewer { Ok(false) } else { Err(failure) })
}

fn has_changes(steps: &[Step]) -> bool {
    steps.iter().any(|step| !matches!(step, Step::Todo(_) | Step::Manual(_)))
}

/// What `step` does to a file in a folder that is redline's alone, and that folder.
fn in_own_folder(step: &Step) -> Option<(&'static str, &Path)> {
    let Step::File(change @ FileChange { is_own: true, .. }) = step else { return None };
    let folders = change.path.ancestors().skip(1);
    // The deepest files are those in `redline/lua/redline`.
    Some((change.verb(), folders.take(3).filter(|folder| folder.ends_with("redline")).last()?))
}

fn show(steps: &[Step]) {
    for run in steps.chunk_by(|a, b| in_own_folder(a).is_some() && in_own_folder(a) == in_own_folder(b)) {
        if let Some((verb, folder)) = in_own_folder(&run[0]).filter(|_| run.len() > 1) {
            println!("{verb} {} files in {}", run.len(), folder.display());
            continue;
        }
        match &run[0] {
            Step::File(change) if change.is_own => println!("{} {}", change.verb(), change.path.display()),
            Step::File(change) => {
                let (old, new) = &change.shown;
                let hidden =
                    if old.contains('…') { " (your own values and comments are shown as …)" } else { "" };
                println!("{} {}{hidden}", change.verb(), change.path.display());
                let name = change.path.file_name().unwrap_or_default().to_string_lossy();
                print_diff(&unified::render(&name, old, &diff::between(old, new)));
            }
            Step::Run { program, args } => {
                println!(
                    "Run {} {}",
                    shell_words::quote(&program.to_string_lossy()),
                    shell_words::join(args)
                );
            }
            Step::Work { says, .. } => println!("{says}"),
            Step::RemoveFolder(path) => println!("Remove {}", path.display()),
            Step::Todo(_) | Step::Manual(_) => {}
        }
    }
}

/// Checks every file first, so that a conflict leaves no half of a setup behind.
fn apply(steps: &[Step]) -> Result<()> {
    steps.iter().try_for_each(Step::check_current)?;
    steps.iter().try_for_each(Step::apply)
}

fn print_manual(steps: &[Step]) {
    for step in steps {
        if let Step::Todo(text) | Step::Manual(text) = step {
            println!("{text}");
        }
    }
}
