//! Checks a call's arguments against its tool's definition.

use encoding_rs::Encoding;
use serde_json::{Map, Value};

use super::definition::{Definition, Kind, Need, Parameter, REPLACE, SEARCH_AND_REPLACE};
use crate::failure::{Code, Failure, Result};
use crate::text::words::shortened;

/// What other agents' tools call the choice to replace every match, without `_` or capitals.
const EVERY_MATCH: [&str; 8] =
    ["replaceall", "all", "global", "allowmultiple", "multiple", "alloccurrences", "occurrences", "count"];

/// Known names only, each holding its kind's own JSON type.
pub struct Arguments(Map<String, Value>);

impl Definition {
    pub fn check(&self, given: Map<String, Value>) -> Result<Arguments> {
        let mut checked = Map::new();
        for (name, value) in given {
            let parameter = self.parameter(&name).ok_or_else(|| self.unknown(&name))?;
            if !value.is_null() && parameter.need != Need::Unlisted {
                checked.insert(name, parameter.read(value)?);
            }
        }
        match self
            .listed()
            .find(|parameter| parameter.need == Need::Required && !checked.contains_key(parameter.name))
        {
            Some(Parameter { name, description, .. }) => Err(Code::MissingParameter
                .because(format!("{} needs `{name}`. {description} Add it and call again.", self.name))
                .or_to_person(format!("`{name}` is missing. {description}"))),
            None => Ok(Arguments(checked)),
        }
    }

    fn unknown(&self, name: &str) -> Failure {
        let name = shortened(name, 60);
        let lower = name.to_lowercase();
        let likeness = |known: &str| {
            strsim::jaro_winkler(&lower, known)
                + f64::from(u8::from(known.contains(&lower) || lower.contains(known))) / 2.0
        };
        let names = || self.listed().map(|parameter| parameter.name);
        let nearest = names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
        let plain = lower.replace(['_', '-'], "");
        let hint = match self.name {
            tool if tool == REPLACE.name && EVERY_MATCH.contains(&&*plain) => {
                " To replace every match, set `expected_replacements` to their number.".into()
            }
            tool if tool == SEARCH_AND_REPLACE.name && EVERY_MATCH.contains(&&*plain) => {
                " It always replaces every match, so leave this out.".into()
            }
            _ if likeness(nearest) > 0.7 => format!(" Did you mean `{nearest}`?"),
            _ => String::new(),
        };
        Code::InvalidParameter
            .because(format!(
                "{} has no parameter `{name}`.{hint}\nIt takes: {}.",
                self.name,
                names().collect::<Vec<_>>().join(", ")
            ))
            .or_to_person(format!("There is no option \"{name}\".{hint}"))
    }
}

impl Parameter {
    fn read(&self, value: Value) -> Result<Value> {
        let wrong = |code: Code, value: &Value, wanted: &str| {
            let (name, given) = (self.name, value.to_string());
            let given = shortened(&given, 60);
            Err(code
                .because(format!("`{name}` is {given}, but must be {wanted}. Correct it and call again."))
                .or_to_person(format!("`{name}` must be {wanted}, not {given}.")))
        };
        let spelled = |value: &Value| {
            value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase())
        };
        match (self.kind, value) {
            (Kind::Text, text @ Value::String(_)) => Ok(text),
            (Kind::Globs, glob @ Value::String(_)) => Ok(vec![glob].into()),
            (Kind::Globs, Value::Array(globs)) if globs.iter().all(Value::is_string) => Ok(globs.into()),
            (Kind::Text | Kind::Globs, other) => wrong(Code::InvalidParameter, &other, "a string"),
            (Kind::Flag, flag) => match spelled(&flag).parse::<bool>() {
                Ok(flag) => Ok(flag.into()),
                Err(_) => wrong(Code::InvalidParameter, &flag, "true or false"),
            },
            (kind, number) => {
                let (least, too_low) = match kind {
                    Kind::Count { least } => (least, Code::InvalidParameter),
                    _ => (1, Code::InvalidRange),
                };
                let wanted = format!("a whole number, {least} or more");
                match spelled(&number).parse::<f64>().ok().filter(|number| number.fract() == 0.0) {
                    Some(whole) if whole >= least as f64 => Ok((whole as u64).into()),
                    Some(_) => wrong(too_low, &number, &wanted),
                    None => wrong(Code::InvalidParameter, &number, &wanted),
                }
            }
        }
    }
}

impl Arguments {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn take_text(&mut self, name: &str) -> String {
        match self.0.swap_remove(name) {
            Some(Value::String(text)) => text,
            _ => String::new(),
        }
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        let items = self.0.get(name).and_then(Value::as_array).into_iter().flatten();
        // A list may come as its JSON text.
        let unpacked = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| vec![text.to_string()]);
        items.filter_map(Value::as_str).flat_map(unpacked).filter(|text| !text.is_empty()).collect()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0.get(name) == Some(&Value::Bool(true))
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        Some(usize::try_from(self.0.get(name)?.as_u64()?).unwrap_or(usize::MAX))
    }

    pub fn encoding(&self) -> Result<Option<&'static Encoding>> {
        let Some(label) = self.text("encoding").filter(|label| !label.is_empty()) else { return Ok(None) };
        encoding_named(label).map(Some).ok_or_else(|| {
            Code::InvalidParameter.because(format!(
                "`encoding` {:?} is not known. Use a WHATWG label, such as windows-1252, latin1, gbk, shift_jis or utf-16le.",
                shortened(label, 60)
            ))
            .or_to_person(format!(
                "Unknown encoding {:?}. Try windows-1252, latin1, gbk, shift_jis or utf-16le.",
                shortened(label, 30)
            ))
        })
    }
}

/// Takes WHATWG's labels, and other usual spellings of them.
pub fn encoding_named(label: &str) -> Option<&'static Encoding> {
    let label = label.trim().to_lowercase();
    let label = match &*label {
        // WHATWG means windows-1252 by these, which would put legacy bytes in an ASCII file.
        "ascii" | "us-ascii" | "ansi_x3.4-1968" => "utf-8",
        "latin-1" => "latin1",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        label => label,
    };
    // x-user-defined stands for a binary file's bytes.
    Encoding::for_label_no_replacement(label.as_bytes()).filter(|it| *it != encoding_rs::X_USER_DEFINED)
}
