//! Notices lines that were pasted near themselves, so that nothing tells which of the two is the original.

use super::line_map::LineMap;

/// How far from a line its copy is looked for, and how many lines round the two are compared.
const REACH: usize = 512;
/// How many equal lines on each side are tried as a line's copy.
const TRIES: usize = 4;

pub struct Copies<'a> {
    map: &'a LineMap<'a>,
    /// The id and number of each line that the new text has gained, sorted.
    gained: Vec<(u32, usize)>,
}

impl<'a> Copies<'a> {
    pub fn new(map: &'a LineMap<'a>) -> Self {
        let lines = (0..map.new.len()).filter(|line| map.old_of(*line).is_none() && !map.new.is_blank(*line));
        let mut gained: Vec<_> = lines.map(|line| (map.new.ids[line], line)).collect();
        gained.sort_unstable();
        Self { map, gained }
    }

    /// Whether a gained line could as well be the old line that the new `line` is taken for.
    pub fn has_twin(&self, line: usize) -> bool {
        let (old, new) = (&self.map.old.ids, &self.map.new.ids);
        let Some(from) = self.map.old_of(line) else { return false };
        let (above, below) = self.gained.split_at(self.gained.partition_point(|it| *it < (new[line], line)));
        let twins = above.iter().rev().take(TRIES).chain(below.iter().take(TRIES));
        twins.filter(|(id, twin)| *id == new[line] && twin.abs_diff(line) <= REACH).any(|&(_, twin)| {
            // The two are in a run that stands twice in a row, or the twin has kept as much of its surroundings.
            let [shared, own, twins] = [
                agreement((new, line), (new, twin)),
                agreement((old, from), (new, line)),
                agreement((old, from), (new, twin)),
            ];
            shared.0 + shared.1 >= twin.abs_diff(line) || twins.0 >= own.0 && twins.1 >= own.1
        })
    }
}

/// How many lines are the same above two positions, and how many from them on.
fn agreement((a, in_a): (&[u32], usize), (b, in_b): (&[u32], usize)) -> (usize, usize) {
    let is_same = |(a, b): &(&u32, &u32)| a == b;
    let above = a[..in_a].iter().rev().zip(b[..in_b].iter().rev()).take(REACH).take_while(is_same).count();
    (above, a[in_a..].iter().zip(&b[in_b..]).take(REACH).take_while(is_same).count())
}
