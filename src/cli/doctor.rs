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
use crate::workspace::unreviewed::{Folder, Mode};

#[derive(clap::Args)]
pub struct Args {
    /// The file or folder to trace [default: the current folder]
    path: Option<PathBuf>,
    #[command(flatten)]
    root: Root,
}

/// Exits with 1 where something is wrong, and not where it is merely unused.
pub async fn run(args: Args) -> Result<ExitCode> {
    let (mut problem, mut found) = (None, Findings::default());
    let mut report = |finding: Result<String>| {
        if let Err(failure) = &finding {
            problem.get_or_insert_with(|| failure.to_person().to_string());
        }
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
                report(describe(&editor, &mut found.waiting).await);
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
        found.reaches_editor = route.is_some();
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
    report(unreviewed::describe(&args.root).await.map(|(count, words)| {
        found.waiting += count;
        words
    }));

    found.is_off = Folder::around(&args.root.or_repository().resolved()?)
        .is_ok_and(|folder| Mode::of(&folder.root) == Mode::Off);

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
        let health = target.health(&machine, &folder);
        found.targets.push((*target, health.clone()));
        report(match health {
            Health::SetUp => Ok(format!("{name} set up")),
            Health::NotSetUp => Ok(format!("{name} not set up: run `redline setup {target}`")),
            Health::NotInstalled => Ok(format!("{name} not installed")),
            Health::Misconfigured(why) => Err(Code::Io.because(format!("{target}: {why}"))),
        });
    }
    say(&format!("\nNext: {}", problem.clone().unwrap_or_else(|| found.next_step().into())));
    Ok(if problem.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// What decides the next step where nothing is broken.
#[derive(Default)]
struct Findings {
    targets: Vec<(Target, Health)>,
    reaches_editor: bool,
    is_off: bool,
    /// Proposals and unreviewed changes.
    waiting: usize,
}

impl Findings {
    fn next_step(&self) -> &'static str {
        let has = |is_editor: bool, wanted: Health| {
            self.targets.iter().any(|(target, health)| target.is_editor() == is_editor && *health == wanted)
        };
        let (has_editor, has_agent) =
            (self.reaches_editor || has(true, Health::SetUp), has(false, Health::SetUp));
        match () {
            () if self.waiting > 0 => "Review what waits, in your editor or with `redline review`.",
            () if (!has_editor && has(true, Health::NotSetUp))
                || (!has_agent && has(false, Health::NotSetUp)) =>
            {
                "Run `redline setup` to connect your editors and agents."
            }
            () if !has_editor => "Install Neovim, Helix, VS Code or Zed, then run `redline setup`.",
            () if has_agent && self.is_off => {
                "Run `redline mode before`. In mode off, an agent's own edits are not reviewed."
            }
            () if !self.reaches_editor => "Open a file of this project in your editor, which starts redline.",
            () if has_agent => "Start your agent in this project. All is ready.",
            () => {
                "Pick the code action \"Search and replace…\" in your editor, or install an agent and run `redline setup`."
            }
        }
    }
}

async fn describe(editor: &EditorInfo, all_waiting: &mut usize) -> Result<String> {
    let waiting = review::waiting_in(editor).await?.map_or(0, |(_, proposals)| proposals.len());
    *all_waiting += waiting;
    let roots = listed(editor.roots.iter().map(|root| root.display()), editor.roots.len());
    Ok(format!("{editor}, redline {}, in {roots}: {} waiting", editor.version, counted(waiting, "proposal")))
}
