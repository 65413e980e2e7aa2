//! The terminal review that asks about one hunk at a time.

use std::sync::Arc;

use super::terminal::{BOLD, Terminal, choice_and_words, painted};
use crate::change::{Action, FileChange, Operation, unified};
use crate::review::{Feedback, Proposal, Taken, Verdict};
use crate::text::hunks::Hunk;
use crate::text::words::visible;
use crate::text::{Edits, lines};

enum Part<'a> {
    /// A move, or a file with no lines.
    File,
    Hunk(&'a Hunk),
    /// Some of the lines of a hunk that was split.
    Piece(Edits),
}

struct Question<'a> {
    file: usize,
    change: &'a Arc<FileChange>,
    part: Part<'a>,
}

/// An answer settles the questions from `first` up to the next answer's.
struct Answer {
    first: usize,
    words: Vec<String>,
}

/// Says in words what a diff's header only implies.
pub fn heading(change: &FileChange) -> String {
    let words = match &change.operation {
        Operation::Edit => return String::new(),
        operation => Action::of([operation].into_iter()).asked(&change.name),
    };
    format!("{BOLD}{}{BOLD:#}\n", visible(&words))
}

fn hunk_text(change: &FileChange, hunk: &Hunk) -> String {
    let mut text = format!("{}{}\n", unified::header(&change.name, &change.operation), hunk.header());
    for (sign, line) in change.diff().rows(&change.old, hunk) {
        text += &format!("{}{}\n", sign.mark(), lines::content(line));
    }
    let heading = if change.operation == Operation::Delete { heading(change) } else { String::new() };
    heading + &painted(&text)
}

impl Question<'_> {
    fn text(&self) -> String {
        match &self.part {
            Part::File if self.change.edits.is_empty() => heading(self.change),
            Part::File => heading(self.change) + "Dropping the move drops this file's hunks too.\n",
            Part::Hunk(hunk) => hunk_text(self.change, hunk),
            Part::Piece(edits) => {
                let alone = self.change.with_edits(edits.clone());
                alone.diff().hunks.iter().map(|hunk| hunk_text(&alone, hunk)).collect()
            }
        }
    }

    fn edits(&self) -> Edits {
        match &self.part {
            Part::File => Edits::default(),
            Part::Hunk(hunk) => self.change.diff().blocks_of(hunk).collect(),
            Part::Piece(edits) => edits.clone(),
        }
    }

    /// `None` where it cannot be split.
    fn pieces(&self) -> Option<Vec<Self>> {
        let Self { file, change, .. } = *self;
        let can_split = !matches!(change.operation, Operation::Create | Operation::Delete);
        let pieces = change.diff().split(&change.old, &self.edits());
        let question = |edits| Self { file, change, part: Part::Piece(edits) };
        (can_split && pieces.len() > 1).then(|| pieces.into_iter().map(question).collect())
    }
}

fn questions(proposal: &Proposal) -> Vec<Question<'_>> {
    let mut questions = Vec::new();
    for (file, change) in proposal.changes.iter().enumerate() {
        let hunks = &change.diff().hunks;
        let own = (hunks.is_empty() || change.operation.destination().is_some()).then_some(Part::File);
        let parts = own.into_iter().chain(hunks.iter().map(Part::Hunk));
        questions.extend(parts.map(|part| Question { file, change, part }));
    }
    questions
}

/// `None` where the person gave no verdict.
pub fn review(terminal: &mut Terminal, proposal: &Proposal) -> Option<Verdict> {
    let (mut questions, mut kept, mut answers) = (questions(proposal), Vec::new(), Vec::new());
    while let Some(question) = questions.get(kept.len()) {
        let (at, total, pieces) = (kept.len(), questions.len(), question.pieces());
        let file_end = questions.partition_point(|other| other.file <= question.file);
        let (split, back) =
            (if pieces.is_some() { " [s]plit," } else { "" }, if at > 0 { " [b]ack," } else { "" });
        let prompt = format!(
            "Hunk {} of {total}. Keep? [y]es, [n]o,{split}{back} [d]rop rest of file, [a]ll the rest, [q] none of the rest:",
            at + 1
        );
        terminal.print(&question.text());
        let mut words = Vec::new();
        let settled = loop {
            let (choice, said) = choice_and_words(&terminal.ask(&prompt)?);
            words.extend(said);
            match choice.as_str() {
                "y" | "yes" => break Some((true, at + 1)),
                "n" | "no" if !matches!(question.part, Part::File) => break Some((false, at + 1)),
                "n" | "no" | "d" => break Some((false, file_end)),
                "a" => break Some((true, total)),
                "q" => break Some((false, total)),
                "s" | "split" if pieces.is_none() => terminal.print("This hunk cannot be split.\n"),
                "s" | "split" => {
                    questions.splice(at..=at, pieces.into_iter().flatten());
                    break None;
                }
                "b" | "back" => match answers.pop() {
                    Some(Answer { first, .. }) => {
                        kept.truncate(first);
                        break None;
                    }
                    None => terminal.print("This is the first hunk.\n"),
                },
                _ => {}
            }
        };
        if let Some((keep, end)) = settled {
            kept.resize(end, keep);
            answers.push(Answer { first: at, words });
        }
    }
    let mut feedback = Feedback::default();
    answers.into_iter().flat_map(|answer| answer.words).for_each(|words| feedback.add(Some(words)));
    let decided: Vec<_> = questions.into_iter().zip(kept).collect();
    Some(Verdict::accepting(decided.chunk_by(|a, b| a.0.file == b.0.file).map(taken).collect(), feedback))
}

/// What the answers about one file leave of its change.
fn taken(decided: &[(Question, bool)]) -> Taken {
    let (first, keeps_first) = &decided[0];
    let mut edits = Edits::default();
    for (question, _) in decided.iter().filter(|(_, keep)| *keep) {
        question.edits().iter().for_each(|edit| edits.push_joined(edit.range, edit.text));
    }
    if decided.iter().all(|(_, keep)| *keep) {
        Taken::Whole
    } else if matches!(first.part, Part::File) && !keeps_first {
        Taken::Nothing
    } else if edits.is_empty() {
        first.change.without_hunks()
    } else {
        Taken::Edits(edits)
    }
}
