//! What a match becomes: literal text, or a `$` template as in JavaScript's `String.replace`.

use std::ops::Range;

use super::Pattern;
use super::search::Match;
use crate::text::Edits;

pub struct Replacement {
    pieces: Vec<Piece>,
    recase: Option<Box<Recase>>,
}

type Recase = dyn Fn(&str, Range<usize>, &str) -> String + Send + Sync;

enum Piece {
    Text(String),
    Matched,
    Before,
    After,
    Group(usize),
}

impl Replacement {
    pub fn literal(text: &str) -> Replacement {
        Replacement { pieces: vec![Piece::Text(text.into())], recase: None }
    }

    /// Expands `$1`, `$01`, `$<name>`, `$&`, `$$`, `` $` `` and `$'`. Any other `$` is itself.
    pub fn template(template: &str, pattern: &Pattern) -> Replacement {
        let names = &pattern.group_names;
        // With no `>` left to close a name, looking for one at each `$<` would be quadratic.
        let last_close = template.rfind('>').filter(|_| names.iter().any(Option::is_some));
        let (mut pieces, mut at) = (Vec::new(), 0);
        while at < template.len() {
            let rest = &template[at..];
            let names_expand = last_close.is_some_and(|close| close > at);
            let (piece, length) = reference(rest, names, names_expand).unwrap_or_else(|| {
                let length = rest.bytes().skip(1).take_while(|&byte| byte != b'$').count() + 1;
                (Piece::Text(rest[..length].into()), length)
            });
            match (pieces.last_mut(), piece) {
                (Some(Piece::Text(text)), Piece::Text(more)) => text.push_str(&more),
                (_, piece) => pieces.push(piece),
            }
            at += length;
        }
        Replacement { pieces, recase: None }
    }

    /// After expansion, `recase(text, range, expanded)` gives the final text for the match at `range`.
    pub fn recased(
        self,
        recase: impl Fn(&str, Range<usize>, &str) -> String + Send + Sync + 'static,
    ) -> Replacement {
        Replacement { recase: Some(Box::new(recase)), ..self }
    }

    pub(super) fn needs_groups(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Group(_)))
    }

    pub(super) fn steps_per_match(&self) -> usize {
        1 + self.pieces.len()
    }

    #[inline]
    fn expansion<'a>(&'a self, found: &'a Match) -> impl Iterator<Item = &'a str> {
        self.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Matched => &found.text[found.range.clone()],
            Piece::Before => &found.text[..found.range.start],
            Piece::After => &found.text[found.range.end..],
            Piece::Group(number) => found.groups.get(*number).map_or("", |group| &found.text[group]),
        })
    }

    /// The length before any recasing, found without building the text.
    #[inline]
    pub(super) fn expanded_len(&self, found: &Match) -> usize {
        self.expansion(found).map(str::len).sum()
    }

    /// Adds the edit for `found`, unless it would change nothing.
    #[inline]
    pub(super) fn push_edit(&self, found: &Match, edits: &mut Edits) {
        let matched = &found.text[found.range.clone()];
        if let Some(recase) = &self.recase {
            let recased = match &self.pieces[..] {
                [Piece::Text(text)] => recase(found.text, found.range.clone(), text),
                _ => recase(found.text, found.range.clone(), &self.expansion(found).collect::<String>()),
            };
            if recased != matched {
                edits.push(found.range.clone(), &recased);
            }
        } else if self.expanded_len(found) != matched.len()
            || self.expansion(found).try_fold(matched, str::strip_prefix).is_none()
        {
            edits.push_with(found.range.clone(), |inserted| inserted.extend(self.expansion(found)));
        }
    }
}

/// The `$` reference that `rest` starts with, and its length.
fn reference(rest: &str, names: &[Option<String>], names_expand: bool) -> Option<(Piece, usize)> {
    let group = |digits: usize| {
        let number = rest.get(1..=digits)?.parse().ok()?;
        (1..=names.len()).contains(&number).then_some((Piece::Group(number), 1 + digits))
    };
    match rest.strip_prefix('$')?.bytes().next()? {
        b'$' => Some((Piece::Text("$".into()), 2)),
        b'&' => Some((Piece::Matched, 2)),
        b'`' => Some((Piece::Before, 2)),
        b'\'' => Some((Piece::After, 2)),
        b'0'..=b'9' => group(2).or_else(|| group(1)),
        b'<' if names_expand => {
            let close = rest.find('>')?;
            let index = names.iter().position(|name| name.as_deref() == Some(&rest[2..close]));
            Some((index.map_or(Piece::Text(String::new()), |index| Piece::Group(index + 1)), close + 1))
        }
        _ => None,
    }
}
