//! Turns a verdict on unreviewed changes into edits, and what became of those into the store's new state.

use std::collections::BTreeSet;

use super::authorship::{Authorship, paths_to_read};
use super::context::Context;
use super::loader::{Loader, Purpose};
use super::plan::{Plan, Work};
use super::report::{Ending, FileState, Note, Report};
use super::reverting::{edit_to, finish};
use super::snapshot::FileEdit;
use super::unreviewed::open_store;
use crate::change::{Action, FileChange};
use crate::failure::{Failure, Result};
use crate::review::{Comment, Feedback, Taken};
use crate::text::{BOM, diff};
use crate::workspace::unreviewed::{Author, Entry, Reaction, Store, return_of, text_of};
use crate::workspace::version::Version;

const MOST_FAILURES: usize = 10;

/// What is to become of one file.
struct Decided {
    /// The changes that the person has seen and decided.
    shown: Entry,
    /// Those of them that do not stay as they are.
    refused: Entry,
    /// The person has typed a text of their own.
    is_rewritten: bool,
    wanted: Option<(String, Version)>,
    has_edit: bool,
}

impl Decided {
    fn reverted(shown: Entry) -> Self {
        let wanted = shown.old_name().map(String::from).zip(shown.base());
        Self { refused: shown.clone(), shown, is_rewritten: false, wanted, has_edit: false }
    }

    /// `taken` is what the reviewer has left of the file's change.
    fn new(shown: Entry, change: &std::sync::Arc<FileChange>, taken: Taken) -> Self {
        let is_changed = taken != Taken::Whole && shown.has_lines();
        let Some(left) = change.as_taken(taken) else { return Self::reverted(shown) };
        if !is_changed {
            return Self { refused: shown.clone().only(|_| false), ..Self::reverted(shown) };
        }
        let text = [if left.has_bom { BOM } else { "" }, &left.new_text()].concat();
        let wanted = Version::of_bytes(text, shown.mode.or(shown.base().and_then(|base| base.mode)));
        let kept: Vec<u64> =
            shown.clone().surviving_in(Some(&wanted)).origins().map(|origin| origin.id).collect();
        let refused = shown.clone().only(|origin| !kept.contains(&origin.id));
        let is_rewritten = refused.base().is_none_or(|base| base.content != wanted.content);
        Self { wanted: Some((shown.name.clone(), wanted)), shown, refused, is_rewritten, has_edit: false }
    }

    fn wanted(&self) -> Option<(&str, &Version)> {
        self.wanted.as_ref().map(|(name, version)| (name.as_str(), version))
    }

    fn is_kept(&self) -> bool {
        self.refused.is_empty() && !self.is_rewritten
    }

    /// Tells each author. Call it while `store` still has the changes.
    fn tell_authors(&self, store: &mut Store, is_saved: bool) {
        let authors = if self.refused.is_empty() { &self.shown } else { &self.refused };
        for to in BTreeSet::from_iter(authors.origins().map(|origin| &origin.conversation)) {
            store.tell(to, self.feedback(store, to, is_saved));
        }
    }

    /// A revert is shown with the changes of the conversation `to` alone, and without what only a buffer has.
    fn diff(&self, store: &Store, to: &str) -> Option<String> {
        let (name, now) = (&self.shown.name, self.shown.now());
        let (old, new) = text_of(now.as_ref()).zip(text_of(self.wanted().map(|(_, version)| version)))?;
        if self.is_rewritten {
            return store.diff_for_model(name, old, &diff::between(old, new));
        }
        let (ids, stored) =
            (BTreeSet::from_iter(self.refused.origins().map(|origin| origin.id)), store.entry(name)?);
        let marked = stored.marked()?;
        // The lines round its own changes are shown as they are once the others' are reverted too.
        let [old, new] = [false, true].map(|takes_own| {
            let back = marked
                .reversal(|origin| ids.contains(&origin.id) && (takes_own || origin.conversation != to));
            back.apply(&marked.text)
        });
        store.diff_for_model(name, &old, &diff::between(&old, &new))
    }

