//! `redline sub`: `search_and_replace` for people.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::{edit, filter, wildcards};
use crate::failure::{Code, Result};
use crate::present::{Outcome, Reader, Vocabulary};
use crate::session::{Opening, Report, Request, Task};
use crate::tools::Call;
use crate::tools::definition::SEARCH_AND_REPLACE;

#[derive(clap::Args)]
pub struct Args {
    /// The text to find
    pattern: String,
    /// The new text; with --regex, $1, $<name> and $& expand, and \n, \t and \\ are escapes
    replacement: String,
    /// Files and folders, or - to filter stdin to stdout [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read PATTERN as a JavaScript regular expression, where ^ and $ match at every line
    #[arg(short = 'E', long)]
    regex: bool,
    /// Match in any letter case
    #[arg(short, long)]
    ignore_case: bool,
    /// Match only whole words
    #[arg(short, long, visible_alias = "word-regexp")]
    whole_word: bool,
    /// Match in any case and keep each match's: userName, UserName, USERNAME
    #[arg(short, long)]
    preserve_case: bool,
    /// Rename in every style: userName, user_name, USER_NAME, user-name, getUserName
    #[arg(short, long)]
    case_styles: bool,
    /// Only files that match, such as *.rs or lib; a leading ! excludes. May be repeated
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new())]
    glob: Vec<String>,
    /// Only these lines of each file, such as 10:20, 10: or 7
    #[arg(short, long, value_name = "FIRST:LAST", value_parser = line_range)]
    lines: Option<(Option<usize>, Option<usize>)>,
    /// The encoding of the files that are not UTF-8 or UTF-16, such as gbk
    #[arg(long)]
    encoding: Option<String>,
    /// With --yes, print the diff as well as the summary
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    edit: edit::Args,
}

fn line_range(text: &str) -> Result<(Option<usize>, Option<usize>), &'static str> {
    let (first, last) = text.split_once([':', '-', ',']).unwrap_or((text, text));
    let number = |text: &str| {
        (!text.is_empty()).then(|| text.parse()).transpose().map_err(|_| "write it as 10:20, 10:, :20 or 7")
    };
    Some((number(first)?, number(last)?)).filter(|range| *range != (None, None)).ok_or("name a line")
}

pub async fn run(args: Args) -> ExitCode {
    if args.paths.iter().any(|path| path.as_os_str() == filter::PATH) {
        return run_filter(&args).map_or_else(|failure| tell(&args, failure.into()), |()| ExitCode::SUCCESS);
    }
    let report = match request(&args) {
        Ok(request) => args.edit.run(request).await,
        Err(failure) => failure.into(),
    };
    tell(&args, report)
}

fn tell(args: &Args, report: Report) -> ExitCode {
    args.edit.report(&Outcome::new(report, Reader::Person(Vocabulary::Flags)))
}

fn run_filter(args: &Args) -> Result<()> {
    if args.paths.len() > 1 || !args.glob.is_empty() || args.diff || args.edit.dry_run || args.edit.json {
        return Err(Code::InvalidParameter.because(
            "The path - only copies stdin to stdout, replacing as it goes. Drop any other path, --glob, --diff, --dry-run and --json.",
        ));
    }
    filter::run(call(args, filter::PATH.into()))
}

fn call(args: &Args, path: String) -> Call {
    let (start_line, end_line) = args.lines.unwrap_or_default();
    let arguments = json!({
        "path": path,
        "search": args.pattern,
        "replace": args.replacement,
        "use_regex": args.regex,
        "multiline": true,
        "ignore_case": args.ignore_case,
        "whole_word": args.whole_word,
        "preserve_case": args.preserve_case,
        "case_styles": args.case_styles,
        "glob": args.glob,
        "start_line": start_line,
        "end_line": end_line,
        "encoding": args.encoding,
    });
    Call::new(&SEARCH_AND_REPLACE, arguments)
}

fn request(args: &Args) -> Result<Request> {
    // A pipe's text, or an empty list from xargs, must not turn into the whole folder.
    if args.paths.is_empty() && args.edit.yes && !std::io::stdin().is_terminal() {
        return Err(Code::MissingParameter.because(
            "Name a path: . for this folder, or - to filter stdin. With no terminal on stdin, --yes needs one.",
        ));
    }
    let (root, here) = args.edit.root.or_repository().with_current_folder()?;
    let spelled = |path: PathBuf| {
        path.into_os_string().into_string().map_err(|path| {
            Code::InvalidParameter.because(format!("The path {path:?} is not Unicode. Rename it."))
        })
    };
    let paths = if args.paths.is_empty() { &[".".into()][..] } else { &args.paths };
    let paths = paths.iter().map(|path| wildcards::expand(&here, path)).collect::<Result<Vec<_>>>()?;
    let mut paths = paths.into_iter().flatten().map(spelled).collect::<Result<Vec<_>>>()?;
    let call = call(args, paths.remove(0));
    // Someone who has just pressed Enter here is not typing in the editor.
    let opening = if std::io::stdin().is_terminal() && std::io::stdout().is_terminal() {
        Opening::MarkAndOpen
    } else {
        Opening::MarkAndAnnounce
    };
    let mut request = args.edit.request(Task::Tool { call, more_paths: paths }, root, opening);
    request.policy.diff_bytes = args.edit.diff_bytes(args.diff);
    request.policy.is_typed = true;
    Ok(request)
}
