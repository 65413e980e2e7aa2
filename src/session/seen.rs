//! Keeps a rewrite from dropping text that its caller has never seen.

use super::report::Known;
use super::request::{Knowledge, Seen};
use super::snapshot::{FileEdit, FileSnapshot, Loaded};
use crate::failure::{Code, Result};
use crate::text::endings::to_lf;
use crate::text::{BOM, Digest, lines};

/// Whether `seen` is the digest of `text`, give or take the BOM, endings and final break that editors change.
fn was_seen(text: &str, seen: Digest) -> bool {
    let text = text.strip_prefix(BOM).unwrap_or(text);
    Digest::of(text) == seen || Digest::of_pieces([BOM, text]) == seen || {
        let lf = to_lf(text);
        let mut crlf = String::with_capacity(lf.len() + lines::count_breaks(&lf));
        for line in lines::split(&lf) {
            match line.strip_suffix('\n') {
                Some(content) => crlf.extend([content, "\r\n"]),
                None => crlf.push_str(line),
            }
        }
        [(&*lf, "\n"), (&crlf, "\r\n")].into_iter().any(|(text, ending)| {
            let body = lines::content(text);
            Digest::of(body) == seen || Digest::of_pieces([body, ending]) == seen
        })
    }
}

fn has_unsaved_text(snapshot: &FileSnapshot) -> bool {
    snapshot.buffer.as_ref().is_some_and(|buffer| buffer.sync_state().has_unsaved_text())
}

pub fn check_rewrite(loaded: &Loaded, knowledge: Knowledge) -> Result<()> {
    let (Some(text), name) = (&loaded.text, loaded.snapshot.target.name()) else { return Ok(()) };
    let unseen = match knowledge {
        Knowledge::Tracked(Some(Seen { digest, .. })) if !was_seen(text, digest) => {
            "has changed since you last read or wrote it"
        }
        Knowledge::Tracked(Some(Seen { is_whole: false, .. })) => "has lines that you have not read",
        Knowledge::Tracked(None) | Knowledge::Disk if has_unsaved_text(&loaded.snapshot) => {
            "has unsaved text in the editor"
        }
        _ => return Ok(()),
    };
    Err(Code::Conflict
        .because(format!(
            "{name} {unseen}, and a rewrite would lose that. Get all its text with read_file and write again, or use `replace`."
        ))
        .or_to_person(format!("{name} {unseen}, which a rewrite would lose. Save it first.")))
}

/// `None` where the caller edited unsaved text that it never read, and so still knows no more than the disk.
pub fn known_after(file: &FileEdit, knowledge: Knowledge, is_whole: bool) -> Option<Known> {
    let Knowledge::Tracked(seen) = knowledge else { return None };
    if seen.is_none() && !is_whole && has_unsaved_text(&file.snapshot) {
        return None;
    }
    // The caller has not seen what was typed before its proposal was opened.
    let change = file.first_change.as_ref().unwrap_or(&file.change);
    let (before, after) = change.digests();
    let is_same = |seen: &Digest| *seen == before || was_seen(&change.old, *seen);
    let before = seen.map(|seen| seen.digest).filter(is_same).unwrap_or(before);
    Some(Known { path: file.snapshot.target.real().into(), before, after, is_whole })
}
