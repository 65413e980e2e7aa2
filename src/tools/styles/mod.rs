//! `case_styles`: renames `userName`, `user_name`, `USER_NAME` and the rest, each in its own style.

mod name;
mod plural;
mod style;

use std::ops::Range;

use self::name::{Name, Word, is_acronym, is_number};
use self::style::{Case, Style};
use super::pattern::{Flags, NameForms, Pattern, Replacement, WordForms};
use crate::failure::{Code, Result};
use crate::text::names::{self, capitalised, is_in_word};

#[derive(Clone)]
pub struct Rename {
    old: Name,
    new: Name,
}

fn spellings(lower: &str) -> Vec<String> {
    vec![lower.into(), capitalised(lower), lower.to_uppercase()]
}

/// `IDs` for `ID` and `ids`.
fn acronym_in(acronym: &str, plural: &str) -> String {
    acronym.to_owned() + plural.strip_prefix(&acronym.to_lowercase()).unwrap_or("s")
}

/// With `plural`, the last word may be that too.
fn word_forms(name: &Name, plural: Option<String>) -> Vec<WordForms> {
    let forms = |word: &Word| WordForms {
        joint: word.joint.clone(),
        spellings: [spellings(&word.lower), vec![word.typed.clone()]].concat(),
    };
    let mut words: Vec<WordForms> = name.words.iter().map(forms).collect();
    if let (Some(forms), Some(last), Some(plural)) = (words.last_mut(), name.words.last(), plural) {
        forms.spellings.extend(spellings(&plural));
        if plural.starts_with(&last.lower) {
            forms.spellings.push(acronym_in(&last.lower.to_uppercase(), &plural));
        }
    }
    words
}

impl Rename {
    pub fn new(search: &str, replace: &str, flags: Flags) -> Result<Self> {
        if flags.regex {
            return Err(Code::InvalidParameter
                .because("`case_styles` takes a name, so it cannot go with `use_regex`. Drop one of them."));
        }
        Ok(Self { old: Name::new(search)?, new: Name::new(replace)? })
    }

    pub fn pattern(&self, flags: Flags) -> Pattern {
        let Self { old, new } = self;
        let plural_of =
            |name: &Name| plural::to_find(&name.words.last()?.lower).filter(|_| !flags.whole_word);
        // In a rename of `user` to `users`, the plural is the new name.
        let plural =
            plural_of(old).filter(|plural| new.words.last().is_none_or(|word| word.lower != *plural));
        let is_old =
            |run: &[Word]| run.iter().map(|word| &word.lower).eq(old.words.iter().map(|word| &word.lower));
        let place_in_new = new.words.windows(old.words.len().max(1)).position(is_old);
        let forms = NameForms {
            prefix: &old.prefix,
            suffix: &old.suffix,
            words: word_forms(old, plural),
            except_within: place_in_new
                .filter(|_| new.words.len() > old.words.len())
                .map(|place| (word_forms(new, plural_of(new)), place)),
        };
        Pattern::of_name(&forms, flags)
    }

    /// Letters that every match has in some case. Only ASCII is sure: `ß` may be `SS`, and `İ` has an `i` only
    /// in lower case.
    pub fn stem(&self) -> String {
        let Word { typed, lower, .. } = &self.old.words[0];
        let plural = plural::to_find(lower).unwrap_or_else(|| lower.clone());
        let letters = typed.chars().map(|letter| letter.to_ascii_lowercase()).zip(plural.chars());
        letters.take_while(|(a, b)| a == b && a.is_ascii()).map(|(letter, _)| letter).collect()
    }

    pub fn replacement(&self) -> Replacement {
        let (rename, Name { prefix, suffix, .. }) = (self.clone(), &self.new);
        Replacement::literal(&[&**prefix, &self.new.text(), suffix].concat()).recased(
            move |text, range, _| {
                let Self { old, new } = &rename;
                let name = range.start + old.prefix.len()..range.end - old.suffix.len();
                [&*new.prefix, &rename.spelled_like(text, name), &new.suffix].concat()
            },
        )
    }

    /// The new name, in the style of the old one at `range`.
    fn spelled_like(&self, text: &str, range: Range<usize>) -> String {
        let Self { old, new } = self;
        let matched = &text[range.clone()];
        if (old.is_mixed() || new.is_mixed()) && matched == old.text() {
            return new.text();
        }
        let found = names::split(matched);
        let letters = |text: &str| text.replace(|c| !is_in_word(c), "").to_uppercase();
        let is_plural = letters(matched) != letters(&old.text());
        let is_run_together = found.iter().filter(|(_, word)| !is_number(word)).count() == 1
            && old.words.iter().filter(|word| !is_number(&word.typed)).count() > 1;
        let style = match is_run_together {
            true => Style::run_together(matched),
            false => {
                Style::of(text, range, new.separator().filter(|joint| *joint != " ").unwrap_or_default())
            }
        };
        // `line1` and `line_1` are both snake case, so a number is joined as the match's own is.
        let number_joint = found.iter().skip(1).find(|(_, word)| is_number(word)).map(|(joint, _)| *joint);
        let mut spelled = String::new();
        for (index, word) in new.words.iter().enumerate() {
            if index > 0 && !(is_number(&word.typed) && number_joint.unwrap_or(&word.joint).is_empty()) {
                spelled += style.separator;
            }
            let takes_plural = is_plural && index + 1 == new.words.len();
            let lower = if takes_plural { plural::of(&word.lower) } else { word.lower.clone() };
            spelled += &match if index == 0 { style.first } else { style.later } {
                Case::Lower => lower,
                Case::Upper => lower.to_uppercase(),
                Case::Capitalised => self.hump(word, &lower, &found),
            };
        }
        spelled
    }

    /// `word` of the new name, which is `lower` in lower case, as it stands in a name such as `getUserID`.
    fn hump(&self, word: &Word, lower: &str, found: &[(&str, &str)]) -> String {
        let has_small_unit = |(_, word): &(&str, &str)| is_number(word) && word.contains(char::is_lowercase);
        let is_in_capitals = match is_number(lower) {
            true => !word.typed.contains(char::is_lowercase) && !found.iter().any(has_small_unit),
            false => self.is_acronym(word, found),
        };
        match (is_in_capitals, lower == word.lower) {
            (false, _) => capitalised(lower),
            (true, true) if is_acronym(&word.typed) => word.typed.clone(),
            (true, true) => lower.to_uppercase(),
            (true, false) => acronym_in(&word.lower.to_uppercase(), lower),
        }
    }

    /// Whether `word` of the new name is in capitals among humps, where the match has the words `found`.
    fn is_acronym(&self, word: &Word, found: &[(&str, &str)]) -> bool {
        let Self { old, new } = self;
        // `URL` to `URI` says nothing by itself, as both may be constants.
        if new.words.len() == 1 && is_acronym(&word.typed) {
            return found.iter().all(|(_, found)| is_acronym(found))
                || old.words.len() > 1 && old.text().contains(char::is_lowercase);
        }
        // A word that the rename leaves as it is stays as each match has it: `userID` becomes `accountID`.
        let is_kept = |old_word: &Word| {
            old_word.lower == word.lower && old.has_acronym(old_word) == new.has_acronym(word)
        };
        match old.words.iter().position(is_kept).and_then(|place| found.get(place)) {
            Some((_, found)) if found.starts_with(char::is_uppercase) => is_acronym(found),
            _ => new.has_acronym(word),
        }
    }
}
