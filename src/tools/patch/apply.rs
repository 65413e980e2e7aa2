//! One section's hunks on one file's text.

use std::cell::LazyCell;
use std::ops::Range;

use super::blob::Side;
use super::hunk::Hunk;
use super::place::{Placer, Sides, Unplaced};
use super::text::{Lines, ended, lacks_break};
use super::{Dialect, Kind, Section};
use crate::control::Control;
use crate::failure::{Code, Failure, Result};
use crate::text::endings::{Endings, LfView, same_lines, to_lf};
use crate::text::words::listed;
use crate::text::{BOM, Edit, Edits, diff, lines};
use crate::tools::language::Language;
use crate::tools::miss::{self, Miss, quoted};
use crate::tools::{Edited, Source, omission, within_limit};

pub enum Applied {
    Now(Edited),
    /// The file has every hunk already.
    Already,
}

impl Section {
    /// The text of the file that it creates, with the patch's own line endings.
    pub fn new_text(&self) -> String {
        self.hunks.iter().map(|hunk| hunk.new.as_str()).collect()
    }

    /// Whether it makes its file. Some tools say so only by a hunk that starts from nothing.
    pub fn creates(&self, exists: bool) -> bool {
        let from_nothing =
            matches!(&self.hunks[..], [hunk] if hunk.old.is_empty() && hunk.hint == Some((0, 0)));
        self.kind == Kind::Create || (self.kind == Kind::Edit && !exists && from_nothing)
    }

    pub fn has_hunks(&self) -> bool {
        !self.hunks.is_empty()
    }

    /// What git's `index` line says of `source`.
    pub fn side_of(&self, source: Source) -> Option<Side> {
        self.blobs.as_ref()?.side_of(source)
    }

    /// A diff deletes a file only if it has all its lines.
    pub fn check_deletion(&self, source: Source) -> Result<()> {
        let (name, text) = (source.name, source.existing_text()?);
        let old: String = self.hunks.iter().map(|hunk| hunk.old.as_str()).collect();
        let old = source.without_bom(&old);
        if self.dialect == Dialect::Codex || same_lines(old, text) || self.side_of(source) == Some(Side::Old)
        {
            return Ok(());
        }
        let (old, text) = (to_lf(old), to_lf(text));
        let line = 1 + lines::count_breaks(&text[..diff::common_lines(&old, &text).0]);
        Err(Code::NoMatch.because(format!(
            "The patch deletes {name}, but the file differs from it at line {line}. Make the patch again from the file as it is."
        )))
    }

    /// A file that is added in the place of `old` must not stand for parts of that by a placeholder.
    pub fn check_rewrite(&self, name: &str, old: &str) -> Result<()> {
        let old = to_lf(old);
        let placeholder =
            omission::find(&Language::of(name), &old, &diff::between(&old, &to_lf(&self.new_text())));
        placeholder
            .map_or(Ok(()), |found| Err(found.refusal(name, "Send the whole file, or use *** Update File.")))
    }

