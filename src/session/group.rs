//! Several waiting proposals of one agent as one review, and each one's share of what the reviewer makes of it.
//!
//! Two proposals share a file only where an unchanged line lies between their changes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::parts::Parts;
use super::review::{Member, Review};
use super::snapshot::{FileEdit, place_of};
use crate::change::rebase::rebase;
use crate::change::{FileChange, Operation};
use crate::review::{Comment, Proposal, Taken};
use crate::text::{Edit, Edits};

/// One file of one proposal's review.
#[derive(Clone, Copy)]
struct Share<'a> {
    review: &'a Review,
    index: usize,
}

impl<'a> Share<'a> {
    fn file(self) -> &'a FileEdit {
        &self.review.plan.files[self.index]
    }

    fn proposed(self) -> &'a FileChange {
        &self.file().change
    }

    fn shown(self) -> &'a FileChange {
        &self.review.shown.changes[self.index]
    }

    fn is_dropped(self) -> bool {
        self.review.dropped[self.index]
    }

    /// The lines of the old text that it changes, as proposed and as adjusted.
    fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        self.proposed().diff().blocks.iter().chain(self.shown().diff().blocks.iter()).map(|block| block.range)
    }

    fn is_plain_edit(self) -> bool {
        let placement = &self.file().placement;
        self.proposed().operation == Operation::Edit
            && !self.proposed().edits.is_empty()
            && !placement.needs_disk
            && placement.takes_text_of.is_none()
            && self.review.clash_lines[self.index].is_none()
    }

    /// Whether it can land after `earlier`, the shares of the same file, and give what the reviewer saw.
    fn fits_after(self, earlier: &[Self]) -> bool {
        let FileChange { name, old, edits, .. } = self.proposed();
        let has_same_text = |other: &Self| (&other.proposed().name, &other.proposed().old) == (name, old);
        let all = [earlier, &[self]].concat();
        all.iter().all(|share| share.is_plain_edit() && has_same_text(share)) && parts(&all).is_some() && {
            let changes = || earlier.iter().map(|share| share.proposed());
            let (before, after) =
                (merged(changes()).apply(old), merged(changes().chain([self.proposed()])).apply(old));
            rebase(old, edits, &before).is_ok_and(|rebased| rebased.edits.apply(&before) == after)
        }
    }
}

fn merged<'a>(changes: impl Iterator<Item = &'a FileChange>) -> Edits {
    let mut blocks: Vec<Edit> = changes.flat_map(|change| change.diff().blocks.iter()).collect();
    blocks.sort_by_key(|block| (block.range.start, block.range.end));
    blocks.into_iter().collect()
}

/// The shares of the group's file number `file`, each with the index of its member.
fn shares(members: &[Member], file: usize) -> Vec<(usize, Share<'_>)> {
    let found = members.iter().enumerate().filter_map(|(number, Member { review, files })| {
        Some((number, Share { review, index: files.iter().position(|own| *own == file)? }))
    });
    found.collect()
}

/// The file of `shares`, divided among their positions.
fn parts(shares: &[Share]) -> Option<Parts> {
    let changed = shares.iter().enumerate().flat_map(|(at, share)| share.ranges().map(move |it| (at, it)));
    Parts::new(&shares.first()?.proposed().old, changed)
}

/// Where the files of `review` go among those of `members`. `None` where it must wait for a later review.
fn place(members: &[Member], paths: &Paths, review: &Review) -> Option<Vec<usize>> {
    let mut count = paths.files.len();
    let place = |(index, file): (usize, &FileEdit)| {
        let is_taken = |path: &Path| paths.files.contains_key(path) || paths.destinations.contains(path);
        if paths.destinations.contains(file.path())
            || file.placement.destination.as_ref().is_some_and(|to| is_taken(to.real()))
        {
            return None;
        }
        let Some(&known) = paths.files.get(file.path()) else {
            count += 1;
            // Files of several roots may have one name, and a diff tells files apart by that.
            return (!paths.names.contains(&file.change.name)).then_some(count - 1);
        };
        let earlier: Vec<_> = shares(members, known).into_iter().map(|(_, share)| share).collect();
        Share { review, index }.fits_after(&earlier).then_some(known)
    };
    review.plan.files.iter().enumerate().map(place).collect()
}

/// What the members so far touch.
#[derive(Default)]
struct Paths {
    files: HashMap<PathBuf, usize>,
    destinations: HashSet<PathBuf>,
    names: HashSet<String>,
}

