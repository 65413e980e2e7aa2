//! Plays a patch's sections over the files' texts, and makes one change set of where they end.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::rebasing::has_unsaved_text;
use super::snapshot::{FileEdit, Loaded, Placement};
use crate::change::Operation;
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::limits;
use crate::text::endings::{LfView, same_lines, to_lf};
use crate::text::words::listed;
use crate::text::{BOM, Edits};
use crate::tools::Source;
use crate::tools::patch::{Applied, Dialect, Kind, Patch, Section, Side};
use crate::workspace::guard::Target;
use crate::workspace::modes;

/// A file's text at some point of the patch.
#[derive(Clone)]
pub struct Content {
    /// The file whose text it comes from, and with it its encoding and mode. A new text has none.
    origin: Option<usize>,
    base: Arc<String>,
    /// The last section's edits to `base`. Most files have only one, and so need no diff.
    edits: Arc<Edits>,
    /// `base` is the origin's own text.
    is_direct: bool,
    was_moved: bool,
    /// What the patch sets, for a file that is new or a copy.
    is_executable: Option<bool>,
}

impl Content {
    pub fn new(origin: Option<usize>, text: String) -> Self {
        let (edits, was_moved, is_executable) = Default::default();
        Self { origin, base: text.into(), edits, is_direct: origin.is_some(), was_moved, is_executable }
    }

    pub fn text(&self) -> Arc<String> {
        if self.edits.is_empty() { self.base.clone() } else { self.edits.apply(&self.base).into() }
    }
}

pub struct File {
    /// Its text has gone into `first`.
    pub loaded: Loaded,
    pub first: Option<Arc<String>>,
    pub now: Option<Content>,
    /// The last commit of the series that changed it, and what it held before that.
    pub before_commit: Option<(usize, Option<Content>)>,
}

impl File {
    pub fn target(&self) -> &Target {
        &self.loaded.snapshot.target
    }
}

/// A section with its file, and the file that it moves or copies that to.
pub type Step<'a> = (&'a Section, usize, Option<usize>);

pub struct Player<'a> {
    pub patch: &'a Patch,
    pub control: &'a Control,
    /// To Codex's and opencode's own tools, adding a file that is there means rewriting it.
    pub may_rewrite: bool,
    pub files: Vec<File>,
    /// The texts that have made way for another, and that a later section moves.
    pub displaced: HashMap<usize, Content>,
    pub notes: Vec<String>,
}

fn exists_already(name: &str) -> Failure {
    let what = format!("The patch would make {name}, but that exists already, so nothing changed.");
    Code::Conflict
        .because(format!("{what} Update that file, or delete it earlier in the same patch."))
        .or_to_person(format!("{what} Move that file away first."))
}

