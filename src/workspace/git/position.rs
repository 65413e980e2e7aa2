//! Where a repository stands: `HEAD`, its reflog, the stash, and a merge that has stopped.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::reflog;
use super::repository::Repository;
use crate::workspace::stamp::Stamp;

/// Older stashes are not looked at.
const MOST_STASHES: &str = "--max-count=16";

/// Where a stopped rebase keeps the work that it set aside.
const AUTOSTASHES: [&str; 2] = ["rebase-merge/autostash", "rebase-apply/autostash"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    /// A hash of the files that hold the fields below.
    refs: u32,
    /// A hash of the index's stamp, if there is a stash. `git stash apply` leaves no other trace.
    pub(super) index: u32,
    pub(super) head: Option<String>,
    pub(super) reflog: Vec<u32>,
    /// The newest comes first.
    pub(super) stashes: Vec<String>,
    /// The commit that a merge has stopped at.
    pub(super) merging: Option<String>,
    /// The commit that a rebase or a cherry-pick has stopped at.
    pub(super) picking: Option<String>,
    /// The tree that git's last merge wrote to the disk, with its conflict markers.
    pub(super) merged: Option<String>,
}

impl Position {
    /// `None` outside a repository. It starts no process if the refs are as they were at `earlier`.
    pub fn of(root: &Path, earlier: Option<&Position>) -> Option<Position> {
        let repository = Repository::around(root)?;
        let refs = hash_of_refs(&repository);
        let mut position = match earlier.filter(|earlier| earlier.refs == refs) {
            Some(earlier) => earlier.clone(),
            None => Self { refs, ..Self::read(&repository)? },
        };
        if !position.stashes.is_empty() {
            let mut hasher = Xxh3Default::new();
            Stamp::of(&repository.own.join("index")).hash(&mut hasher);
            position.index = hasher.finish() as u32;
        }
        Some(position)
    }

    fn read(repository: &Repository) -> Option<Self> {
        let names =
            "HEAD\nrefs/stash\nMERGE_HEAD\nREBASE_HEAD\nCHERRY_PICK_HEAD\nAUTO_MERGE\nMERGE_AUTOSTASH\n";
        let output =
            repository.run_with_input(&["cat-file", "--batch-check=%(objectname)"], names.as_bytes())?;
        let output = String::from_utf8_lossy(&output);
        let mut ids = output.lines().map(|line| (!line.contains(' ')).then(|| line.to_owned()));
        let [head, stash, merging, rebasing, picking, merged, set_aside] =
            std::array::from_fn(|_| ids.next().flatten());
        let stashes: Option<Vec<_>> = stash.map(|newest| {
            let listed =
                repository.run_for_text(&["rev-list", "--walk-reflogs", MOST_STASHES, "refs/stash", "--"]);
            listed.filter(|listed| !listed.is_empty()).unwrap_or(newest).lines().map(String::from).collect()
        });
        let read = |name: &str| fs::read_to_string(repository.own.join(name)).ok();
        let set_aside = set_aside.or_else(|| AUTOSTASHES.into_iter().find_map(read));
        // `git merge --squash` names its commit only in the message that it prepares.
        let squashed =
            || read("SQUASH_MSG")?.lines().find_map(|line| line.strip_prefix("commit ")).map(leading_id);
        // Git leaves `REBASE_HEAD` behind when a rebase ends.
        let is_rebasing =
            ["rebase-merge", "rebase-apply"].iter().any(|name| repository.own.join(name).exists());
        Some(Self {
            head,
            reflog: reflog::mark(&reflog::newest(repository, reflog::MARK_LEN)),
            stashes: set_aside
                .as_deref()
                .map(leading_id)
                .into_iter()
                .chain(stashes.unwrap_or_default())
                .collect(),
            merging: merging.or_else(squashed),
            picking: picking.or(rebasing.filter(|_| is_rebasing)),
            merged,
            ..Self::default()
        })
    }
}

/// Only an object's id is passed on to git.
fn leading_id(text: &str) -> String {
    text.chars().take_while(char::is_ascii_hexdigit).collect()
}

/// Small files count by their text, since two writes in one tick of the clock can leave the same stamp.
fn hash_of_refs(Repository { own, common, .. }: &Repository) -> u32 {
    let mut hasher = Xxh3Default::new();
    let head = fs::read_to_string(own.join("HEAD")).unwrap_or_default();
    (own, &head).hash(&mut hasher);
    let branch = head.trim_end().strip_prefix("ref: ");
    let own_files = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "AUTO_MERGE", "reftable/tables.list"];
    let common_files = ["refs/stash", "reftable/tables.list"].into_iter().chain(branch);
    for path in
        own_files.map(|name| own.join(name)).into_iter().chain(common_files.map(|name| common.join(name)))
    {
        fs::read(path).ok().hash(&mut hasher);
    }
    for path in [
        own.join("logs/HEAD"),
        own.join("SQUASH_MSG"),
        common.join("logs/refs/stash"),
        common.join("packed-refs"),
    ] {
        Stamp::of(&path).hash(&mut hasher);
    }
    hasher.finish() as u32
}
