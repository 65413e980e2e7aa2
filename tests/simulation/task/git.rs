//! Commits, stashes and branch switches, by the person or in an agent's command.

use std::collections::BTreeSet;

use super::{NAMES, Task};
use crate::oracle::Checked;
use crate::oracle::authorship::{Tree, difference, in_file};
use crate::oracle::files::{Change, Effect, Name};
use crate::runner::Simulation;

const BRANCHES: [&str; 2] = ["one", "two"];

#[derive(Default)]
pub struct Repository {
    branch: usize,
    heads: [Tree; 2],
    /// The files in which each branch's last commit had unreviewed changes.
    marked_in_heads: [BTreeSet<Name>; 2],
    /// The unreviewed changes that agents have committed to the other branch.
    on_other_branch: Change,
    stash: Option<Stash>,
}

struct Stash {
    /// The actors leave these files alone, so that it pops cleanly.
    names: BTreeSet<Name>,
    /// The disk just after it was made.
    left: Tree,
    unreviewed: Change,
}

impl Task {
    fn commit_all(&mut self) {
        self.project.git("add --all").succeeds();
        self.project.git("commit --quiet --allow-empty --message=Work").succeeds();
        let repository = self.repository.get_or_insert_default();
        repository.heads[repository.branch] = self.record.on_disk();
    }

    /// The branches differ in one file.
    pub(super) fn start_repository(&mut self) {
        // The server finds only the programs that are put here.
        let folders = std::env::var_os("PATH").unwrap();
        let git = std::env::split_paths(&folders).map(|folder| folder.join("git")).find(|git| git.is_file());
        let bin = self.project.home.join("bin");
        std::fs::create_dir(&bin)
            .and_then(|()| std::os::unix::fs::symlink(git.unwrap(), bin.join("git")))
            .unwrap();
        self.project.git("init --quiet").succeeds();
        self.project.git("checkout --quiet -b one").succeeds();
        self.commit_all();
        self.project.git("checkout --quiet -b two").succeeds();
        self.repository.as_mut().unwrap().branch = 1;
        let name = self.pick_file().unwrap();
        let change = self.new_change(name, &self.record.truth[name].clone(), 's', &Change::new());
        self.log(format!("branch two has {change:?}, which branch one lacks"));
        self.write(&change);
        self.commit_all();
    }

    pub(super) fn is_stashed(&self, name: Name) -> bool {
        self.repository.iter().flat_map(|it| &it.stash).any(|stash| stash.names.contains(name))
    }

    pub(super) fn has_shelved_changes(&self) -> bool {
        self.repository.iter().any(|it| it.stash.is_some() || !it.on_other_branch.is_empty())
    }

    /// Has the person or an agent do `work`, and tells it which. No one could tell the two apart during a command.
    fn use_git(&mut self, what: &str, work: impl FnOnce(&mut Self, Option<usize>) -> Checked) -> Checked {
        if self.repository.is_none() || self.is_command_running() {
            return Ok(());
        }
        // With the hooks off, an agent's commit looks like the person's.
        let agent = self.pick_idle_agent().filter(|_| self.mode != "off" && self.random.bool());
        agent.into_iter().try_for_each(|agent| self.begin_command_of(agent))?;
        self.log(format!("{} {what}", if agent.is_some() { "that command" } else { "the person" }));
        self.settle()?;
        work(self, agent)?;
        self.count(&format!("git: {what}"));
        agent.into_iter().try_for_each(|agent| self.end_command_of(agent))
    }

    pub(super) fn commit(&mut self) -> Checked {
        if self.repository.iter().any(|it| it.stash.is_some()) {
            return Ok(());
        }
        self.use_git("commits", |task, agent| {
            task.edit_beside_git(agent);
            let repository = task.repository.as_ref().unwrap();
            let committed = difference(&repository.heads[repository.branch], &task.record.on_disk());
            task.commit_all();
            if agent.is_none() {
                task.keep_committed(&committed)?;
            }
            let repository = task.repository.as_mut().unwrap();
            repository.marked_in_heads[repository.branch] =
                task.record.unreviewed.iter().map(|(name, _)| *name).collect();
            Ok(())
        })
    }

    /// One command may both edit and run git.
    fn edit_beside_git(&mut self, agent: Option<usize>) {
        if let Some(agent) = agent.filter(|_| self.random.bool()) {
            let change = self.agents_change(true);
            self.write_as_command(agent, &change);
        }
    }

    /// What an agent had committed already is in the person's commit or not, as one looks at it.
    fn keep_committed(&mut self, committed: &Change) -> Checked {
        let listing = self.listing()?;
        self.record.unreviewed.retain(|effect| !committed.contains(effect) && listing.has(effect));
        self.record.moved.retain(|name, _| listing.moved.contains_key(name));
        Ok(())
    }

