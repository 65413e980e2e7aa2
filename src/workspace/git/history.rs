//! What git did between two positions, as steps that each take files from one tree to another.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::objects::Objects;
use super::position::Position;
use super::reflog::{self, Kind};
use super::repository::{Repository, as_path};
use super::span::{Sides, Span};
use super::staged::{self, Conversion, Indexed, Staged};
use crate::workspace::stamp::Stamp;

pub struct Step {
    pub kind: Kind,
    pub span: Span,
}

/// The changes in a stash: to tracked files, and the untracked files.
pub struct Stash([Span; 2]);

impl Stash {
    fn new(id: &str) -> Self {
        Self([Span::new(Some(format!("{id}^1")), Some(id.into())), Span::new(None, Some(format!("{id}^3")))])
    }

    pub fn files<'a>(&'a self, repository: &'a Repository) -> impl Iterator<Item = (&'a Vec<u8>, &'a Sides)> {
        self.0.iter().flat_map(|span| span.files(repository))
    }

    pub fn sides(&self, repository: &Repository, name: &[u8]) -> Option<&Sides> {
        self.0.iter().find_map(|span| span.sides(repository, name))
    }
}

/// A merge, rebase or cherry-pick that has stopped.
pub struct Stopped {
    /// The change that git was bringing in.
    pub incoming: Span,
    /// From `HEAD` to what git wrote. Git before 2.38 does not record that.
    pub written: Option<Span>,
}

impl Stopped {
    fn at(repository: &Repository, position: &Position) -> Option<Self> {
        let incoming = match (&position.merging, &position.picking) {
            (Some(theirs), _) => incoming(repository, position.head.as_ref()?, theirs),
            (_, theirs) => Span::new(Some(format!("{}^", theirs.as_ref()?)), theirs.clone()),
        };
        Some(Self { incoming, written: written(position) })
    }
}

fn incoming(repository: &Repository, ours: &str, theirs: &str) -> Span {
    Span::new(repository.run_for_text(&["merge-base", ours, theirs]), Some(theirs.into()))
}

fn written(position: &Position) -> Option<Span> {
    position.merged.is_some().then(|| Span::new(position.head.clone(), position.merged.clone()))
}

pub struct History {
    pub repository: Repository,
    pub objects: Objects,
    /// The stopped merge that was given up or finished.
    pub ended: Option<Stopped>,
    pub steps: Vec<Step>,
    pub stopped: Option<Stopped>,
    pub pushed: Vec<Stash>,
    /// The stashes that were popped or dropped.
    pub dropped: Vec<Stash>,
    /// The other stashes. Git keeps no record of applying one.
    pub kept: Vec<Stash>,
    /// From `HEAD` to what git's last merge wrote, with its conflict markers.
    pub written: Option<Span>,
    records_merges: OnceLock<bool>,
    conversions: OnceLock<Option<HashMap<Vec<u8>, Conversion>>>,
    indexed: OnceLock<HashMap<Vec<u8>, Indexed>>,
}

impl History {
    /// `None` if git did nothing of note.
    pub fn between(repository: Repository, earlier: &Position, now: &Position) -> Option<Self> {
        let steps = steps(&repository, earlier, now);
        let stop = |position: &Position| (position.merging.clone(), position.picking.clone());
        let has_other_stop = stop(earlier) != stop(now) || !steps.is_empty();
        let may_have_applied = earlier.index != now.index || earlier.stashes != now.stashes;
        if !has_other_stop && !may_have_applied {
            return None;
        }
        let pushed = now.stashes.iter().rev().filter(|id| !earlier.stashes.contains(id));
        let (mut kept, dropped): (Vec<_>, Vec<_>) =
            earlier.stashes.iter().partition(|id| now.stashes.contains(id));
        // A commit explains the new index by itself, and an edit may repeat what an old stash holds.
        if steps.iter().any(|step| step.kind.is_commit()) {
            kept.clear();
        }
        Some(Self {
            ended: has_other_stop.then(|| Stopped::at(&repository, earlier)).flatten(),
            steps,
            stopped: has_other_stop.then(|| Stopped::at(&repository, now)).flatten(),
            pushed: pushed.map(|id| Stash::new(id)).collect(),
            dropped: dropped.into_iter().map(|id| Stash::new(id)).collect(),
            kept: kept.into_iter().map(|id| Stash::new(id)).collect(),
            written: written(now),
            records_merges: OnceLock::new(),
            objects: Objects::new(&repository.own),
            repository,
            conversions: OnceLock::new(),
            indexed: OnceLock::new(),
        })
    }

