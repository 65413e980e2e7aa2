//! Reads the list as the person has left it, against the listing that it was written from.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::choices::{Choice, Choices};
use super::fields::Head;
use super::listing::{FoundFile, ListedFile, Listing, added_rows};
use crate::review::Problem;
use crate::review::excerpt::{Excerpt, excerpts};
use crate::review::outline::{Part, SourcePlace};
use crate::text::{Edits, lines};

const NO_SUCH_ROW: &str =
    "This file has no such line in the list. Put this line, or its file's @@ line, back as it was.";

struct Row<'a> {
    /// Its line in the panel, from 0, and the bytes of that line.
    number: usize,
    bytes: Range<usize>,
    /// What follows its label, and where that starts in the panel.
    text: &'a str,
    text_start: usize,
}

/// The rows that are left of one excerpt.
#[derive(Default)]
struct Rows<'a> {
    old: Vec<Row<'a>>,
    new: Vec<Row<'a>>,
}

impl Rows<'_> {
    fn all(&self) -> impl Iterator<Item = &Row<'_>> {
        self.old.iter().chain(&self.new)
    }

    fn lines(&self) -> Range<usize> {
        let numbers = || self.all().map(|row| row.number);
        numbers().min().unwrap_or_default()..numbers().max().map_or(0, |last| last + 1)
    }

    /// Without all its old rows and a new one, an excerpt is skipped.
    fn choice(&self, excerpt: &Excerpt, written: &Choice) -> Choice {
        if self.new.is_empty() || self.old.len() != excerpt.before().split('\n').count() {
            return Choice::skipping_all(excerpt);
        }
        let shown = written.shown(excerpt);
        let is_same = |(row, shown): (&Row, &str)| row.text == shown || row.text == shown.trim_end();
        if shown.split('\n').count() == self.new.len() && self.new.iter().zip(shown.split('\n')).all(is_same)
        {
            return written.clone();
        }
        let text = Vec::from_iter(self.new.iter().map(|row| row.text)).join("\n");
        excerpt.skips_giving(&text).map_or(Choice::Typed(text), Choice::Skips)
    }
}

/// What is left of one file's part of the list.
#[derive(Default)]
struct Section<'a> {
    /// Its heading's line.
    number: usize,
    bytes: Range<usize>,
    /// By the index of their excerpt.
    rows: BTreeMap<usize, Rows<'a>>,
}

pub struct Reading<'a> {
    listing: &'a Listing,
    /// By the index of their file.
    sections: BTreeMap<usize, Section<'a>>,
    pub choices: Choices,
    /// The first line that cannot be read.
    pub problem: Option<Problem>,
    /// How many matches accepting would replace, and how many of those are not listed.
    pub count: usize,
    pub unlisted: usize,
    /// The lines that are not what the fields alone would give, each with what it means.
    pub remarks: Vec<(usize, &'static str)>,
}

/// The label of `row`, which is given without its sign, and the text after it.
fn split_label(row: &str) -> Option<(&str, &str)> {
    let (label, text) =
        row.split_at(row.find(|c: char| !c.is_ascii_digit() && c != ':').unwrap_or(row.len()));
    let is_label = label.ends_with(':') && !label.starts_with(':');
    is_label.then(|| (label, text.strip_prefix(' ').unwrap_or(text)))
}

impl<'a> Section<'a> {
    /// `last` is the excerpt of the row above, which a `+` row with no label continues.
    fn add(
        &mut self,
        file: &ListedFile,
        mut row: Row<'a>,
        last: &mut Option<usize>,
    ) -> Result<(), &'static str> {
        let (is_new, line_len) = (row.text.starts_with('+'), row.text.len());
        let (index, old_row);
        ((index, old_row), row.text) = match split_label(&row.text[1..]) {
            Some((label, text)) => (*file.rows.get(label).ok_or(NO_SUCH_ROW)?, text),
            None if is_new => {
                ((last.ok_or("This + line belongs to no match. Delete it.")?, 0), &row.text[1..])
            }
            None => return Err(NO_SUCH_ROW),
        };
        row.text_start += line_len - row.text.len();
        *last = Some(index);
        let rows = self.rows.entry(index).or_default();
        if is_new {
            rows.new.push(row);
        } else if file.excerpt(index).before().split('\n').nth(old_row).map(str::trim_end)
            != Some(row.text.trim_end())
        {
            return Err(
                "The file has other text on this line. Only + lines can be edited: put this one back.",
            );
        } else if rows.old.len() > old_row {
            return Err("This line is here twice. Delete one, or put its file's @@ line back.");
        } else {
            rows.old.push(row);
        }
        Ok(())
    }
}

