//! Files that another program writes: what they held before and hold now, and that change in the undo history.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::format::Format;
use super::history::Recorder;
use super::record::Reversal;
use super::staging::staging_path;
use super::stamp::Stamp;
use super::version::Version;
use super::{disk, modes, private, write};
use crate::change::Operation;
use crate::text::{BOM, Edits, diff};

/// A text file at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    /// With links resolved.
    pub path: PathBuf,
    /// `None` where there is no such file.
    pub text: Option<Arc<String>>,
    pub encoding: String,
    pub has_bom: bool,
    pub mode: Option<u32>,
    /// How many of the folders above it are missing too.
    #[serde(default)]
    pub missing_folders: usize,
}

/// The same bytes, or both no file.
impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && (self.text.is_none() || self.format() == other.format())
    }
}

impl Snapshot {
    /// `None` for a file that is not text, or cannot be read.
    pub fn take(path: &Path) -> Option<Self> {
        let stored = disk::read(path, "", None).ok()?;
        let format = stored.as_ref().map_or(Format::for_new_file(None), |stored| stored.format);
        let folders = path.ancestors().skip(1).take_while(|folder| stored.is_none() && !folder.exists());
        Some(Self {
            missing_folders: folders.count(),
            path: path.into(),
            text: stored.map(|stored| stored.text.into()),
            encoding: format.encoding.name().into(),
            has_bom: format.has_bom,
            mode: modes::of(path),
        })
    }

    /// It is empty where there is no file.
    pub fn text(&self) -> &str {
        self.text.as_deref().map_or("", String::as_str)
    }

    pub fn is_utf8(&self) -> bool {
        self.format().encoding == encoding_rs::UTF_8
    }

    fn format(&self) -> Format {
        let plain = Format::for_new_file(Encoding::for_label(self.encoding.as_bytes()));
        Format { has_bom: self.has_bom, ..plain }
    }

    /// `None` where there is no such file.
    pub fn version(&self) -> Option<Version> {
        Some(Version::of_text(self.text.as_ref()?, &Edits::default(), self.format(), self.mode))
    }

    pub fn with_text(&self, text: String) -> Self {
        Self { text: Some(text.into()), ..self.clone() }
    }

    /// Gives the file the bytes of `wanted`, unless it has changed since this snapshot. Returns it as it is then.
    pub fn rewrite_as(&self, wanted: &Self) -> Option<Self> {
        let is_unchanged =
            || fs::read(&self.path).ok().as_deref() == self.version().as_ref().and_then(Version::bytes);
        let stamp = Stamp::of(&self.path).filter(|_| is_unchanged())?;
        let staging = staging_path(&self.path, &private::token(), 0);
        write::replace_through(&staging, &self.path, Some(stamp), wanted.version()?.bytes()?)
            .ok()?
            .then(|| wanted.clone())
    }
}

/// A record has one encoding for both texts, so it fails where that has changed. A UTF-8 BOM can be text.
fn reversal(then: &Snapshot, now: &Snapshot) -> Option<Reversal> {
    let (operation, mut format) = match (&then.text, &now.text) {
        (None, _) => (Operation::Create, now.format()),
        (_, None) => (Operation::Delete, then.format()),
        _ => (then.encoding == now.encoding).then(|| (Operation::Edit, now.format()))?,
    };
    let shows_bom = operation == Operation::Edit && then.has_bom != now.has_bom;
    format.has_bom &= !shows_bom;
    let [old, new] = [then, now].map(|file| {
        if shows_bom && file.has_bom {
            Cow::from(format!("{BOM}{}", file.text()))
        } else {
            file.text().into()
        }
    });
    let mut reversal = Reversal::new(format, &operation, &old, &diff::between(&old, &new)).ok()?;
    reversal.mode = then.mode.filter(|_| operation == Operation::Delete);
    Some(reversal)
}

/// Makes the change from the first of each pair to the second one entry of the undo history.
pub fn record(mut recorder: Recorder, files: &[(Snapshot, Snapshot)]) {
    let reversals = files.iter().filter_map(|(then, now)| Some((now.path.clone(), reversal(then, now)?)));
    let (paths, reversals): (Vec<_>, Vec<_>) = reversals.unzip();
    if !paths.is_empty() {
        let folders =
            files.iter().flat_map(|(then, _)| then.path.ancestors().skip(1).take(then.missing_folders));
        let folders = BTreeSet::from_iter(folders).into_iter().map(PathBuf::from).collect();
        recorder.add_made(paths, folders, false, Ok(reversals));
        recorder
            .error
            .inspect(|error| tracing::warn!(%error, "cannot add an agent's edit to the undo history"));
    }
}
