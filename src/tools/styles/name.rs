//! A name as the caller gave it, taken apart into words.

use crate::failure::{Code, Result};
use crate::text::names::{self, is_in_word};
use crate::text::words::shortened;

const MOST_BYTES: usize = 256;

#[derive(Clone)]
pub struct Name {
    /// What stands before the first word and after the last, as in `$name` or `__name__`.
    pub prefix: String,
    pub suffix: String,
    pub words: Vec<Word>,
}

#[derive(Clone)]
pub struct Word {
    /// The separator before it.
    pub joint: String,
    pub typed: String,
    pub lower: String,
}

/// One capital alone may be an initial.
pub fn is_acronym(word: &str) -> bool {
    let word = word.strip_suffix('s').unwrap_or(word);
    !word.contains(char::is_lowercase) && word.matches(char::is_uppercase).nth(1).is_some()
}

pub fn is_number(word: &str) -> bool {
    word.starts_with(char::is_numeric)
}

impl Name {
    /// Only a replacement may be empty.
    pub fn new(text: &str) -> Result<Self> {
        let refuse = |problem: &str| {
            Err(Code::InvalidParameter.because(format!(
                "{:?} {problem}. `case_styles` takes names, such as userName or user_name.",
                shortened(text, 40)
            )))
        };
        if text.len() > MOST_BYTES {
            return refuse(&format!("is over the limit of {MOST_BYTES} bytes for a name"));
        }
        let (prefix, rest) = text.split_at(text.find(is_in_word).unwrap_or(text.len()));
        let (core, suffix) = rest.split_at(rest.trim_end_matches(|c| !is_in_word(c)).len());
        let words = names::split(core);
        if (core.is_empty() && !text.is_empty())
            || words.iter().any(|(joint, _)| joint.contains(|c| !"_- ".contains(c)))
        {
            return refuse("is not one name");
        }
        let word = |(joint, typed): (&str, &str)| Word {
            joint: joint.into(),
            typed: typed.into(),
            lower: typed.to_lowercase(),
        };
        Ok(Self {
            prefix: prefix.into(),
            suffix: suffix.into(),
            words: words.into_iter().map(word).collect(),
        })
    }

    pub fn text(&self) -> String {
        self.words.iter().flat_map(|word| [&*word.joint, &*word.typed]).collect()
    }

    /// Its first separator between words.
    pub fn separator(&self) -> Option<&str> {
        self.words.iter().map(|word| &*word.joint).find(|joint| !joint.is_empty())
    }

    /// Whether its words are joined in several ways, as in `m_userName`.
    pub fn is_mixed(&self) -> bool {
        let mut joints =
            self.words.iter().skip(1).filter(|word| !is_number(&word.typed)).map(|word| &word.joint);
        joints.next().is_some_and(|first| joints.any(|joint| joint != first))
    }

    /// Whether `word` is an acronym by choice, and not just part of a name in capitals.
    pub fn has_acronym(&self, word: &Word) -> bool {
        is_acronym(&word.typed) && self.words.iter().any(|word| word.typed.contains(char::is_lowercase))
    }
}
