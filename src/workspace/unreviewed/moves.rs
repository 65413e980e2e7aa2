//! Finds the moved files among deleted and new ones.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::entry::text_of;
use crate::text::Digest;
use crate::workspace::version::{Difference, Version};

/// With more pairs than this, only files with the same bytes count as moved.
const MOST_COMPARISONS: usize = 10_000;

/// As `find`, without the moves between a file and a folder of one name, which cannot be reverted in one step.
pub fn revertible(differences: &[Difference], is_free: impl Fn(&str) -> bool) -> HashMap<usize, usize> {
    let mut moves = find(differences, is_free);
    moves.retain(|to, from| {
        let [to, from] = [*to, *from].map(|at| Path::new(&differences[at].name));
        !to.starts_with(from) && !from.starts_with(to)
    });
    moves
}

/// For each new file that is a deleted one under another name, the indexes of the two: the new one first.
pub fn find(differences: &[Difference], is_free: impl Fn(&str) -> bool) -> HashMap<usize, usize> {
    let indexed = || differences.iter().enumerate();
    let mut gone: Vec<(usize, &Version)> = indexed()
        .filter(|(_, it)| it.after.is_none())
        .filter_map(|(at, it)| Some((at, it.before.as_ref()?)))
        .collect();
    let new = indexed().filter(|(_, it)| !gone.is_empty() && it.before.is_none() && is_free(&it.name));
    let mut new: Vec<(usize, &Version)> = new.filter_map(|(at, it)| Some((at, it.after.as_ref()?))).collect();
    let file_name = |at: usize| differences[at].name.rsplit('/').next();
    let digest = |version: &Version| version.bytes().filter(|bytes| !bytes.is_empty()).map(Digest::of);

    let (mut by_digest, mut moves) = (HashMap::<_, Vec<usize>>::default(), HashMap::default());
    gone.iter().for_each(|(at, version)| by_digest.entry(digest(version)).or_default().push(*at));
    for (to, version) in &new {
        let same =
            by_digest.get_mut(&digest(version)).filter(|same| !same.is_empty() && digest(version).is_some());
        if let Some(same) = same {
            let namesake = same.iter().take(100).position(|from| file_name(*from) == file_name(*to));
            moves.insert(*to, same.swap_remove(namesake.unwrap_or(0)));
        }
    }
    let taken: HashSet<usize> = moves.values().copied().collect();
    gone.retain(|(at, _)| !taken.contains(at));
    new.retain(|(at, _)| !moves.contains_key(at));
    if gone.len() * new.len() > MOST_COMPARISONS {
        return moves;
    }

    let mut gone: Vec<_> = gone.into_iter().map(|(at, version)| (at, lines_of(version))).collect();
    for (to, version) in new {
        let lines = lines_of(version);
        let percent =
            |old: &HashSet<&str>| 100 * old.intersection(&lines).count() / old.len().max(lines.len()).max(1);
        let best = gone.iter().map(|(_, old)| percent(old)).enumerate().max_by_key(|(_, percent)| *percent);
        if let Some((index, _)) = best.filter(|(_, percent)| *percent >= 50) {
            moves.insert(to, gone.swap_remove(index).0);
        }
    }
    moves
}

fn lines_of(version: &Version) -> HashSet<&str> {
    text_of(Some(version)).unwrap_or_default().lines().map(str::trim).filter(|line| line.len() > 2).collect()
}
