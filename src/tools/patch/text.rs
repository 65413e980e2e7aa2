//! A file as whole lines, in which a hunk's lines can be found without reading it all again.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use memchr::memchr_iter;

use crate::text::lines;

/// Where each line occurs.
type Index<'a> = HashMap<&'a str, Vec<u32>, foldhash::fast::RandomState>;

/// The ways to compare lines, the strictest first.
const KEYS: [fn(&str) -> &str; 3] = [|line| line.trim_end_matches('\n'), str::trim_end, str::trim];

/// `text` with a final break, unless it is empty.
pub fn ended(text: Cow<'_, str>) -> Cow<'_, str> {
    if lacks_break(&text) { (text.into_owned() + "\n").into() } else { text }
}

pub fn lacks_break(text: &str) -> bool {
    !text.is_empty() && !text.ends_with('\n')
}

/// Every text here has LF endings and a final break. Lines count from 0.
pub struct Lines<'a> {
    pub text: &'a str,
    /// Where each line starts, and then the end.
    starts: Vec<u32>,
    /// One for each of `KEYS`. A patch whose numbers are right needs none.
    indexes: [OnceCell<Index<'a>>; 3],
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let ends = memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        Self { text, starts: std::iter::once(0).chain(ends).collect(), indexes: Default::default() }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn offset(&self, line: usize) -> usize {
        self.starts[line] as usize
    }

    pub fn has_at(&self, line: usize, part: &str) -> bool {
        line <= self.count() && self.text[self.offset(line)..].starts_with(part)
    }

    /// The lines where `part` starts: those before `line` going up, and the others going down.
    pub fn round<'s>(
        &'s self,
        line: usize,
        part: &'s str,
    ) -> (impl Iterator<Item = usize> + 's, impl Iterator<Item = usize> + 's) {
        let places = self.index(0);
        let rarest = lines::split(part)
            .map(|line| places.get(KEYS[0](line)).map_or(&[][..], Vec::as_slice))
            .enumerate()
            .min_by_key(|(_, places)| places.len());
        let (depth, places) = rarest.unwrap_or_default();
        let (before, after) = places.split_at(places.partition_point(|at| (*at as usize) < line + depth));
        let start = move |at: &u32| (*at as usize).checked_sub(depth).filter(|at| self.has_at(*at, part));
        (before.iter().rev().filter_map(start), after.iter().filter_map(start))
    }

    /// The first line from `from` on that is `heading`. Failing that, blanks at the end do not count, and then
    /// neither do those at the start.
    pub fn heading(&self, from: usize, heading: &str) -> Option<usize> {
        (0..KEYS.len()).find_map(|key| {
            let places = self.index(key).get(KEYS[key](heading))?;
            places.get(places.partition_point(|at| (*at as usize) < from)).map(|at| *at as usize)
        })
    }

    /// The line that git would name after the `@@` of a hunk at `line`: the last before it that starts with a name.
    pub fn function_above(&self, line: usize) -> Option<&'a str> {
        let starts_name = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '$';
        self.text[..self.offset(line)].lines().rev().find(|line| line.starts_with(starts_name))
    }

    fn index(&self, key: usize) -> &Index<'a> {
        self.indexes[key].get_or_init(|| {
            let mut index = Index::default();
            for (line, at) in lines::split(self.text).zip(0..) {
                index.entry(KEYS[key](line)).or_default().push(at);
            }
            index
        })
    }
}
