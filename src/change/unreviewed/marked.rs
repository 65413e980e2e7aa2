//! The marked text, and what agents' edits and a person's verdicts do to it.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::runs::{MARGIN, changed_lines};
use crate::change::rebase::rebase;
use crate::text::words::is_word_char;
use crate::text::{Edits, diff, endings, lines};

/// Whether a change is known to be an agent's. The later ones are weaker.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    Sure,
    /// It is sure once the shell command with this id turns out to have run.
    Awaiting(String),
    Unsure,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// Hunks with the same id are one change to the reviewer. An agent's edit to a hunk gives it a new one.
    pub id: u64,
    pub conversation: String,
    pub certainty: Certainty,
}

impl Origin {
    pub fn new(conversation: &str, certainty: Certainty) -> Self {
        Self { id: fastrand::u64(..), conversation: conversation.into(), certainty }
    }

    pub fn is_sure(&self) -> bool {
        self.certainty == Certainty::Sure
    }

    /// The origin of this change joined with the `earlier` ones.
    pub fn after<'a>(&'a self, earlier: impl IntoIterator<Item = &'a Origin>) -> Self {
        let certainties = earlier.into_iter().map(|origin| &origin.certainty);
        Self::new(&self.conversation, certainties.fold(&self.certainty, Ord::max).clone())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hunk {
    /// The agent's lines, counted from 0. It is empty where the agent has only removed lines.
    pub lines: Range<usize>,
    /// The lines that the person had there.
    pub old: String,
    pub origin: Origin,
}

impl Hunk {
    fn shifted(&self, shift: isize) -> Self {
        Self { lines: shifted(&self.lines, shift), ..self.clone() }
    }

    /// Whether the two share a line, or one lies strictly inside the other.
    pub(super) fn overlaps(&self, lines: &Range<usize>) -> bool {
        self.lines.start < lines.end && lines.start < self.lines.end
    }

    pub(super) fn touches(&self, lines: &Range<usize>) -> bool {
        self.lines.start <= lines.end && lines.start <= self.lines.end
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MarkedText {
    pub text: Arc<String>,
    /// They are in order, and do not overlap.
    pub hunks: Vec<Hunk>,
}

/// The lines in `range`, with the old lines of `hunks` in place of the agents'.
pub fn old_text<'a>(
    lines: &[&str],
    range: Range<usize>,
    hunks: impl IntoIterator<Item = &'a Hunk>,
) -> String {
    let (mut text, mut at) = (String::new(), range.start);
    for hunk in hunks {
        text.extend(lines[at..hunk.lines.start].iter().copied().chain([hunk.old.as_str()]));
        at = hunk.lines.end;
    }
    text + &lines[at..range.end].concat()
}

/// The hunks that turn `old` into `lines[range]`. Those with no word between them are one change.
fn hunks_between(old: &str, lines: &[&str], range: Range<usize>, origin: &Origin) -> Vec<Hunk> {
    let old_lines: Vec<&str> = lines::split(old).collect();
    let mut hunks: Vec<Hunk> = Vec::new();
    for (from, to) in changed_lines(&old_lines, &lines[range.clone()]) {
        let to = range.start + to.start..range.start + to.end;
        let near = hunks.last().filter(|last| is_filler(&lines[last.lines.end..to.start]));
        let origin = near.map_or_else(|| origin.after([]), |last| last.origin.clone());
        hunks.push(Hunk { lines: to, old: old_lines[from].concat(), origin });
    }
    hunks
}

fn reversal<'a>(lines: &[&str], hunks: impl IntoIterator<Item = &'a Hunk>) -> Edits {
    let (mut bytes, mut edits) = (diff::byte_ranges(lines, 0), Edits::default());
    hunks.into_iter().for_each(|hunk| edits.push_joined(bytes(hunk.lines.clone()), &hunk.old));
    edits
}

fn lacks_break(text: &str) -> bool {
    !text.is_empty() && !text.ends_with('\n')
}

fn is_filler(lines: &[&str]) -> bool {
    lines.len() <= 2 && !lines.iter().any(|line| line.contains(is_word_char))
}

impl MarkedText {
    pub fn plain(text: impl Into<Arc<String>>) -> Self {
        Self { text: text.into(), hunks: Vec::new() }
    }

    pub fn lines(&self) -> Vec<&str> {
        lines::split(&self.text).collect()
    }

    /// The edits that take back the hunks which `is_wanted` picks.
    pub fn reversal(&self, is_wanted: impl Fn(&Origin) -> bool) -> Edits {
        reversal(&self.lines(), self.hunks.iter().filter(|hunk| is_wanted(&hunk.origin)))
    }

