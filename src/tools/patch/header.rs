//! The lines before a file's hunks in a git or unified diff.

use super::blob::BlobIds;
use super::hunk::Hunk;
use super::names::{self, Label};
use super::{Dialect, Kind, Section, malformed};
use crate::failure::{Code, Failure, Result};

pub const GIT: &str = "diff --git ";

#[derive(Default)]
pub struct Header {
    /// Its first line in the patch.
    index: usize,
    pub is_git: bool,
    git_names: Option<(String, String)>,
    labels: Option<(Label, Label)>,
    /// What git's own lines say, with the source of a move or a copy.
    kind: Option<Kind>,
    source: Option<String>,
    mode: Option<String>,
    sets_mode: bool,
    blobs: Option<BlobIds>,
}

/// Whether `rows` start with the `---` and `+++` lines.
pub fn has_labels(rows: &[&str]) -> bool {
    matches!(rows, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

pub fn unsupported(what: &str, step: &str) -> Failure {
    Code::NotATextFile.because(format!("The patch {what}, and redline changes only text files. {step}"))
}

pub const USE_GIT: &str = "Leave that out of the patch, and use `git apply` for it.";

impl Header {
    /// Reads the header at `*at`, if there is one, and moves past it.
    pub fn parse(rows: &[&str], at: &mut usize) -> Result<Option<Self>> {
        let mut header = Self { index: *at, ..Self::default() };
        if let Some(pair) = rows[*at].strip_prefix(GIT) {
            if names::is_unreadable(pair) {
                return Err(malformed(*at, "has a file name that is not Unicode. Rename that file."));
            }
            (header.is_git, header.git_names) = (true, names::pair(pair));
            *at += 1;
            while rows.get(*at).is_some_and(|row| header.read_git_line(row)) {
                *at += 1;
            }
        }
        // Git writes no labels without hunks, so those after a header that needs none may be the next file's.
        if has_labels(&rows[*at..]) {
            let labels = (Label::parse(&rows[*at][4..]), Label::parse(&rows[*at + 1][4..]));
            if header.kind.is_none() || header.owns(&labels) {
                header.labels = Some(labels);
                *at += 2;
            }
        }
        Ok((*at > header.index).then_some(header))
    }

    fn owns(&self, (old, new): &(Label, Label)) -> bool {
        let is_labelled = |label: &Label, name: &str| {
            label.name.as_ref().is_some_and(|own| own.ends_with(name) || name.ends_with(own))
        };
        match (&self.kind, &self.git_names) {
            (Some(Kind::Move { to } | Kind::Copy { to }), _) => is_labelled(new, to),
            (_, Some((from, to))) => is_labelled(old, from) || is_labelled(new, to),
            _ => true,
        }
    }

    fn read_git_line(&mut self, row: &str) -> bool {
        let after = |start: &str| row.strip_prefix(start);
        if let Some(name) = after("rename from ").or(after("copy from ")) {
            self.source = Some(names::whole(name));
        } else if let Some(name) = after("rename to ") {
            self.kind = Some(Kind::Move { to: names::whole(name) });
        } else if let Some(name) = after("copy to ") {
            self.kind = Some(Kind::Copy { to: names::whole(name) });
        } else if let Some(mode) = after("new file mode ") {
            (self.kind, self.mode, self.sets_mode) = (Some(Kind::Create), Some(mode.into()), true);
        } else if let Some(mode) = after("deleted file mode ") {
            (self.kind, self.mode) = (Some(Kind::Delete), Some(mode.into()));
        } else if let Some(mode) = after("new mode ") {
            (self.mode, self.sets_mode) = (Some(mode.into()), true);
        } else if let Some(index) = after("index ") {
            let mut words = index.split_whitespace();
            self.blobs = words.next().and_then(BlobIds::parse);
            self.mode = self.mode.take().or(words.next().map(String::from));
        } else {
            return ["old mode ", "similarity index ", "dissimilarity index "]
                .into_iter()
                .find_map(after)
                .is_some();
        }
        true
    }

    pub fn has_blobs(&self) -> bool {
        self.blobs.is_some()
    }

    /// Whether it shows that the patch has no `a/` and `b/`.
    pub fn lacks_prefixes(&self) -> bool {
        matches!(&self.labels, Some((old, new)) if old.name == new.name)
    }

    pub fn into_section(self, hunks: Vec<Hunk>, has_prefixes: bool) -> Result<Section> {
        let (paths, kind) = self.paths_and_kind(&hunks, has_prefixes)?;
        let mode = self.mode.as_deref().unwrap_or_default().trim();
        match mode {
            "120000" => return Err(unsupported(&format!("changes the symbolic link {}", paths[0]), USE_GIT)),
            "160000" => return Err(unsupported(&format!("changes the submodule {}", paths[0]), USE_GIT)),
            _ => {}
        }
        if kind == Kind::Edit && !self.sets_mode && !hunks.iter().any(|hunk| hunk.has_change) {
            let problem =
                format!("names {}, but no line with - or + follows. Give the whole diff.", paths[0]);
            return Err(malformed(self.index, &problem));
        }
        let dialect = if self.is_git { Dialect::Git } else { Dialect::Unified };
        Ok(Section {
            is_executable: self
                .sets_mode
                .then(|| u32::from_str_radix(mode, 8).is_ok_and(|mode| mode & 0o100 != 0)),
            hunks,
            blobs: self.blobs,
            ..Section::new(paths, kind, dialect)
        })
    }

    fn paths_and_kind(&self, hunks: &[Hunk], has_prefixes: bool) -> Result<(Vec<String>, Kind)> {
        let nameless = || malformed(self.index, "starts a header that does not name its file. Complete it.");
        if let Some(kind @ (Kind::Move { .. } | Kind::Copy { .. })) = &self.kind {
            return Ok((vec![self.source.clone().ok_or_else(nameless)?], kind.clone()));
        }
        let (old, new) = self.labels.as_ref().map(|(old, new)| (old, new)).unzip();
        let is_missing = |label: Option<&Label>, side: fn(&Hunk) -> &String| {
            label.is_some_and(|label| {
                label.name.is_none()
                    || (label.is_dated_zero && hunks.iter().all(|hunk| side(hunk).is_empty()))
            })
        };
        let kind = match &self.kind {
            Some(kind) => kind.clone(),
            None if is_missing(old, |hunk| &hunk.old) => Kind::Create,
            None if is_missing(new, |hunk| &hunk.new) => Kind::Delete,
            None => Kind::Edit,
        };
        let [old, new] = [old, new].map(|label| label?.name.as_deref());
        let (old, new) = match (old, new, &self.git_names) {
            (Some(old), Some(new), _) => (old, new),
            (_, _, Some((old, new))) => (old.as_str(), new.as_str()),
            _ => {
                let name = old.or(new).ok_or_else(nameless)?;
                let bare =
                    name.strip_prefix(if old.is_some() { "a/" } else { "b/" }).filter(|_| has_prefixes);
                return Ok((vec![bare.unwrap_or(name).into()], kind));
            }
        };
        let candidates = if kind == Kind::Edit { names::edited } else { names::candidates };
        Ok(match names::without_letters(old, new) {
            // Git says so when it renames. Without its header, two names say it.
            Some((old, new)) if !self.is_git && kind == Kind::Edit && old != new && !old.starts_with(new) => {
                (vec![old.into()], Kind::Move { to: new.into() })
            }
            Some((old, new)) => (candidates(old, new), kind),
            None => (candidates(old, new), kind),
        })
    }
}