impl Player<'_> {
    /// Whether every file that is there has a text that an `index` line names.
    pub fn has_named_texts(&self, steps: &[Step]) -> bool {
        let mut is_named = Vec::from_iter(self.files.iter().map(|file| file.now.is_none()));
        for &(section, index, _) in steps {
            is_named[index] = is_named[index] || self.side_of(section, index).is_some();
        }
        is_named.into_iter().all(|is_named| is_named) && self.files.iter().any(|file| file.now.is_some())
    }

    /// Refuses a series whose result a file has already. Its first hunks may well fit that result again.
    pub fn check_series(&self, steps: &[Step]) -> Result<()> {
        // The sections that change each file, and whether each takes the file away.
        let mut histories = vec![Vec::new(); self.files.len()];
        for &(section, index, destination) in steps {
            histories[destination.unwrap_or(index)].push((section, section.kind == Kind::Delete));
            if matches!(section.kind, Kind::Move { .. }) {
                histories[index].push((section, true));
            }
        }
        let is_made = |index: usize| match histories[index][..] {
            [(first, is_removed), .., (last, false)] => {
                // A series may also end where it began.
                let may_be_start =
                    || (is_removed && !first.has_hunks()) || self.side_of(first, index) == Some(Side::Old);
                self.side_of(last, index) == Some(Side::New) && !may_be_start()
            }
            _ => false,
        };
        let made: HashSet<_> = (0..self.files.len()).filter(|index| is_made(*index)).collect();
        if made.is_empty() {
            return Ok(());
        }
        let is_all_made = histories.iter().enumerate().all(|(index, history)| match history.last() {
            Some((_, true)) => self.files[index].now.is_none(),
            Some((last, _)) if last.has_hunks() => self.side_of(last, index) == Some(Side::New),
            _ => history.is_empty() || self.files[index].now.is_some(),
        });
        let already = steps.iter().filter_map(|&(section, index, destination)| {
            let result = destination.unwrap_or(index);
            (is_all_made || made.contains(&result)).then(|| (section, self.files[result].target().clone()))
        });
        Err(applied_before(self.patch, &Vec::from_iter(already)))
    }

    pub fn displace(&mut self, index: usize) {
        self.displaced.extend(self.files[index].now.take().map(|content| (index, content)));
    }

    /// Returns `false` where the files are already as `section` would leave them.
    pub fn play(&mut self, section: &Section, index: usize, destination: Option<usize>) -> Result<bool> {
        let file = &self.files[index];
        let name = file.target().name().to_string();
        if section.creates(file.now.is_some()) {
            return self.create(section, index);
        }
        let destination = destination.filter(|to| *to != index);
        let displaced =
            matches!(section.kind, Kind::Move { .. }).then(|| self.displaced.remove(&index)).flatten();
        let is_displaced = displaced.is_some();
        let content = match (&section.kind, &file.before_commit) {
            _ if is_displaced => displaced,
            (Kind::Copy { .. }, Some((commit, before))) if *commit == section.commit => before.clone(),
            _ => file.now.clone(),
        };
        if let Some((to, there)) = destination.and_then(|to| Some((to, self.files[to].now.clone()?))) {
            let is_made = (content.is_none() || matches!(section.kind, Kind::Copy { .. }))
                && section.dialect != Dialect::Codex
                && match section.has_hunks() {
                    true => matches!(self.patched(section, to, there), Ok(None)),
                    false => content.is_none_or(|content| content.text() == there.text()),
                };
            return if is_made { Ok(false) } else { Err(exists_already(self.files[to].target().name())) };
        }
        let Some(content) = content else {
            if section.kind == Kind::Delete {
                return Ok(false);
            }
            return Err(Code::FileNotFound
                .because(format!("The patch changes {name}, which does not exist. Check the path.")));
        };
        let is_removed = section.kind == Kind::Delete
            || (destination.is_some() && matches!(section.kind, Kind::Move { .. }));
        if is_removed && file.loaded.snapshot.buffer.is_some() {
            return Err(has_unsaved_text(&name));
        }
        if section.kind == Kind::Delete {
            section.check_deletion(self.source(&name, &content, &content.text()))?;
            self.set(index, section, None);
            return Ok(true);
        }
        let Some(content) = self.patched(section, index, content)? else {
            // The hunks are in, so what is left to do would be only a part of the section.
            return destination.map_or(Ok(false), |_| {
                Err(Code::NoMatch
                    .because(format!("{name} already has its hunks, so nothing changed. Leave them out.")))
            });
        };
        if is_removed && !is_displaced {
            self.set(index, section, None);
        }
        let content = Content { was_moved: content.was_moved || is_removed, ..content };
        self.set(destination.unwrap_or(index), section, Some(content));
        Ok(section.has_hunks() || section.kind != Kind::Edit)
    }

    fn create(&mut self, section: &Section, index: usize) -> Result<bool> {
        let (file, text) = (&self.files[index], section.new_text());
        let name = file.target().name();
        if text.len() > limits::FILE_BYTES {
            return Err(limits::file_too_large(&format!("The new text of {name}")));
        }
        if let Some(there) = file.now.as_ref().map(Content::text) {
            // An editor shows a file that it has yet to save as an empty one.
            let is_on_disk = file.target().real().exists();
            if is_on_disk && same_lines(&there, text.trim_start_matches(BOM)) {
                return Ok(self.may_rewrite);
            }
            if !there.is_empty() && !self.may_rewrite {
                return Err(exists_already(name));
            }
        }
        if let Some(old) =
            file.first.as_ref().filter(|_| !self.patch.raw && section.dialect == Dialect::Codex)
        {
            section.check_rewrite(name, old)?;
        }
        let is_executable = section.is_executable;
        self.set(index, section, Some(Content { is_executable, ..Content::new(None, text) }));
        Ok(true)
    }

    fn source<'s>(&self, name: &'s str, content: &Content, text: &'s str) -> Source<'s> {
        let has_bom = content.origin.is_some_and(|origin| self.files[origin].loaded.snapshot.format.has_bom);
        Source { name, text: Some(text), has_bom }
    }

    /// What git's `index` line says of the text that file `index` holds now.
    pub fn side_of(&self, section: &Section, index: usize) -> Option<Side> {
        let content = self.files[index].now.as_ref()?;
        section.side_of(self.source("", content, &content.text()))
    }

    /// `content`, which file `index` holds, after the hunks. `None` where it has them already.
    fn patched(&mut self, section: &Section, index: usize, mut content: Content) -> Result<Option<Content>> {
        let (name, text) = (self.files[index].target().name(), content.text());
        match (section.is_executable, content.origin) {
            (Some(wanted), Some(origin)) if !matches!(section.kind, Kind::Copy { .. }) => {
                check_mode(self.files[origin].target(), wanted)?
            }
            (wanted, _) => content.is_executable = wanted.or(content.is_executable),
        }
        if !section.has_hunks() {
            return Ok(Some(content));
        }
        let Applied::Now(edited) =
            section.apply(self.source(name, &content, &text), self.patch.raw, self.control)?
        else {
            return Ok(None);
        };
        self.notes.extend(edited.notes);
        let is_direct = content.is_direct && content.edits.is_empty();
        Ok(Some(Content { base: text, edits: edited.edits.into(), is_direct, ..content }))
    }

    fn set(&mut self, index: usize, section: &Section, content: Option<Content>) {
        let file = &mut self.files[index];
        let before = std::mem::replace(&mut file.now, content);
        if file.before_commit.as_ref().is_none_or(|(commit, _)| *commit != section.commit) {
            file.before_commit = Some((section.commit, before));
        }
    }

    /// For each file that is gone, the new file that has its text.
    fn moves(&self) -> HashMap<usize, usize> {
        let source_of = |(to, file): (usize, &File)| {
            let from = file.now.as_ref().filter(|now| now.was_moved && file.first.is_none())?.origin?;
            self.files[from].now.is_none().then_some((from, to))
        };
        self.files.iter().enumerate().filter_map(source_of).collect()
    }

    pub fn finish(mut self) -> Result<(Vec<FileEdit>, Vec<String>)> {
        let mut destinations = HashMap::new();
        for (from, to) in self.moves() {
            self.files[from].now = self.files[to].now.take();
            destinations.insert(from, self.files[to].target().clone());
        }
        let origins: Vec<_> = self
            .files
            .iter()
            .map(|file| (file.loaded.snapshot.format, file.target().real().to_path_buf()))
            .collect();
        let source_of = |(index, file): (usize, &File)| {
            let from = file.now.as_ref().filter(|now| now.was_moved)?.origin?;
            let name = self.files[from].target().name().to_string();
            (from != index && !destinations.contains_key(&from)).then_some((index, name))
        };
        let mut sources: HashMap<_, _> = self.files.iter().enumerate().filter_map(source_of).collect();
        let mut edits = Vec::new();
        for (index, File { mut loaded, first, now, .. }) in self.files.into_iter().enumerate() {
            let mut placement = Placement {
                destination: destinations.remove(&index),
                takes_text_of: sources.remove(&index),
                ..Placement::default()
            };
            let name = loaded.snapshot.target.name();
            let (operation, changes) = match (&first, now) {
                (None, None) => continue,
                (Some(old), None) => {
                    // A rollback makes the file anew.
                    placement.mode = modes::of(&origins[index].1);
                    (Operation::Delete, Edits::one(0..old.len(), ""))
                }
                (None, Some(now)) => {
                    if let Some((format, path)) = now.origin.map(|origin| &origins[origin]) {
                        let as_wanted = |mode: u32| match now.is_executable {
                            Some(true) => mode | (mode & 0o444) >> 2,
                            Some(false) => mode & !0o111,
                            None => mode,
                        };
                        (loaded.snapshot.format, placement.mode) = (*format, modes::of(path).map(as_wanted));
                    } else if now.is_executable == Some(true) {
                        placement.mode = modes::new_executable();
                        self.notes.extend(placement.mode.map(|_| format!("{name} is made executable.")));
                    }
                    let text = now.text();
                    (
                        Operation::Create,
                        if text.is_empty() { Edits::default() } else { Edits::one(0..0, &text) },
                    )
                }
                (Some(old), Some(now)) => {
                    if now.is_executable == Some(true) {
                        check_mode(&loaded.snapshot.target, true)?;
                    }
                    let changes = match now.is_direct && now.origin == Some(index) {
                        true => Arc::unwrap_or_clone(now.edits),
                        false if old.is_empty() => crate::text::diff::between(old, &now.text()),
                        false => LfView::new(old).rewrite(&to_lf(now.text().trim_start_matches(BOM))),
                    };
                    match &placement.destination {
                        Some(to) => (Operation::Move { to: to.name().into() }, changes),
                        None if changes.is_empty() => continue,
                        None => (Operation::Edit, changes),
                    }
                }
            };
            self.notes.extend(
                placement.takes_text_of.iter().map(|from| {
                    format!("The text of {from} moves to {name}, which shows as a change to each.")
                }),
            );
            loaded.text = first.map(Arc::unwrap_or_clone);
            loaded.check_holds(&changes)?;
            edits.push(FileEdit { placement, ..loaded.with_operation(operation, changes) });
        }
        if edits.is_empty() {
            self.notes.insert(0, "The patch leaves every file as it is.".into());
            return Err(Code::NoChange.because(self.notes.join(" ")));
        }
        edits.sort_by(|a, b| a.change.name.cmp(&b.change.name));
        Ok((edits, self.notes))
    }
}

