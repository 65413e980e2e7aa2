//! Chooses what someone writes next.

use super::{NAMES, Task};
use crate::oracle::authorship::{Authorship, in_file, is_function};
use crate::oracle::files::{Change, Effect, Name};
use crate::oracle::text::{BODY, Item, Items, Place};
use crate::runner::Simulation;

const MOST_FUNCTIONS: usize = 5;

pub fn all_of(name: Name, items: impl IntoIterator<Item = Item>, adds: bool) -> Change {
    items.into_iter().map(|item| (name, Effect { item, adds })).collect()
}

impl Task {
    /// The first files are the busiest, so that the actors meet.
    pub(super) fn pick_file(&mut self) -> Option<Name> {
        let mut names: Vec<Name> =
            self.record.truth.keys().copied().filter(|name| !self.is_stashed(name)).collect();
        names.extend(names.first().into_iter().flat_map(|first| [*first; 2]).collect::<Vec<_>>());
        self.pick(names)
    }

    /// A name that neither a file nor the undoing of a change needs.
    pub(super) fn pick_free_name(&mut self) -> Option<Name> {
        let own_work = self.record.own_work();
        let is_free = |name: &Name| {
            let is_needed = self.record.truth.contains_key(name) || own_work.contains_key(name);
            !(is_needed || self.is_stashed(name) || self.busy.contains(name) || self.is_open(name))
        };
        self.pick(NAMES.into_iter().filter(is_free).collect::<Vec<_>>())
    }

    fn new_function(&mut self) -> Item {
        let (function, at) = (self.new_mark('f'), self.random.usize(..=self.record.order.len()));
        self.record.order.insert(at, function);
        Item::name_of(function)
    }

    pub(super) fn new_file(&mut self, name: Name) -> Change {
        let functions: Vec<Item> = (0..self.random.usize(2..=3)).map(|_| self.new_function()).collect();
        all_of(name, functions, true)
    }

    /// One change to a text with `items`, clear of the places that `others` touches. It may be empty.
    pub(super) fn new_change(&mut self, name: Name, items: &Items, letter: char, others: &Change) -> Change {
        let is_clear = |place: Place| !Authorship::touches(others, name, place);
        let functions: Vec<Item> = items.iter().copied().filter(is_function).collect();
        let function = self.pick(functions.iter().copied()).unwrap().mark;
        let inside = items.iter().copied().filter(|item| item.place.function == function);
        // One function in place of another is a rename, byte for byte.
        let pending = &(others | &self.record.unreviewed) | &self.record.unsaved;
        let has_function = |adds| {
            in_file(&pending, name).iter().any(|(_, effect)| effect.adds == adds && is_function(&effect.item))
        };
        // Nothing fixes the order of two functions that are added at one place, on disk and in the buffer.
        let may_meet =
            letter != 't' && in_file(&self.record.unsaved, name).iter().any(|(_, it)| is_function(&it.item));
        match self.random.u32(..12) {
            0 if functions.len() < MOST_FUNCTIONS && !has_function(false) && !may_meet => {
                all_of(name, [self.new_function()], true)
            }
            1 if functions.len() > 2 && !has_function(true) && in_file(others, name).is_empty() => {
                all_of(name, inside, false)
            }
            2..=4 => {
                let written = items.iter().copied().filter(|item| !is_function(item) && is_clear(item.place));
                all_of(name, self.pick(written), false)
            }
            _ => {
                let is_below = self.random.bool();
                let line = self.random.usize(usize::from(!is_below)..BODY.len() - 1);
                let item = Item { mark: self.new_mark(letter), place: Place { function, line, is_below } };
                all_of(name, is_clear(item.place).then_some(item), true)
            }
        }
    }
}