    /// How many of the refused changes are just taken back, and not rewritten.
    fn count_reverted(&self) -> usize {
        if !self.is_rewritten {
            return self.refused.changes().len().max(1);
        }
        let wanted = text_of(self.wanted().map(|(_, version)| version));
        let Some((marked, wanted)) = self.refused.marked().zip(wanted) else { return 0 };
        let made = diff::between(&marked.text, wanted);
        let made = foldhash::HashSet::from_iter(made.iter().map(|edit| (edit.range, edit.text)));
        let back = marked.reversal(|_| true);
        back.iter()
            .filter(|edit| made.contains(&(edit.range.clone(), edit.text)))
            .count()
            .min(self.refused.changes().len())
    }

    fn feedback(&self, store: &Store, to: &str, is_saved: bool) -> Reaction {
        let (name, now, diff) = (self.shown.name.clone(), self.shown.now(), self.diff(store, to));
        let outcome = match &self.wanted {
            None => Some("It is deleted.".into()),
            Some((old_name, _)) if *old_name != name => Some(return_of(Some(old_name))),
            _ => now.is_none().then(|| return_of(None)),
        };
        if self.is_rewritten {
            Reaction::Rewrote { name, diff }
        } else {
            Reaction::Reverted { name, outcome, diff, is_saved }
        }
    }
}

/// It holds the store's lock from the verdict until the edits are made.
pub struct Deciding {
    authorship: Authorship,
    decided: Vec<Decided>,
    /// Why files stay as they are.
    failures: Vec<Failure>,
    doubts: Option<String>,
    is_everything: bool,
}

impl Deciding {
    /// Returns the edits to commit too. With no `taken`, all is reverted that is sure to be an agent's, or that was
    /// picked by itself. It blocks.
    pub fn begin(context: &Context, plan: &Plan, taken: Option<Vec<Taken>>) -> Result<(Self, Vec<FileEdit>)> {
        let Work::Unreviewed { unreviewed, selection } = &plan.request.work else {
            unreachable!("the caller has checked")
        };
        let (is_one_change, is_everything) = (selection.is_one_change(), selection.path.is_none());
        let (roots, entries) = (&plan.request.roots, unreviewed.entries.iter().cloned());
        let (root, store) = (&roots[0], open_store(&roots[0])?);
        let doubts = unreviewed.doubts().filter(|_| taken.is_none() && !is_one_change);
        let mut decided: Vec<Decided> = match taken {
            Some(taken) => {
                let files = entries.zip(&plan.proposal.changes).zip(taken);
                files.map(|((entry, change), taken)| Decided::new(entry, change, taken)).collect()
            }
            None => {
                let sure = entries.map(|entry| if is_one_change { entry } else { only_sure(entry) });
                sure.filter(|entry| !entry.is_empty()).map(Decided::reverted).collect()
            }
        };
        let (loader, mut files, mut failures) =
            (Loader::new(context, roots, Purpose::Writing), Vec::new(), Vec::new());
        decided.retain_mut(|decided| {
            let edit = match decided.is_kept() {
                true => Ok(None),
                false => {
                    edit_to(&loader, root, &decided.shown, decided.wanted(), plan.request.policy.needs_disk)
                }
            };
            decided.has_edit = matches!(edit, Ok(Some(_)));
            edit.map(|edit| files.extend(edit)).map_err(|failure| failures.push(failure)).is_ok()
        });
        let without_edit = decided.iter().filter(|decided| !decided.has_edit && !decided.is_kept());
        let paths = paths_to_read(&files)
            .into_iter()
            .chain(without_edit.map(|it| store.path_of(&it.shown.name)))
            .collect();
        let authorship = Authorship::new(store, Author::Accepted, paths);
        Ok((Self { authorship, decided, failures, doubts, is_everything }, files))
    }

