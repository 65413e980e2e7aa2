//! Takes git's own changes in submodules and nested repositories out of a scan, as its caller knows only the root's.

use std::collections::BTreeMap;
use std::path::Path;

use super::index::{Facts, Name};
use crate::workspace::git::repository::as_path;
use crate::workspace::git::{Cause, Moves};
use crate::workspace::version::Difference;

type Repositories = BTreeMap<Name, Facts>;

pub fn without_moves(
    root: &Path,
    earlier: &Repositories,
    now: &Repositories,
    found: Vec<Difference>,
) -> Vec<Difference> {
    let mut moves = BTreeMap::new();
    let edit = |difference: Difference| {
        let is_inside =
            |(top, _): &(&Name, _)| !top.is_empty() && difference.name.as_bytes().starts_with(top);
        let Some((top, facts)) = now.iter().rfind(is_inside) else { return Some(difference) };
        let moves = moves.entry(top).or_insert_with(|| {
            let earlier = earlier.get(top).and_then(|facts| facts.position.clone()).unwrap_or_default();
            Moves::between(&root.join(as_path(top)), &earlier, facts.position.as_ref()?)
        });
        let inner = Difference { name: difference.name[top.len()..].into(), ..difference.clone() };
        match moves.as_ref().map(|moves| moves.cause(&inner)) {
            Some(Cause::Git) => None,
            Some(Cause::EditAfterGit(before)) => Some(Difference { before, ..difference }),
            _ => Some(difference),
        }
    };
    found.into_iter().filter_map(edit).collect()
}
