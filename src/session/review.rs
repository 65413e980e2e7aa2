//! A proposal as a person gets to see it: carried over to the files' current texts, with their earlier
//! adjustments, and with each clash between conflict markers.

use std::sync::Arc;

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::plan::Plan;
use super::rebasing::{carry_over, reload};
use super::request::Approval;
use super::snapshot::FileEdit;
use crate::change::rebase::{rebase, rebase_marking, unresolved_line};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::review::{Proposal, Taken, Verdict};
use crate::text::Edits;

/// A verdict, with the form of the plan that it was given on.
pub struct Decision {
    pub plan: Arc<Plan>,
    pub verdict: Verdict,
}

/// What a reviewer has made of each file so far. `None` stands for a dropped one.
#[derive(Clone)]
pub struct Draft(Vec<Option<Arc<FileChange>>>);

pub struct Review {
    /// The caller's proposal, for the current texts. In a clash its lines take the place of the current ones.
    pub plan: Arc<Plan>,
    /// What the view starts from. It is made for the same texts as `plan`.
    pub shown: Proposal,
    /// For each file, the line of its shown new text, from 1, where its first clash is marked.
    pub clash_lines: Vec<Option<usize>>,
    /// For each file, whether the reviewer has dropped it.
    pub dropped: Vec<bool>,
    /// `shown` starts with earlier adjustments.
    is_adjusted: bool,
    may_have_markers: bool,
    /// Why files cannot take their change any more.
    obstacles: Vec<String>,
}

impl Review {
    /// `earlier` is the review that this one follows, with the reviewer's draft if they changed anything. It reads the disk.
    pub fn open(context: &Context, plan: &Arc<Plan>, earlier: Option<(&Review, Option<&Draft>)>) -> Self {
        let loader = Loader::new(context, &plan.request.roots, Purpose::Proposing);
        let draft = earlier.and_then(|(_, draft)| draft);
        let (mut files, mut shown, mut obstacles) = (Vec::new(), Vec::new(), Vec::new());
        let mut may_have_markers =
            draft.is_some() && earlier.is_some_and(|(review, _)| review.may_have_markers);
        for (index, file) in plan.files.iter().enumerate() {
            let drafted = draft.and_then(|draft| draft.0[index].as_ref());
            let now = match plan.request.policy.approval {
                Approval::Form => Ok(None),
                _ => for_current_text(&loader, file),
            };
            let (now, marked) =
                now.map_err(|failure| obstacles.push(failure.to_person().to_string())).ok().flatten().unzip();
            let now = now.unwrap_or_else(|| file.clone());
            let (edits, has_clash) = match drafted {
                Some(drafted) => {
                    let resolved = rebase_marking(&drafted.old, &drafted.edits, &now.change.old);
                    (Some(resolved.marked), resolved.clash_line.is_some())
                }
                // A dropped file stays in the view, so that it can be taken back in.
                None => (marked.clone().flatten(), marked.flatten().is_some()),
            };
            may_have_markers |= has_clash;
            shown.push(edits.map_or_else(|| now.change.clone(), |edits| now.change.with_edits(edits).into()));
            files.push(now);
        }
        let first_marker = |change: &Arc<FileChange>| {
            may_have_markers.then(|| unresolved_line(&change.old, &change.new_text()))?
        };
        let clash_lines: Vec<_> = shown.iter().map(first_marker).collect();
        let clashes = shown.iter().zip(&clash_lines).filter_map(|(change, line)| {
            Some(format!(
                "{} has changed at line {}, where this edit goes. Both versions are there, between markers.",
                change.name,
                (*line)?
            ))
        });
        let notes =
            clashes.chain(obstacles.iter().cloned()).chain(plan.proposal.notes.iter().cloned()).collect();
        let shown = Proposal {
            id: plan.proposal.id.clone(),
            title: plan.proposal.title.clone(),
            notes,
            changes: shown,
        };
        shown.size();
        let dropped =
            (0..files.len()).map(|index| draft.is_some_and(|draft| draft.0[index].is_none())).collect();
        Self {
            plan: plan.with_files(files).into(),
            shown,
            clash_lines,
            dropped,
            is_adjusted: draft.is_some(),
            may_have_markers,
            obstacles,
        }
    }

    /// Whether `other` is made for the same texts.
    pub fn has_same_texts(&self, other: &Self) -> bool {
        let same = |(a, b): (&FileEdit, &FileEdit)| {
            Arc::ptr_eq(&a.change.old, &b.change.old) || a.change.old == b.change.old
        };
        self.plan.files.iter().zip(&other.plan.files).all(same) && self.obstacles == other.obstacles
    }

    /// Whether accepting `earlier` would now end in a conflict.
    pub fn has_new_clash(&self, earlier: &Self) -> bool {
        let clashes = |(now, then): (&FileEdit, &FileEdit)| {
            rebase(&then.change.old, &then.change.edits, &now.change.old).is_err()
        };
        self.obstacles != earlier.obstacles || self.plan.files.iter().zip(&earlier.plan.files).any(clashes)
    }

