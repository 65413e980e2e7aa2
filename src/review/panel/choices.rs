//! The matches that a person has skipped, and the lines that they have written themselves.
//!
//! Both are kept by their place in the old text, so they outlast any change of the replacement.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::change::FileChange;
use crate::review::excerpt::{Excerpt, excerpts};
use crate::text::{Edits, diff};

type Place = (usize, usize);

fn place(range: &Range<usize>) -> Place {
    (range.start, range.end)
}

/// What becomes of one excerpt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    /// For each match, whether it is skipped.
    Skips(Vec<bool>),
    Typed(String),
}

impl Choice {
    pub fn skipping_all(excerpt: &Excerpt) -> Self {
        Self::Skips(vec![true; excerpt.matches.len()])
    }

    /// How many of the matches of `excerpt` are replaced.
    pub fn count(&self, excerpt: &Excerpt) -> usize {
        match self {
            Self::Skips(skipped) => skipped.iter().filter(|is_skipped| !**is_skipped).count(),
            Self::Typed(_) => excerpt.matches.len(),
        }
    }

    pub fn shown(&self, excerpt: &Excerpt) -> String {
        match self {
            Self::Skips(skipped) => excerpt.after(skipped),
            Self::Typed(text) => text.clone(),
        }
    }
}

#[derive(Clone)]
struct InFile {
    /// The text that the places count in.
    old: Arc<String>,
    skipped: BTreeSet<Place>,
    typed: BTreeMap<Place, String>,
}

#[derive(Clone, Default)]
pub struct Choices(BTreeMap<PathBuf, InFile>);

impl Choices {
    /// Carries the choices in one file over to the text that `change` was made for. Returns the hand edits whose
    /// lines have changed, which are dropped.
    pub(super) fn follow(&mut self, path: &Path, change: &FileChange) -> Vec<String> {
        let Some(file) = self.0.get_mut(path) else { return Vec::new() };
        let old = std::mem::replace(&mut file.old, change.old.clone());
        if old == change.old {
            return Vec::new();
        }
        let edits = diff::tightened(&old, &diff::between(&old, &change.old));
        let moved = |(start, end): Place| edits.moved(start..end).as_ref().map(place);
        file.skipped = file.skipped.iter().copied().filter_map(moved).collect();
        // Text that was added at either end belongs to the same lines, and the hand edit lacks it.
        let places = BTreeSet::from_iter(excerpts(change).map(|excerpt| place(&excerpt.range)));
        let mut dropped = Vec::new();
        for (at, text) in std::mem::take(&mut file.typed) {
            match moved(at).filter(|at| places.contains(at)) {
                Some(at) => drop(file.typed.insert(at, text)),
                None => dropped.push(text),
            }
        }
        dropped
    }

    pub(super) fn of(&self, path: &Path, excerpt: &Excerpt) -> Choice {
        let file = self.0.get(path);
        let is_skipped = |range| file.is_some_and(|file| file.skipped.contains(&place(&range)));
        match file.and_then(|file| file.typed.get(&place(&excerpt.range))) {
            Some(text) => Choice::Typed(text.clone()),
            None => Choice::Skips(excerpt.edits().map(|edit| is_skipped(edit.range)).collect()),
        }
    }

    pub(super) fn set(&mut self, path: &Path, excerpt: &Excerpt, choice: &Choice) {
        let file = self.0.entry(path.into()).or_insert_with(|| InFile {
            old: excerpt.change.old.clone(),
            skipped: BTreeSet::new(),
            typed: BTreeMap::new(),
        });
        file.typed.remove(&place(&excerpt.range));
        for (index, edit) in excerpt.edits().enumerate() {
            match choice {
                Choice::Skips(skipped) if skipped[index] => file.skipped.insert(place(&edit.range)),
                _ => file.skipped.remove(&place(&edit.range)),
            };
        }
        if let Choice::Typed(text) = choice {
            file.typed.insert(place(&excerpt.range), text.clone());
        }
    }

    /// How many matches of `change` are replaced.
    pub(super) fn count(&self, path: &Path, change: &FileChange) -> usize {
        match self.0.contains_key(path) {
            true => excerpts(change).map(|excerpt| self.of(path, &excerpt).count(&excerpt)).sum(),
            false => change.edits.len(),
        }
    }

    /// What is left of `change` in the excerpts that start before `end`, and how many matches that replaces.
    pub(super) fn apply(&self, path: &Path, change: &FileChange, end: usize) -> (Edits, usize) {
        let (mut edits, mut count) = (Edits::default(), 0);
        for excerpt in excerpts(change).take_while(|excerpt| excerpt.range.start < end) {
            let choice = self.of(path, &excerpt);
            count += choice.count(&excerpt);
            match choice {
                Choice::Typed(text) => edits.push(excerpt.range.clone(), &excerpt.as_file_text(&text)),
                Choice::Skips(skipped) => {
                    let left = excerpt.edits().zip(skipped).filter(|(_, is_skipped)| !is_skipped);
                    left.for_each(|(edit, _)| edits.push(edit.range, edit.text));
                }
            }
        }
        (edits, count)
    }

    pub(super) fn has_file(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    pub fn without_skips(mut self) -> Self {
        self.0.values_mut().for_each(|file| file.skipped.clear());
        self
    }
}
