//! One file's unreviewed changes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::change::unreviewed::{Followed, MarkedText, Origin, follow};
use crate::text::endings::{LfView, same_lines, to_lf};
use crate::text::{BOM, Edits};
use crate::workspace::blob::Blob;
use crate::workspace::version::{Content, Version};

/// A larger text is listed by name only.
const MOST_MARKED_BYTES: usize = 4 << 20;

/// What an agent has done to the file as such, beside its lines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub origin: Origin,
    /// The name under which the person had the file. `None` for a new one.
    pub old_name: Option<String>,
    pub old_mode: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// A UTF-8 file. A BOM is its first character.
    Text(MarkedText),
    /// A file that is deleted, or is no such text on one side. It always has an event.
    Whole { old: Option<Content>, new: Option<Content> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The path from the project's root.
    pub name: String,
    pub event: Option<Event>,
    pub body: Body,
    pub mode: Option<u32>,
}

/// The bytes of `version`, unless they are too many or binary.
fn markable(version: Option<&Version>) -> Option<&Blob> {
    let Content::Bytes(bytes) = &version?.content else { return None };
    (bytes.len() <= MOST_MARKED_BYTES && memchr::memchr(0, bytes).is_none()).then_some(bytes)
}

fn shared_text_of(version: Option<&Version>) -> Option<Arc<String>> {
    markable(version)?.to_text()
}

pub fn text_of(version: Option<&Version>) -> Option<&str> {
    markable(version)?.as_str()
}

/// An editor's `text` with the BOM and the line endings of `model`.
fn spelled_as(text: &str, model: &str) -> String {
    if same_lines(text.trim_start_matches(BOM), model.trim_start_matches(BOM))
        && text.ends_with('\n') == model.ends_with('\n')
    {
        return model.into();
    }
    let bom = if model.starts_with(BOM) && !text.starts_with(BOM) { BOM } else { "" };
    LfView::new(model).rewrite(&[bom, &to_lf(text)].concat()).apply(model)
}

/// As `spelled_as`, where `model` is a text.
pub fn in_form_of(text: &str, model: Option<&Version>) -> Option<Version> {
    Some(Version::of_bytes(spelled_as(text, text_of(model)?), model?.mode))
}

/// A file from git with the BOM and the line endings of `model`. Unless both are texts, it stays as it is.
pub(super) fn as_checked_out(stored: Option<Version>, model: Option<&Version>) -> Option<Version> {
    text_of(stored.as_ref()).and_then(|text| in_form_of(text, model)).or(stored)
}

impl Entry {
    /// A file with nothing to review.
    pub fn plain(name: &str, version: Option<&Version>) -> Self {
        let content = version.map(|version| version.content.clone());
        let body = match shared_text_of(version) {
            Some(text) => Body::Text(MarkedText::plain(text)),
            None => Body::Whole { old: content.clone(), new: content },
        };
        Self { name: name.into(), event: None, body, mode: version.and_then(|version| version.mode) }
    }

    pub fn marked(&self) -> Option<&MarkedText> {
        match &self.body {
            Body::Text(marked) => Some(marked),
            Body::Whole { .. } => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.origins().next().is_none()
    }

    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        let hunks = self.marked().into_iter().flat_map(|marked| &marked.hunks);
        self.event.iter().map(|event| &event.origin).chain(hunks.map(|hunk| &hunk.origin))
    }

    pub(super) fn origins_mut(&mut self) -> impl Iterator<Item = &mut Origin> {
        let hunks = match &mut self.body {
            Body::Text(marked) => &mut marked.hunks[..],
            Body::Whole { .. } => &mut [],
        };
        self.event
            .iter_mut()
            .map(|event| &mut event.origin)
            .chain(hunks.iter_mut().map(|hunk| &mut hunk.origin))
    }

    /// The name under which the person had the file, if they had it.
    pub fn old_name(&self) -> Option<&str> {
        match &self.event {
            Some(event) => event.old_name.as_deref(),
            None => (!self.is_deleted()).then_some(&self.name),
        }
    }

    pub fn moved_from(&self) -> Option<&str> {
        self.old_name().filter(|old| *old != self.name)
    }

    pub fn is_deleted(&self) -> bool {
        matches!(self.body, Body::Whole { new: None, .. })
    }

    /// The permissions that the file had, where an agent has changed them.
    pub fn changed_mode(&self) -> Option<u32> {
        self.event.as_ref()?.old_mode.filter(|old| self.mode.is_some_and(|mode| mode != *old))
    }

    /// The file as it was last seen.
    pub fn now(&self) -> Option<Version> {
        match &self.body {
            Body::Text(marked) => Some(Version::of_bytes(marked.text.clone(), self.mode)),
            Body::Whole { new, .. } => Some(Version { content: new.clone()?, mode: self.mode }),
        }
    }

    /// Whether the file was last seen with the content of `version`.
    pub fn holds(&self, version: Option<&Version>) -> bool {
        match &self.body {
            Body::Text(marked) => version.and_then(Version::bytes) == Some(marked.text.as_bytes()),
            Body::Whole { new, .. } => new.as_ref() == version.map(|version| &version.content),
        }
    }

