//! Edits that lie close together, as their old and new lines.
//!
//! A diff splits a lost run wherever one of its lines, such as a brace or a blank one, also stands
//! in the new text beside it. So a run is looked for in a whole stretch, not in one edit.

use std::cell::OnceCell;

use foldhash::{HashMap, HashMapExt, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::{filled, is_worded, words};
use crate::text::{Edit, Edits, lines};

/// More kept lines than this end a stretch.
const MOST_KEPT_LINES: usize = 16;
/// So do more than this many with words in them.
const MOST_KEPT_WORDED: usize = 8;
const MOST_EDITS: usize = 24;

pub fn all<'a>(old: &str, edits: &'a Edits) -> impl Iterator<Item = Vec<Edit<'a>>> {
    let mut edits = edits.iter().peekable();
    std::iter::from_fn(move || {
        let mut stretch = vec![edits.next()?];
        while let Some(next) = edits.next_if(|next| {
            let kept = &old[stretch[stretch.len() - 1].range.end..next.range.start];
            let count = lines::count(kept);
            // Enough lines without words settle it, so the rest need no look.
            let mut wordless = lines::split(kept).filter(|line| !is_worded(line));
            stretch.len() < MOST_EDITS
                && count <= MOST_KEPT_LINES
                && (count <= MOST_KEPT_WORDED || wordless.nth(count - MOST_KEPT_WORDED - 1).is_some())
        }) {
            stretch.push(next);
        }
        Some(stretch)
    })
}

/// The trimmed lines of a stretch before and after its edits, with the kept lines between them.
pub struct Sides<'a> {
    pub old: Vec<&'a str>,
    pub new: Vec<&'a str>,
    /// For each new line, by how many lines its edit shortens the text.
    pub shrinkage: Vec<usize>,
}

impl<'a> Sides<'a> {
    pub fn of(old: &'a str, stretch: &[Edit<'a>]) -> Self {
        let (start, mut new, mut shrinkage) = (stretch[0].range.start, Vec::new(), Vec::new());
        let mut at = start;
        for Edit { range, text } in stretch {
            new.extend(lines::split(&old[at..range.start]).chain(lines::split(text)).map(str::trim));
            shrinkage.resize(new.len(), lines::count(&old[range.clone()]).saturating_sub(lines::count(text)));
            at = range.end;
        }
        Self { old: lines::split(&old[start..at]).map(str::trim).collect(), new, shrinkage }
    }
}

/// The trimmed lines of all edits, which tell a line that has moved from one that is lost or new.
pub struct Changed<'a> {
    /// How often each line is removed, and how often it is added.
    counts: HashMap<&'a str, (f32, f32)>,
    /// The hashes of the words of the added lines.
    added_words: OnceCell<HashSet<u64>>,
}

impl<'a> Changed<'a> {
    pub fn new(old: &'a str, edits: &'a Edits) -> Self {
        let mut counts: HashMap<_, (f32, f32)> = HashMap::with_capacity(lines::count(edits.inserted()));
        for Edit { range, text } in edits.iter() {
            filled(&old[range]).for_each(|line| counts.entry(line).or_default().0 += 1.);
            filled(text).for_each(|line| counts.entry(line).or_default().1 += 1.);
        }
        Self { counts, added_words: OnceCell::new() }
    }

    /// Whether each word of `line` is in some added line.
    pub fn is_reused(&self, line: &str) -> bool {
        let hash = |word: &str| xxh3_64(word.as_bytes());
        let added_words = self.added_words.get_or_init(|| {
            let added = self.counts.iter().filter(|(_, (removed, added))| added > removed);
            added.flat_map(|(line, _)| words(line)).map(hash).collect()
        });
        words(line).all(|word| added_words.contains(&hash(word)))
    }

    /// The share of the removed copies of `line` that come back nowhere.
    pub fn lost(&self, line: &str) -> f32 {
        self.counts.get(line).map_or(0., |(removed, added)| (removed - added).max(0.) / removed.max(1.))
    }

    pub fn is_new(&self, line: &str) -> bool {
        let is_removed = |line| self.counts.get(line).map(|(removed, _)| *removed > 0.);
        // A line that has only gained a closing mark is the old one.
        is_removed(line) == Some(false)
            && line.strip_suffix([';', ',', ':']).and_then(is_removed) != Some(true)
    }
}