    /// What a reviewer has taken who has changed nothing in the view.
    pub fn as_shown(&self) -> Vec<Taken> {
        self.dropped
            .iter()
            .map(|is_dropped| if *is_dropped { Taken::Nothing } else { Taken::Whole })
            .collect()
    }

    /// The inverse of `draft`.
    pub fn taken(&self, draft: &Draft) -> Vec<Taken> {
        let taken = |(drafted, shown): (&Option<Arc<FileChange>>, _)| match drafted {
            Some(drafted) if Arc::ptr_eq(drafted, shown) => Taken::Whole,
            Some(drafted) => Taken::Edits(drafted.edits.clone()),
            None => Taken::Nothing,
        };
        draft.0.iter().zip(&self.shown.changes).map(taken).collect()
    }

    /// `taken` is what the reviewer has made of `shown`. `None` where that is just the caller's proposal.
    pub fn draft(&self, taken: &[Taken]) -> Option<Draft> {
        let files =
            self.shown.changes.iter().zip(taken).map(|(change, taken)| change.as_taken(taken.clone()));
        (self.is_adjusted || taken.iter().any(|taken| *taken != Taken::Whole)).then(|| Draft(files.collect()))
    }

    /// The diff to keep if `draft` never lands. `None` where the reviewer has only dropped parts, and typed nothing.
    pub fn adjustments(&self, draft: &Draft) -> Option<String> {
        let is_typed = |(drafted, proposed): (&Option<Arc<FileChange>>, &Arc<FileChange>)| {
            drafted.as_ref().is_some_and(|drafted| {
                let text = drafted.new_text();
                text != *proposed.old && proposed.diff().subset_giving(&proposed.old, &text).is_none()
            })
        };
        draft.0.iter().zip(&self.plan.proposal.changes).any(is_typed).then(|| {
            let mut diff = String::new();
            draft.0.iter().flatten().for_each(|change| change.write_patch(&mut diff, usize::MAX));
            diff
        })
    }

    /// Turns a verdict on `shown` into one on the caller's proposal. It refuses a clash that is not resolved.
    pub fn decision(&self, mut verdict: Verdict) -> Result<Decision> {
        if let Verdict::Accept { taken, .. } = &mut verdict {
            for ((taken, shown), proposed) in
                taken.iter_mut().zip(&self.shown.changes).zip(&self.plan.proposal.changes)
            {
                let is_plain = Arc::ptr_eq(shown, proposed) && !self.may_have_markers;
                let Some(change) = (!is_plain).then(|| shown.as_taken(taken.clone())).flatten() else {
                    continue;
                };
                let text = change.new_text();
                if let Some(line) =
                    self.may_have_markers.then(|| unresolved_line(&change.old, &text)).flatten()
                {
                    return Err(Code::Conflict.because(format!(
                        "Resolve the clash at {}:{line} first, or drop that hunk. The proposal still waits.",
                        change.name
                    )));
                }
                *taken = if text == proposed.new_text() {
                    Taken::Whole
                } else {
                    Taken::Edits(change.edits.clone())
                };
            }
        }
        check_moves(&self.plan, &verdict)?;
        Ok(Decision { plan: self.plan.clone(), verdict })
    }
}

/// Refuses a verdict that takes a text out of one file, and drops its arrival in another.
pub fn check_moves(plan: &Plan, verdict: &Verdict) -> Result<()> {
    let Verdict::Accept { taken, .. } = verdict else { return Ok(()) };
    let files = || plan.files.iter().zip(taken);
    for (FileEdit { change, placement, .. }, arrival) in files() {
        let Some(from) = &placement.takes_text_of else { continue };
        // What the reviewer has typed there is their own version of the text.
        let is_dropped = change.as_taken(arrival.clone()).is_none_or(|kept| {
            let text = kept.new_text();
            text != change.new_text() && change.diff().subset_giving(&change.old, &text).is_some()
        });
        let leaves = |(file, taken): (&FileEdit, &Taken)| {
            file.change.name == *from && file.change.as_taken(taken.clone()).is_some()
        };
        if is_dropped && files().any(leaves) {
            return Err(Code::Conflict.because(format!(
                "The text of {from} moves to {to}, and would be lost without the change to {to}, so nothing changed. Keep both files, or drop both.",
                to = change.name
            )));
        }
    }
    Ok(())
}

/// `file` for its current text, with the marked edits if it clashes. `None` where it can stay as it is.
fn for_current_text(loader: &Loader, file: &FileEdit) -> Result<Option<(FileEdit, Option<Edits>)>> {
    let (loaded, change) = (reload(loader, file)?, &file.change);
    match (&loaded.text, &change.operation) {
        (Some(text), Operation::Edit) if *text == *change.old => Ok(None),
        (Some(text), Operation::Edit | Operation::Create) if !file.placement.needs_disk => {
            let resolved = rebase_marking(&change.old, &change.edits, text);
            let marked = resolved.clash_line.map(|_| resolved.marked);
            let now = FileEdit {
                placement: file.placement.clone(),
                first_change: Some(change.clone()),
                ..loaded.with_edits(resolved.edits, file.replacements)
            };
            Ok(Some((now, marked)))
        }
        _ => carry_over(change, &file.placement, loaded).map(|_| None),
    }
}
