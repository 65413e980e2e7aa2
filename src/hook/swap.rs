//! Spells an accepted text as a call of the agent's own tool.
//!
//! The call is kept small, as some agents put it in their history, and it matches exactly once, so that no agent's
//! tolerant matching comes into play.

use std::fmt::Write;
use std::path::Path;

use memchr::memmem;

use super::event::Edit;
use crate::change::Operation;
use crate::session::AgentWrite;
use crate::text::endings::to_lf;
use crate::text::{BOM, diff, lines};

const CONTEXT_LINES: usize = 3;

/// What to run so that the files get the texts of `writes`. `None` where the model's own `edit` is sure to do that.
/// `is_as_proposed` says that neither the person nor anything else has changed it, or its files.
pub fn for_writes(edit: &Edit, writes: &[AgentWrite], is_as_proposed: bool) -> Option<Edit> {
    let change = &writes[0].change;
    let swap = match edit {
        Edit::Patch(sent) => {
            let names_each_once =
                sent.lines().filter(|row| row.starts_with("*** ") && row.contains(" File:")).count()
                    == writes.len();
            let is_safe = is_as_proposed
                && is_plain(sent)
                && names_each_once
                && !writes.iter().any(|write| write.has_bom);
            return (!is_safe).then(|| Edit::Patch(patch(writes)));
        }
        Edit::Write { path, .. } => {
            let bom = if change.has_bom { BOM } else { "" };
            Edit::Write { path: path.clone(), content: bom.to_string() + &change.new_text() }
        }
        Edit::Replace { path, .. } if change.old.is_empty() => {
            Edit::Replace { path: path.clone(), old: String::new(), new: change.new_text(), is_all: false }
        }
        // Claude Code would take the line break along with a deleted text, and opencode expand `$$` in every match.
        Edit::Replace { new, is_all, .. }
            if is_as_proposed && !new.is_empty() && !(*is_all && new.contains('$')) =>
        {
            return None;
        }
        Edit::Replace { path, .. } => {
            let (old, new) = replacement(&to_lf(&change.old), &to_lf(&change.new_text()));
            Edit::Replace { path: path.clone(), old, new, is_all: false }
        }
    };
    (swap != *edit).then_some(swap)
}

/// The changed lines, with as many round them as make the old ones unique and neither side blank.
fn replacement(old: &str, new: &str) -> (String, String) {
    let (mut head, mut tail) = diff::common_lines(old, new);
    let mut step = 1;
    loop {
        let (was, is) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        let is_unique = || {
            let finder = memmem::Finder::new(was);
            finder.find(old.as_bytes()) == Some(head) && finder.find(&old.as_bytes()[head + 1..]).is_none()
        };
        if (head, tail) == (0, 0) || (!was.trim().is_empty() && !is.trim().is_empty() && is_unique()) {
            return (was.into(), is.into());
        }
        for _ in 0..step {
            head = lines::start(old, head.saturating_sub(1));
            tail = if tail == 0 { 0 } else { old.len() - lines::next_start(old, old.len() - tail) };
        }
        step *= 2;
    }
}

/// Whether every hunk has a bare `@@` and old lines to go by. Agents differ on what anything else means.
fn is_plain(patch: &str) -> bool {
    patch.split("\n*** Update File:").skip(1).all(|section| {
        let rows = section.lines().skip(1).skip_while(|row| row.starts_with("*** Move to:"));
        let rows: Vec<_> =
            rows.take_while(|row| !row.starts_with("*** ") || *row == "*** End of File").collect();
        let is_plain_hunk = |hunk: &[&str]| {
            hunk.iter().any(|row| row.starts_with([' ', '-']))
                && hunk.iter().all(|row| row.starts_with([' ', '-', '+']))
        };
        rows.first() == Some(&"@@") && rows[1..].split(|row| *row == "@@").all(is_plain_hunk)
    })
}

fn patch(writes: &[AgentWrite]) -> String {
    let mut patch = String::from("*** Begin Patch\n");
    let name =
        |patch: &mut String, what: &str, path: &Path| _ = writeln!(patch, "*** {what}: {}", path.display());
    for AgentWrite { path, destination, change, .. } in writes {
        let (old, new) = (&change.old, change.new_text());
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        match change.operation {
            Operation::Delete => name(&mut patch, "Delete File", path),
            // Agents differ on whether the BOM is part of the first line, and adding a file replaces one that is there.
            _ if old.is_empty()
                || (change.has_bom
                    && (old.len() == 1 || old.first() != new.first() || old.get(1) != new.get(1))) =>
            {
                destination.iter().for_each(|_| name(&mut patch, "Delete File", path));
                name(&mut patch, "Add File", destination.as_ref().unwrap_or(path));
                push_lines(&mut patch, '+', &new);
            }
            _ => {
                name(&mut patch, "Update File", path);
                destination.iter().for_each(|to| name(&mut patch, "Move to", to));
                push_hunks(&mut patch, &old, &new, usize::from(change.has_bom));
            }
        }
    }
    patch + "*** End Patch\n"
}