    /// Whether applying a stash may have written this tracked file. Git records that from version 2.38 on.
    pub fn may_have_merged(&self, name: &[u8]) -> bool {
        let records_merges = || {
            let version = self.repository.run_for_text(&["version"]).unwrap_or_default();
            let numbers = version.split([' ', '.']).filter_map(|number| number.parse::<u32>().ok());
            numbers.ge([2, 38])
        };
        self.written.as_ref().is_some_and(|span| span.sides(&self.repository, name).is_some())
            || !self.records_merges.get_or_init(records_merges)
    }

    /// Whether a filter, an encoding or `$Id$` stands between a file that git changed and its blob.
    pub fn is_filtered(&self, name: &[u8]) -> bool {
        let conversions = self.conversions.get_or_init(|| {
            let stashes =
                self.pushed.iter().chain(&self.dropped).chain(&self.kept).flat_map(|stash| &stash.0);
            let stops = self.ended.iter().chain(&self.stopped).map(|stop| &stop.incoming);
            let spans = self.steps.iter().map(|step| &step.span).chain(stashes).chain(stops);
            let names = spans.flat_map(|span| span.files(&self.repository).keys());
            staged::conversions(&self.repository, names.map(Vec::as_slice))
        });
        conversions.as_ref().is_none_or(|found| matches!(found.get(name), Some(Conversion::Other)))
    }

    /// Whether the index has the file as it is in `HEAD`, and nothing has written to it since.
    pub fn is_clean(&self, name: &[u8]) -> bool {
        let indexed = self.indexed.get_or_init(|| {
            let staged = Staged::read(&self.repository);
            let blobs = staged.iter().flat_map(Staged::committed_blobs);
            blobs.map(|(name, blob)| (name.into(), blob.indexed)).collect()
        });
        let stamp = Stamp::of(&self.repository.top.join(as_path(name)));
        indexed.get(name).zip(stamp).is_some_and(|(indexed, Stamp { size, modified, .. })| {
            (indexed.size, indexed.modified)
                == (size as u32, (modified.as_secs() as u32, modified.subsec_nanos()))
        })
    }
}

/// Moves that follow each other become one step, as a rebase takes a change out only to put it back.
fn steps(repository: &Repository, earlier: &Position, now: &Position) -> Vec<Step> {
    let entries =
        (earlier.reflog != now.reflog).then(|| reflog::between(repository, &earlier.reflog, &now.reflog));
    let mut steps: Vec<Step> = Vec::new();
    let mut at = earlier.head.clone();
    let is_move = |kind| matches!(kind, Kind::Checkout | Kind::Reset | Kind::Combine);
    for entry in entries.flatten().unwrap_or_default() {
        // A merge that stopped and was committed in one go has no position between the two.
        if entry.kind == Kind::Merged
            && (earlier.merging.is_none() || !steps.is_empty())
            && let Some(ours) = &at
        {
            let span = incoming(repository, ours, &format!("{}^2", entry.commit));
            steps.push(Step { kind: Kind::Combine, span });
        }
        let to = Some(entry.commit);
        match steps.last_mut() {
            Some(last) if is_move(last.kind) && is_move(entry.kind) => {
                if at != to && (last.kind != Kind::Reset || last.span.from == at) {
                    last.kind = entry.kind;
                }
                last.span.to = to.clone();
            }
            _ => steps.push(Step { kind: entry.kind, span: Span::new(at, to.clone()) }),
        }
        at = to;
    }
    if at != now.head {
        steps.push(Step { kind: Kind::Unknown, span: Span::new(at, now.head.clone()) });
    }
    steps
}
