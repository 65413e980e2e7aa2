//! Comments, reverts and rewrites, which a model must hear of once, at the first chance.

use std::collections::BTreeSet;

use super::files::Name;
use super::text::Mark;
use super::{Checked, Kind, ensure};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum News {
    Comment(Mark),
    Revert(Name),
    Rewrite(Name),
}

#[derive(Debug)]
struct Piece {
    news: News,
    /// The conversations that may have made the change. Each of them may be told.
    authors: BTreeSet<u32>,
    times_heard: usize,
    is_optional: bool,
}

#[derive(Default)]
pub struct Feedback(Vec<Piece>);

/// Every sentence of `words` that says what the person did must be one that is known.
fn news_in(words: &str, names: &[Name]) -> Checked<Vec<News>> {
    let news = |sentence: &str| {
        let name_after =
            |start| names.iter().copied().find(|name| sentence.starts_with(&format!("{start} {name}")));
        let comment = || Mark::parse(sentence.split_once(": Why ")?.1.strip_suffix('?')?);
        let news = comment()
            .map(News::Comment)
            .or(name_after("The person reverted your change to").map(News::Revert));
        news.or(name_after("The person changed what you wrote in").map(News::Rewrite))
            .ok_or_else(|| Kind::FalseReport.because(format!("a model hears {sentence:?}")))
    };
    words
        .lines()
        .filter(|line| line.starts_with("The person") || line.starts_with("The reviewer"))
        .map(news)
        .collect()
}

impl Feedback {
    pub fn owe(&mut self, news: News, authors: BTreeSet<u32>) {
        self.0.push(Piece { news, authors, times_heard: 0, is_optional: false });
    }

    pub fn allow(&mut self, news: News, authors: BTreeSet<u32>) {
        self.0.push(Piece { news, authors, times_heard: 0, is_optional: true });
    }

    /// `listener` is told `words`, while `other` goes on too. Any further conversation has ended.
    pub fn hear(&mut self, words: &str, names: &[Name], [listener, other]: [u32; 2]) -> Checked<usize> {
        let all = news_in(words, names)?;
        for news in &all {
            let is_due = |piece: &&mut Piece| {
                piece.news == *news
                    && piece.times_heard < piece.authors.len()
                    && piece.authors.iter().any(|author| *author != other)
            };
            let rank = |piece: &&mut Piece| {
                (
                    piece.times_heard,
                    piece.is_optional,
                    piece.authors.contains(&other),
                    !piece.authors.contains(&listener),
                )
            };
            let piece = self.0.iter_mut().filter(is_due).min_by_key(rank);
            let fault =
                || Kind::WrongFeedback.because(format!("{listener} hears {news:?}, which it is not owed"));
            piece.ok_or_else(fault)?.times_heard += 1;
        }
        Ok(all.len())
    }

    /// The conversations that `is_listener` picks have had a chance to hear, or have ended.
    pub fn check_heard(&self, is_listener: impl Fn(u32) -> bool) -> Checked {
        let is_late = |piece: &&Piece| {
            !piece.is_optional && piece.times_heard == 0 && piece.authors.iter().all(|it| is_listener(*it))
        };
        let late: Vec<&Piece> = self.0.iter().filter(is_late).collect();
        ensure!(late.is_empty(), LostFeedback, "no model was told of {late:?}");
        Ok(())
    }
}
