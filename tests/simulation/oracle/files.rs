//! The disk and the buffers, and the changes that redline may make to them.

use std::collections::{BTreeMap, BTreeSet};

use super::text::{Item, Items, Mark, Place, Text};
use super::{Checked, Kind, ensure};

pub type Name = &'static str;

/// An item added or removed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect {
    pub item: Item,
    pub adds: bool,
}

impl std::fmt::Debug for Effect {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{:?}", if self.adds { '+' } else { '-' }, self.item)
    }
}

impl Effect {
    pub fn holds_in(self, items: &Items) -> bool {
        items.contains(&self.item) == self.adds
    }

    pub fn inverse(self) -> Self {
        Self { adds: !self.adds, ..self }
    }
}

/// Effects with the files that they are in.
pub type Change = BTreeSet<(Name, Effect)>;

pub fn effects(before: &Items, after: &Items) -> Vec<Effect> {
    before
        .symmetric_difference(after)
        .map(|item| Effect { item: *item, adds: after.contains(item) })
        .collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub text: Text,
    /// What the editor last read from the disk or wrote to it.
    pub loaded: Text,
    /// Later texts of the disk that the buffer has caught up with. Typing may be counted from any of them.
    pub caught_up: Vec<Text>,
}

impl Buffer {
    pub fn new(text: Text) -> Self {
        Self { loaded: text.clone(), text, caught_up: Vec::new() }
    }

    pub fn is_modified(&self) -> bool {
        self.text != self.loaded
    }

    /// redline is changing the text to `after`, which may bring in what one of `disks` has, and take out again
    /// what it `may_make`.
    pub fn catch_up(&mut self, after: &Text, mut disks: Vec<Text>, may_make: impl Fn(Effect) -> bool) {
        let is_taken = |effect: &Effect| effect.holds_in(&after.items) || may_make(effect.inverse());
        let has_all_since = |base: &Text, disk: &Text| effects(&base.items, &disk.items).iter().all(is_taken);
        disks.retain(|disk| {
            *disk != self.loaded
                && !self.caught_up.contains(disk)
                && self.bases().any(|base| has_all_since(base, disk))
        });
        self.caught_up.extend(disks);
    }

    fn bases(&self) -> impl Iterator<Item = &Text> {
        std::iter::once(&self.loaded).chain(self.caught_up.iter().filter(|_| self.is_modified()))
    }

    fn is_surely_typed(&self) -> bool {
        self.bases().all(|base| *base != self.text)
    }

    /// For each base, the disk with the typing since.
    fn merges(&self, disk: &Items) -> impl Iterator<Item = Items> {
        self.bases().map(move |base| {
            &(disk | &(&*self.text.items - &*base.items)) - &(&*base.items - &*self.text.items)
        })
    }
}

/// How a change reached the disk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Writer {
    Redline,
    /// This editor, on `redline/write`.
    Plugin(usize),
}

#[derive(Clone, Default, PartialEq)]
pub struct Files {
    pub disk: BTreeMap<Name, Text>,
    /// By file and editor.
    pub buffers: BTreeMap<(Name, usize), Buffer>,
}

impl Files {
    pub fn on_disk(&self, name: Name) -> Text {
        self.disk.get(name).cloned().unwrap_or_default()
    }

    pub fn buffers_of(&self, name: Name) -> impl Iterator<Item = (usize, &Buffer)> {
        self.buffers.range((name, 0)..(name, usize::MAX)).map(|((_, editor), buffer)| (*editor, buffer))
    }

    pub fn modified(&self, name: Name) -> impl Iterator<Item = (usize, &Buffer)> {
        self.buffers_of(name).filter(|(_, buffer)| buffer.is_modified())
    }

    /// What the file may be taken to hold. There is a choice where two editors have typed text.
    pub fn true_items(&self, name: Name) -> Vec<Items> {
        let disk = self.on_disk(name).items;
        let mut choices: Vec<Items> =
            self.modified(name).flat_map(|(_, buffer)| buffer.merges(&disk)).collect();
        if choices.is_empty() {
            choices.push(Items::clone(&disk));
        }
        choices
    }

    /// Whether the files have `effect`, whichever editor is asked.
    pub fn surely_holds(&self, (name, effect): &(Name, Effect)) -> bool {
        let function = Item::name_of(effect.item.place.function);
        let holds = |items: &Items| effect.holds_in(items) && items.contains(&function);
        self.disk.contains_key(name) && self.true_items(name).iter().all(holds)
    }

    /// The file's text, where no merge and no choice of editors is needed to know it.
    pub fn plain_text(&self, name: Name) -> Option<Text> {
        let disk = self.disk.get(name)?;
        match self.modified(name).collect::<Vec<_>>()[..] {
            [] => Some(disk.clone()),
            [(_, only)] if only.loaded == *disk && only.caught_up.is_empty() => Some(only.text.clone()),
            _ => None,
        }
    }

    /// `text` was given out as the file's current text.
    pub fn check_current(&self, name: Name, text: &Text) -> Checked {
        let is_there =
            self.disk.contains_key(name) || self.modified(name).next().is_some() || text.raw.is_empty();
        let choices = self.true_items(name);
        ensure!(
            is_there
                && choices.contains(&text.items)
                && self.plain_text(name).is_none_or(|plain| plain == *text),
            StaleText,
            "{name} was given as {text:?}, which differs by {:?}",
            effects(&choices[0], &text.items)
        );
        Ok(())
    }

