//! The person keeps, reverts and comments.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Task;
use crate::actors::reviewer::has_mark;
use crate::oracle::authorship::{changed, difference, in_file, inverse, is_function};
use crate::oracle::feedback::News;
use crate::oracle::files::{Change, Effect, Name};
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;

impl Task {
    /// An unreviewed effect, with its line from 1 in the text that the person sees.
    pub(super) fn pick_change(&mut self) -> Checked<Option<(Name, Effect, usize)>> {
        let quiet = self.record.unreviewed.iter().copied().filter(|(name, _)| !self.busy.contains(name));
        let picked = self.pick(quiet.collect::<Vec<_>>()).filter(|_| self.window.is_some());
        let Some((name, effect)) = picked else { return Ok(None) };
        if self.is_open(name) {
            self.reload_if_clean(name)?;
        }
        let Some(items) = self.record.truth.get(name) else { return Ok(None) };
        if self.is_open(name) && self.buffer(name)? != *items {
            return Ok(None);
        }
        let (text, place) = (self.record.text_of(items), effect.item.place);
        let line_of = |mark| text.raw.lines().position(|line| has_mark(line, mark));
        let line = match (effect.adds, text.up_to(place)) {
            (true, _) => line_of(effect.item.mark),
            (false, Some(above)) if !place.is_below => {
                line_of(place.function).map(|first| first + above.matches('\n').count())
            }
            // A removal is at the line below it.
            (false, Some(_)) => {
                let before = self
                    .record
                    .text_of(&changed(&self.record.truth, &[(name, effect.inverse())].into())[name]);
                let near = |(_, other): &&(Name, Effect)| other.item.place.function == place.function;
                let is_alone = self.record.unreviewed.iter().filter(near).count() == 1;
                before.raw.lines().position(|line| has_mark(line, effect.item.mark)).filter(|_| is_alone)
            }
            (false, None) => None,
        };
        Ok(line.map(|line| (name, effect, line + 1)))
    }

    fn decide(&mut self, verb: &str, argument: Value) -> Checked {
        let response = self.command(verb, argument)?;
        ensure!(
            response["error"].is_null(),
            NeedlessRefusal,
            "{verb} failed: {}",
            response["error"]["message"]
        );
        self.count(&format!("{verb}s"));
        Ok(())
    }

    /// Returns the unreviewed effects that are gone. The person saves what redline leaves unsaved.
    fn revert(&mut self, argument: Value) -> Checked<Change> {
        let open = self.open_names();
        let texts: Vec<String> = open.iter().map(|name| self.client().text(name)).collect();
        self.decide("revert", argument)?;
        for (name, text) in open.into_iter().zip(texts) {
            if self.is_modified(name)? && self.client().text(name) != text {
                self.note(format!("the person saves {name}"));
                self.save(name)?;
            }
        }
        let found = self.read_truth()?;
        let mut told = BTreeMap::new();
        for (name, origin) in self.record.moved.clone() {
            if !found.contains_key(name) {
                self.record.moved.remove(name);
                self.rename(name, origin);
                told.insert(origin, name);
            }
        }
        let reverted = &difference(&found, &self.record.truth) & &self.record.unreviewed;
        self.note(format!("it takes back {reverted:?}"));
        self.record.truth = changed(&self.record.truth, &inverse(&reverted));
        self.record.unreviewed = &self.record.unreviewed - &reverted;
        self.record.check_texts(&found)?;
        self.reverted.extend(reverted.iter().map(|(_, effect)| *effect));
        reverted.iter().for_each(|(name, _)| _ = told.entry(name).or_insert(name));
        told.into_iter().for_each(|(name, called)| self.owe(name, News::Revert(called)));
        Ok(reverted)
    }

