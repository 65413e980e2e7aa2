//! Finds the new asides among the lines of a stretch.

use std::ops::Range;

use super::aside::{Aside, Form};
use super::comment::has_symbol;
use super::is_worded;
use super::stretch::Changed;
use super::wording::Wording;
use crate::tools::language::Language;

/// A longer comment is a placeholder only if it reads like one.
const MOST_LINES: usize = 2;

/// A new comment or another aside, as its most telling line has it.
pub struct Suspect<'a> {
    pub lines: Range<usize>,
    pub line: &'a str,
    pub form: Form,
    pub wording: Wording,
    /// The words of all its lines.
    pub text: String,
}

pub fn among<'a>(new: &[&'a str], language: &Language, changed: &Changed) -> Vec<Suspect<'a>> {
    let mut in_sample = false;
    let aside_of = |line: &'a str| {
        // A new sample of code in a page may well leave things out.
        in_sample ^= line.starts_with("```") && changed.is_new(line);
        if !in_sample && changed.is_new(line) { Aside::of(line, language) } else { None }
    };
    let asides: Vec<_> = new.iter().copied().map(aside_of).collect();
    // A placeholder may stand right beside a new comment of another kind.
    let mark = |aside: &Option<Aside>| aside.and_then(|aside| aside.mark);
    let mut end = 0;
    let suspects = asides.chunk_by(|a, b| mark(a).is_some() && mark(a) == mark(b)).filter_map(|run| {
        end += run.len();
        let lines = end - run.len()..end;
        let worded: Vec<(&str, Aside)> = (new[lines.clone()].iter().zip(run))
            .filter_map(|(line, aside)| {
                Some((*line, aside.filter(|aside| is_worded(line) || has_symbol(aside.text))?))
            })
            .collect();
        let judged = worded.iter().map(|(line, aside)| (Wording::of(aside.text), *line, aside.form));
        let (wording, line, form) = judged.rev().max_by_key(|(wording, ..)| *wording)?;
        let is_by_place = form != Form::Unmarked && worded.len() <= MOST_LINES;
        (wording >= if is_by_place { Wording::Neutral } else { Wording::Suggestive }).then(|| {
            let text = worded.iter().flat_map(|(_, aside)| [aside.text, " "]).collect();
            Suspect { lines, line, form, wording, text }
        })
    });
    suspects.collect()
}
