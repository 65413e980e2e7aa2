//! Review in the terminal.

use std::process::Command;
use std::sync::Arc;

use super::terminal::{BOLD, Terminal, painted};
use crate::change::{Action, FileChange, Operation, unified};
use crate::review::{Proposal, Taken, Verdict, editable_diff};
use crate::text::hunks::Hunk;
use crate::text::lines;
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
    let question =
        format!("Apply? [y]es, [n]o, [h]unk by hunk, [e]dit{}:", if may_skip { ", [s]kip" } else { "" });
    let mut draft = None;
    loop {
        let answer = terminal.ask(&question)?;
        let (choice, reason) = answer
            .split_once(' ')
            .map_or((answer.as_str(), None), |(choice, reason)| (choice, Some(reason.to_string())));
        match choice.to_lowercase().as_str() {
            "y" | "yes" | "a" | "accept" => return Some(proposal.accepted_whole(reason)),
            "n" | "no" | "r" | "reject" => return Some(Verdict::Reject { reason }),
            "s" | "skip" | "q" | "quit" => return None,
            "h" | "hunk" => return by_hunk(terminal, proposal),
            "e" | "edit" => match edit(terminal, proposal, &mut draft, kept) {
                Ok(verdict) => return verdict,
                Err(why) => terminal.print(&format!("{}\n", visible(&why))),
            },
            _ => terminal.print(
                "Type a letter and Enter. Words after it are your reason, as in: n keep the old name\n",
            ),
        }
    }
}

/// Says in words what a diff's header only implies.
fn heading(change: &FileChange) -> String {
    let words = match &change.operation {
        Operation::Edit => return String::new(),
        operation => Action::of([operation].into_iter()).asked(&change.name),
    };
    format!("{BOLD}{}{BOLD:#}\n", visible(&words))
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

fn hunk_text(change: &FileChange, hunk: &Hunk) -> String {
    let mut text = format!("{}{}\n", unified::header(&change.name, &change.operation), hunk.header());
    for (sign, line) in change.diff().rows(&change.old, hunk) {
        text += &format!("{}{}\n", sign.mark(), lines::content(line));
    }
    let heading = if change.operation == Operation::Delete { heading(change) } else { String::new() };
    heading + &painted(&text)
}

/// What there is to ask of a file: its hunks, after `None` for a move or for a file with no lines.
fn parts(change: &FileChange) -> impl Iterator<Item = Option<&Hunk>> {
    let hunks = &change.diff().hunks;
    let has_own_part = hunks.is_empty() || change.operation.destination().is_some();
    has_own_part.then_some(None).into_iter().chain(hunks.iter().map(Some))
}

fn by_hunk(terminal: &mut Terminal, proposal: &Proposal) -> Option<Verdict> {
    let total: usize = proposal.changes.iter().map(|change| parts(change).count()).sum();
    let (mut number, mut for_the_rest) = (0, None);
    let (mut taken, mut reasons) = (Vec::new(), Vec::new());
    for change in &proposal.changes {
        let (mut kept, mut for_this_file, mut is_dropped) = (Vec::new(), for_the_rest, false);
        for part in parts(change) {
            number += 1;
            if for_this_file.is_none() {
                terminal.print(&part.map_or_else(|| heading(change), |hunk| hunk_text(change, hunk)));
                if part.is_none() && !change.edits.is_empty() {
                    terminal.print("Dropping the move drops this file's hunks too.\n");
                }
            }
            let keep = loop {
                if let Some(keep) = for_this_file {
                    break keep;
                }
                let answer = terminal.ask(&format!("Hunk {number} of {total}. Keep? [y]es, [n]o, [d]rop rest of file, [a]ll the rest, [q] none of the rest:"))?;
                let (choice, reason) = answer.split_once(' ').unwrap_or((&answer, ""));
                reasons.extend(Some(reason.to_string()).filter(|reason| !reason.is_empty()));
                match choice.to_lowercase().as_str() {
                    "y" | "yes" => break true,
                    "n" | "no" => break false,
                    "d" => for_this_file = Some(false),
                    rest @ ("a" | "q") => {
                        (for_this_file, for_the_rest) = (Some(rest == "a"), Some(rest == "a"))
                    }
                    _ => {}
                }
            };
            match part {
                Some(_) => kept.push(keep),
                None if keep => {}
                None => (is_dropped, for_this_file) = (true, Some(false)),
            }
        }
        taken.push(match (kept.contains(&true), kept.contains(&false)) {
            _ if is_dropped => Taken::Nothing,
            (_, false) => Taken::Whole,
            (false, true) => change.without_hunks(),
            (true, true) => Taken::Edits(change.diff().only(|index| kept[index])),
        });
    }
    Some(Verdict::Accept { taken, reason: Some(reasons.join("; ")) })
}

/// `draft` keeps the person's work from one try to the next. An error says why to ask again.
fn edit(
    terminal: &mut Terminal,
    proposal: &Proposal,
    draft: &mut Option<String>,
    kept: &KeptDraft,
) -> Result<Option<Verdict>, String> {
    let written =
        editable_diff::write(proposal, "Save and quit to go on. To give a reason, add a line: # Reason: ...")
            .text;
    let edited = in_editor(terminal, draft.as_deref().unwrap_or(&written))
        .map_err(|error| format!("The editor failed: {error}."))?;
    let verdict = editable_diff::read(proposal, &written, draft.insert(edited), true);
    let is_whole = matches!(&verdict, Ok(Verdict::Accept { taken, .. }) if taken.iter().all(|taken| *taken == Taken::Whole));
    kept.set(draft.as_deref().filter(|_| !is_whole));
    let verdict = verdict.map_err(|problem| {
        format!("Line {}: {} Choose e to go on with your version.", problem.line + 1, problem.message)
    })?;
    // Saving is never accepting.
    if let Verdict::Accept { taken, .. } = &verdict {
        print_changes(
            terminal,
            proposal.changes.iter().zip(taken).filter_map(|(change, taken)| change.as_taken(taken.clone())),
        );
    }
    loop {
        match terminal
            .ask("Apply your version? [y]es, [n]o, [b]ack:")
            .map(|answer| answer.to_lowercase())
            .as_deref()
        {
            None => return Ok(None),
            Some("y" | "yes" | "a" | "accept") => return Ok(Some(verdict)),
            Some("n" | "no" | "r" | "reject") => {
                return Ok(Some(Verdict::Reject {
                    reason: draft.as_deref().and_then(|draft| editable_diff::reason(&written, draft)),
                }));
            }
            Some("b" | "back" | "e") => {
                return Err("Here y takes the first proposal, and e goes on with your version.".into());
            }
            Some(_) => {}
        }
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
    // As in git, the variable is a shell command; the path is an argument of its own.
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    if cfg!(windows) {
        command.args(["/C", &named.unwrap_or("notepad".into())]);
    } else {
        command.args(["-c", &format!("{} \"$@\"", named.unwrap_or("vi".into())), "editor"]);
    }
    match terminal.run(command.arg(&path))? {
        status if status.success() => std::fs::read_to_string(path),
        status => Err(std::io::Error::other(status.to_string())),
    }
}
