//! The commits that `HEAD` went through, and why.

use xxhash_rust::xxh3::xxh3_64;

use super::repository::Repository;

/// This many of the newest entries mark a place in the reflog.
pub const MARK_LEN: usize = 8;

pub struct Entry {
    pub commit: String,
    pub kind: Kind,
    hash: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// `git commit`, with or without `--amend`.
    Commit,
    /// Another commit of somebody's own work: a resolved conflict, an applied patch or a revert.
    Authored,
    /// The commit that ends a stopped merge.
    Merged,
    Checkout,
    /// A reset, which may or may not have touched the files.
    Reset,
    /// A merge, pull, rebase or cherry-pick.
    Combine,
    /// `HEAD` moved, and the reflog does not say why.
    Unknown,
}

impl Kind {
    pub fn is_commit(self) -> bool {
        matches!(self, Self::Commit | Self::Authored | Self::Merged)
    }

    fn of(message: &str) -> Self {
        let action = message.split(':').next().unwrap_or_default();
        match action.split(' ').next().unwrap_or_default() {
            "commit" if action.ends_with("(merge)") => Self::Merged,
            "commit" if action.ends_with("(cherry-pick)") => Self::Authored,
            "commit" => Self::Commit,
            "am" | "revert" => Self::Authored,
            "rebase" | "pull" if action.ends_with("(continue)") => Self::Authored,
            // A new worktree starts with an entry that has no message.
            "checkout" | "clone" | "" => Self::Checkout,
            "reset" => Self::Reset,
            "merge" | "pull" | "rebase" | "cherry-pick" | "initial" => Self::Combine,
            _ => Self::Unknown,
        }
    }
}

/// The newest entries, newest first.
pub fn newest(repository: &Repository, count: usize) -> Vec<Entry> {
    let count = format!("--max-count={count}");
    let arguments =
        ["log", "--walk-reflogs", &count, "--date=raw", "--format=%H%x09%gd%x09%gs", "HEAD", "--"];
    let entry = |line: &str| {
        let mut parts = line.splitn(3, '\t');
        Some(Entry {
            commit: parts.next()?.into(),
            kind: Kind::of(parts.nth(1)?),
            hash: xxh3_64(line.as_bytes()),
        })
    };
    repository.run_for_text(&arguments).unwrap_or_default().lines().filter_map(entry).collect()
}

pub fn mark(entries: &[Entry]) -> Vec<u32> {
    entries.iter().take(MARK_LEN).map(|entry| entry.hash as u32).collect()
}

/// The entries after the place `earlier` and up to the place `now`, oldest first.
pub fn between(repository: &Repository, earlier: &[u32], now: &[u32]) -> Option<Vec<Entry>> {
    [64, 4096].into_iter().find_map(|count| {
        let mut entries = newest(repository, count);
        // A short mark stands for the reflog's start, which a listing that was cut does not reach.
        let last = if entries.len() < count { entries.len() } else { count - MARK_LEN };
        let start = (0..=last).find(|&index| mark(&entries[index..]) == now)?;
        let end = (start..=last).find(|&index| mark(&entries[index..]) == earlier)?;
        Some(entries.drain(start..end).rev().collect())
    })
}