    /// The file as the person had it.
    pub fn base(&self) -> Option<Version> {
        self.old_name()?;
        let mode = self.event.as_ref().map_or(self.mode, |event| event.old_mode);
        match &self.body {
            Body::Text(marked) => Some(Version::of_bytes(marked.base(), mode)),
            Body::Whole { old, .. } => Some(Version { content: old.clone()?, mode }),
        }
    }

    /// The entry after an agent has made the file `version`, under `name`.
    pub(super) fn edited(self, name: &str, version: Option<&Version>, origin: &Origin) -> Self {
        let (old_name, mode) = (self.old_name().map(String::from), version.and_then(|version| version.mode));
        let event = |origin, old_name, old_mode| Some(Event { origin, old_name, old_mode });
        let text = shared_text_of(version);
        if let (Body::Text(marked), Some(text)) = (&self.body, &text) {
            let body = Body::Text(marked.edited(text.clone(), origin));
            let event = match self.event {
                same if name == self.name && mode == self.mode => same,
                Some(earlier) => event(origin.after([&earlier.origin]), old_name, earlier.old_mode),
                None => event(origin.after([]), old_name, self.mode),
            };
            return Self { name: name.into(), event, body, mode }.tidy();
        }
        let (base, origin) = (self.base(), origin.after(self.origins()));
        let old_text = if base.is_none() { Some(Arc::default()) } else { shared_text_of(base.as_ref()) };
        let body = match old_text.zip(text) {
            Some((old, new)) => Body::Text(MarkedText::plain(old).edited(new, &origin)),
            None => Body::Whole {
                old: base.as_ref().map(|base| base.content.clone()),
                new: version.map(|version| version.content.clone()),
            },
        };
        // A file that was moved and is now gone is missing under its first name.
        let name = old_name.clone().filter(|_| version.is_none()).unwrap_or(name.into());
        let event = event(origin, old_name, base.and_then(|base| base.mode));
        Self { name, event, body, mode }.tidy()
    }

    /// The entry after a person has made the file `version`, with what they did to the agents' lines.
    pub(super) fn followed(mut self, version: Option<&Version>) -> (Self, Option<(Edits, Vec<Origin>)>) {
        let mode = version.and_then(|version| version.mode).or(self.mode);
        if let Some(event) = self.event.as_mut().filter(|_| mode != self.mode) {
            event.old_mode = mode;
        }
        self.mode = mode;
        let is_unknown = matches!(self.body, Body::Whole { new: Some(Content::Unknown), .. });
        if self.holds(version) || is_unknown && version.is_some() {
            return (self.tidy(), None);
        }
        match self.marked().zip(shared_text_of(version)) {
            Some((marked, text)) => {
                let Followed { marked, rewrites, rewritten } = follow(marked, text);
                (self.with_text(marked), (!rewritten.is_empty()).then_some((rewrites, rewritten)))
            }
            None => {
                let origins = Vec::from_iter(self.origins().cloned());
                (Self::plain(&self.name, version), (!origins.is_empty()).then(|| (Edits::default(), origins)))
            }
        }
    }

    /// The entry for `text`, which a buffer has. One that `is_behind` shows only the changes that it has whole.
    pub fn in_buffer(self, text: &str, is_behind: bool) -> Self {
        let Some(marked) = self.marked() else { return self };
        let followed = follow(marked, spelled_as(text, &marked.text).into());
        self.with_text(if is_behind { followed.untouched() } else { followed.marked })
    }

    /// The entry for the file as `version`.
    pub fn on_disk(self, version: Option<&Version>) -> Self {
        self.followed(version).0
    }

    /// Only those changes that `version` has whole.
    pub fn surviving_in(self, version: Option<&Version>) -> Self {
        match self.marked().zip(shared_text_of(version)) {
            _ if self.holds(version) => self,
            Some((marked, text)) => {
                let marked = follow(marked, text).untouched();
                self.with_text(marked)
            }
            None => Self::plain(&self.name, version),
        }
    }

    pub(super) fn with_text(self, marked: MarkedText) -> Self {
        Self { body: Body::Text(marked), ..self }.tidy()
    }

    /// Only the changes that `is_wanted` picks keep their marks.
    pub fn only(mut self, is_wanted: impl Fn(&Origin) -> bool) -> Self {
        self.event.take_if(|event| !is_wanted(&event.origin));
        match &mut self.body {
            Body::Text(marked) => marked.hunks.retain(|hunk| is_wanted(&hunk.origin)),
            Body::Whole { old, new } if self.event.is_none() => old.clone_from(new),
            Body::Whole { .. } => {}
        }
        self.tidy()
    }

    /// Drops an event that has come to nothing.
    fn tidy(mut self) -> Self {
        let Some(event) = &self.event else { return self };
        let is_in_place = self.moved_from().is_none() && self.changed_mode().is_none();
        let is_void = match (&self.body, &event.old_name) {
            // A new file with some of the person's text is theirs.
            (Body::Text(marked), None) => marked.reversal(|_| true).result_len(marked.text.len()) > 0,
            (Body::Text(_), Some(_)) => is_in_place,
            (Body::Whole { old, new }, _) => is_in_place && old == new && *new != Some(Content::Unknown),
        };
        self.event.take_if(|_| is_void);
        self
    }
}
