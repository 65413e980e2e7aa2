//! `redline setup`: shows a target's steps, asks, and applies them.

use std::process::ExitCode;

use anstream::println;

use super::terminal::{confirm, print_diff};
use crate::change::unified;
use crate::failure::{Code, Result};
use crate::present::Status;
use crate::setup::{Extra, Machine, Offer, Step, Target};
use crate::text::diff;

#[derive(clap::Args)]
pub struct Args {
    /// The editor or agent to connect
    target: Target,
    /// Apply the changes without asking
    #[arg(long, short)]
    yes: bool,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
    /// For an agent, also register redline's MCP server
    #[arg(long, conflicts_with = "remove")]
    mcp: bool,
    /// A flag of version 0.1.0, kept so that its error can say what to do
    #[arg(long, hide = true)]
    no_builtin_edits: bool,
    /// Also add keys for reviewing, in Helix or Zed
    #[arg(long, conflicts_with = "remove")]
    keys: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if args.no_builtin_edits {
        return Err(Code::InvalidParameter.because(format!(
            "--no-builtin-edits is gone: redline now reviews the agent's own edit tools, so they stay on. \
             Run `redline setup {}` without it, which also turns them back on.",
            args.target
        )));
    }
    let machine = Machine::current()?;
    let integration = args.target.integration();
    let title = integration.title();
    let steps = match (args.remove, args.mcp) {
        (true, _) => integration.remove(&machine)?,
        (_, true) => integration.set_up_with_mcp(&machine)?,
        _ => integration.set_up(&machine)?,
    };
    if has_changes(&steps) {
        show(&steps);
        if !args.yes && !confirm("Make these changes?")? {
            println!("Nothing was changed.");
            return Ok(Status::Rejected.exit_code().into());
        }
        apply(&steps)?;
    }
    let obstacle = if args.remove { None } else { integration.obstacle(&machine, None)? };
    match (args.remove, has_changes(&steps)) {
        _ if steps.iter().any(|step| matches!(step, Step::Todo(_))) => println!("To finish:"),
        (true, true) => println!("Removed redline from {title}."),
        (false, true) if obstacle.is_some() => println!("To finish:"),
        (false, true) => println!("{title} is set up. Restart it if it is running."),
        (true, false) => println!("Nothing to remove: {title} is not set up."),
        (false, false) => println!("Nothing to change: {title} is already set up."),
    }
    if let Some(obstacle) = obstacle {
        println!("{obstacle}");
    }
    print_manual(&steps);
    if !args.remove
        && let Some(offer) = integration.offer(&machine)?
    {
        make_offer(&args, &offer)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn make_offer(args: &Args, offer: &Offer) -> Result<()> {
    let title = args.target.integration().title();
    let (is_given, flag, action) = match offer.extra {
        Extra::Keys => (args.keys, "--keys", format!("add {title} keys to review an agent's edits")),
        Extra::ChangeKeys => {
            (args.keys, "--keys", format!("add {title} keys to keep, revert and comment on changes"))
        }
    };
    if has_changes(&offer.steps) {
        if is_given || !args.yes {
            show(&offer.steps);
        }
        let accepted = is_given || !args.yes && ask_if_possible(&format!("Also {action}?"))?;
        if !accepted {
            println!("To {action}, run:\n  redline setup {} {flag}", args.target);
            return Ok(());
        }
        apply(&offer.steps)?;
        println!("Done. `redline setup {} --remove` takes this back too.", args.target);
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

fn show(steps: &[Step]) {
    for step in steps {
        match step {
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
