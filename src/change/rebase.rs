//! Carries edits over to a text that has changed since they were made.

use crate::text::endings::{LfView, to_lf};
use crate::text::{Edit, Edits, diff, hunks, lines};

#[derive(Debug)]
pub struct Rebased {
    /// What is left to do, as edits to the current text.
    pub edits: Edits,
    /// Whether the current text already had some of the change.
    pub partly_there: bool,
}

/// Both sides changed this line of the current text.
#[derive(Debug, PartialEq, Eq)]
pub struct Clash {
    pub line: usize,
}

/// Changes to different lines merge, also to adjacent ones. A change of line endings is no clash.
pub fn rebase(base: &str, edits: &Edits, current: &str) -> Result<Rebased, Clash> {
    if base == current {
        return Ok(Rebased { edits: edits.clone(), partly_there: false });
    }
    let (base_lf, view) = (to_lf(base), LfView::new(current));
    let ours = if !base.contains('\r') && !edits.inserted().contains('\r') {
        hunks::whole_lines(base, edits)
    } else {
        diff::between(&base_lf, &to_lf(&edits.apply(base)))
    };
    // Two diffs can spell one change differently where lines repeat.
    if ours.result_len(base_lf.len()) == view.text().len() && ours.apply(&base_lf) == view.text() {
        return Ok(Rebased { edits: Edits::default(), partly_there: true });
    }
    let theirs = diff::between(&base_lf, view.text());
    let mut theirs = theirs.iter().peekable();
    let (mut moved, mut partly_there) = (Edits::default(), false);
    let (mut grown, mut shrunk) = (0, 0);
    for our in ours.iter() {
        let mut there = false;
        while let Some(their) = theirs.peek() {
            if *their == our {
                there = true;
            } else if clash(&our, their) {
                let at = their.range.start + grown - shrunk;
                return Err(Clash { line: lines::Numbering::new(view.text()).line_at(at) });
            } else if their.range.end > our.range.start {
                break;
            }
            grown += their.text.len();
            shrunk += their.range.len();
            theirs.next();
        }
        partly_there |= there;
        if !there {
            moved.push(our.range.start + grown - shrunk..our.range.end + grown - shrunk, our.text);
        }
    }
    Ok(Rebased { edits: view.restore(moved), partly_there })
}

fn clash(a: &Edit, b: &Edit) -> bool {
    let runs_into =
        |a: &Edit, b: &Edit| a.range.end == b.range.start && !lines::is_start(a.text, a.text.len());
    // Lines added beside a rewrite may be the same lines that the rewrite brings.
    let repeats = |a: &Edit, b: &Edit| {
        a.range.is_empty()
            && (a.range.start == b.range.start && b.text.starts_with(a.text)
                || a.range.start == b.range.end && b.text.ends_with(a.text))
    };
    a.range == b.range
        || (a.range.start < b.range.end && b.range.start < a.range.end)
        || runs_into(a, b)
        || runs_into(b, a)
        || repeats(a, b)
        || repeats(b, a)
}
