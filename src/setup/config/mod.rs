//! Edits a user's JSON or TOML config, and keeps the rest of it as written.
//!
//! A setting is named by its keys. In a list, a key picks the item that is that string or has it as
//! its `name`: `["language", "rust", "language-servers"]`. Of several, it picks the last. Where no item has
//! the name, a number picks by position.

mod block;
mod json;
mod mask;
mod receipt;
mod spacing;
pub(super) mod toml;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub use self::block::Block;
pub(super) use self::json::input as json_input;
use self::receipt::{Entry, Receipt};
use super::step::read;
use super::{FileChange, Machine, Step};
use crate::failure::{Code, Failure, Result};
use crate::text::BOM;
use crate::text::endings::{LfView, to_lf};

const TABLE: &str = "a table of settings";

/// What the file's own program accepts, so that a config it would refuse is reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    JsonWithComments,
    /// Comments and trailing commas.
    Jsonc,
    Toml,
}

/// One move from a value to its child. An index at a list's end appends.
#[derive(Clone, Copy)]
enum Child<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Clone)]
pub struct Config {
    path: PathBuf,
    format: Format,
    on_disk: Option<String>,
    /// With LF endings and no BOM.
    text: String,
    value: Value,
    receipt: Receipt,
    /// The strings that setup wrote or replaced, which alone a diff may show.
    public: HashSet<String>,
}

impl Config {
    /// A missing file reads as an empty one.
    pub fn open(machine: &Machine, path: PathBuf, format: Format) -> Result<Self> {
        let on_disk = read(&path)?;
        let text = to_lf(split_bom(on_disk.as_deref()).1).into_owned();
        let receipt = Receipt::open(machine, &path, on_disk.is_some())?;
        let mut config = Self {
            path,
            format,
            on_disk,
            text: String::new(),
            value: json!({}),
            receipt,
            public: HashSet::new(),
        };
        config.load(text)?;
        Ok(config)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        let (route, value) = self.follow(keys);
        (route.len() == keys.len()).then_some(value)
    }

    /// The setting as a `T`, which the error for any other shape calls `expected`.
    pub fn get_as<T: serde::de::DeserializeOwned>(&self, keys: &[&str], expected: &str) -> Result<Option<T>> {
        self.get(keys)
            .map(|value| T::deserialize(value).map_err(|_| self.misshapen(keys, expected)))
            .transpose()
    }

    /// Creates the tables on the way. Items of a list come from `add`.
    pub fn set(&mut self, keys: &[&str], value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        match self.get(keys).cloned() {
            None => self.create(keys, value.clone(), value),
            Some(before) if before == value => Ok(()),
            Some(before) => {
                self.record(keys, Some(before), value.clone());
                self.write(keys, &value)
            }
        }
    }

    /// As `set`, but a value that the user chose stays.
    pub fn set_default(&mut self, keys: &[&str], value: impl Into<Value>) -> Result<()> {
        if self.get(keys).is_some() { Ok(()) } else { self.set(keys, value) }
    }

    /// Appends a string, or a table with a `name`, to a list that has no item of that name.
    pub fn add(&mut self, list: &[&str], item: impl Into<Value>) -> Result<()> {
        let item = item.into();
        let keys = [list, &[name_of(&item).expect("an item is a string or has a name")]].concat();
        if self.get_as::<Vec<Value>>(list, "a list")?.is_none() {
            self.create(list, json!([]), json!([item]))?;
        } else if self.get(&keys).is_none() {
            self.write(&keys, &item)?;
        } else {
            return Ok(());
        }
        self.record(&keys, None, item.clone());
        Ok(())
    }

    /// Appends an item that has no name. It must be known by its content, as `undo` removes only the emptied list.
    pub fn push(&mut self, list: &[&str], item: Value) -> Result<()> {
        self.public.extend(mask::changed_strings(None, &item));
        match self.get_as::<Vec<Value>>(list, "a list")? {
            None => self.create(list, json!([]), json!([item])),
            Some(items) => self.write(&[list, &[&items.len().to_string()]].concat(), &item),
        }
    }

    /// Replaces an item that `push` added.
    pub fn replace(&mut self, keys: &[&str], item: Value) -> Result<()> {
        self.public.extend(mask::changed_strings(None, &item));
        if self.get(keys) == Some(&item) { Ok(()) } else { self.write(keys, &item) }
    }

    /// For what is redline's by its name, whoever wrote it. `undo` does not bring it back.
    pub fn remove(&mut self, keys: &[&str]) -> Result<()> {
        let (route, _) = self.follow(keys);
        if route.len() < keys.len() {
            return Ok(());
        }
        self.load(match self.format {
            Format::Toml => toml::remove(&self.text, &route),
            _ => json::remove(&self.text, &route),
        })
    }

