//! The person adjusts a review, and what they type there must not be lost.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::person::type_difference;
use super::reviewer::{Form, OfferedFile, has_mark, texts};
use crate::oracle::files::Effect;
use crate::oracle::text::{ASSIGNMENTS, BODY, Item, Mark, Text, marked, split_line};
use crate::oracle::view::{MARKERS, without_clashes};
use crate::oracle::{Checked, Kind};
use crate::runner::Simulation;
use crate::world::World;

impl World {
    fn set_offer(&mut self, editor: usize, id: &str, request: Value, files: Vec<OfferedFile>) {
        self.client(editor).notify("redline/draft", json!({ "id": id, "texts": texts(&files) }));
        self.window(editor).views.get_mut(id).unwrap().form = Form::Offer(request, files);
    }

    fn set_diff(&mut self, editor: usize, path: &PathBuf, diff: &str) {
        type_difference(self.client(editor), path, diff);
        self.client(editor).flush();
        if self.one_in(4) {
            self.client(editor).save(path);
        }
    }

    pub fn adjust_review(&mut self) -> Checked {
        let Some((proposal, editor, id, view)) = self.pick_view() else { return Ok(()) };
        let call = self.proposals[proposal].call.clone();
        let (screen, _) = self.screen(editor, &view.form);
        let Effect { item: Item { mark: proposed, place }, adds } = call.effects[0];
        if screen.contains(MARKERS[0]) {
            self.log(format!("the person resolves the clash in {id}"));
            self.resolve_clash(proposal, view.form);
            return Ok(());
        }
        if !adds || proposed == place.function || !has_mark(&screen, proposed) {
            return Ok(());
        }
        let is_untouched = self.proposals[proposal].adjustments.is_empty();
        let last_assignment = BODY[ASSIGNMENTS[2]];
        let keeps_line = is_untouched && call.effects.len() == 3 && call.name.is_some() && self.random.bool();
        let drops_file = is_untouched && call.name.is_none() && self.random.bool();
        let mark = self.new_mark('r');
        let is_proposed = |line: &str| split_line(line).1.contains(&proposed);
        let adjusted =
            |line: &str, sign: &str| marked(line, mark, place.is_below).replace('\n', &format!("\n{sign}"));
        match view.form {
            Form::Offer(request, mut files) => {
                let Some(file) = files
                    .iter_mut()
                    .find(|file| file.new.as_ref().is_some_and(|new| has_mark(new, proposed)))
                else {
                    return Ok(());
                };
                // A call that is made anew may find its edit back by other means, and then has its mark twice.
                if has_mark(&file.old, proposed) {
                    return Ok(());
                }
                let new = file.new.take().unwrap();
                if keeps_line {
                    file.new = Some(Text::parse(&new)?.without(call.effects[2].item).raw.to_string());
                } else if !drops_file {
                    let mut lines: Vec<String> = new.lines().map(String::from).collect();
                    let line = lines.iter_mut().find(|line| is_proposed(line)).unwrap();
                    *line = adjusted(line, "");
                    file.new = Some(lines.join("\n") + "\n");
                }
                self.set_offer(editor, &id, request, files);
            }
            Form::Diff(path) => {
                let mut lines: Vec<String> = screen.lines().map(String::from).collect();
                let find = |sign: char, wanted: &dyn Fn(&str) -> bool| {
                    lines.iter().position(|line| line.strip_prefix(sign).is_some_and(wanted))
                };
                let is_last_assignment = |line: &str| split_line(line).0 == last_assignment;
                if keeps_line {
                    let (Some(removed), Some(added)) =
                        (find('-', &is_last_assignment), find('+', &is_last_assignment))
                    else {
                        return Ok(());
                    };
                    lines.remove(added);
                    // The manual gives two ways to keep a line.
                    if self.random.bool() {
                        lines[removed].replace_range(..1, " ");
                    } else {
                        lines.remove(removed);
                    }
                } else if drops_file {
                    let starts: Vec<usize> =
                        (0..lines.len()).filter(|at| lines[*at].starts_with("diff --git")).collect();
                    let [first, second, ..] = starts[..] else { return Ok(()) };
                    lines.drain(first..second);
                } else {
                    let Some(at) = find('+', &is_proposed) else { return Ok(()) };
                    lines[at] = adjusted(&lines[at], "+");
                }
                self.set_diff(editor, &path, &(lines.join("\n") + "\n"));
            }
        }
        let done = match (keeps_line, drops_file) {
            (true, _) => "keeps the third line".into(),
            (_, true) => "drops the first file".into(),
            _ => {
                self.proposals[proposal].adjustments.push(mark);
                format!("adds {mark:?}")
            }
        };
        self.log(format!("the person {done} in the review of {id}"));
        self.count("adjustments");
        Ok(())
    }

    /// In a plugin's view the person makes the edit anew, and in a diff they take the present text.
    fn resolve_clash(&mut self, proposal: usize, form: Form) {
        let (editor, id) = (self.proposals[proposal].editor.unwrap(), self.proposals[proposal].id.clone());
        match form {
            Form::Offer(request, mut files) => {
                for file in files
                    .iter_mut()
                    .filter(|file| file.new.as_ref().is_some_and(|new| new.contains(MARKERS[0])))
                {
                    let make = |text: Text, effect: &Effect| {
                        if effect.adds { text.with(effect.item) } else { text.without(effect.item) }
                    };
                    let made = self.proposals[proposal]
                        .call
                        .effects
                        .iter()
                        .fold(Text::parse(&file.old).unwrap(), make);
                    file.new = Some(made.raw.to_string());
                }
                self.set_offer(editor, &id, request, files);
            }
            Form::Diff(path) => {
                let diff = without_clashes(&self.window(editor).client.text(&path));
                self.set_diff(editor, &path, &diff);
            }
        }
        let form = self.window(editor).views[&id].form.clone();
        let (screen, _) = self.screen(editor, &form);
        self.proposals[proposal].adjustments.retain(|mark| has_mark(&screen, *mark));
        self.count("clashes resolved");
    }

    pub fn is_kept(&self, mark: Mark) -> bool {
        let mut kept = self.review_files();
        kept.retain(|path| path.file_name().unwrap().to_string_lossy().starts_with("kept-"));
        kept.iter().any(|path| fs::read_to_string(path).is_ok_and(|text| has_mark(&text, mark)))
    }

    pub fn await_kept(&mut self, proposal: usize) -> Checked {
        for mark in self.proposals[proposal].adjustments.clone() {
            let what =
                format!("a kept copy of {mark:?}, typed in the review of {}", self.proposals[proposal].id);
            let kept = self.wait(&what, |world| world.is_kept(mark).then_some(()));
            kept.map_err(|fault| {
                if fault.kind == Kind::Hang { Kind::LostAdjustment.because(fault.detail) } else { fault }
            })?;
            self.count("adjustments kept");
        }
        Ok(())
    }

    /// What a reviewer typed must outlive its proposal, however that ended.
    pub fn check_adjustments_kept(&mut self) -> Checked {
        for proposal in 0..self.proposals.len() {
            if self.proposals[proposal].waits_in().is_some() {
                continue;
            }
            self.await_kept(proposal)?;
            self.proposals[proposal].adjustments.clear();
        }
        Ok(())
    }
}
