//! The matches that a person has skipped, and the lines that they have written themselves.
//!
//! Both are kept by their place in the old text, so they outlast any change of the replacement.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::change::FileChange;
use crate::change::rebase::follow_ranges;
use crate::review::excerpt::{Excerpt, excerpts};
use crate::text::Edits;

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

#[derive(Clone, Default)]
struct InText {
    /// The text that the places count in.
    old: Arc<String>,
    skipped: BTreeSet<Place>,
    typed: BTreeMap<Place, String>,
}

impl InText {
    fn new(old: &Arc<String>) -> Self {
        Self { old: old.clone(), ..Self::default() }
    }

    /// Gives `now` the choices that its text has a place for. A hand edit needs one of `excerpts`, since text that was
    /// added at either end belongs to the same lines.
    fn hand_over(&mut self, now: &mut Self, excerpts: &BTreeSet<Place>) {
        let ranges =
            Vec::from_iter(self.skipped.iter().chain(self.typed.keys()).map(|&(start, end)| start..end));
        let mut moved =
            follow_ranges(&self.old, &now.old, &ranges).into_iter().map(|to| to.as_ref().map(place));
        self.skipped.retain(|_| moved.next().flatten().map(|at| now.skipped.insert(at)).is_none());
        self.typed.retain(|_, text| {
            let at = moved.next().flatten().filter(|at| excerpts.contains(at));
            at.map(|at| now.typed.insert(at, text.clone())).is_none()
        });
    }

    fn is_empty(&self) -> bool {
        self.skipped.is_empty() && self.typed.is_empty()
    }
}

#[derive(Clone)]
struct InFile {
    now: InText,
    /// The choices whose lines are gone. They come back with them, as after a cut and a paste.
    missing: Vec<InText>,
}

#[derive(Clone, Default)]
pub struct Choices(BTreeMap<PathBuf, InFile>);

impl Choices {
    /// Carries the choices in one file over to the text that `change` was made for. Returns whether each found its place.
    pub(super) fn follow(&mut self, path: &Path, change: &FileChange) -> bool {
        let Some(file) = self.0.get_mut(path).filter(|file| file.now.old != change.old) else { return true };
        let places = BTreeSet::from_iter(excerpts(change).map(|excerpt| place(&excerpt.range)));
        file.missing.push(std::mem::replace(&mut file.now, InText::new(&change.old)));
        file.missing.iter_mut().for_each(|earlier| earlier.hand_over(&mut file.now, &places));
        let is_whole = file.missing.last().is_some_and(InText::is_empty);
        file.missing.retain(|earlier| !earlier.is_empty());
        is_whole
    }

    /// How many skips in the file have lost their place, and the hand edits that have.
    pub(super) fn missing(&self, path: &Path) -> (usize, impl Iterator<Item = &String>) {
        let missing = self.0.get(path).into_iter().flat_map(|file| &file.missing);
        (missing.clone().map(|text| text.skipped.len()).sum(), missing.flat_map(|text| text.typed.values()))
    }

    pub(super) fn of(&self, path: &Path, excerpt: &Excerpt) -> Choice {
        let file = self.0.get(path).map(|file| &file.now);
        let is_skipped = |range| file.is_some_and(|file| file.skipped.contains(&place(&range)));
        match file.and_then(|file| file.typed.get(&place(&excerpt.range))) {
            Some(text) => Choice::Typed(text.clone()),
            None => Choice::Skips(excerpt.edits().map(|edit| is_skipped(edit.range)).collect()),
        }
    }

    pub(super) fn set(&mut self, path: &Path, excerpt: &Excerpt, choice: &Choice) {
        let new = || InFile { now: InText::new(&excerpt.change.old), missing: Vec::new() };
        let file = &mut self.0.entry(path.into()).or_insert_with(new).now;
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
        let texts = self.0.values_mut().flat_map(|file| file.missing.iter_mut().chain([&mut file.now]));
        texts.for_each(|text| text.skipped.clear());
        self
    }
}
