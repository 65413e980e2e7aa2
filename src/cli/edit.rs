//! What `call` and `sub` share: their options, running the request, and printing its outcome.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use super::terminal::{self, Terminal};
use super::{EXIT_PENDING, EXIT_REJECTED, Root, Wait, prompt};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::{Dispatcher, Reviewer};
use crate::review::Verdict;
use crate::session::{Caller, Outcome, Request, Status, off_thread};
use crate::text::words::visible;
use crate::tools::Call;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    pub root: Root,
    /// Apply the edit without review
    #[arg(short, long, conflicts_with = "dry_run")]
    pub yes: bool,
    /// Show the diff and change nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,
    #[command(flatten)]
    wait: Wait,
    /// Print the outcome as JSON
    #[arg(long)]
    pub json: bool,
}

impl Args {
    pub fn request(&self, call: Call, root: PathBuf, caller: Caller) -> Request {
        Request { dry_run: self.dry_run, ..Request::new(call, vec![root], caller, super::approval(self.yes)) }
    }

    pub async fn run(&self, request: Request) -> Result<Outcome> {
        let control = Control::default();
        let reviewer = (!self.yes).then(Terminal::open).flatten().map(|mut terminal| {
            let control = control.clone();
            let reviewer: Reviewer = Box::new(move |plan| {
                // The prompt has the terminal now, so there is no progress to show.
                control.report(String::new());
                Box::pin(off_thread(move || {
                    prompt::review(&mut terminal, &plan.proposal, false)
                        .unwrap_or(Verdict::Reject { reason: None })
                }))
            });
            (reviewer, Duration::MAX)
        });
        let dispatcher = Dispatcher::new(request.roots[0].clone(), false);
        let running = dispatcher.run(request, self.wait.wait, reviewer, &control);
        let mut shown = String::new();
        let mut show = |status: String| {
            if std::io::stderr().is_terminal() && status != shown {
                let _ = write!(
                    anstream::AutoStream::always_ansi(std::io::stderr()),
                    "\r\x1b[K{}",
                    visible(&status)
                );
                shown = status;
            }
        };
        // A write that has begun is soon over, and stopping it would leave the rollback to the next run.
        let interrupted = async {
            while tokio::signal::ctrl_c().await.is_ok() {
                if !dispatcher.is_writing() {
                    return;
                }
            }
            std::future::pending().await
        };
        let outcome = tokio::select! {
            outcome = control.watch(Duration::from_millis(300), running, &mut show) => outcome,
            () = interrupted => Err(Code::NotApplied.because("Interrupted. A proposal that still waited is withdrawn.")),
        };
        show(String::new());
        outcome
    }

    /// The reviewer has seen the diff already, so only an unreviewed edit's is printed.
    pub fn report(&self, outcome: &Outcome) -> ExitCode {
        if self.json {
            let mut out = std::io::BufWriter::with_capacity(64 << 10, std::io::stdout().lock());
            let _ = serde_json::to_writer(&mut out, outcome).map(|()| writeln!(out));
            return exit_code(outcome);
        }
        let was_seen = outcome.status == Status::Applied && !self.yes && std::io::stdout().is_terminal();
        if !was_seen {
            terminal::print_diff(&outcome.return_display);
        }
        print_verdict(outcome)
    }
}

pub fn print_verdict(outcome: &Outcome) -> ExitCode {
    match &outcome.error {
        Some(failure) => terminal::print_failure(failure),
        None => terminal::say(&outcome.summary),
    }
    if let Some(user_edits) = outcome.user_edits.as_ref().filter(|_| outcome.error.is_some()) {
        terminal::say("Your changes to the proposal, which were not applied:");
        terminal::print_diff(user_edits);
    } else if outcome.user_edits.is_some() {
        terminal::say("The proposal was changed in review.");
    }
    outcome.notes.iter().for_each(|note| terminal::say(&format!("Note: {note}")));
    if outcome.status == Status::Pending {
        terminal::say("Repeat the command to hear the verdict.");
    }
    exit_code(outcome)
}

fn exit_code(outcome: &Outcome) -> ExitCode {
    match outcome.status {
        Status::Applied | Status::Proposed => ExitCode::SUCCESS,
        Status::Failed => ExitCode::FAILURE,
        Status::Rejected => EXIT_REJECTED.into(),
        Status::Pending => EXIT_PENDING.into(),
    }
}