    /// The text with none of the agents' changes.
    pub fn base(&self) -> String {
        self.reversal(|_| true).apply(&self.text)
    }

    /// The same marks, after an agent has changed the text to `text`.
    pub fn edited(&self, text: Arc<String>, origin: &Origin) -> Self {
        let (old, window) = (&*self.text, self.lines_near_change(&text));
        let start = lines::offset_of(old, window.start);
        let tail = old.len() - start - lines::offset_of(&old[start..], window.len());
        if start + tail == 0 {
            return self.edited_whole(text, origin);
        }
        let (before, rest) =
            self.hunks.split_at(self.hunks.partition_point(|it| it.lines.end < window.start));
        let (within, after) = rest.split_at(rest.partition_point(|it| it.lines.start <= window.end));
        let moved = |hunks: &[Hunk], shift| Vec::from_iter(hunks.iter().map(|hunk| hunk.shifted(shift)));
        let part = |whole: &str| Arc::new(whole[start..whole.len() - tail].to_string());
        let earlier = Self { text: part(old), hunks: moved(within, -(window.start as isize)) };
        let later = earlier.edited_whole(part(&text), origin);
        let growth = lines::count(&later.text) as isize - lines::count(&earlier.text) as isize;
        let hunks = [before, &moved(&later.hunks, window.start as isize), &moved(after, growth)].concat();
        Self { text, hunks }
    }

    /// The lines that a change to `text` can bear on. No hunk lies across their edges.
    fn lines_near_change(&self, text: &str) -> Range<usize> {
        let (head, tail) = diff::common_lines(&self.text, text);
        let first = lines::count_breaks(&self.text[..head]);
        let last = first + lines::count(&self.text[head..self.text.len() - tail]);
        let mut window = first.saturating_sub(MARGIN)..last + MARGIN;
        for hunk in self.hunks.iter().chain(self.hunks.iter().rev()) {
            if hunk.touches(&window) {
                window = window.start.min(hunk.lines.start)..window.end.max(hunk.lines.end);
            }
        }
        window
    }

    fn edited_whole(&self, text: Arc<String>, origin: &Origin) -> Self {
        let (from, to): (_, Vec<&str>) = (self.lines(), lines::split(&text).collect());
        let mut runs = changed_lines(&from, &to).into_iter().peekable();
        let (mut earlier, mut hunks, mut shift) = (self.hunks.iter().peekable(), Vec::<Hunk>::new(), 0);
        let joins = |hunk: &Hunk, range: &Range<usize>| {
            let is_alike = hunk.lines.is_empty()
                || lacks_break(&hunk.old)
                || (&hunk.origin.conversation, &hunk.origin.certainty)
                    == (&origin.conversation, &origin.certainty);
            hunk.overlaps(range) || is_alike && hunk.touches(range)
        };
        let mut last_new: Option<Origin> = None;
        while let Some((mut range, mut last_run)) = runs.next().map(|run| (run.0.clone(), run)) {
            while let Some(hunk) =
                earlier.next_if(|hunk| hunk.lines.end <= range.start && !joins(hunk, &range))
            {
                hunks.push(hunk.shifted(shift));
            }
            let mut joined = Vec::new();
            loop {
                if let Some(hunk) = earlier.next_if(|hunk| joins(hunk, &range)) {
                    range = range.start.min(hunk.lines.start)..range.end.max(hunk.lines.end);
                    joined.push(hunk);
                } else if let Some(run) = runs.next_if(|(from, _)| from.start <= range.end) {
                    range.end = range.end.max(run.0.end);
                    last_run = run;
                } else {
                    break;
                }
            }
            let start = range.start.wrapping_add_signed(shift);
            shift = last_run.1.end as isize - last_run.0.end as isize;
            let old = old_text(&from, range.clone(), joined.iter().copied());
            let origin = origin.after(joined.iter().map(|hunk| &hunk.origin));
            let mut new = hunks_between(&old, &to, start..range.end.wrapping_add_signed(shift), &origin);
            if let Some((last, first)) = hunks.last().zip(new.first())
                && last_new.as_ref() == Some(&last.origin)
                && last.origin.certainty == first.origin.certainty
                && is_filler(&to[last.lines.end..first.lines.start])
            {
                let id = first.origin.id;
                new.iter_mut()
                    .filter(|hunk| hunk.origin.id == id)
                    .for_each(|hunk| hunk.origin = last.origin.clone());
            }
            last_new = new.last().map(|hunk| hunk.origin.clone());
            hunks.append(&mut new);
        }
        hunks.extend(earlier.map(|hunk| hunk.shifted(shift)));
        Self::tidy(&text, &to, hunks)
    }

