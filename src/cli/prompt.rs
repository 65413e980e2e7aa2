//! Review in the terminal.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::by_hunk::{self, heading};
use super::terminal::{BOLD, Terminal, choice_and_words, painted};
use crate::change::FileChange;
use crate::review::{Comment, Proposal, Rest, Taken, Verdict, editable_diff};
use crate::text::words::visible;
use crate::workspace::kept::KeptDraft;
use crate::workspace::private;

/// `None` where the person gave no verdict.
pub fn review(
    terminal: &mut Terminal,
    proposal: &Proposal,
    may_skip: bool,
    kept: &KeptDraft,
) -> Option<Verdict> {
    let mut heading = format!("{BOLD}{}{BOLD:#}\n", visible(&proposal.headline()));
    heading.extend(proposal.notes_for_reviewer().iter().map(|note| format!("Note: {}\n", visible(note))));
    terminal.print(&format!("\r\x1b[K{heading}"));
    print_changes(terminal, proposal.changes.iter().cloned());
    let more = if may_skip { ", [s]kip, [x] reject the rest" } else { "" };
    let question = match proposal.is_unreviewed {
        true => "Keep? [y]es, [n]o: revert all, [h]unk by hunk, [e]dit, [c]omment, [s]kip:".into(),
        false => format!("Apply? [y]es, [n]o, [h]unk by hunk, [e]dit, [c]omment{more}:"),
    };
    let (mut draft, mut comments) = (None, Vec::new());
    let mut verdict = loop {
        let answer = terminal.ask(&question)?;
        let (choice, words) = choice_and_words(&answer);
        match choice.as_str() {
            "y" | "yes" | "a" | "accept" => break proposal.accepted_whole(words),
            "n" | "no" | "r" | "reject" => break proposal.rejected(words),
            "x" if may_skip && !proposal.is_unreviewed => {
                break Verdict { rest: Some(Rest::Reject), ..proposal.rejected(words) };
            }
            "s" | "skip" | "q" | "quit" => return None,
            "h" | "hunk" => break by_hunk::review(terminal, proposal)?,
            "e" | "edit" => match edit(terminal, proposal, &mut draft, kept) {
                Ok(verdict) => break verdict?,
                Err(why) => terminal.print(&format!("{}\n", visible(&why))),
            },
            "c" | "comment" => match words.and_then(|words| comment(proposal, &words)) {
                Some(comment) => {
                    let line = comment.line_text.as_deref().unwrap_or_default();
                    terminal.print(&format!("It goes with your verdict, and quotes: {}\n", visible(line)));
                    comments.push(comment);
                }
                None => {
                    let name = visible(&proposal.changes[0].name);
                    terminal.print(&format!("Name a line of the new text, as in: c {name}:1 why this?\n"));
                }
            },
            _ => terminal.print(
                "Type a letter and Enter. Words after it are your reason, as in: n keep the old name\n",
            ),
        }
    };
    verdict.feedback.comments.splice(..0, comments);
    Some(verdict)
}

/// Reads `FILE:LINE words`. A proposal for one file needs no `FILE:`.
fn comment(proposal: &Proposal, typed: &str) -> Option<Comment> {
    let named = proposal
        .changes
        .iter()
        .find_map(|change| Some((change, typed.strip_prefix(&change.name)?.strip_prefix(':')?)));
    let (change, rest) = named.or((proposal.changes.len() == 1).then(|| (&proposal.changes[0], typed)))?;
    let (line, words) = rest.split_once(' ')?;
    let comment = Comment::on(&change.name, &change.new_text(), line.parse().ok()?, words.into());
    comment.line_text.is_some().then_some(comment)
}

fn print_changes(terminal: &mut Terminal, changes: impl Iterator<Item = Arc<FileChange>>) {
    for change in changes {
        let mut diff = String::new();
        change.write_patch(&mut diff, usize::MAX);
        if change.operation.removes() {
            terminal.print(&heading(&change));
        }
        terminal.print(&painted(&diff));
    }
}

/// `draft` keeps the person's work from one try to the next. An error says why to ask again.
fn edit(
    terminal: &mut Terminal,
    proposal: &Proposal,
    draft: &mut Option<String>,
    kept: &KeptDraft,
) -> Result<Option<Verdict>, String> {
    let written = editable_diff::write(
        proposal,
        "Save and quit to go on. Say why: # Reason: ... A # line in a hunk comments on the line above.",
    )
    .text;
    let edited = in_editor(terminal, draft.as_deref().unwrap_or(&written))
        .map_err(|error| format!("The editor failed: {error}."))?;
    let verdict = editable_diff::read(proposal, &written, draft.insert(edited), true);
    let is_whole =
        verdict.as_ref().is_ok_and(|verdict| verdict.taken.iter().all(|taken| *taken == Taken::Whole));
    kept.set(draft.as_deref().filter(|_| !is_whole));
    let mut verdict = verdict.map_err(|problem| {
        format!("Line {}: {} Choose e to go on with your version.", problem.line + 1, problem.message)
    })?;
    // Saving is never accepting.
    let changes = proposal.changes.iter().zip(&verdict.taken);
    print_changes(terminal, changes.filter_map(|(change, taken)| change.as_taken(taken.clone())));
    loop {
        let Some(answer) = terminal.ask("Apply your version? [y]es, [n]o, [b]ack:") else { return Ok(None) };
        let (choice, words) = choice_and_words(&answer);
        verdict.is_accepted = match choice.as_str() {
            "y" | "yes" | "a" | "accept" => true,
            "n" | "no" | "r" | "reject" => false,
            "b" | "back" | "e" => {
                return Err("Here y takes the first proposal, and e goes on with your version.".into());
            }
            _ => continue,
        };
        verdict.feedback.add(words);
        return Ok(Some(verdict));
    }
}

fn in_editor(terminal: &Terminal, text: &str) -> std::io::Result<String> {
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|editor| !editor.trim().is_empty()));
    let folder = tempfile::Builder::new().prefix("redline-").tempdir()?;
    private::make_folder(folder.path())?;
    let path = folder.path().join("proposal.diff");
    private::write_file(&path, text)?;
    match terminal.run(&mut editor_command(named, &path))? {
        status if status.success() => std::fs::read_to_string(path),
        status => Err(std::io::Error::other(status.to_string())),
    }
}

/// As in git, the `named` editor is a shell command. The shell never reads `path` as a part of it.
#[cfg(not(windows))]
fn editor_command(named: Option<String>, path: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{} \"$@\"", named.unwrap_or("vi".into())), "editor"]).arg(path);
    command
}

/// The `named` editor is a command for `cmd`, or a program's path with no quotes.
#[cfg(windows)]
fn editor_command(named: Option<String>, path: &Path) -> Command {
    use std::os::windows::process::CommandExt;
    let editor = named.unwrap_or("notepad".into());
    let editor = if Path::new(&editor).is_file() { format!("\"{editor}\"") } else { editor };
    // `cmd` does not read Rust's quoting. With /S it drops the outer quotes and runs the rest as it stands.
    // It would expand a `%` in the path, but not one in a variable's value.
    let mut command = Command::new("cmd");
    command.raw_arg(format!(r#"/D /S /C "{editor} "%REDLINE_DIFF%"""#)).env("REDLINE_DIFF", path);
    command
}