    /// `raw` skips the check for placeholders.
    pub fn apply(&self, source: Source, raw: bool, control: &Control) -> Result<Applied> {
        let view = LfView::new(source.existing_text()?);
        let text = ended(view.text().into());
        let (lines, side) = (Lines::new(&text), LazyCell::new(|| self.side_of(source)));
        let (mut placer, mut changes, mut places) = (Placer::new(&lines), Vec::new(), Vec::new());
        let (mut already, mut doubtful, mut is_exact) = (Vec::new(), Vec::new(), true);
        let mut is_unended = lacks_break(view.text());
        for (index, hunk) in self.hunks.iter().enumerate().filter(|(_, hunk)| !hunk.is_empty()) {
            control.check()?;
            let mut sides = Sides::of(hunk, source.has_bom);
            let (old_hint, new_hint) = hunk.hint.unzip();
            let placed = if self.dialect == Dialect::Codex {
                let found = placer.first(hunk, &mut sides);
                found.map(|(line, has_other)| {
                    doubtful.extend((has_other && hunk.has_change).then_some(line + 1));
                    line
                })
            } else {
                let placed = placer.nearest(hunk, &sides.old, old_hint);
                let made = (sides.old != sides.new)
                    .then(|| placer.already_at(hunk, &sides, placed.as_ref().ok().copied()));
                if let Some(line) = made.flatten().filter(|_| *side != Some(Side::Old)) {
                    if let Ok(old_at) = placed
                        && side.is_none()
                        && placer.is_guess(hunk, &sides, old_at, line)
                    {
                        let why = Unplaced::MaybeMade(old_at, line);
                        return Err(self.unplaced(source.name, &lines, index, &sides, why));
                    }
                    placer.settle(line, new_hint, &sides.new);
                    already.push(index + 1);
                    continue;
                }
                // Lines cannot show that a deletion was made where the same lines follow it.
                is_exact &= placed.as_ref().ok() == old_hint.as_ref()
                    && !new_hint.is_some_and(|line| lines.has_at(line, &sides.new));
                placed.inspect(|line| placer.settle(*line, old_hint, &sides.old))
            };
            let line = match placed {
                Ok(line) => line,
                Err(_) if *side == Some(Side::New) => return Ok(Applied::Already),
                Err(why) => return Err(self.unplaced(source.name, &lines, index, &sides, why)),
            };
            if lacks_break(&hunk.old) != lacks_break(&hunk.new) || text.is_empty() {
                is_unended = lacks_break(&hunk.new);
            }
            let new = sides
                .new
                .strip_prefix(BOM)
                .filter(|_| line == 0 && !text.is_empty() && !text.starts_with(BOM));
            changes.extend(Change::all(index, lines.offset(line), &sides.old, new.unwrap_or(&sides.new)));
            places.push((index, line));
        }
        let is_idle = changes.is_empty() && is_unended == lacks_break(view.text());
        let moves_break = || self.hunks.iter().any(|hunk| lacks_break(&hunk.old) != lacks_break(&hunk.new));
        if (is_idle && (!already.is_empty() || moves_break()))
            || ((!is_exact || !already.is_empty()) && *side == Some(Side::New))
        {
            return Ok(Applied::Already);
        }
        if !already.is_empty() {
            return Err(Code::NoMatch.because(format!(
                "{} already has part of the patch (hunk {}), so nothing changed. Leave that part out.",
                source.name,
                listed(&already, already.len())
            )));
        }
        let edits = with_end(view.text(), &text, in_order(source.name, changes)?, is_unended);
        // What git made from this very text holds no model's shorthand.
        if !raw
            && let Some(placeholder) = omission::find(&Language::of(source.name), view.text(), &edits)
            && *side != Some(Side::Old)
        {
            return Err(placeholder
                .refusal(source.name, "Keep those lines as context, or leave them out of the hunk."));
        }
        // A file with no line break has no endings of its own to keep.
        let takes_crlf = !view.text().contains('\n') && self.endings(|hunk| &hunk.new) == Endings::Crlf;
        let edits = match takes_crlf {
            true => diff::between(view.text(), &edits.apply(view.text()).replace('\n', "\r\n")),
            false => view.restore(edits),
        };
        let exact = self.with_own_endings(source, &places, &edits);
        let notes = self.notes(source, &doubtful, exact.is_some());
        within_limit(source, Edited { edits: exact.unwrap_or(edits), replacements: 0, notes })
            .map(Applied::Now)
    }

    /// In a file with mixed endings, a diff that has them all right also decides those of its new lines.
    /// `places` has each hunk's index and line.
    fn with_own_endings(&self, source: Source, places: &[(usize, usize)], edits: &Edits) -> Option<Edits> {
        let text = source
            .text
            .filter(|text| self.dialect != Dialect::Codex && Endings::of(text) == Endings::Mixed)?;
        let (lines, mut changes) = (Lines::new(text), Vec::new());
        for &(index, line) in places {
            let Hunk { old, new, .. } =
                Some(&self.hunks[index]).filter(|hunk| lines.has_at(line, &hunk.old))?;
            changes.extend(Change::all(index, lines.offset(line), old, new));
        }
        in_order(source.name, changes).ok().filter(|own| to_lf(&own.apply(text)) == to_lf(&edits.apply(text)))
    }

    fn endings(&self, side: fn(&Hunk) -> &String) -> Endings {
        let all =
            self.hunks.iter().map(|hunk| Endings::of(side(hunk))).filter(|found| *found != Endings::None);
        all.reduce(|a, b| if a == b { a } else { Endings::Mixed }).unwrap_or(Endings::None)
    }