/// The undo history cannot take back the mode of a file that stays.
fn check_mode(target: &Target, is_executable: bool) -> Result<()> {
    // A new file that is only in an editor has no mode yet, and will not be saved as an executable.
    if !cfg!(unix) || modes::of(target.real()).is_some_and(|mode| mode & 0o100 != 0) == is_executable {
        return Ok(());
    }
    let (name, sign) = (target.name(), if is_executable { '+' } else { '-' });
    Err(Code::InvalidParameter.because(format!(
        "The patch changes the mode of {name}, which redline does not do, so nothing changed. Run chmod {sign}x on that file, then try again."
    )))
}

pub fn applied_before(patch: &Patch, already: &[(&Section, Target)]) -> Failure {
    let mut seen = HashSet::new();
    let names =
        Vec::from_iter(already.iter().map(|(_, target)| target.name()).filter(|name| seen.insert(*name)));
    let names = listed(&names, names.len());
    // A wrong path looks just like a deletion that was made.
    if already.iter().all(|(section, _)| section.kind == Kind::Delete) {
        return Code::FileNotFound.because(format!(
            "The patch deletes {names}, which is already gone or never was there, so nothing changed. Check the path, or leave it out."
        ));
    }
    if already.len() < patch.sections.len() {
        return Code::NoMatch.because(format!(
            "Part of the patch is already applied, in {names}, so nothing changed. Leave that part out."
        ));
    }
    let what = format!("The patch is already applied to {names}, so nothing changed.");
    Code::NoChange.because(format!("{what} There is nothing to do.")).or_to_person(what)
}