    pub(super) fn decide_change(&mut self) -> Checked {
        let Some((name, effect, line)) = self.pick_change()? else { return Ok(()) };
        let (keeps, argument) = (self.random.bool(), json!({ "path": name, "line": line }));
        // The first line stands for the move too.
        if self.record.moved.contains_key(name) && line == 1 || self.is_stashed(name) {
            return Ok(());
        }
        self.log(format!(
            "the person {} {effect:?} at {name}:{line}",
            if keeps { "keeps" } else { "reverts" }
        ));
        let decided = if keeps {
            self.decide("keep", argument)?;
            let listing = self.listing()?;
            let kept: Change =
                in_file(&self.record.unreviewed, name).into_iter().filter(|it| !listing.has(it)).collect();
            self.record.unreviewed = &self.record.unreviewed - &kept;
            kept
        } else {
            self.revert(argument)?
        };
        // A change is a run of lines, which only a whole new or removed function carries past a blank line.
        let spans_functions = decided.iter().any(|(_, other)| is_function(&other.item));
        let is_near = |(file, other): &(Name, Effect)| {
            *file == name && (spans_functions || other.item.place.function == effect.item.place.function)
        };
        ensure!(
            decided.contains(&(name, effect)) && decided.iter().all(is_near),
            WrongPlace,
            "it took {decided:?}"
        );
        Ok(())
    }

    pub(super) fn decide_file(&mut self) -> Checked {
        let names =
            self.record.unreviewed.iter().map(|(name, _)| *name).chain(self.record.moved.keys().copied());
        let Some(name) = self.pick(names.collect::<Vec<_>>()) else { return Ok(()) };
        if self.window.is_none() || self.busy.contains(name) || self.is_stashed(name) {
            return Ok(());
        }
        if self.random.bool() {
            self.log(format!("the person keeps {name}"));
            self.record.keep(name);
            return self.decide("keep", json!({ "path": name }));
        }
        self.log(format!("the person reverts {name}"));
        self.save_moved_files()?;
        let (origin, before) = (*self.record.moved.get(name).unwrap_or(&name), self.record.truth.clone());
        self.revert(json!({ "path": name }))?;
        let mut made = difference(&before, &self.record.truth);
        made.retain(|(file, _)| ![name, origin].contains(file));
        let left = in_file(&self.record.unreviewed, origin);
        ensure!(made.is_empty(), WrongPlace, "it also made {made:?}");
        ensure!(
            self.unwatched.contains(name) || left.is_empty() && !self.record.moved.contains_key(name),
            FalseReport,
            "it left {left:?} or the move"
        );
        Ok(())
    }

    /// A file with unsaved text is not moved.
    fn save_moved_files(&mut self) -> Checked {
        for name in self.record.moved.clone().into_keys() {
            if !in_file(&self.record.unsaved, name).is_empty() {
                self.merge_and_save(name)?;
            } else if self.is_modified(name)? {
                self.reload(name)?;
            }
        }
        Ok(())
    }

    fn may_decide_all(&self) -> bool {
        let has_changes = !(self.record.unreviewed.is_empty() && self.record.moved.is_empty());
        has_changes && self.window.is_some() && self.busy.is_empty()
    }

    pub(super) fn keep_all(&mut self) -> Checked {
        if !self.may_decide_all() || self.has_shelved_changes() {
            return Ok(());
        }
        self.log("the person keeps all".into());
        (self.record.unreviewed, self.record.moved) = Default::default();
        self.decide("keep", json!({}))
    }

    pub(super) fn revert_all(&mut self) -> Checked {
        if !self.may_decide_all() {
            return Ok(());
        }
        self.log("the person reverts all".into());
        self.save_moved_files()?;
        let own_work = self.record.own_work();
        self.revert(json!({}))?;
        let mut left = difference(&own_work, &self.record.truth);
        let moved =
            |name: Name| self.record.moved.iter().find(|(_, origin)| **origin == name).map(|(now, _)| *now);
        left.retain(|(name, _)| !self.unwatched.contains(moved(name).unwrap_or(name)));
        ensure!(left.is_empty(), FalseReport, "it left {left:?}");
        self.count("reverts of everything");
        Ok(())
    }

    pub(super) fn comment(&mut self) -> Checked {
        let Some((name, _, line)) = self.pick_change()? else { return Ok(()) };
        let mark = self.new_mark('c');
        self.log(format!("the person comments {mark:?} at {name}:{line}"));
        self.owe(name, News::Comment(mark));
        self.decide("comment", json!({ "path": name, "line": line, "text": format!("Why {mark:?}?") }))
    }
}