fn push_lines(patch: &mut String, mark: char, lines: &[&str]) {
    lines.iter().for_each(|line| _ = writeln!(patch, "{mark}{line}"));
}

/// An agent takes the first place, after the last hunk, where a hunk's old lines match with blanks trimmed. So each
/// hunk gets lines before it until that is the right place. No hunk reaches above line `top`, counted from 0.
fn push_hunks(patch: &mut String, old: &[&str], new: &[&str], top: usize) {
    let trimmed: Vec<&str> = old.iter().map(|line| line.trim()).collect();
    let mut from = top;
    let mut runs = diff::changed_runs(old, new);
    // A plain move needs a hunk too.
    runs.extend(runs.is_empty().then_some((top..top, top..top)));
    for (was, is) in runs {
        let mut context = CONTEXT_LINES;
        let (start, end) = loop {
            let start = was.start.saturating_sub(context).max(from);
            // A hunk with no old line at all goes to the end of the file.
            let end = if start == was.end { old.len().min(was.end + 1) } else { was.end };
            let lines = &trimmed[start..end];
            if start == from || !trimmed[from..end - 1].windows(lines.len()).any(|earlier| earlier == lines) {
                break (start, end);
            }
            context *= 2;
        };
        patch.push_str("@@\n");
        push_lines(patch, ' ', &old[start..was.start]);
        push_lines(patch, '-', &old[was.clone()]);
        push_lines(patch, '+', &new[is]);
        push_lines(patch, ' ', &old[was.end..end]);
        from = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Texts of few, much repeated lines, and the same with some lines changed.
    fn cases() -> impl Iterator<Item = (Vec<&'static str>, Vec<&'static str>)> {
        const LINES: [&str; 6] = ["a", "  a", "", "b", "}", "a b"];
        (0..3000).filter_map(|seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let old: Vec<_> = (0..random.usize(1..30)).map(|_| LINES[random.usize(..6)]).collect();
            let mut new = old.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=new.len());
                let added: Vec<_> = (0..random.usize(..3)).map(|_| LINES[random.usize(..6)]).collect();
                new.splice(at..new.len().min(at + random.usize(..3)), added);
            }
            (old != new).then_some((old, new))
        })
    }

    #[test]
    fn a_replacement_matches_once_and_gives_the_text() {
        for (index, (old, new)) in cases().enumerate() {
            let end = |text: String, has_break: bool| if has_break { text + "\n" } else { text };
            let (old, new) =
                (end(old.join("\n"), index % 3 > 0 || old == [""]), end(new.join("\n"), index % 5 > 0));
            let (was, is) = replacement(&old, &new);
            assert_eq!((old.matches(&was).count(), old.replacen(&was, &is, 1)), (1, new), "{old:?} {was:?}");
        }
    }

    #[test]
    fn only_a_patch_that_every_agent_reads_alike_is_plain() {
        let is_plain =
            |body| is_plain(&format!("*** Begin Patch\n*** Update File: a\n{body}*** End Patch\n"));
        assert!(is_plain("@@\n-a\n+b\n@@\n c\n+d\n*** Delete File: b\n"));
        for body in
            ["-a\n+b\n", "@@ def f\n-a\n", "@@\n+a\n", "@@\n@@\n-a\n", "*** Move to: b\n", "@@\n-a\n\n-b\n"]
        {
            assert!(!is_plain(body), "{body}");
        }
    }

    #[test]
    fn each_hunk_first_matches_where_it_belongs() {
        for (old, new) in cases() {
            let mut patch = String::new();
            push_hunks(&mut patch, &old, &new, 0);
            let (mut made, mut from) = (Vec::new(), 0);
            for hunk in patch.split("@@\n").skip(1) {
                let side =
                    |other| hunk.lines().filter(move |line| !line.starts_with(other)).map(|line| &line[1..]);
                let was: Vec<_> = side('+').map(str::trim).collect();
                let fits = |at: &usize| {
                    old[*at..].iter().take(was.len()).map(|line| line.trim()).eq(was.iter().copied())
                };
                let at = if was.is_empty() { old.len() } else { (from..old.len()).find(fits).unwrap() };
                made.extend(old[from..at].iter().copied().chain(side('-')));
                from = at + was.len();
            }
            made.extend(&old[from..]);
            assert_eq!(made, new, "{old:?}\n{patch}");
        }
    }
}
