//! The four lines at the top of the panel.

use std::ops::Range;

use crate::review::Problem;
use crate::text::{BOM, Edits, lines};

/// Each option's name in the panel, and the parameter that it sets.
pub const OPTIONS: [(&str, &str); 5] = [
    ("regex", "use_regex"),
    ("ignore-case", "ignore_case"),
    ("whole-word", "whole_word"),
    ("preserve-case", "preserve_case"),
    ("case-styles", "case_styles"),
];

const LABELS: [&str; 4] = ["search:", "replace:", "options:", "files:"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Search,
    Replace,
    Options,
    Files,
}

/// The fields as they are typed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields {
    pub search: String,
    pub replace: String,
    pub options: String,
    pub files: String,
}

impl Fields {
    /// A search for `text` as it is. A field holds one line, so a text of several becomes a regex.
    pub fn searching(text: &str) -> Self {
        if !text.contains(['\n', '\r']) {
            return Self { search: text.into(), ..Self::default() };
        }
        let mut search = String::new();
        for c in text.chars() {
            match c {
                '\n' => search += r"\n",
                '\r' => search += r"\r",
                _ if r"\^$.*+?()[]{}|".contains(c) => search.extend(['\\', c]),
                _ => search.push(c),
            }
        }
        Self { search, options: OPTIONS[0].0.into(), ..Self::default() }
    }

    pub fn text(&self) -> String {
        let values = [&self.search, &self.replace, &self.options, &self.files];
        LABELS.iter().zip(values).map(|(label, value)| format!("{label} {value}\n")).collect()
    }

    fn option_words(&self) -> impl Iterator<Item = &str> {
        self.options.split([' ', '\t', ',']).filter(|word| !word.is_empty())
    }

    pub fn has_option(&self, name: &str) -> bool {
        self.option_words().any(|word| option_of(word).is_some_and(|(own, _)| own == name))
    }

    /// The parameters that the options set, or else the first word that is no option.
    pub fn flags(&self) -> Result<Vec<&'static str>, &str> {
        self.option_words().map(|word| Ok(option_of(word).ok_or(word)?.1)).collect()
    }
}

fn option_of(word: &str) -> Option<(&'static str, &'static str)> {
    OPTIONS.into_iter().find(|(name, parameter)| word.eq_ignore_ascii_case(name) || word == *parameter)
}

/// The line of each field, from 0, and the bytes after its label.
type Places = [Option<(usize, Range<usize>)>; 4];

/// The fields as a panel's text has them.
pub struct Head {
    pub fields: Fields,
    places: Places,
    /// Where the list starts.
    pub end: usize,
}

impl Head {
    pub fn read(text: &str) -> Result<Self, Problem> {
        let (mut places, mut end) = (Places::default(), 0);
        for (number, line) in lines::split(text).enumerate() {
            let problem = |message| Err(Problem { line: number, message });
            let content = lines::content(line);
            let bare = content.trim_start_matches(BOM).trim_start();
            match LABELS.iter().position(|label| bare.starts_with(label)) {
                Some(index) if places[index].is_some() => {
                    return problem("This field is here twice. Delete one.");
                }
                Some(index) => {
                    let value = end + content.len() - bare.len() + LABELS[index].len()..end + content.len();
                    places[index] = Some((number, value));
                }
                None if bare.is_empty() => {}
                None if bare.starts_with(['#', '@']) || places.iter().all(Option::is_some) => break,
                None => {
                    return problem(
                        "This line needs its label: search:, replace:, options: or files:. For a line break, use regex and \\n.",
                    );
                }
            }
            end += line.len();
        }
        for (place, message) in places
            .iter()
            .zip(["The line `search:` is gone. Put it back.", "The line `replace:` is gone. Put it back."])
        {
            place.as_ref().ok_or(Problem { line: 0, message })?;
        }
        let [search, replace, options, files] = places.clone().map(|place| {
            let value = place.map_or("", |(_, value)| &text[value]);
            // Vim's `i` on the blank after a label types in front of it.
            value.strip_prefix(' ').or(value.strip_suffix(' ')).unwrap_or(value).to_string()
        });
        let [options, files] = [options, files].map(|value| value.trim().to_string());
        Ok(Self { fields: Fields { search, replace, options, files }, places, end })
    }

    pub fn line_of(&self, field: Field) -> usize {
        self.places[field as usize].as_ref().map_or(0, |(line, _)| *line)
    }

    /// The edit that turns the option `name` on or off. `None` where the line of the options is gone.
    pub fn toggling(&self, name: &str) -> Option<Edits> {
        let (_, value) = self.places[Field::Options as usize].clone()?;
        let others =
            self.fields.option_words().filter(|word| option_of(word).is_none_or(|(own, _)| own != name));
        let words = Vec::from_iter(others.chain((!self.fields.has_option(name)).then_some(name)));
        Some(Edits::one(value, &format!(" {}", words.join(" "))))
    }
}