    /// Takes back every `set` and `add` of earlier runs, except those the user has changed since.
    pub fn undo(&mut self) -> Result<()> {
        self.undo_where(|_| true)
    }

    /// As `undo`, for the settings whose keys are `wanted`.
    pub fn undo_where(&mut self, wanted: impl Fn(&[String]) -> bool) -> Result<()> {
        for Entry { keys, before, after } in self.receipt.take_entries(wanted).into_iter().rev() {
            let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
            if self.get(&keys) == Some(&after) {
                match &before {
                    Some(before) => self.write(&keys, before)?,
                    None => self.remove(&keys)?,
                }
            }
            self.public.extend(mask::changed_strings(before.as_ref(), &after));
        }
        Ok(())
    }

    /// Whether setup made this setting, and did not merely change one of the user's.
    pub fn created(&self, keys: &[&str]) -> bool {
        self.receipt.entries_at(keys).any(|entry| entry.before.is_none())
    }

    /// Makes a setting the user's, whatever value they give it later.
    pub fn disown(&mut self, keys: &[&str]) {
        self.receipt.take_entries(|recorded| recorded == keys);
    }

    /// Whether version 0.1.0 was the last to change this file.
    pub fn is_from_0_1(&self) -> bool {
        self.receipt.is_from_0_1()
    }

    pub fn has_same_settings(&self, other: &Self) -> bool {
        self.value == other.value
    }

    /// Replaces the generated tables at the head of the TOML list `list`. `plan` sees and edits the
    /// file without them, and returns the new ones.
    pub fn set_block(
        &mut self,
        list: &str,
        plan: impl FnOnce(&mut Self) -> Result<Option<Block>>,
    ) -> Result<()> {
        let (old_text, old_value) = (self.text.clone(), self.value.clone());
        self.load(block::take_out(&self.text).ok_or_else(|| {
            Code::Conflict.because(format!(
                "In {}, the part from `{}` to `{}` was edited. Move your changes below it, delete that part, then run this again.",
                self.path.display(),
                block::BEGIN,
                block::END
            ))
        })?)?;
        if let Some(block) = plan(self)? {
            let text = block::put_in(&self.text, list, &block);
            self.load(
                text.ok_or_else(|| self.misshapen(&[list], &format!("written as [[{list}]] tables")))?,
            )?;
        }
        // A block that is still right stays where and as the user has it.
        if self.value == old_value { self.load(old_text) } else { Ok(()) }
    }

    pub fn has_block(&self) -> bool {
        block::is_in(&self.text)
    }

    /// Lets the diff show a string of the user's that is no secret.
    pub fn reveal(&mut self, string: &str) {
        self.public.insert(string.into());
    }

    /// The step that saves the edits, if there are any.
    pub fn into_step(mut self) -> Option<Step> {
        let (bom, body) = split_bom(self.on_disk.as_deref());
        let view = LfView::new(body);
        // toml_edit ends every file with a line break.
        if !body.is_empty() && !body.ends_with('\n') && self.text.ends_with('\n') {
            self.text.pop();
        }
        if view.text() == self.text {
            return None;
        }
        if self.format != Format::Toml
            && let Some(restored) = self.receipt.track_spacing(view.text(), &self.text)
            && json::parse(&restored, self.format).is_ok_and(|value| value == self.value)
        {
            self.text = restored;
        }
        let is_spent = self.receipt.created_file() && matches!(self.text.trim(), "" | "{}");
        let new = if is_spent && !self.path.is_symlink() {
            None
        } else {
            Some(format!("{bom}{}", view.rewrite(&self.text).apply(body)))
        };
        let mask = |text| block::folded(text, mask::hide_values(text, self.format, &self.public));
        let shown = (mask(view.text()), if new.is_some() { mask(&self.text) } else { String::new() });
        let mut change = FileChange::new(self.path, self.on_disk, new)?;
        change.shown = shown;
        change.receipt = self.receipt.into_change().map(Box::new);
        Some(Step::File(change))
    }

    /// As `into_step`, but an outdated receipt is renewed even where the file stays as it is.
    pub fn into_step_or_receipt(self) -> Option<Step> {
        let revision = self.receipt.revision();
        self.into_step().or(revision.map(Step::own))
    }

    pub fn misshapen(&self, keys: &[&str], expected: &str) -> Failure {
        let what = if keys.is_empty() { "the top level".into() } else { format!("`{}`", keys.join(".")) };
        Code::InvalidParameter.because(format!(
            "In {}, {what} should be {expected}. Correct or delete it, then run this again.",
            self.path.display()
        ))
    }

