//! `redline call`.

use std::fmt::Write;
use std::io::{self, BufRead, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use super::edit::Args;
use crate::failure::{Code, Result};
use crate::limits;
use crate::present::{self, Outcome, Reader, Status};
use crate::session::ProjectAgent;
use crate::session::report::Note;
use crate::session::{Opening, Report};
use crate::text::Digest;
use crate::tools::Call;
use crate::tools::definition::EDIT_TOOLS;
use crate::workspace::format::Format;
use crate::workspace::unreviewed::Process;
use crate::workspace::{io_failure, private};

pub const STDIN: &str = "/dev/stdin";

pub async fn run(args: Args) -> ExitCode {
    let report = async {
        let (call, root) = (Call::parse(&read_stdin()?)?, args.root.absolute()?);
        let agent = ProjectAgent::new(&root, caller_id(&root), Process::caller);
        let mut request = args.request(call.into(), root, Opening::MarkAndAnnounce);
        request.policy = agent.policy(request.policy, false).await;
        let is_agent = request.policy.is_unreviewed;
        let mut report = args.run(request).await;
        if is_agent {
            report.notes.extend(present::unreviewed::feedback(&agent.feedback().await).map(Note::Remark));
        }
        Result::<_>::Ok(report)
    };
    let mut outcome = Outcome::new(report.await.unwrap_or_else(Report::from), Reader::Model);
    if outcome.status == Status::Pending {
        outcome.llm_content += " Repeat the same call to hear the verdict.";
    }
    count_mistake(&args.root.absolute().unwrap_or_default(), &mut outcome);
    args.report(&outcome)
}

fn read_stdin() -> Result<String> {
    if io::stdin().is_terminal() {
        eprintln!("Type or paste one tool call, then end the input. `redline call --help` lists the tools.");
    }
    let bytes = read_message(io::stdin().lock(), STDIN.as_ref())?;
    Format::of(&bytes, None)
        .decode(bytes)
        .map_err(|_| Code::InvalidParameter.because("The call on stdin is not UTF-8. Send it as UTF-8."))
}

/// All of `input`, which `path` names, within the limit for a message.
pub fn read_message(input: impl io::Read, path: &Path) -> Result<Vec<u8>> {
    // A file says its size, so it need not be read to be refused.
    if std::fs::metadata(path).is_ok_and(|file| file.len() > limits::MESSAGE_BYTES as u64) {
        return Err(limits::message_too_large());
    }
    let (mut input, mut bytes) = (io::BufReader::with_capacity(256 << 10, input), Vec::new());
    while let chunk @ [_, ..] =
        input.fill_buf().map_err(|error| io_failure("read", path.display(), &error))?
    {
        limits::reserve_message(&mut bytes, chunk.len())?;
        bytes.extend_from_slice(chunk);
        let taken = chunk.len();
        input.consume(taken);
    }
    Ok(bytes)
}

/// Each call is a process of its own, so the caller is taken to be whoever works in `root`.
fn caller_id(root: &Path) -> String {
    Digest::of(root.as_os_str().as_encoded_bytes()).to_string()
}

fn count_mistake(root: &Path, outcome: &mut Outcome) {
    let path = private::in_home("mistakes").map(|folder| folder.join(caller_id(root)));
    let before =
        path.as_ref().ok().and_then(|path| std::fs::read_to_string(path).ok()?.parse().ok()).unwrap_or(0);
    let now = present::count_mistake(outcome, before);
    let _ = path.and_then(|path| match now {
        _ if now == before => Ok(()),
        0 => std::fs::remove_file(path),
        _ => path
            .parent()
            .map_or(Ok(()), private::make_folder)
            .and_then(|()| private::write_file(&path, now.to_string())),
    });
}

pub fn tools_help() -> String {
    let mut help = String::from(
        "A call is {\"tool\": NAME, \"arguments\": {...}}, or <NAME><parameter>raw text</parameter>...</NAME>.\nParameters marked * are required.\n",
    );
    for tool in EDIT_TOOLS {
        let _ = writeln!(help, "\n{}", tool.name);
        for parameter in tool.listed() {
            let _ = writeln!(
                help,
                "  {}{:<22} {}",
                if parameter.is_required() { '*' } else { ' ' },
                parameter.name,
                parameter.description
            );
        }
    }
    help
}
