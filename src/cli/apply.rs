//! `redline apply`: `apply_patch` for people.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::{call, edit};
use crate::failure::{Code, Result};
use crate::present::{Outcome, Reader, Vocabulary};
use crate::session::{Opening, Request};
use crate::tools::Call;
use crate::tools::arguments::encoding_named;
use crate::tools::definition::APPLY_PATCH;
use crate::workspace::format::Format;
use crate::workspace::io_failure;

#[derive(clap::Args)]
pub struct Args {
    /// A git diff, a unified diff or the *** Begin Patch form [default: stdin]
    file: Option<PathBuf>,
    /// The encoding of the patch and of the files that are not UTF-8 or UTF-16, such as gbk
    #[arg(long)]
    encoding: Option<String>,
    /// Skip the check for placeholders, such as "// rest unchanged" in place of code
    #[arg(long)]
    raw: bool,
    /// With --yes, print the diff as well as the summary
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    edit: edit::Args,
}

pub async fn run(args: Args) -> ExitCode {
    let report = match request(&args) {
        Ok(request) => args.edit.run(request).await,
        Err(failure) => failure.into(),
    };
    args.edit.report(&Outcome::new(report, Reader::Person(Vocabulary::Flags)))
}

fn read_patch(args: &Args) -> Result<String> {
    let bytes = match args.file.as_ref().filter(|file| file.as_os_str() != "-") {
        Some(path) => {
            let file =
                std::fs::File::open(path).map_err(|error| io_failure("read", path.display(), &error))?;
            call::read_message(file, path)?
        }
        None => {
            if io::stdin().is_terminal() {
                eprintln!(
                    "Paste a patch, then end the input. Or pipe one in: git diff main topic | redline apply"
                );
            }
            call::read_message(io::stdin().lock(), call::STDIN.as_ref())?
        }
    };
    // A diff has its files' own bytes.
    let named = args.encoding.as_deref().and_then(encoding_named);
    let named = named.filter(|_| str::from_utf8(&bytes).is_err());
    Format::of(&bytes, named).decode(bytes).map_err(|_| {
        Code::NotATextFile.because("The patch is not UTF-8. Name its files' encoding with --encoding.")
    })
}

fn request(args: &Args) -> Result<Request> {
    let (root, here) = args.edit.root.or_repository().with_current_folder()?;
    let mut call = Call::new(
        &APPLY_PATCH,
        json!({ "directory": here.to_str(), "raw": args.raw, "encoding": args.encoding }),
    );
    call.arguments.insert("patch".into(), read_patch(args)?.into());
    // Stdin is the patch, so only stdout shows that someone has just pressed Enter here.
    let opening = if io::stdout().is_terminal() { Opening::MarkAndOpen } else { Opening::MarkAndAnnounce };
    let mut request = args.edit.request(call.into(), root, opening);
    request.policy.diff_bytes = args.edit.diff_bytes(args.diff);
    Ok(request)
}