    /// redline made or advised a save of this whole buffer.
    pub fn check_save(&self, name: Name, editor: usize) -> Checked {
        let Some(buffer) = self.buffers.get(&(name, editor)) else { return Ok(()) };
        let is_deleted = !self.disk.contains_key(name) && !buffer.loaded.raw.is_empty();
        ensure!(!is_deleted, ErasingSave, "a save of {name} would bring back a deleted file");
        let disk = self.on_disk(name).items;
        let erased: Vec<_> = buffer.merges(&disk).map(|merge| effects(&buffer.text.items, &merge)).collect();
        ensure!(
            erased.iter().any(Vec::is_empty),
            ErasingSave,
            "a save of {name} would erase {:?}",
            erased[0]
        );
        Ok(())
    }

    /// redline changed a buffer to `after`. It may bring in what `disk` has, and make the `permitted` effects,
    /// which are returned.
    pub fn check_buffer_edit(
        &self,
        (name, editor): (Name, usize),
        after: &Text,
        disks: &[Text],
        permitted: &Change,
    ) -> Checked<Change> {
        let buffer = &self.buffers[&(name, editor)];
        let is_from_disk = |effect: &Effect| {
            disks.iter().any(|disk| effect.holds_in(&disk.items))
                && buffer.bases().any(|base| !effect.holds_in(&base.items))
        };
        if disks.iter().all(|disk| buffer.bases().all(|base| keeps_order(base, disk))) {
            check_order(name, &buffer.text, after)?;
        }
        let own =
            effects(&buffer.text.items, &after.items).into_iter().filter(|effect| !is_from_disk(effect));
        let mut own =
            own.map(|effect| check_permitted((name, effect), permitted)).collect::<Checked<Change>>()?;
        // An effect that takes out a change on disk leaves no mark on a buffer that never had that change.
        let merges: Vec<Items> = buffer.merges(&disks[disks.len() - 1].items).collect();
        let is_new = |effect: &Effect| {
            effect.holds_in(&after.items) && merges.iter().all(|merge| !effect.holds_in(merge))
        };
        own.extend(permitted.iter().filter(|(file, effect)| *file == name && is_new(effect)));
        Ok(own)
    }

    /// redline changed the disk to `after`. It may save what has `landed` in a buffer, and make the `permitted`
    /// effects, which are returned.
    pub fn check_write(
        &self,
        name: Name,
        after: &Text,
        writer: Writer,
        landed: impl Fn(Effect) -> bool,
        permitted: &Change,
    ) -> Checked<Change> {
        let before = self.on_disk(name);
        let all = effects(&before.items, &after.items);
        let mut own = Change::new();
        for effect in all.iter().copied() {
            let is_in_buffer = self.modified(name).any(|(_, buffer)| {
                effect.holds_in(&buffer.text.items) && !effect.holds_in(&buffer.loaded.items)
            });
            // A hunk is made of whole lines, so it takes along what was typed on them or between them.
            let place = effect.item.place;
            let has_hunk = |place: Place| all.iter().any(|other| landed(*other) && other.item.place == place);
            let is_between = [0, 1]
                .iter()
                .all(|next| has_hunk(Place { line: place.line + next, is_below: false, ..place }));
            // A run of typed lines that a new line splits is one block of the unsaved text.
            let is_around = has_hunk(Place { is_below: true, ..place })
                && all
                    .iter()
                    .any(|other| !landed(*other) && other.item.place == Place { is_below: true, ..place });
            // Nor can a hunk be saved without its function, if that is new.
            let is_in_new_function = !before.functions.contains(&place.function)
                && all.iter().any(|other| landed(*other) && other.item.place.function == place.function);
            if is_in_buffer && !permitted.contains(&(name, effect)) {
                ensure!(
                    has_hunk(place) || is_between || is_around || is_in_new_function,
                    SavedTyping,
                    "{effect:?} was saved to {name}"
                );
            } else {
                own.insert(check_permitted((name, effect), permitted)?);
            }
        }
        if !self.modified(name).any(|(_, buffer)| buffer.text == *after) {
            check_order(name, &before, after)?;
        }
        self.check_no_other_typing(name, writer)?;
        Ok(own)
    }

    pub fn check_no_other_typing(&self, name: Name, writer: Writer) -> Checked {
        for (editor, buffer) in self.buffers_of(name).filter(|(editor, _)| writer != Writer::Plugin(*editor))
        {
            ensure!(
                !buffer.is_surely_typed(),
                WroteBehindTyping,
                "{name} was written by {writer:?} while editor {editor} had typed text"
            );
        }
        Ok(())
    }
}

fn check_permitted((name, effect): (Name, Effect), permitted: &Change) -> Checked<(Name, Effect)> {
    if permitted.contains(&(name, effect)) {
        return Ok((name, effect));
    }
    let is_meant_elsewhere = |(_, meant): &(Name, Effect)| meant.adds && meant.item.mark == effect.item.mark;
    let kind = match effect.adds {
        false => Kind::Lost,
        true if permitted.iter().any(is_meant_elsewhere) => Kind::WrongPlace,
        true => Kind::Unaccepted,
    };
    Err(kind.because(format!("{name} got {effect:?}, where only {permitted:?} was accepted")))
}

fn keeps_order(before: &Text, after: &Text) -> bool {
    let shared = |text: &Text, other: &Text| -> Vec<Mark> {
        text.functions.iter().copied().filter(|function| other.functions.contains(function)).collect()
    };
    shared(before, after) == shared(after, before)
}

fn check_order(name: Name, before: &Text, after: &Text) -> Checked {
    ensure!(keeps_order(before, after), Lost, "{name} was reordered from {before:?} to {after:?}");
    Ok(())
}
