//! Tool calls. Each names the function that it is meant for, so that its right place is known whatever moves.

use serde_json::{Value, json};

use crate::oracle::files::{Change, Effect, Name};
use crate::oracle::text::{ASSIGNMENTS, BODY, Item, Mark, Place, Text, marked, split_line};
use crate::runner::Simulation;
use crate::support::{search, with, write_to_file};
use crate::world::{FOLDER, NAMES, World};

pub struct Call {
    pub json: Value,
    /// Its one file, unless it searches the folder.
    pub name: Option<Name>,
    pub effects: Vec<Effect>,
    /// Whether it fits the file, so that nothing excuses a refusal.
    pub must_work: bool,
}

impl Call {
    pub fn names(&self) -> Vec<Name> {
        self.name.map_or(NAMES.into(), |name| vec![name])
    }

    pub fn permitted(&self) -> Change {
        self.names()
            .into_iter()
            .flat_map(|name| self.effects.iter().map(move |effect| (name, *effect)))
            .collect()
    }

    /// Such a call carries a whole text, so sent anew it may rightly overwrite what its caller has read since.
    pub fn is_rewrite(&self) -> bool {
        self.json["tool"] == "write_to_file"
    }
}

fn adding(mark: Mark, places: impl IntoIterator<Item = Place>) -> Vec<Effect> {
    places.into_iter().map(|place| Effect { item: Item { mark, place }, adds: true }).collect()
}

/// Matches nothing but `lines`, within one of `functions`.
fn search_in(path: &str, functions: &[Mark], lines: &str, replacement: &str) -> Value {
    let names: Vec<String> = functions.iter().map(|function| format!("{function:?}")).collect();
    let pattern = format!(r"{lines}(?<=def (?:{})\(x\):\n(?:.+\n)*.+)", names.join("|"));
    with(search(path, &pattern, replacement), json!({ "use_regex": true }))
}

impl World {
    /// `read` is the caller's last reading of the file, which may be old or partial.
    pub fn new_call(&mut self, name: Name, read: Option<Text>) -> Option<Call> {
        let mark = self.new_mark('a');
        let plain = self.files.plain_text(name);
        let Some(text) = plain.clone().or(self.files.disk.get(name).cloned()) else {
            let text = self.new_text();
            let effects =
                text.functions.iter().map(|name| Effect { item: Item::name_of(*name), adds: true }).collect();
            return Some(Call {
                json: write_to_file(name, &text.spelled(self.ending)),
                name: Some(name),
                effects,
                must_work: false,
            });
        };
        let in_file =
            |json, effects| Some(Call { json, name: Some(name), effects, must_work: plain.is_some() });
        if let Some(read) = read.filter(|_| !self.one_in(3)) {
            let place = self.pick_place(&read)?;
            let json = write_to_file(name, &read.with(Item { mark, place }).raw);
            return Some(Call { json, name: Some(name), effects: adding(mark, [place]), must_work: false });
        }
        let place = self.pick_place(&text)?;
        match self.random.u32(..8) {
            0 | 1 => {
                let places = ASSIGNMENTS.map(|line| Place { line, is_below: false, ..place });
                in_file(
                    search_in(name, &[place.function], "[abc] = x", &marked("$&", mark, false)),
                    adding(mark, places),
                )
            }
            2 | 3 => {
                let others: Vec<Mark> =
                    NAMES.iter().flat_map(|name| self.files.on_disk(name).functions.to_vec()).collect();
                let functions = [place.function, self.pick(others.clone())?, self.pick(others)?];
                let places =
                    functions.map(|function| Place { function, line: BODY.len() - 2, is_below: false });
                let json = search_in(FOLDER, &functions, "return True", &marked("$&", mark, false));
                Some(Call { json, name: None, effects: adding(mark, places), must_work: false })
            }
            4 if plain.is_some() => {
                let item = self.pick(text.items.iter().copied().filter(|item| item.place.is_below))?;
                let line = text.raw.lines().find(|line| split_line(line) == ("log", vec![item.mark]))?;
                in_file(
                    self.project.replace(name, &format!("{line}\n"), ""),
                    vec![Effect { item, adds: false }],
                )
            }
            _ => {
                // With the line's break, it cannot match in the middle of a line that has grown since.
                let old = text.up_to(place)?;
                let new = marked(old, mark, place.is_below);
                in_file(
                    self.project.replace(name, &format!("{old}\n"), &format!("{new}\n")),
                    adding(mark, [place]),
                )
            }
        }
    }
}
