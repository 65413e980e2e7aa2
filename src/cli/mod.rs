//! The command line.

mod apply;
mod ask;
mod by_hunk;
mod call;
#[cfg(windows)]
mod console;
mod decided;
mod doctor;
mod edit;
mod filter;
mod hook;
mod key;
mod panel_key;
mod prompt;
mod review;
mod setup;
mod sub;
mod terminal;
mod undo;
mod unreviewed;
mod wildcards;
mod zed_key;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::{Code, Result};
use crate::link::wire::KeyStep;
use crate::session::{Approval, Direction};
use crate::workspace::{io_failure, large, real_path, transaction, walk};

/// Reviewed edits from people and coding agents, in any editor
#[derive(Parser)]
#[command(
    name = "redline",
    version,
    after_help = "Exit codes: 0 applied or proposed, 1 failed, 2 usage, 3 rejected, 4 pending."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the chosen command's arguments are built, which every hook would otherwise wait for.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run the language server; an editor starts this
    Lsp {
        /// Accepted for clients that pass it; stdio is the only transport
        #[arg(long)]
        stdio: bool,
    },
    /// Run the MCP server; a coding agent starts this
    Mcp {
        #[command(flatten)]
        root: Root,
        /// Apply edits without review
        #[arg(short, long)]
        yes: bool,
        #[command(flatten)]
        wait: Wait,
    },
    /// Run one tool call from stdin, as JSON or XML
    #[command(after_long_help = call::tools_help())]
    Call(edit::Args),
    /// Have an agent's own edit reviewed; the agent runs this, with its payload on stdin
    Hook(hook::Args),
    /// Replace text in files and folders
    Sub(sub::Args),
    /// Review and apply a patch, which may also create, move and delete files
    Apply(apply::Args),
    /// Ask for a tool's parameters, starting from the file and selection of a Zed task
    Ask(ask::Args),
    /// Decide the proposals that wait in running editors, and then this project's unreviewed changes
    Review(review::Args),
    /// Print what agents have changed here and no one has reviewed, as a unified diff
    Changes(unreviewed::ChangesArgs),
    /// Show or set when this project's agents are reviewed
    Mode(unreviewed::ModeArgs),
    /// Take back the last change that redline made here, in buffers and on disk
    Undo {
        #[command(flatten)]
        args: undo::Args,
        /// Erase this project's undo history, and change no file
        #[arg(long, conflicts_with_all = ["id", "list", "quiet"])]
        forget: bool,
    },
    /// Bring back the change that was undone last
    Redo(undo::Args),
    /// Connect an editor or a coding agent to redline
    Setup(setup::Args),
    /// Show the running editors, which one a path reaches, and what is misconfigured
    Doctor(doctor::Args),
    /// Print an argument for a command of one of Helix's keys
    #[command(hide = true)]
    Decided {
        #[arg(default_value = "close")]
        step: KeyStep,
    },
    /// Act on the unreviewed change at the cursor of a Zed task
    #[command(hide = true)]
    ZedKey { action: zed_key::Action },
    /// Act at the cursor of Helix, whose buffer's name is on stdin
    #[command(hide = true)]
    Key(key::Args),
    /// Open the replace panel at the cursor of Helix, whose buffer's name and selection are on stdin
    #[command(hide = true)]
    PanelKey(panel_key::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each command into a folder
    Man { folder: Option<PathBuf> },
}

#[derive(Clone, clap::Args)]
struct Root {
    /// The workspace root; no path may leave it [default: the enclosing git repository, else the current
    /// folder; for call, the current folder; for mcp, the client's roots, else the current folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl Root {
    /// The root of a person's command, who may stand anywhere in a project. An agent keeps to its folder.
    fn or_repository(&self) -> Self {
        let repository = || Some(walk::enclosing_repository(&real_path::of(".").ok()?)?.into());
        Self { root: self.root.clone().or_else(repository) }
    }

    fn absolute(&self) -> Result<PathBuf> {
        let given = self.root.clone().unwrap_or(".".into());
        std::path::absolute(&given).ok().filter(|root| root.is_dir() && root.to_str().is_some()).ok_or_else(
            || {
                Code::InvalidParameter.because(format!(
                    "The root {} is not a folder with a Unicode name. Correct --root.",
                    given.display()
                ))
            },
        )
    }

    /// The root, and the folder that a person's paths count from: the current one, unless that lies outside.
    fn with_current_folder(&self) -> Result<(PathBuf, PathBuf)> {
        let (root, real_root) = (self.absolute()?, self.resolved()?);
        let here = real_path::of(".").ok().filter(|here| here.starts_with(real_root));
        Ok((root.clone(), here.unwrap_or(root)))
    }

    fn resolved(&self) -> Result<PathBuf> {
        let root = self.absolute()?;
        real_path::of(&root).map_err(|error| io_failure("use", root.display(), &error))
    }
}

#[derive(clap::Args)]
struct Wait {
    /// How long to wait for a verdict in the editor before answering `pending`
    #[arg(long, value_name = "SECONDS", default_value = crate::limits::DEFAULT_WAIT_SECONDS.to_string(), value_parser = seconds)]
    wait: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds, 0 or more")
}

fn approval(yes: bool) -> Approval {
    if yes { Approval::Given } else { Approval::Review }
}

/// One thread is enough for waiting; slow work has its own. None of those is waited for at the end.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .expect("the system gives a process what a runtime needs");
    let done = runtime.block_on(work);
    runtime.shutdown_background();
    done
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    if matches!(command, Command::Lsp { .. } | Command::Mcp { .. }) {
        large::reuse_memory();
    }
    crate::log::start();
    crate::limits::conserve_address_space();
    transaction::recover();
    run(command).unwrap_or_else(|failure| {
        terminal::print_failure(&failure);
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Lsp { stdio: _ } => return Ok(block_on(crate::lsp::serve())),
        Command::Call(args) => return Ok(block_on(call::run(args))),
        Command::Sub(args) => return Ok(block_on(sub::run(args))),
        Command::Apply(args) => return Ok(block_on(apply::run(args))),
        Command::Ask(args) => return block_on(ask::run(args)),
        Command::ZedKey { action } => return block_on(zed_key::run(action)),
        Command::PanelKey(args) => return block_on(panel_key::for_helix(args)),
        Command::Review(args) => return block_on(review::run(args)),
        Command::Changes(args) => return block_on(unreviewed::changes(args)),
        Command::Mode(args) => return unreviewed::mode(args),
        Command::Undo { args, forget: true } => return undo::forget(args),
        Command::Undo { args, .. } => return block_on(undo::run(args, Direction::Undo)),
        Command::Redo(args) => return block_on(undo::run(args, Direction::Redo)),
        Command::Doctor(args) => return block_on(doctor::run(args)),
        Command::Setup(args) => return setup::run(args),
        Command::Mcp { root, yes, wait } => {
            block_on(crate::mcp::serve(root.absolute()?, root.root.is_some(), approval(yes), wait.wait))
        }
        Command::Hook(args) => block_on(hook::run(args)),
        Command::Key(args) => block_on(key::run(args)),
        Command::Decided { step } => block_on(decided::run(step)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "redline", &mut script);
            let _ = std::io::Write::write_all(&mut std::io::stdout(), &script);
        }
        Command::Man { folder: None } => {
            _ = clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())
        }
        Command::Man { folder: Some(folder) } => {
            let written = std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
            written.map_err(|error| io_failure("write to", folder.display(), &error))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