    /// Brings the store and `report` in line with what the commit did. It blocks.
    pub fn end(mut self, report: &mut Report, feedback: Feedback) {
        let (store, mut reverted_entries) = (&mut self.authorship.store, Vec::new());
        let (mut kept, mut reverted, mut rewritten) = (0, 0, 0);
        let comment = |Comment { name, line, line_text, text }| {
            let quote = line_text.filter(|line| !store.is_secret(&name, line));
            Reaction::Comment { name, line: Some(line), quote, text }
        };
        let note = feedback.reason.map(|text| Reaction::Note { text });
        for remark in Vec::from_iter(note.into_iter().chain(feedback.comments.into_iter().map(comment))) {
            let is_about = |entry: &&Entry| match &remark {
                Reaction::Comment { name, .. } => entry.name == *name || entry.old_name() == Some(name),
                _ => true,
            };
            let entries = self.decided.iter().map(|decided| &decided.shown).filter(is_about);
            store.tell_of(entries.flat_map(Entry::origins), remark.clone());
        }
        let states: foldhash::HashMap<&str, _> =
            report.files.iter().map(|file| (file.name.as_str(), file)).collect();
        let has_failed = matches!(report.ending, Ending::Failed(_));
        for decided in self.decided {
            let file = states.get(decided.shown.name.as_str());
            if has_failed || decided.has_edit && !file.is_some_and(|file| file.has_edit()) {
                continue;
            }
            if !decided.is_kept()
                && let Err(failure) = finish(store.root(), &decided.refused, decided.wanted())
            {
                self.failures.push(failure);
                if !decided.has_edit {
                    continue;
                }
            }
            let is_saved = file.is_none_or(|file| file.state == FileState::Saved);
            if !decided.is_kept() {
                decided.tell_authors(store, is_saved);
            }
            let waiting = Vec::from_iter(decided.refused.origins().filter(|_| !is_saved));
            store.keep(&decided.shown.clone().only(|origin| !waiting.contains(&origin)));
            let refused = decided.refused.changes().len();
            kept += decided.shown.changes().len().saturating_sub(refused);
            if decided.is_kept() {
                continue;
            }
            let taken_back = decided.count_reverted();
            reverted += taken_back;
            rewritten += refused.saturating_sub(taken_back).max(decided.is_rewritten.into());
            if let Some(old_name) = decided.refused.moved_from() {
                store.move_back(&decided.shown.name, old_name);
            }
            match is_saved {
                true => reverted_entries.extend((!decided.is_rewritten).then_some(decided.refused)),
                false => store.note_reverting(&decided.refused),
            }
        }
        self.authorship.record(report);
        let store = &mut self.authorship.store;
        reverted_entries.into_iter().for_each(|entry| store.note_reverted(entry));
        if self.is_everything && !has_failed {
            store.clear_notices();
        }
        report.action = Action::Decide { kept, reverted, rewritten };
        let mut failures = self.failures.into_iter();
        if kept + reverted + rewritten == 0
            && !has_failed
            && let Some(failure) = failures.next()
        {
            report.ending = Ending::Failed(failure);
        }
        let more = failures.len().saturating_sub(MOST_FAILURES);
        let sentences = failures.map(|failure| failure.to_person().to_string()).take(MOST_FAILURES);
        let sentences = sentences.chain((more > 0).then(|| format!("{more} more could not be decided.")));
        report.notes =
            sentences.chain(self.doubts).map(Note::Remark).chain(std::mem::take(&mut report.notes)).collect();
        self.authorship.save(report);
    }
}

fn only_sure(entry: Entry) -> Entry {
    let sure = entry.changes().into_iter().filter(|change| change.is_sure);
    let ids: foldhash::HashSet<u64> = sure.flat_map(|change| change.ids).collect();
    entry.only(|origin| ids.contains(&origin.id))
}
