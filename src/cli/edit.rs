//! What the commands that edit share: their options, running the request, and printing its outcome.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::terminal::{self, Terminal};
use super::{Root, Wait, prompt};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::link::{Dispatcher, Reviewer};
use crate::present::{self, Outcome, Status};
use crate::session::report::Note;
use crate::session::{Approval, CallerId, Opening, Policy, Report, Request, Task};
use crate::tasks::off_thread;
use crate::text::words::visible;
use crate::workspace::kept::KeptDraft;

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
    pub fn request(&self, task: Task, root: PathBuf, opening: Opening) -> Request {
        let approval = if self.dry_run { Approval::DryRun } else { super::approval(self.yes) };
        Request {
            task,
            roots: vec![root],
            policy: Policy { opening, ..Policy::agent(approval, CallerId::Commands) },
        }
    }

    /// How much of the diff a person's command needs. `is_asked` is its `--diff`.
    pub fn diff_bytes(&self, is_asked: bool) -> usize {
        if is_asked || self.json || self.dry_run { usize::MAX } else { 0 }
    }

    pub async fn run(&self, request: Request) -> Report {
        let (control, kept) = (Control::default(), Arc::new(OnceLock::new()));
        let reviewer = (!self.yes).then(Terminal::open).flatten().map(|mut terminal| {
            let (control, kept) = (control.clone(), kept.clone());
            Reviewer {
                wait: Duration::MAX,
                is_present: request.policy.opening == Opening::MarkAndOpen,
                ask: Box::new(move |plan| {
                    // The prompt has the terminal now, so there is no progress to show.
                    control.report(String::new());
                    Box::pin(off_thread(move || {
                        let root = plan.files[0].snapshot.target.root().into();
                        let kept = kept.get_or_init(|| KeptDraft::new(root, &plan.proposal.id));
                        prompt::review(&mut terminal, &plan.proposal, false, kept)
                            .unwrap_or_else(|| plan.proposal.rejected(None))
                    }))
                }),
            }
        });
        let mut report =
            dispatch(request, self.wait.wait, reviewer, &control).await.unwrap_or_else(Report::from);
        kept.get().into_iter().for_each(|kept| settle_draft(kept, &mut report));
        report
    }

    /// The reviewer has seen the diff already, so only an unreviewed edit's is printed.
    pub fn report(&self, outcome: &Outcome) -> ExitCode {
        if self.json {
            let mut out = std::io::BufWriter::with_capacity(64 << 10, std::io::stdout().lock());
            let _ = serde_json::to_writer(&mut out, outcome).map(|()| writeln!(out));
            return outcome.status.exit_code().into();
        }
        let was_seen = outcome.status == Status::Applied && !self.yes && std::io::stdout().is_terminal();
        if !was_seen {
            terminal::print_diff(&outcome.return_display);
        }
        print_verdict(outcome)
    }
}

/// Shows progress, and takes Ctrl-C.
pub async fn dispatch(
    request: Request,
    wait: Duration,
    reviewer: Option<Reviewer>,
    control: &Control,
) -> Result<Report> {
    let dispatcher = Dispatcher::new(request.roots[0].clone());
    let running = dispatcher.run(request, wait, reviewer, control);
    let mut shown = String::new();
    let mut show = |status: String| {
        if std::io::stderr().is_terminal() && status != shown {
            let _ =
                write!(anstream::AutoStream::always_ansi(std::io::stderr()), "\r\x1b[K{}", visible(&status));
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
    let report = tokio::select! {
        report = control.watch(Duration::from_millis(300), running, &mut show) => report,
        () = interrupted => Err(Code::NotApplied.because("Interrupted. A proposal that only this command waited for is withdrawn.")),
    };
    show(String::new());
    report
}

/// Deletes the person's edited diff if it has landed, and otherwise notes where it is.
fn settle_draft(kept: &KeptDraft, report: &mut Report) {
    if present::status(report) == Status::Applied && report.review.is_some() {
        kept.set(None);
    }
    report.notes.extend(kept.announce().map(Note::AdjustmentsKept));
}

pub fn print_verdict(outcome: &Outcome) -> ExitCode {
    match &outcome.error {
        Some(error) => terminal::print_error(error.code, &error.message),
        None => terminal::say(&outcome.summary),
    }
    if let Some(user_edits) = outcome.user_edits.as_ref().filter(|_| outcome.error.is_some()) {
        terminal::say("The reviewer's changes to the proposal:");
        terminal::print_diff(user_edits);
    } else if outcome.user_edits.is_some() {
        terminal::say("The proposal was changed in review.");
    }
    outcome.notes.iter().for_each(|note| terminal::say(&format!("Note: {note}")));
    if outcome.status == Status::Pending {
        terminal::say("Repeat the command to hear the verdict.");
    }
    outcome.status.exit_code().into()
}
