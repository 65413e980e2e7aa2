//! Zed's command line opens a diff tab, and any document where Zed cannot be asked over LSP to show one.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use super::proposal_file::{Form, ProposalFile};
use super::zed_program::program;
use crate::change::{FileChange, Operation};
use crate::lsp::client::Client;
use crate::review::copy;
use crate::text::endings::to_lf;
use crate::text::words::{backticks_round, counted, fenced, visible};

/// A prompt that is longer hides its buttons.
const MOST_PROMPT_LINES: usize = 30;
/// The command line returns once Zed has opened the file.
const OPENING_PATIENCE: Duration = Duration::from_secs(5);
/// Even a small window shows this many.
const LINES_IN_SIGHT: usize = 15;
const CODE_ACTIONS: &str = if cfg!(target_os = "macos") { "Cmd+." } else { "Ctrl+." };
const NEXT_HUNK: &str = if cfg!(target_os = "macos") { "Cmd+F8" } else { "Ctrl+F8" };
const COMMENT: &str = "Comment";
const UNSEEN: &str =
    "redline cannot see unsaved changes in the proposal's tab. If you adjusted it, save it first.";

/// Zed's prompts render Markdown, and users' text must stay text.
pub fn as_code(text: &str) -> String {
    let ticks = backticks_round(text, 1);
    format!("{ticks} {} {ticks}", visible(text))
}

/// The name for a copy of the file `name` in Zed's diff tab, where that is the view to use. `open` are the open files.
pub fn name_of_copy(change: &FileChange, name: &str, roots: &[PathBuf], open: &[PathBuf]) -> Option<String> {
    // Zed would turn a lone CR into a line break, and take a leading U+FEFF for a BOM.
    let loads_as_is = |text: &str| !text.contains('\r') && !text.starts_with('\u{feff}');
    let is_shown_as_is = || loads_as_is(&copy::write(change)) && loads_as_is(&to_lf(&change.old));
    // A window on a single file has that as its root, and a diff tab would need a folder.
    if program().is_none() || !roots.iter().any(|root| root.is_dir()) || !is_shown_as_is() {
        return None;
    }
    // Two texts cannot show what becomes of the file, so the tab's title must. Equal texts show nothing at all.
    let name = &match &change.operation {
        operation if operation.removes() && change.edits.is_empty() => return None,
        Operation::Delete => format!("DELETE.{name}"),
        Operation::Move { to } => format!("MOVE-TO.{}", to.rsplit('/').next().unwrap_or(to)),
        Operation::Edit | Operation::Create => name.into(),
    };
    // Unsaved adjustments reach us only in a language that we are attached to.
    let extension = Path::new(name).extension().filter(|extension| extension.is_ascii());
    let is_attached = extension.is_some() && open.iter().any(|open| open.extension() == extension);
    Some(if is_attached || name.ends_with(".txt") { name.into() } else { format!("{name}.txt") })
}

pub async fn open(root: &Path, file: &Path) -> bool {
    run(root, &[file.as_os_str()]).await
}

/// `line` counts from 1. Returns whether that worked.
pub async fn open_at(root: &Path, file: &Path, line: usize) -> bool {
    run(root, &[format!("{}:{line}", file.display()).as_ref()]).await
}

/// A diff tab opens at its top. Zed's view for folders has only the hunks, and an empty folder is enough to get that.
pub async fn open_diff(root: &Path, old: &Path, new: &Path, first_changed_line: usize) -> bool {
    let empty = (first_changed_line >= LINES_IN_SIGHT).then(tempfile::tempdir).and_then(Result::ok);
    let pairs = [[old, new]].into_iter().chain(empty.as_ref().map(|empty| [empty.path(); 2]));
    run(
        root,
        &Vec::from_iter(pairs.flat_map(|[old, new]| ["--diff".as_ref(), old.as_os_str(), new.as_os_str()])),
    )
    .await
}

/// The working folder picks Zed's window.
async fn run(root: &Path, arguments: &[&OsStr]) -> bool {
    let Some(program) = program() else { return false };
    let mut command = tokio::process::Command::new(&program.path);
    // Otherwise it would be hung up on when a task's terminal ends before a busy Zed has answered.
    #[cfg(unix)]
    command.process_group(0);
    let status = command
        .args(&program.options)
        .args(arguments)
        .current_dir(root.ancestors().find(|folder| folder.is_dir()).unwrap_or(root))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    tokio::time::timeout(OPENING_PATIENCE, status)
        .await
        .map_or(true, |status| status.is_ok_and(|status| status.success()))
}

/// The question to ask beside `file`. `None` where it has no tab and is too long for the prompt itself.
pub fn prompt_for(file: &ProposalFile, has_tab: bool) -> Option<String> {
    let (shown, text) = (&file.review.shown, &file.written.text);
    let advice = match file.form {
        Form::Copy | Form::Diff if has_tab && file.review.clash_lines.iter().any(Option::is_some) => format!(
            "It conflicts with your own change. Put the cursor between the markers, press {CODE_ACTIONS} and pick \
             `Take the proposed lines` or `Keep the current lines`. Then accept."
        ),
        Form::Copy if has_tab && shown.changes[0].operation == Operation::Delete => {
            "The whole file is deleted. You can adjust that in its tab: any text there is kept.".into()
        }
        Form::Copy if has_tab => {
            let hunks = counted(shown.changes[0].diff().hunks.len(), "hunk");
            format!("{hunks} ({NEXT_HUNK} goes to the next). You can adjust the new text in its tab.")
        }
        Form::Diff if has_tab => {
            "You can adjust the + lines in its tab. A line that starts with `#` in a hunk is a comment."
                .into()
        }
        Form::Diff if text.lines().count() <= MOST_PROMPT_LINES => {
            fenced("diff", text.lines().skip_while(|line| line.starts_with('#')))
        }
        _ => return None,
    };
    let parts = [shown.headline()].into_iter().chain(shown.notes_for_reviewer()).map(|text| as_code(&text));
    Some(parts.chain([advice]).collect::<Vec<_>>().join("\n\n"))
}

/// The button that the person clicked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Accept,
    Reject,
    /// Zed's prompts take no text, so the proposal is to open as a `.diff`.
    Comment,
}

/// Closing the prompt is no answer. `is_unseen` says that the text in the tab of `file` does not reach us.
pub async fn ask_verdict(
    client: &Client,
    file: &ProposalFile,
    message: &str,
    is_unseen: impl Fn() -> bool,
) -> Option<Answer> {
    let [accept, reject] =
        if file.review.shown.is_unreviewed { ["Keep all", "Revert all"] } else { ["Accept", "Reject"] };
    let buttons =
        Vec::from_iter([accept, reject].into_iter().chain((file.form == Form::Copy).then_some(COMMENT)));
    let mut clicked = client.ask(message.into(), &buttons).await?;
    if clicked == accept && is_unseen() {
        clicked = client.ask(UNSEEN.into(), &[&format!("{accept} as saved"), reject]).await?;
    }
    Some(match clicked.as_str() {
        COMMENT => Answer::Comment,
        button if button.starts_with(accept) => Answer::Accept,
        _ => Answer::Reject,
    })
}