impl<'a> Reading<'a> {
    pub fn new(listing: &'a Listing, text: &'a str, head: &Head) -> Self {
        let (sections, problem) = Self::split(listing, text, head);
        let (choices, count, unlisted) = (listing.choices.clone(), listing.count, listing.unlisted);
        let mut reading = Self { listing, sections, choices, problem, count, unlisted, remarks: Vec::new() };
        for (index, file) in listing.files.iter().enumerate() {
            reading.take_choices(index, file);
        }
        reading
    }

    fn split(
        listing: &Listing,
        text: &'a str,
        head: &Head,
    ) -> (BTreeMap<usize, Section<'a>>, Option<Problem>) {
        let headings: HashMap<String, usize> =
            listing.files.iter().enumerate().map(|(index, file)| (file.heading(), index)).collect();
        let (mut sections, mut problem) = (BTreeMap::<usize, Section>::new(), None);
        let (mut file, mut last, mut at) = (None, None, head.end);
        for (line, number) in lines::split(&text[head.end..]).zip(lines::count_breaks(&text[..head.end])..) {
            let (content, bytes) = (lines::content(line), at..at + line.len());
            at = bytes.end;
            let read = if content.starts_with("@@") {
                (file, last) = (headings.get(content.trim_end()).copied(), None);
                let section = Section { number, bytes, ..Section::default() };
                match file {
                    Some(file) if sections.contains_key(&file) => Err("This file is here twice. Delete one."),
                    Some(file) => {
                        sections.insert(file, section);
                        Ok(())
                    }
                    None => Err("This file is not in the list. Put the line back as it was."),
                }
            } else if content.starts_with(['-', '+']) {
                let row = Row { number, text: content, text_start: bytes.start, bytes };
                match file.and_then(|file| Some((&listing.files[file], sections.get_mut(&file)?))) {
                    Some((file, section)) => {
                        section.bytes.end = at;
                        section.add(file, row, &mut last)
                    }
                    None => Err("This line has lost its file's @@ line. Put that back, or delete this one."),
                }
            } else if content.trim().is_empty()
                || content.trim_start().starts_with('#')
                // In a diff, a blank in place of the `-` keeps the line.
                || content.strip_prefix(' ').and_then(split_label).is_some()
            {
                Ok(())
            } else {
                Err("Start this line with + to add it to the file, or delete it.")
            };
            problem = problem.or(read.err().map(|message| Problem { line: number, message }));
        }
        (sections, problem)
    }

    fn take_choices(&mut self, index: usize, file: &ListedFile) {
        let (section, FoundFile { path, change, .. }) = (self.sections.get(&index), &file.found);
        for (index, listed) in file.excerpts.iter().enumerate() {
            let (excerpt, rows) = (file.excerpt(index), section.and_then(|section| section.rows.get(&index)));
            let choice = rows
                .map_or_else(|| Choice::skipping_all(&excerpt), |rows| rows.choice(&excerpt, &listed.choice));
            self.remarks.extend(rows.and_then(|rows| match choice {
                Choice::Typed(_) => Some((rows.new[0].number, "Edited by hand. It stays as you typed it.")),
                _ if choice.count(&excerpt) == 0 => Some((rows.lines().start, "Skipped.")),
                _ => None,
            }));
            if choice != listed.choice {
                self.count = self.count + choice.count(&excerpt) - listed.choice.count(&excerpt);
                self.choices.set(path, &excerpt, &choice);
            }
        }
        // A file that is deleted from the list is skipped whole, also where the cut went through it.
        if section.is_none() && file.unlisted > 0 {
            excerpts(change)
                .for_each(|excerpt| self.choices.set(path, &excerpt, &Choice::skipping_all(&excerpt)));
            (self.count, self.unlisted) = (self.count - file.unlisted, self.unlisted - file.unlisted);
        }
    }

    pub fn skipped(&self) -> usize {
        self.listing.found - self.count
    }