impl Review {
    /// `first`, with each of `others` that can be shown beside it.
    pub(super) fn gather(first: Self, others: impl ExactSizeIterator<Item = Self>) -> Self {
        if others.len() == 0 {
            return first;
        }
        let (mut members, mut paths) = (Vec::<Member>::new(), Paths::default());
        for review in [first].into_iter().chain(others) {
            let Some(files) = place(&members, &paths, &review) else { continue };
            for (file, index) in review.plan.files.iter().zip(&files) {
                paths.files.insert(file.path().into(), *index);
                paths.destinations.extend(file.placement.destination.iter().map(|to| to.real().into()));
                paths.names.insert(file.change.name.clone());
            }
            members.push(Member { review, files });
        }
        if members.len() == 1 { members.remove(0).review } else { Self::of(members, paths.files.len()) }
    }

    fn of(members: Vec<Member>, count: usize) -> Self {
        let (mut files, mut changes, mut clash_lines, mut dropped) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for file in 0..count {
            let shares: Vec<_> = shares(&members, file).into_iter().map(|(_, share)| share).collect();
            let (first, is_dropped) = (shares[0], shares.iter().all(|share| share.is_dropped()));
            if shares.len() == 1 {
                files.push(first.file().clone());
                changes.push(first.review.shown.changes[first.index].clone());
            } else {
                files.push(first.file().with_edits(merged(shares.iter().map(|share| share.proposed()))));
                let in_view = shares.iter().filter(|share| is_dropped || !share.is_dropped());
                changes.push(Arc::new(first.shown().with_edits(merged(in_view.map(|share| share.shown())))));
            }
            clash_lines.push(first.review.clash_lines[first.index]);
            dropped.push(is_dropped);
        }
        let reviews = || members.iter().map(|member| &member.review);
        let title = format!("{} proposals for {}", members.len(), place_of(&files));
        let mut plan = members[0].review.plan.with_files(files);
        plan.proposal.title.clone_from(&title);
        plan.has_secrets = reviews().any(|review| review.plan.has_secrets);
        let mut seen = HashSet::new();
        let notes = reviews().flat_map(|review| &review.shown.notes).filter(|note| seen.insert(*note));
        let shown = Proposal::new(plan.proposal.id.clone(), title, notes.cloned().collect(), changes)
            .sized_as(&plan.proposal);
        Self {
            plan: plan.into(),
            shown,
            clash_lines,
            dropped,
            is_adjusted: reviews().any(|review| review.is_adjusted),
            may_have_markers: false,
            obstacles: reviews().flat_map(|review| review.obstacles.clone()).collect(),
            left_out: Vec::new(),
            members,
        }
    }

    /// Each proposal's own review, with its share of `taken`.
    pub(super) fn split(&self, taken: &[Taken]) -> Vec<(&Self, Vec<Taken>)> {
        if self.members.is_empty() {
            return vec![(self, taken.into())];
        }
        let mut split: Vec<_> =
            self.proposals().map(|review| (review, vec![Taken::Nothing; review.dropped.len()])).collect();
        for (file, taken) in taken.iter().enumerate() {
            let (members, shares): (Vec<_>, Vec<_>) = shares(&self.members, file).into_iter().unzip();
            let shown = &self.shown.changes[file];
            let mut divided = match taken {
                Taken::Edits(edits) if shares.len() > 1 => {
                    parts(&shares).map(|parts| parts.divide(shown, &edits.apply(&shown.old), shares.len()))
                }
                _ => None,
            };
            for (at, (member, share)) in members.into_iter().zip(shares).enumerate() {
                split[member].1[share.index] = match (taken, &mut divided) {
                    (Taken::Whole, _) if share.is_dropped() && !self.dropped[file] => Taken::Nothing,
                    (_, Some(divided)) => {
                        let own = std::mem::take(&mut divided[at]);
                        match own.apply(&share.shown().old) == share.shown().new_text() {
                            true => Taken::Whole,
                            false if own.is_empty() => Taken::Nothing,
                            false => Taken::Edits(own),
                        }
                    }
                    (taken, None) => taken.clone(),
                };
            }
        }
        split
    }

    /// The index among `proposals` of the one that `comment` is about.
    pub(super) fn subject_of(&self, comment: &Comment) -> usize {
        let found = self.shown.changes.iter().enumerate().find(|(_, change)| change.name == comment.name);
        let Some((file, change)) = found else { return 0 };
        let (members, shares): (Vec<_>, Vec<_>) = shares(&self.members, file).into_iter().unzip();
        let at = parts(&shares).map_or(0, |parts| parts.owner_of(change, comment.line));
        members.get(at).copied().unwrap_or(0)
    }
}
