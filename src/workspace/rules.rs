//! `.rooignore` and `.redlineignore`, and the names that no tool may touch.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use unicode_normalization::UnicodeNormalization;

use super::{disk, private, real_path, staging};
use crate::failure::{Code, Failure, Result};

const OWN_IGNORE_FILE: &str = ".redlineignore";
pub(super) const IGNORE_FILES: [&str; 2] = [".rooignore", OWN_IGNORE_FILE];

/// As macOS and Windows read a name: in any case, and on Windows without trailing dots and spaces.
fn is_named(name: &OsStr, known: &[&str]) -> bool {
    let name = name.as_encoded_bytes();
    let end = name.iter().rposition(|byte| !b". ".contains(byte)).map_or(0, |last| last + 1);
    known.iter().any(|known| name[..end].eq_ignore_ascii_case(known.as_bytes()))
}

/// One spelling for a name or rule in either Unicode form and any case. The matcher folds only ASCII.
fn folded(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.is_ascii() { text } else { text.chars().flat_map(char::to_lowercase).nfc().collect() }
}

/// Each part is folded alone, so that a folder is spelled the same in every path below it.
fn folded_path(path: &Path) -> Cow<'_, Path> {
    if path.as_os_str().is_ascii() {
        return path.into();
    }
    path.iter().map(|part| folded(part.to_string_lossy()).into_owned()).collect::<PathBuf>().into()
}

/// Reads each folder's ignore files once.
#[derive(Default)]
pub struct Rules(Mutex<HashMap<OsString, Result<Arc<Level>>>>);

/// The ignore files that hold in one folder, outermost first.
#[derive(Clone, Default)]
pub struct Level(Vec<Arc<IgnoreFile>>);

struct IgnoreFile {
    name: &'static str,
    real: PathBuf,
    matcher: Gitignore,
}

impl Rules {
    /// `path` is absolute and has no `..`.
    pub fn allow_reading(&self, path: &Path, is_folder: bool) -> Result<()> {
        path.parent().map_or(Ok(()), |parent| self.level(parent)?.allow(path, is_folder))
    }

    pub fn allow_editing(&self, path: &Path, is_folder: bool) -> Result<()> {
        self.allow_reading(path, is_folder)?;
        let mut places =
            path.ancestors().filter_map(|place| Some((place, self.level(place.parent()?).ok()?)));
        if places.any(|(place, level)| level.is_ignore_file(place)) {
            return Err(refusal(path, "is an ignore file, which redline does not edit"));
        }
        Ok(())
    }

    /// Whether a `!` line of `.redlineignore` matches the file.
    pub fn lets_in_by_name(&self, path: &Path) -> bool {
        let level = path.parent().and_then(|parent| self.level(parent).ok());
        level.is_some_and(|level| level.verdict(OWN_IGNORE_FILE, path, false).is_whitelist())
    }

    /// Fails where `folder` itself is excluded: as in git, nothing below it can be let in again.
    fn level(&self, folder: &Path) -> Result<Arc<Level>> {
        self.level_with(folder, &IGNORE_FILES)
    }

    /// As `level`, for a folder that has just `names` in it. That spares looking for ignore files.
    pub fn level_of_listed<'a>(
        &self,
        folder: &Path,
        mut names: impl Iterator<Item = &'a OsStr>,
    ) -> Result<Arc<Level>> {
        self.level_with(
            folder,
            if names.any(|name| is_named(name, &IGNORE_FILES)) { &IGNORE_FILES } else { &[] },
        )
    }

    fn level_with(&self, folder: &Path, files: &[&'static str]) -> Result<Arc<Level>> {
        if let Some(known) = self.0.lock().unwrap().get(folder.as_os_str()) {
            return known.clone();
        }
        let level = self.read_level(folder, files);
        self.0.lock().unwrap().insert(folder.into(), level.clone());
        level
    }

    fn read_level(&self, folder: &Path, files: &[&'static str]) -> Result<Arc<Level>> {
        let mut level = folder.parent().map_or_else(|| Ok(Arc::default()), |parent| self.level(parent))?;
        level.allow(folder, true)?;
        for &name in files {
            let Ok(real) =
                std::fs::symlink_metadata(folder.join(name)).and_then(|_| real_path::of(folder.join(name)))
            else {
                continue;
            };
            // Rules that cannot be read must not let everything through.
            let Some(stored) =
                disk::read(&real, &real.to_string_lossy(), Some(encoding_rs::UTF_8)).or_else(|failure| {
                    match failure.code {
                        Code::NotATextFile if real.is_dir() => Ok(None),
                        Code::NotATextFile => {
                            Err(refusal(&real, "is not UTF-8 or UTF-16 text, so its rules are unknown"))
                        }
                        _ => Err(failure),
                    }
                })?
            else {
                continue;
            };
            let mut builder = GitignoreBuilder::new(folded_path(folder));
            let _ = builder.case_insensitive(true);
            for line in stored.text.split(['\n', '\r']) {
                // Like git, pass over a line that is no pattern.
                let _ = builder.add_line(None, &folded(line.into()));
            }
            let matcher = builder
                .build()
                .map_err(|error| refusal(&real, &format!("has rules that cannot be used ({error})")))?;
            Arc::make_mut(&mut level).0.push(Arc::new(IgnoreFile { name, real, matcher }));
        }
        Ok(level)
    }
}

impl Level {
    /// Whether `path`, which lies in this level's folder, may be both read and edited.
    pub fn is_open(&self, path: &Path, is_folder: bool) -> bool {
        self.allow(path, is_folder).is_ok() && !self.is_ignore_file(path)
    }

    fn is_ignore_file(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| is_named(name, &IGNORE_FILES))
            || self.0.iter().any(|file| file.real == path)
    }

    fn allow(&self, path: &Path, is_folder: bool) -> Result<()> {
        if path
            .file_name()
            .is_some_and(|name| is_named(name, &[".git", private::FOLDER]) || staging::is_staging_name(name))
        {
            return Err(refusal(path, "is never read or edited by redline"));
        }
        // Each kind of file decides alone, so neither can let in what the other excludes.
        match IGNORE_FILES.into_iter().find(|name| self.verdict(name, path, is_folder).is_ignore()) {
            Some(name) => Err(refusal(path, &format!("is excluded by {name}"))),
            None => Ok(()),
        }
    }

    /// What the innermost file of this `name` that has a rule for `path` says.
    fn verdict(&self, name: &str, path: &Path, is_folder: bool) -> Match<()> {
        let files = self.0.iter().rev().filter(|file| file.name == name);
        files
            .map(|file| file.matcher.matched(folded_path(path), is_folder).map(drop))
            .find(|verdict| !verdict.is_none())
            .unwrap_or(Match::None)
    }
}

fn refusal(path: &Path, why: &str) -> Failure {
    let (name, path) = (path.file_name().unwrap_or_default().display(), path.display());
    Code::Ignored
        .because(format!("{path} {why}. Leave it alone, or ask the person to change it."))
        .or_to_person(format!("{name} {why}. You can change {path} in your editor."))
}
