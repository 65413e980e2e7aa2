//! Several waiting proposals of one agent as one review, and each one's share of what the reviewer makes of it.
//!
//! Two proposals share a file only where their hunks lie apart, context included. Each change of the reviewer's
//! then belongs to the proposal that has the nearest hunk.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

    /// The bytes of the old text that its hunks cover, as proposed and as adjusted.
    fn ranges(self) -> impl Iterator<Item = &'a Range<usize>> {
        self.proposed().diff().hunks.iter().chain(&self.shown().diff().hunks).map(|hunk| &hunk.old)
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
        let is_apart = |other: &Self| {
            other.is_plain_edit()
                && (&other.proposed().name, &other.proposed().old) == (name, old)
                && self.ranges().all(|a| other.ranges().all(|b| a.end <= b.start || b.end <= a.start))
        };
        self.is_plain_edit() && earlier.iter().all(is_apart) && {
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

/// The position in `shares` of the one that a change to `range` of the old text belongs to.
fn nearest(shares: &[(usize, Share)], range: &Range<usize>) -> usize {
    let distance = |own: &Range<usize>| {
        let is_inside = own.start <= range.start && range.end <= own.end;
        (own.start.saturating_sub(range.end).max(range.start.saturating_sub(own.end)), !is_inside)
    };
    (0..shares.len()).min_by_key(|at| shares[*at].1.ranges().map(distance).min()).unwrap_or(0)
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
            let shares = shares(&self.members, file);
            for (at, (member, share)) in shares.iter().enumerate() {
                split[*member].1[share.index] = match taken {
                    Taken::Whole if share.is_dropped() && !self.dropped[file] => Taken::Nothing,
                    Taken::Edits(edits) if shares.len() > 1 => {
                        let own: Edits =
                            edits.iter().filter(|edit| nearest(&shares, &edit.range) == at).collect();
                        match own.apply(&share.shown().old) == share.shown().new_text() {
                            true => Taken::Whole,
                            false if own.is_empty() => Taken::Nothing,
                            false => Taken::Edits(own),
                        }
                    }
                    taken => taken.clone(),
                };
            }
        }
        split
    }

    /// The index among `proposals` of the one that `comment` is about.
    pub(super) fn subject_of(&self, comment: &Comment) -> usize {
        let found = self.shown.changes.iter().enumerate().find(|(_, change)| change.name == comment.name);
        let Some((file, change)) = found else { return 0 };
        let (shares, line) = (shares(&self.members, file), comment.line);
        let hunk = change.diff().hunks.iter().min_by_key(|hunk| {
            hunk.new_lines.start.saturating_sub(line).max((line + 1).saturating_sub(hunk.new_lines.end))
        });
        let at = hunk.map_or(0, |hunk| nearest(&shares, &change.diff().changed_range(hunk)));
        shares.get(at).map_or(0, |(member, _)| *member)
    }
}