    /// Whether git may change files, with no unsaved text or unreviewed move to get in the way.
    fn is_at_rest(&self) -> Checked<bool> {
        let modified: Checked<Vec<bool>> =
            self.open_names().iter().map(|name| self.is_modified(name)).collect();
        Ok(self.record.moved.is_empty() && self.record.unsaved.is_empty() && !modified?.contains(&true))
    }

    /// Whether going to `tree` would keep an unreviewed removal in a changed file, as that lacks the lines too.
    /// Nothing tells whether the removal has come along, or whether the revert of one has been undone.
    fn blurs_removal(&self, tree: &Tree) -> bool {
        let is_back = |(name, effect): &(Name, Effect)| {
            self.record.truth.get(name).is_some_and(|items| !effect.holds_in(items))
        };
        let reverted = self.reverted.iter().flat_map(|effect| NAMES.map(|name| (name, *effect)));
        self.record.unreviewed.iter().copied().chain(reverted.filter(is_back)).any(|(name, effect)| {
            let items = tree.get(name);
            items != self.record.truth.get(name)
                && !effect.adds
                && items.is_none_or(|items| effect.holds_in(items))
        })
    }

    /// Returns what git has changed on disk.
    fn change_by_git(&mut self, arguments: &str) -> Checked<Change> {
        self.project.git(arguments);
        let disk = self.read_disk()?;
        let made = difference(&std::mem::replace(&mut self.record.truth, disk), &self.record.truth);
        self.note(format!("git makes {made:?}"));
        Ok(made)
    }

    pub(super) fn stash_or_pop(&mut self) -> Checked {
        let Some(repository) = self.repository.as_ref().filter(|_| self.is_at_rest().unwrap_or(false)) else {
            return Ok(());
        };
        let Some(stash) = &repository.stash else {
            // A stash that takes part of a change leaves the rest with no mark until it is popped.
            let dirty = difference(&repository.heads[repository.branch], &self.record.truth);
            if self.blurs_removal(&repository.heads[repository.branch])
                || dirty.iter().any(|(name, _)| repository.marked_in_heads[repository.branch].contains(name))
            {
                return Ok(());
            }
            return self.use_git("stashes", |task, _| {
                let made = task.change_by_git("stash --include-untracked")?;
                let names: BTreeSet<Name> = made.iter().map(|(name, _)| *name).collect();
                let unreviewed: Change =
                    names.iter().flat_map(|name| in_file(&task.record.unreviewed, name)).collect();
                task.record.unreviewed = &task.record.unreviewed - &unreviewed;
                let stash =
                    (!made.is_empty()).then(|| Stash { names, left: task.record.truth.clone(), unreviewed });
                task.repository.as_mut().unwrap().stash = stash;
                Ok(())
            });
        };
        if stash.names.iter().any(|name| stash.left.get(name) != self.record.truth.get(name)) {
            return Ok(());
        }
        self.use_git("pops the stash", |task, _| {
            task.change_by_git("stash pop")?;
            task.record.unreviewed.extend(task.repository.as_mut().unwrap().stash.take().unwrap().unreviewed);
            Ok(())
        })
    }

    pub(super) fn switch_branch(&mut self) -> Checked {
        let is_unfit = |it: &Repository| {
            // Git brings back a deleted file without a word, which is no mere switch.
            let has_deletion = it.heads[it.branch].keys().any(|name| !self.record.truth.contains_key(name));
            it.stash.is_some() || has_deletion || self.blurs_removal(&it.heads[1 - it.branch])
        };
        if !self.is_at_rest()? || self.repository.iter().any(is_unfit) {
            return Ok(());
        }
        self.use_git("switches branches", |task, agent| {
            let other = 1 - task.repository.as_ref().unwrap().branch;
            // Git refuses where a file that differs between the branches has uncommitted changes.
            let made = task.change_by_git(&format!("checkout --quiet {}", BRANCHES[other]))?;
            if task.project.git("symbolic-ref --short HEAD").succeeds().trim() != BRANCHES[other] {
                return Ok(());
            }
            let left: Change =
                made.iter().flat_map(|(name, _)| in_file(&task.record.unreviewed, name)).collect();
            let repository = task.repository.as_mut().unwrap();
            task.record.unreviewed = &task.record.unreviewed - &left;
            task.record.unreviewed.extend(std::mem::replace(&mut repository.on_other_branch, left));
            repository.branch = other;
            task.edit_beside_git(agent);
            Ok(())
        })
    }
}
