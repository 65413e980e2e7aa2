//! `redline ask`: a tool for Zed's tasks, which give the file and the selection in the environment
//! and have no prompts of their own.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use serde_json::{Value, json};

use super::terminal::{self, BOLD};
use super::{edit, panel_key};
use crate::failure::{Code, Result};
use crate::present::{Outcome, Reader, Status, Vocabulary};
use crate::session::Opening;
use crate::text::BOM;
use crate::text::endings::{self, to_lf};
use crate::text::words::{counted, shortened, visible};
use crate::tools::Call;
use crate::tools::definition::{PATH_TOOLS, REPLACE, SEARCH_AND_REPLACE, WRITE_TO_FILE};
use crate::workspace::{disk, io_failure};

/// The person is here, and closing the task's terminal withdraws the proposal.
const WAIT: &str = "--wait=86400";

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = PossibleValuesParser::new(PATH_TOOLS.map(|tool| tool.name)))]
    tool: String,
}

/// The options of an edit, parsed from words of ours so that the rest have their defaults.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct Options {
    #[command(flatten)]
    edit: edit::Args,
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// One line, with its blanks. `default` stands for an empty one.
pub(super) fn ask(question: &str, default: Option<&str>) -> Result<String> {
    let shown = default.map(|text| format!(" [{}]", visible(&shortened(text, 60)))).unwrap_or_default();
    let mut out = anstream::stdout();
    let _ = write!(out, "{BOLD}{question}{BOLD:#}{shown}: ").and_then(|()| out.flush());
    let line = io::stdin().lines().next();
    let line =
        line.ok_or_else(|| Code::MissingParameter.because("There was no answer, so nothing changed."))?;
    let line = line.map_err(|error| io_failure("read", "the answer", &error))?;
    Ok(default.filter(|_| line.is_empty()).map_or(line, String::from))
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let (file, selection) = (variable("ZED_FILE"), variable("ZED_SELECTED_TEXT"));
    let (file, selection) = (file.as_deref(), selection.as_deref());
    let code = match &args.tool {
        tool if tool == SEARCH_AND_REPLACE.name => panel_key::for_zed().await?,
        tool if tool == REPLACE.name => call(Call::new(&REPLACE, replace(file, selection)?)).await?,
        _ => call(Call::new(&WRITE_TO_FILE, write(file, selection)?)).await?,
    };
    // Zed keeps the terminal of a task that failed, and a rejection leaves nothing to read.
    Ok(if code == Status::Rejected.exit_code().into() { ExitCode::SUCCESS } else { code })
}

async fn call(call: Call) -> Result<ExitCode> {
    let args = Options::parse_from([WAIT]).edit;
    let report = args.run(args.request(call.into(), args.root.absolute()?, Opening::MarkAndOpen)).await;
    Ok(args.report(&Outcome::new(report, Reader::Person(Vocabulary::Questions))))
}

fn replace(file: Option<&str>, selection: Option<&str>) -> Result<Value> {
    let file = file.map_or_else(|| ask("File", None), |file| Ok(file.into()))?;
    Ok(json!({
        "file_path": std::path::absolute(&file).map_or(file, |path| path.to_string_lossy().into()),
        "old_string": ask("Replace", selection)?,
        "new_string": ask("With", None)?,
        "expected_replacements": ask("Places that match", Some("1"))?,
    }))
}

fn write(file: Option<&str>, selection: Option<&str>) -> Result<Value> {
    let (path, content) = match selection {
        Some(text) => {
            let question = format!("Write the selection ({}) to", counted(text.lines().count(), "line"));
            (ask(&question, None)?, text.to_string())
        }
        None => {
            let path = ask("Write to", file)?;
            let key = if cfg!(windows) { "Ctrl+Z and Enter" } else { "Ctrl+D" };
            terminal::say(&format!("Type or paste its text, then press {key} on an empty line."));
            let mut text = String::new();
            io::stdin().read_to_string(&mut text).map_err(|error| io_failure("read", "the text", &error))?;
            (path, text)
        }
    };
    // The cleanup is for a model's habits, so this is `raw`. Zed and terminals give no endings or BOM to go by.
    let content = match disk::read(Path::new(&path), &path, None) {
        Ok(Some(file)) => {
            let bom = if file.format.has_bom { BOM } else { "" };
            [bom, &to_lf(&content).replace('\n', endings::usual(&file.text))].concat()
        }
        _ => content,
    };
    Ok(json!({ "path": path, "line_count": content.lines().count(), "content": content, "raw": true }))
}
