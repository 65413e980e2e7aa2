//! A proposal as a person gets to see it: carried over to the files' current texts, with their earlier
//! adjustments, and with each clash between conflict markers.

use std::sync::Arc;

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::plan::Plan;
use super::rebasing::{carry_over, reload};
use super::snapshot::FileEdit;
use crate::change::rebase::{rebase, rebase_marking, unresolved_line};
use crate::change::{FileChange, Operation};
use crate::failure::{Code, Result};
use crate::review::{Proposal, Rest, Taken, Verdict};
use crate::text::Edits;

/// A verdict on one review.
pub struct Decision {
    /// Each proposal's share of it, with the form of the plan that it was given on.
    pub(super) shares: Vec<(Arc<Plan>, Verdict)>,
    pub reason: Option<String>,
    pub rest: Option<Rest>,
}

impl Decision {
    /// For a proposal that was shown alone and as it was planned.
    pub fn on(plan: Arc<Plan>, mut verdict: Verdict) -> Self {
        Self { reason: verdict.feedback.reason.take(), rest: verdict.rest, shares: vec![(plan, verdict)] }
    }
}

/// One of several proposals in a review.
pub(super) struct Member {
    pub review: Review,
    /// The index of each of its files among those of the whole review.
    pub files: Vec<usize>,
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
    pub(super) is_adjusted: bool,
    pub(super) may_have_markers: bool,
    /// Why files cannot take their change any more.
    pub(super) obstacles: Vec<String>,
    /// It is empty where the review has one proposal.
    pub(super) members: Vec<Member>,
    /// The id and the adjustments of each proposal that the earlier review had, and this one lacks.
    pub left_out: Vec<(String, String)>,
}

impl Review {
    /// Shows the first of `plans`, and as many of the others as fit beside it. `earlier` is the review that this one
    /// follows, with the reviewer's draft if they changed anything. It reads the disk.
    pub fn open(context: &Context, plans: &[Arc<Plan>], earlier: Option<(&Review, Option<&Draft>)>) -> Self {
        let mut drafts = Vec::new();
        if let Some((review, Some(draft))) = earlier {
            let shares = review.split(&review.taken(draft)).into_iter();
            drafts.extend(shares.filter_map(|(own, taken)| Some((own, own.draft(&taken)?))));
        }
        let open = |plan: &Arc<Plan>| {
            Self::of_one(context, plan, drafts.iter().find(|(own, _)| own.shown.id == plan.proposal.id))
        };
        let review = Self::gather(open(&plans[0]), plans[1..].iter().map(open));
        let left_out = drafts.iter().filter(|(own, _)| !review.holds(&own.shown.id));
        let left_out =
            left_out.filter_map(|(own, draft)| Some((own.shown.id.clone(), own.adjustments(draft)?)));
        Self { left_out: left_out.collect(), ..review }
    }

    fn of_one(context: &Context, plan: &Arc<Plan>, earlier: Option<&(&Review, Draft)>) -> Self {
        let loader = Loader::new(context, &plan.request.roots, Purpose::Proposing);
        let draft = earlier.map(|(_, draft)| draft);
        let (mut files, mut shown, mut obstacles) = (Vec::new(), Vec::new(), Vec::new());
        let mut may_have_markers = earlier.is_some_and(|(review, _)| review.may_have_markers);
        for (index, file) in plan.files.iter().enumerate() {
            let drafted = draft.and_then(|draft| draft.0[index].as_ref());
            // Unreviewed changes lead up to the current text, and a revert is rebased when it is made.
            let now = if plan.proposal.is_unreviewed { Ok(None) } else { for_current_text(&loader, file) };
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
        let plan = plan.with_files(files);
        let shown = Proposal::new(plan.proposal.id.clone(), plan.proposal.title.clone(), notes, shown)
            .sized_as(&plan.proposal);
        let dropped =
            (0..plan.files.len()).map(|index| draft.is_some_and(|draft| draft.0[index].is_none())).collect();
        Self {
            plan: plan.into(),
            shown,
            clash_lines,
            dropped,
            is_adjusted: draft.is_some(),
            may_have_markers,
            obstacles,
            members: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// The review of each proposal that this one holds, by itself.
    pub fn proposals(&self) -> impl Iterator<Item = &Self> {
        self.members.is_empty().then_some(self).into_iter().chain(self.members.iter().map(|it| &it.review))
    }

    pub fn holds(&self, id: &str) -> bool {
        self.proposals().any(|own| own.shown.id == id)
    }

    pub fn has_several(&self) -> bool {
        !self.members.is_empty()
    }

    /// The ids of its proposals after the first.
    pub fn other_ids(&self) -> Vec<String> {
        self.proposals().skip(1).map(|own| own.shown.id.clone()).collect()
    }

    /// Whether `other` has the same proposals, made for the same texts.
    pub fn has_same_texts(&self, other: &Self) -> bool {
        let same = |(a, b): (&FileEdit, &FileEdit)| {
            Arc::ptr_eq(&a.change.old, &b.change.old) || a.change.old == b.change.old
        };
        self.other_ids() == other.other_ids()
            && self.plan.files.iter().zip(&other.plan.files).all(same)
            && self.obstacles == other.obstacles
    }

    /// Whether accepting `earlier` would now end in a conflict. Each has the same single proposal.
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

    /// Turns a verdict on `shown` into one on each caller's proposal. It refuses to accept a clash that is not resolved.
    pub fn decision(&self, Verdict { is_accepted, taken, feedback, rest }: Verdict) -> Result<Decision> {
        let mut shares = Vec::new();
        for (own, taken) in self.split(&taken) {
            let verdict = match own.of_proposal(taken) {
                Ok(taken) => Verdict { is_accepted, ..Verdict::accepting(taken, None) },
                Err(unresolved) if is_accepted => return Err(unresolved),
                Err(_) => own.plan.proposal.rejected(None),
            };
            check_moves(&own.plan, &verdict)?;
            shares.push((own.plan.clone(), verdict));
        }
        for comment in feedback.comments {
            shares[self.subject_of(&comment)].1.feedback.comments.push(comment);
        }
        Ok(Decision { shares, reason: feedback.reason, rest })
    }

    /// What is taken of the caller's proposal where `taken` is taken of `shown`.
    fn of_proposal(&self, mut taken: Vec<Taken>) -> Result<Vec<Taken>> {
        for ((taken, shown), proposed) in
            taken.iter_mut().zip(&self.shown.changes).zip(&self.plan.proposal.changes)
        {
            let is_plain = Arc::ptr_eq(shown, proposed) && !self.may_have_markers;
            let Some(change) = (!is_plain).then(|| shown.as_taken(taken.clone())).flatten() else {
                continue;
            };
            let text = change.new_text();
            if let Some(line) = self.may_have_markers.then(|| unresolved_line(&change.old, &text)).flatten() {
                return Err(Code::Conflict.because(format!(
                    "Resolve the conflict at {}:{line} first, or drop that hunk. The proposal still waits.",
                    change.name
                )));
            }
            *taken =
                if text == proposed.new_text() { Taken::Whole } else { Taken::Edits(change.edits.clone()) };
        }
        Ok(taken)
    }
}

/// Refuses a verdict that takes a text out of one file, and drops its arrival in another.
pub fn check_moves(plan: &Plan, verdict: &Verdict) -> Result<()> {
    let Verdict { is_accepted: true, taken, .. } = verdict else { return Ok(()) };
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