    /// Writes a missing setting and its missing parents. `undo` removes it once it is `spent`.
    fn create(&mut self, keys: &[&str], spent: Value, value: Value) -> Result<()> {
        let (route, reached) = self.follow(keys);
        let (existing, missing) = keys.split_at(route.len());
        if !reached.is_object() {
            return Err(self.misshapen(existing, TABLE));
        }
        for depth in existing.len() + 1..keys.len() {
            self.record(&keys[..depth], None, json!({}));
        }
        self.record(keys, None, spent);
        let nested = missing[1..].iter().rfold(value, |inner, key| json!({ *key: inner }));
        self.write(&keys[..=existing.len()], &nested)
    }

    fn record(&mut self, keys: &[&str], before: Option<Value>, after: Value) {
        self.public.extend(mask::changed_strings(before.as_ref(), &after));
        self.receipt.push(Entry { keys: keys.iter().map(|key| key.to_string()).collect(), before, after });
    }

    /// Follows `keys` as far as they exist.
    fn follow<'a>(&self, keys: &[&'a str]) -> (Vec<Child<'a>>, &Value) {
        let (mut route, mut value) = (Vec::new(), &self.value);
        for key in keys {
            let next = match value {
                Value::Array(items) => {
                    let index = items.iter().rposition(|item| name_of(item) == Some(key));
                    let index = index.or_else(|| key.parse().ok().filter(|index| *index < items.len()));
                    index.map(|index| (Child::Index(index), &items[index]))
                }
                _ => value.get(key).map(|inner| (Child::Key(key), inner)),
            };
            let Some((child, inner)) = next else { break };
            route.push(child);
            value = inner;
        }
        (route, value)
    }

    /// Only the last of `keys` may be missing.
    fn write(&mut self, keys: &[&str], value: &Value) -> Result<()> {
        let put = |text: &str, route: &[Child], value: &Value| match self.format {
            Format::Toml => toml::put(text, route, value),
            _ => json::put(text, route, value),
        };
        let (route, reached) = self.follow(keys);
        let below = |child| [&route[..], &[child]].concat();
        let text = match (keys.get(route.len()), reached, value) {
            (Some(_), Value::Array(items), _) => put(&self.text, &below(Child::Index(items.len())), value),
            (Some(key), ..) => put(&self.text, &below(Child::Key(key)), value),
            // Item by item, so that the list keeps its layout and comments.
            (None, Value::Array(old), Value::Array(new)) if old.len() <= new.len() => {
                let changed = new.iter().enumerate().filter(|(index, item)| old.get(*index) != Some(item));
                changed.fold(self.text.clone(), |text, (at, item)| put(&text, &below(Child::Index(at)), item))
            }
            (None, ..) => put(&self.text, &route, value),
        };
        self.load(text)
    }

    fn load(&mut self, text: String) -> Result<()> {
        let parsed = match self.format {
            Format::Toml => toml::parse(&text),
            format => json::parse(&text, format),
        };
        self.value = parsed.map_err(|reason| {
            Code::InvalidParameter.because(format!(
                "{} does not parse: {reason}. Correct it, then run this again.",
                self.path.display()
            ))
        })?;
        self.text = text;
        if self.value.is_object() { Ok(()) } else { Err(self.misshapen(&[], TABLE)) }
    }
}

fn name_of(item: &Value) -> Option<&str> {
    item.get("name").unwrap_or(item).as_str()
}

fn split_bom(text: Option<&str>) -> (&str, &str) {
    let text = text.unwrap_or_default();
    text.split_at(if text.starts_with(BOM) { BOM.len() } else { 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_reached_by_name_and_undone() {
        let home = tempfile::tempdir().unwrap();
        let machine = Machine { home: home.path().into(), redline: String::new() };
        let rust = "[[language]]\nname = 'rust'\nservers = [\n  'a', # mine\n";
        let rest = "]\n\n[other]\nkey = 1\n";
        let file = home.path().join("languages.toml");
        std::fs::write(&file, format!("{rust}{rest}")).unwrap();

        let mut config = Config::open(&machine, file, Format::Toml).unwrap();
        config.add(&["language", "rust", "servers"], "redline").unwrap();
        config.add(&["language"], json!({"name": "diff"})).unwrap();
        config.add(&["language", "diff", "servers"], "redline").unwrap();
        let diff = "\n[[language]]\nname = \"diff\"\nservers = [\"redline\"]\n";
        assert_eq!(config.text, format!("{rust}  \"redline\",\n{rest}{diff}"));

        config.undo().unwrap();
        assert_eq!(config.text, format!("{rust}{rest}"));
    }
}