    /// Whether the counts that the list was written with still hold.
    pub fn has_written_counts(&self) -> bool {
        self.count == self.listing.count
    }

    fn section_at(&self, offset: usize) -> Option<(&ListedFile, &Section<'a>)> {
        let (index, section) = self.sections.iter().find(|(_, section)| section.bytes.contains(&offset))?;
        Some((&self.listing.files[*index], section))
    }

    /// The excerpt with a row at `offset` of the panel, and its match that is nearest to there.
    fn match_at(&self, offset: usize) -> Option<(&ListedFile, usize, &Rows<'a>, Option<usize>)> {
        let (file, section) = self.section_at(offset)?;
        let is_here = |row: &Row| row.bytes.contains(&offset);
        let (&index, rows) = section.rows.iter().find(|(_, rows)| rows.all().any(is_here))?;
        let is_after = rows.new.iter().any(is_here);
        let side = if is_after { &rows.new } else { &rows.old };
        let row = side.iter().position(is_here)?;
        let above: usize = side[..row].iter().map(|row| row.text.len() + 1).sum();
        let (excerpt, within) = (file.excerpt(index), above + offset.saturating_sub(side[row].text_start));
        let nearest = match self.choices.of(&file.found.path, &excerpt) {
            Choice::Skips(skipped) => excerpt.match_at(&skipped, is_after, within),
            Choice::Typed(_) => None,
        };
        Some((file, index, rows, nearest))
    }

    /// The edits to the panel that skip the match at `offset`, and its whole line if that has more.
    pub fn skipping_match(&self, offset: usize) -> Option<(Edits, Option<Edits>)> {
        let (file, index, rows, nearest) = self.match_at(offset)?;
        let (excerpt, mut removed) = (file.excerpt(index), Vec::from_iter(rows.all()));
        removed.sort_by_key(|row| row.number);
        let mut removal = Edits::default();
        removed.iter().for_each(|row| removal.push_joined(row.bytes.clone(), ""));
        match (self.choices.of(&file.found.path, &excerpt), nearest) {
            (Choice::Skips(mut skipped), Some(nearest)) if skipped.iter().filter(|it| !**it).count() > 1 => {
                skipped[nearest] = true;
                let (mut new, mut edits) =
                    (added_rows(&file.excerpts[index].label, &excerpt.after(&skipped)), Edits::default());
                rows.new
                    .iter()
                    .for_each(|row| edits.push_joined(row.bytes.clone(), &std::mem::take(&mut new)));
                Some((edits, Some(removal)))
            }
            _ => Some((removal, None)),
        }
    }

    /// The edit to the panel that skips the file at `offset`, where the list has others.
    pub fn skipping_file(&self, offset: usize) -> Option<Edits> {
        let (_, section) = self.section_at(offset).filter(|_| self.sections.len() > 1)?;
        Some(Edits::one(section.bytes.clone(), ""))
    }

    /// Where the match at `offset` of the panel is. On a heading, that is the file's first.
    pub fn source_at(&self, offset: usize) -> Option<SourcePlace> {
        let (file, index, nearest) = match self.match_at(offset) {
            Some((file, index, _, nearest)) => (file, index, nearest),
            None => self
                .section_at(offset)
                .map(|(file, section)| (file, section.rows.keys().next().map_or(0, |it| *it), None))?,
        };
        let start = file.excerpt(index).edits().nth(nearest.unwrap_or(0))?.range.start;
        Some(SourcePlace {
            path: file.found.path.clone(),
            text: file.found.change.old.clone(),
            offset: start,
        })
    }

    pub fn outline(&self) -> Vec<Part> {
        let part = |(index, section): (&usize, &Section)| {
            let file = &self.listing.files[*index];
            let inner = |(index, rows): (&usize, &Rows)| {
                let text = rows.new.first().or(rows.old.first()).map_or("", |row| row.text);
                Part::of_change(&file.found.name, file.excerpts[*index].line, text, rows.lines())
            };
            let parts = Vec::from_iter(section.rows.iter().map(inner));
            let end = parts.iter().map(|part| part.lines.end).fold(section.number + 1, usize::max);
            Part { name: file.found.name.clone(), lines: section.number..end, parts }
        };
        self.sections.iter().map(part).collect()
    }
}
