//! The person opens reviews and leaves them.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::editor::Window;
use crate::oracle::files::Name;
use crate::oracle::report::counted_as_shown;
use crate::oracle::text::{Mark, Text};
use crate::oracle::view::{MARKERS, Shown, shown_by_diff, shown_by_texts};
use crate::oracle::{Checked, ensure};
use crate::runner::Simulation;
use crate::support::document::Persona;
use crate::world::{NAMES, World};

#[derive(Clone)]
pub struct OfferedFile {
    pub name: Name,
    pub old: String,
    /// `None` once it is dropped.
    pub new: Option<String>,
}

#[derive(Clone)]
pub enum Form {
    /// A plugin's view, with the request that its verdict answers.
    Offer(Value, Vec<OfferedFile>),
    Diff(PathBuf),
}

#[derive(Clone)]
pub struct View {
    pub form: Form,
    /// The moment at which it was opened.
    pub since: usize,
}

pub fn texts(files: &[OfferedFile]) -> Value {
    files.iter().map(|file| json!(file.new)).collect()
}

pub fn has_mark(text: &str, mark: Mark) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|word| word == format!("{mark:?}"))
}

impl World {
    pub fn show_offer(&mut self, editor: usize, request: &Value) {
        let file = |file: &Value| OfferedFile {
            name: self.name_of(&file["uri"]).unwrap(),
            old: file["oldText"].as_str().unwrap().into(),
            new: file["newText"].as_str().filter(|_| file["isDropped"] != true).map(String::from),
        };
        let files = request["params"]["files"].as_array().unwrap().iter().map(file).collect();
        let view = View { form: Form::Offer(request.clone(), files), since: self.step_start };
        self.window(editor).views.insert(request["params"]["id"].as_str().unwrap().into(), view);
    }

    pub fn close_ended_offers(&mut self, editor: usize, status: &Value) {
        let is_ended =
            |id: &String| status["waiting"].as_array().unwrap().iter().all(|waiting| waiting["id"] != *id);
        let ended: Vec<String> =
            self.window(editor).views.keys().filter(|id| is_ended(id)).cloned().collect();
        ended.iter().for_each(|id| self.leave_view(editor, id));
    }

    /// A plugin's view closes. A diff stays open in the background.
    pub fn leave_view(&mut self, editor: usize, id: &str) {
        if let Some(View { form: Form::Offer(request, files), .. }) = self.window(editor).views.remove(id) {
            self.client(editor).answer(&request, json!({ "verdict": "later", "texts": texts(&files) }));
        }
    }

    /// A verdict on `id` opens the next proposal, perhaps in a new file. The person asks for it again.
    pub fn leave_other_diffs(&mut self, editor: usize, id: &str) {
        self.window(editor).views.retain(|other, view| other == id || matches!(view.form, Form::Offer(..)));
    }

    /// A waiting proposal with its editor, id and view.
    pub fn pick_view(&mut self) -> Option<(usize, usize, String, View)> {
        let in_view = |proposal: usize| {
            let (editor, id) = (self.proposals[proposal].editor?, &self.proposals[proposal].id);
            Some((proposal, editor, id.clone(), self.windows[editor].as_ref()?.views.get(id)?.clone()))
        };
        let views: Vec<_> = self.waiting().into_iter().filter_map(in_view).collect();
        self.pick(views)
    }

    pub fn screen(&mut self, editor: usize, form: &Form) -> (String, Shown) {
        match form {
            Form::Offer(_, files) => {
                let kept = files
                    .iter()
                    .filter_map(|file| Some((file.name, file.old.as_str(), file.new.as_deref()?)));
                (kept.clone().map(|(_, _, new)| new).collect(), shown_by_texts(kept))
            }
            Form::Diff(path) => {
                let diff = self.window(editor).client.text(path);
                let shown = shown_by_diff(&diff, &NAMES);
                (diff, shown)
            }
        }
    }

    /// Zed cannot be asked to show a file, so there the person opens the proposal's newest one.
    fn diff_in_view(&mut self, editor: usize, id: &str) -> Option<PathBuf> {
        let client = &self.window(editor).client;
        let paths = match client.persona {
            Persona::Zed => self.review_files(),
            _ => client.shown.iter().map(|(path, _)| path.clone()).collect(),
        };
        paths
            .into_iter()
            .rfind(|path| path.file_name().unwrap().to_string_lossy().starts_with(&format!("{id}.")))
    }

    /// Oldest first.
    pub fn review_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.project.path(".redline")).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
        paths
    }

    pub fn open_review(&mut self) -> Checked {
        let Some(proposal) = self.pick(self.waiting()) else { return Ok(()) };
        let (editor, id) = (self.proposals[proposal].editor.unwrap(), self.proposals[proposal].id.clone());
        if self.window(editor).views.contains_key(&id) {
            if self.one_in(5) {
                self.log(format!("the person leaves the review of {id} for later"));
                self.leave_view(editor, &id);
            }
            return Ok(());
        }
        self.open_review_of(proposal)
    }

    pub fn open_review_of(&mut self, proposal: usize) -> Checked {
        let (editor, id) = (self.proposals[proposal].editor.unwrap(), self.proposals[proposal].id.clone());
        self.log(format!("the person opens the review of {id}"));
        self.focus(editor);
        self.check_waiting(proposal)?;
        self.window(editor).client.shown.clear();
        let told = self.window(editor).messages.len();
        let failure = self.command(editor, "redline.review", json!([id]))?;
        ensure!(failure.is_null(), LostProposal, "{id} cannot be reviewed: {}", failure["summary"]);
        if self.window(editor).has_plugin() {
            // A command from the shell opens its own review, which may still be on its way.
            let is_open = self.wait("a review", |world| {
                let Window { views, messages, .. } = world.window(editor);
                let is_refused = messages[told..].iter().any(|message| message.contains("open already"));
                (views.contains_key(&id) || is_refused).then(|| views.contains_key(&id))
            })?;
            // The server had yet to hear that the person has put off the review which a verdict opened.
            if !is_open {
                return self.open_review_of(proposal);
            }
        } else {
            let path = self.wait("a diff", |world| world.diff_in_view(editor, &id))?;
            self.client(editor).open(&path);
            let view = View { form: Form::Diff(path), since: self.step_start };
            self.window(editor).views.insert(id.clone(), view);
        }
        let form = self.window(editor).views[&id].form.clone();
        let (screen, shown) = self.screen(editor, &form);
        let has_clash = screen.contains(MARKERS[0]);
        self.note(format!(
            "it shows {:?}{}",
            counted_as_shown(&shown),
            if has_clash { ", with a clash" } else { "" }
        ));
        self.count(if has_clash { "reviews opened with a clash" } else { "reviews opened" });
        if let Form::Offer(_, files) = &form {
            for file in files.iter().filter(|file| self.files.plain_text(file.name).is_some()) {
                if self.files.modified(file.name).all(|(holder, _)| holder == editor) {
                    self.files.check_current(file.name, &Text::parse(&file.old)?)?;
                }
            }
        }
        for mark in self.proposals[proposal].adjustments.clone() {
            ensure!(
                has_mark(&screen, mark) || self.is_kept(mark),
                LostAdjustment,
                "{mark:?} is gone from the review of {id}"
            );
        }
        Ok(())
    }
}