    /// Mends the joints that a missing last line break leaves, and drops hunks that change nothing.
    pub(super) fn tidy(text: &Arc<String>, lines: &[&str], mut hunks: Vec<Hunk>) -> Self {
        let trailing = hunks.partition_point(|hunk| hunk.lines.start < lines.len());
        if lacks_break(text) && trailing < hunks.len() {
            let removed = hunks.split_off(trailing);
            if hunks.last().is_none_or(|hunk| hunk.lines.end < lines.len()) {
                let (last, origin) = (lines.len() - 1, removed[0].origin.clone());
                hunks.push(Hunk { lines: last..lines.len(), old: lines[last].into(), origin });
            }
            let last = hunks.last_mut().expect("one was just made sure of");
            for hunk in removed {
                last.old += if lacks_break(&last.old) { endings::usual(text) } else { "" };
                last.old += &hunk.old;
                last.origin.certainty = hunk.origin.certainty.max(last.origin.certainty.clone());
            }
        }
        // Only the old text's last line may lack its break. `end` is where that text ends, until a hunk has passed it.
        let mut end = Some(lines.len());
        for hunk in hunks.iter_mut().rev() {
            let is_last = end == Some(hunk.lines.end);
            if lacks_break(&hunk.old) && !is_last {
                hunk.old += endings::usual(text);
            }
            end = (is_last && hunk.old.is_empty()).then_some(hunk.lines.start);
        }
        hunks.retain(|hunk| !lines::split(&hunk.old).eq(lines[hunk.lines.clone()].iter().copied()));
        let reversal = reversal(lines, &hunks);
        // One hunk that is left changes something, but several may cancel out.
        if hunks.len() > 1 && reversal.result_len(text.len()) == text.len() && reversal.apply(text) == **text
        {
            hunks.clear();
        }
        Self { text: text.clone(), hunks }
    }

    /// Takes the marks off what the person has seen of `shown` and `is_wanted` picks. Of a hunk that an agent
    /// has edited since, only the new part stays.
    pub fn keep(&mut self, shown: &Self, is_wanted: impl Fn(&Origin) -> bool) {
        let ids =
            |marked: &Self| marked.hunks.iter().map(|hunk| hunk.origin.id).collect::<foldhash::HashSet<_>>();
        let (seen, present) = (ids(shown), ids(self));
        self.hunks.retain(|hunk| !(seen.contains(&hunk.origin.id) && is_wanted(&hunk.origin)));
        let Some(newer) = self.hunks.iter().find(|hunk| !seen.contains(&hunk.origin.id)) else { return };
        let reversal = shown.reversal(|origin| is_wanted(origin) && !present.contains(&origin.id));
        let (without, base) = (reversal.apply(&shown.text), self.base());
        let Ok(kept) = rebase(&without, &reversal.inverse(&shown.text), &base) else { return };
        if kept.edits.is_empty() {
            return;
        }
        let lines = self.lines();
        let mut hunks = hunks_between(&kept.edits.apply(&base), &lines, 0..lines.len(), &newer.origin);
        for hunk in &mut hunks {
            let near = self.hunks.iter().filter(|earlier| earlier.touches(&hunk.lines));
            if let Some(earlier) = near.max_by_key(|earlier| &earlier.origin.certainty) {
                hunk.origin = earlier.origin.clone();
            }
        }
        self.hunks = hunks;
    }

    /// The person turns out to have made this text out of `before`. A hunk that is just their change loses its
    /// mark, and one that has some of it may be theirs.
    pub fn disown(&mut self, before: &str) {
        let (from, text): (Vec<&str>, _) = (lines::split(before).collect(), self.text.clone());
        for (old, new) in changed_lines(&from, &Vec::from_iter(lines::split(&text))) {
            let old = from[old].concat();
            self.hunks.retain(|hunk| hunk.lines != new || hunk.old != old);
            for hunk in self.hunks.iter_mut().filter(|hunk| hunk.overlaps(&new) && !new.is_empty()) {
                hunk.origin.certainty = Certainty::Unsure;
            }
        }
    }

    /// Adds those hunks of `other`, which has the same text, that meet none here. Returns whether there were any.
    pub fn add(&mut self, other: Self) -> bool {
        let mut new = other.hunks;
        new.retain(|hunk| !self.hunks.iter().any(|own| own.overlaps(&hunk.lines) || own.lines == hunk.lines));
        let has_any = !new.is_empty();
        self.hunks.append(&mut new);
        self.hunks.sort_by_key(|hunk| (hunk.lines.start, hunk.lines.end));
        has_any
    }
}

pub(super) fn shifted(range: &Range<usize>, shift: isize) -> Range<usize> {
    range.start.wrapping_add_signed(shift)..range.end.wrapping_add_signed(shift)
}
