//! Whose each piece of writing is, and so what must be listed as unreviewed and what a revert must leave.

use std::collections::BTreeMap;

use super::files::{Change, Effect, Name, effects};
use super::report::{counted, counted_as_shown};
use super::text::{BODY, Item, Items, Mark, Place, Text};
use super::view::shown_by_diff;
use super::{Checked, Kind, ensure};

/// A file with no items does not exist.
pub type Tree = BTreeMap<Name, Items>;

pub fn difference(before: &Tree, after: &Tree) -> Change {
    let none = Items::new();
    let in_file = |name: &Name| {
        let [before, after] = [before, after].map(|tree| tree.get(name).unwrap_or(&none));
        effects(before, after).into_iter().map(|effect| (*name, effect)).collect::<Vec<_>>()
    };
    before.keys().chain(after.keys()).flat_map(in_file).collect()
}

pub fn changed(tree: &Tree, change: &Change) -> Tree {
    let mut tree = tree.clone();
    for (name, Effect { item, adds }) in change {
        let items = tree.entry(name).or_default();
        _ = if *adds { items.insert(*item) } else { items.remove(item) };
    }
    tree.retain(|_, items| !items.is_empty());
    tree
}

pub fn inverse(change: &Change) -> Change {
    change.iter().map(|(name, effect)| (*name, effect.inverse())).collect()
}

pub fn in_file(change: &Change, name: Name) -> Change {
    change.iter().copied().filter(|(file, _)| *file == name).collect()
}

/// An effect that takes back one of `sum` cancels it.
pub fn add_up(sum: &mut Change, change: &Change) {
    for (name, effect) in change {
        if !sum.remove(&(name, effect.inverse())) {
            sum.insert((name, *effect));
        }
    }
}

pub fn is_function(item: &Item) -> bool {
    item.mark == item.place.function
}

#[derive(Clone, Default)]
pub struct Authorship {
    /// Every function that there has been. No one reorders them, so a file's items fix its bytes.
    pub order: Vec<Mark>,
    /// The disk with the unsaved typing.
    pub truth: Tree,
    pub unsaved: Change,
    /// By each file's present name.
    pub unreviewed: Change,
    /// The unreviewed moves, from the present name to the person's.
    pub moved: BTreeMap<Name, Name>,
}

impl Authorship {
    pub fn text_of(&self, items: &Items) -> Text {
        let mut raw = String::new();
        for function in self.order.iter().filter(|function| items.contains(&Item::name_of(**function))) {
            for (line, shared) in BODY.iter().enumerate() {
                let marks = |is_below| {
                    let place = Place { function: *function, line, is_below };
                    let mut marks: Vec<Mark> =
                        items.iter().filter(|item| item.place == place).map(|item| item.mark).collect();
                    marks.sort_by_key(|mark| mark.1);
                    marks.into_iter()
                };
                raw += &if line == 0 { format!("def {function:?}(x):") } else { shared.to_string() };
                raw.extend(marks(false).filter(|_| line > 0).map(|mark| format!(" + {mark:?}")));
                raw.extend(marks(true).map(|mark| format!("\n    log({mark:?})")));
                raw.push('\n');
            }
        }
        Text::parse(&raw).unwrap()
    }

    /// The items of a text that redline may have written, all of whose bytes must be in their places.
    pub fn read(&self, name: Name, spelled: &str, ending: &str) -> Checked<Items> {
        let text = Text::parse_with(spelled, ending)?;
        ensure!(self.text_of(&text.items) == text, Garbled, "{name} is out of order: {:?}", text.raw);
        Ok(Items::clone(&text.items))
    }

    pub fn on_disk(&self) -> Tree {
        changed(&self.truth, &inverse(&self.unsaved))
    }

    /// What `Revert all` must give.
    pub fn own_work(&self) -> Tree {
        let tree = changed(&self.truth, &inverse(&self.unreviewed));
        tree.into_iter().map(|(name, items)| (*self.moved.get(name).unwrap_or(&name), items)).collect()
    }

    /// Whether a change there would be tangled with one of `change`, so that no one could take back either alone.
    pub fn touches(change: &Change, name: Name, place: Place) -> bool {
        let is_there = |item: &Item| item.place == place || is_function(item) && item.mark == place.function;
        change.iter().any(|(file, effect)| *file == name && is_there(&effect.item))
    }

    pub fn rename(&mut self, from: Name, to: Name) {
        let rename = |name| if name == from { to } else { name };
        self.truth = self.truth.iter().map(|(name, items)| (rename(name), items.clone())).collect();
        for change in [&mut self.unreviewed, &mut self.unsaved] {
            *change = change.iter().map(|(name, effect)| (rename(name), *effect)).collect();
        }
    }

    pub fn has_changes_in(&self, name: Name) -> bool {
        self.moved.contains_key(name) || self.unreviewed.iter().any(|(file, _)| *file == name)
    }

    pub fn keep(&mut self, name: Name) {
        self.unreviewed.retain(|(file, _)| *file != name);
        self.moved.remove(name);
    }

    /// Holds `found`, which is the disk with the unsaved typing, to the record.
    pub fn check_texts(&self, found: &Tree) -> Checked {
        let wrong = difference(&self.truth, found);
        let kind = if wrong.iter().any(|(_, effect)| !effect.adds) { Kind::Lost } else { Kind::Unaccepted };
        if wrong.is_empty() { Ok(()) } else { Err(kind.because(format!("the files got {wrong:?}"))) }
    }

    /// Holds what `listing` says of the file `name` to the record.
    pub fn check_listing(&self, listing: &Listing, name: Name) -> Checked {
        let due = counted(&in_file(&self.unreviewed, name));
        let listed = listing.marks.iter().filter(|((file, _), _)| *file == name);
        let extra: Vec<_> = listed.filter(|(key, count)| due.get(key) != Some(count)).collect();
        ensure!(extra.is_empty(), ListedWrongly, "{extra:?} is listed, and is no unreviewed change");
        let missing: Vec<_> = due.iter().filter(|(key, _)| !listing.marks.contains_key(key)).collect();
        ensure!(missing.is_empty(), NotListed, "{missing:?} is unreviewed, and is not listed");
        let (said, done) = (listing.moved.get(name), self.moved.get(name));
        ensure!(said == done, NotListed, "{name} is listed as moved from {said:?}, not from {done:?}");
        Ok(())
    }
}

/// What `redline changes` prints.
pub struct Listing {
    marks: BTreeMap<(Name, Mark), i32>,
    pub moved: BTreeMap<Name, Name>,
}

impl Listing {
    pub fn of(diff: &str, names: &[Name]) -> Self {
        let named = |start: &'static str| {
            let rests = diff.lines().filter_map(move |line| line.strip_prefix(start));
            rests.filter_map(|rest| names.iter().copied().find(|name| *name == rest))
        };
        let moved = named("rename to ").zip(named("rename from ")).collect();
        Self { marks: counted_as_shown(&shown_by_diff(diff, names)), moved }
    }

    pub fn has(&self, (name, effect): &(Name, Effect)) -> bool {
        self.marks.contains_key(&(name, effect.item.mark))
    }
}