    fn notes(
        &self,
        Source { name, text, .. }: Source,
        doubtful: &[usize],
        has_own_endings: bool,
    ) -> Vec<String> {
        let converts = !has_own_endings
            && matches!(
                (self.endings(|hunk| &hunk.old), self.endings(|hunk| &hunk.new)),
                (Endings::Lf | Endings::Mixed, Endings::Crlf)
                    | (Endings::Crlf | Endings::Mixed, Endings::Lf)
                    | (Endings::Lf | Endings::Crlf, Endings::Mixed)
            );
        let moves_bom = self
            .hunks
            .first()
            .is_some_and(|hunk| text != Some("") && hunk.old.starts_with(BOM) != hunk.new.starts_with(BOM));
        let kept = (converts || moves_bom)
            .then(|| format!("{name} keeps its own line endings and BOM, which the patch would change."));
        let first = (!doubtful.is_empty()).then(|| {
            let lines = listed(doubtful, doubtful.len());
            format!("A hunk fits several places in {name}, and goes to the first (line {lines}).")
        });
        kept.into_iter().chain(first).collect()
    }

    fn unplaced(&self, name: &str, lines: &Lines, index: usize, sides: &Sides, why: Unplaced) -> Failure {
        let (number, hunk) = (index + 1, &self.hunks[index]);
        let (code, problem) = match why {
            Unplaced::Ambiguous(first, second) => (
                Code::CountMismatch,
                format!(
                    "fits at both line {} and line {}. Add lines of context, or its line number.",
                    first + 1,
                    second + 1
                ),
            ),
            Unplaced::MaybeMade(old_at, new_at) => (
                Code::CountMismatch,
                format!(
                    "fits at line {}, but may be applied already at line {}. Correct its line number, or leave it out.",
                    old_at + 1,
                    new_at + 1
                ),
            ),
            Unplaced::NoHeading(heading) => (
                Code::NoMatch,
                format!(
                    "comes after @@ {}, but no such line follows the hunk before it. Copy a whole line of the file.",
                    quoted(&heading)
                ),
            ),
            Unplaced::NoContext => (
                Code::NoMatch,
                "has no context, and no line number inside the file. Add lines of context.".into(),
            ),
            Unplaced::Missing => match lines.round(0, &sides.old).1.next() {
                Some(line) if hunk.is_last || lacks_break(&hunk.old) || lacks_break(&hunk.new) => (
                    Code::NoMatch,
                    format!(
                        "is marked as the end of the file, but its lines are at line {}. Correct it.",
                        line + 1
                    ),
                ),
                Some(line) => (
                    Code::NoMatch,
                    format!(
                        "matches at line {}, which is not after its @@ line and the hunk before it. Put them in the file's order.",
                        line + 1
                    ),
                ),
                None => {
                    let (wanted, new) = (lines::content(&sides.old), lines::content(&sides.new));
                    let miss = Miss { name, text: lines.text, parameter: "patch", wanted, new };
                    let lead = format!("Hunk {number} does not match {name}.");
                    return miss::explain_after(&miss, &lead, lead.clone());
                }
            },
        };
        code.because(format!("Hunk {number} of {name} {problem}"))
    }
}

struct Change {
    range: Range<usize>,
    text: String,
    hunk: usize,
}

impl Change {
    /// Those of the hunk with `index`, whose `old` lines start at `offset`.
    fn all(index: usize, offset: usize, old: &str, new: &str) -> Vec<Self> {
        let change = |Edit { range, text }: Edit| Self {
            range: offset + range.start..offset + range.end,
            text: text.into(),
            hunk: index + 1,
        };
        diff::between(old, new).iter().map(change).collect()
    }
}

fn in_order(name: &str, mut changes: Vec<Change>) -> Result<Edits> {
    changes.sort_by_key(|change| (change.range.start, change.range.end));
    if let Some([a, b]) = changes.array_windows().find(|[a, b]| b.range.start < a.range.end) {
        return Err(Code::InvalidParameter.because(format!(
            "Hunks {} and {} of {name} change the same lines. Make one hunk of them.",
            a.hunk, b.hunk
        )));
    }
    let mut edits = Edits::default();
    changes.into_iter().for_each(|change| edits.push_joined(change.range, &change.text));
    Ok(edits)
}

/// Turns `edits` to `padded`, which is `text` with a final break, into edits to `text`.
fn with_end(text: &str, padded: &str, edits: Edits, is_unended: bool) -> Edits {
    let reaches_end = edits.iter().next_back().is_some_and(|Edit { range, .. }| range.end == padded.len());
    if lacks_break(text) == is_unended && !(is_unended && reaches_end) {
        return edits;
    }
    let new = edits.apply(padded);
    diff::between(text, new.strip_suffix('\n').filter(|_| is_unended).unwrap_or(&new))
}
