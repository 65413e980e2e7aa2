//! One search over many files.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Mutex;

use encoding_rs::Encoding;
use rayon::prelude::*;

use super::loader::{Found, Loader};
use super::request::Policy;
use super::snapshot::{FileEdit, Loaded};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::text::words::{counted, listed, shortened};
use crate::tools::Search;
use crate::workspace::disk::{self, Unreadable};
use crate::workspace::format::Undecodable;
use crate::workspace::globs::NamedFiles;
use crate::workspace::guard::{Guard, Target};
use crate::workspace::walk::Walk;

#[derive(Default)]
struct Findings {
    files: Vec<FileEdit>,
    matches_left_alone: usize,
    /// The files that passed the globs, and how many of those were searched.
    met: usize,
    searched: usize,
    hints: BTreeSet<String>,
    /// The names of the files passed over, by reason.
    skipped: BTreeMap<&'static str, Vec<String>>,
    repositories: Vec<String>,
}

const UNREADABLE: &str = "that could not be read";
const UNKNOWN_ENCODING: &str = "in an unknown encoding";
const OUTSIDE_GLOB: &str = "that the glob leaves out";
const SECRET: &str = "that may hold secrets";

impl Findings {
    fn notes(&mut self) -> Vec<String> {
        let list = |names: &mut Vec<String>| {
            names.sort_unstable();
            listed(&*names, names.len())
        };
        let mut notes = Vec::from_iter(self.hints.iter().cloned());
        for (reason, names) in &mut self.skipped {
            let advice = if *reason == UNKNOWN_ENCODING { " Name it with `encoding`." } else { "" };
            notes.push(format!(
                "Skipped {} {reason}: {}.{advice}",
                counted(names.len(), "file"),
                list(names)
            ));
        }
        if !self.repositories.is_empty() {
            let names = list(&mut self.repositories);
            notes.push(format!(
                "Skipped submodules and nested worktrees: {names}. Give one's path to search it."
            ));
        }
        notes
    }
}

/// A folder's name ends in a slash, and the root goes by its own name.
fn place_name(target: &Target) -> String {
    match target.root().file_name() {
        Some(root) if target.real() == target.root() => format!("{}/", root.display()),
        _ => format!("{}{}", target.name(), if target.is_folder() { "/" } else { "" }),
    }
}

/// Whether `targets` are just one file, and the globs take it.
pub(super) fn is_one_file(search: &Search, targets: &[Target]) -> Result<bool> {
    Ok(matches!(targets, [file] if !file.is_folder() && NamedFiles::new(&search.globs).admit(file)?))
}

/// Returns the files that change, the number of matches in files that do not, and notes.
pub(super) fn search_all(
    loader: &Loader,
    encoding: Option<&'static Encoding>,
    search: &Search,
    guard: &Guard,
    targets: Vec<Target>,
    policy: &Policy,
    control: &Control,
) -> Result<(Vec<FileEdit>, usize, Vec<String>)> {
    loader.unsaved_elsewhere()?;
    let findings = Mutex::new(Findings::default());
    let skip =
        |reason, name: &str| findings.lock().unwrap().skipped.entry(reason).or_default().push(name.into());
    let scan = |loaded: Loaded| {
        if policy.hides_secrets && loaded.is_secret(guard) {
            skip(SECRET, loaded.snapshot.target.name());
            return Ok(());
        }
        let edited = search.scan(loaded.source(), control)?;
        loaded.check_holds(&edited.edits)?;
        let mut findings = findings.lock().unwrap();
        findings.searched += 1;
        findings.hints.extend(edited.notes);
        if edited.edits.is_empty() {
            findings.matches_left_alone += edited.replacements;
        } else {
            findings.files.push(loaded.with_edits(edited.edits, edited.replacements));
        }
        Ok(())
    };
    let place = listed(targets.iter().map(place_name), targets.len());
    let mut named_files = NamedFiles::new(&search.globs);
    for target in targets {
        if !target.is_folder() {
            if !named_files.admit(&target)? {
                skip(OUTSIDE_GLOB, target.name());
                continue;
            }
            let encoding = encoding_of(&target, encoding);
            scan(loader.load(target, encoding)?)?;
            continue;
        }
        if search.has_range() {
            return Err(Code::InvalidParameter.because(format!(
                "A line range needs a file, and {} is a folder. Name the file, or drop the range.",
                place_name(&target)
            )));
        }
        let left_out =
            Walk::new(guard, &target, &search.globs)?.each(&loader.open_paths(), control, |file| {
                control.count_file();
                findings.lock().unwrap().met += 1;
                let (name, encoding) = (file.name().to_string(), encoding_of(&file, encoding));
                match load_found(loader, file, encoding) {
                    Ok(loaded) => loaded.map_or(Ok(()), scan),
                    Err(reason) => {
                        skip(reason, &name);
                        Ok(())
                    }
                }
            })?;
        left_out.unreadable.iter().for_each(|name| skip(UNREADABLE, name));
        findings.lock().unwrap().repositories.extend(left_out.repositories);
    }

    let mut findings = findings.into_inner().unwrap();
    let notes = findings.notes();
    let Findings { mut files, matches_left_alone, met, searched, .. } = findings;
    if met + searched == 0 && !search.globs.is_empty() {
        let globs = search.globs.join(", ");
        let problem = format!("No file matches the glob \"{}\" in {place}.", shortened(&globs, 100));
        let advice = "Write it as in .gitignore, such as *.rs or lib/. Ignored files do not count.";
        return Err(Code::NoMatch.because([vec![problem, advice.into()], notes].concat().join(" ")));
    }
    if files.is_empty() {
        let place = format!("{place} ({} searched)", counted(searched, "file"));
        return Err(search.nothing_to_do(&place, matches_left_alone, &notes));
    }
    files.sort_unstable_by(|a, b| a.change.name.cmp(&b.change.name));
    // Paths may overlap, and hard links give one file two names.
    let identities: Vec<_> = files.par_iter().map(|file| disk::identity(file.path())).collect();
    let (mut identities, mut seen) = (identities.into_iter(), HashSet::new());
    files.retain(|_| seen.insert(identities.next()));
    Ok((files, matches_left_alone, notes))
}

/// One `encoding` for many files is for those that need it. The rest, ASCII ones too, are UTF-8.
fn encoding_of(file: &Target, named: Option<&'static Encoding>) -> Option<&'static Encoding> {
    named.filter(|encoding| {
        let bytes = disk::read_unless_binary(file.real(), named).ok().flatten().unwrap_or_default();
        // UTF-16 and ISO-2022-JP can be valid UTF-8, but then hold NULs or escapes.
        simdutf8::basic::from_utf8(&bytes).is_err()
            || !encoding.is_ascii_compatible() && memchr::memchr2(0, 0x1b, &bytes).is_some()
    })
}

/// `None` for a file that is binary or gone. An error is the reason to pass over a text file.
fn load_found(
    loader: &Loader,
    target: Target,
    encoding: Option<&'static Encoding>,
) -> Result<Option<Loaded>, &'static str> {
    let on_disk = match loader.find(&target, encoding, false).map_err(|obstacle| obstacle.reason())? {
        Found::InBuffer(loaded) => return Ok(Some(*loaded)),
        Found::OnDisk(on_disk) => on_disk,
    };
    let bytes = match disk::read_unless_binary(target.real(), encoding) {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return Ok(None),
        Err(failure) if failure.code == Code::TooLarge => return Err("over the limit of size or memory"),
        Err(_) if !target.real().exists() => return Ok(None),
        Err(_) => return Err(UNREADABLE),
    };
    match disk::decode(bytes, encoding) {
        Ok(stored) => Ok(Some(on_disk.loaded(target, Some(stored), encoding))),
        Err(Unreadable::Binary) => Ok(None),
        Err(Unreadable::NotIn(_, Undecodable::Invalid)) => Err(UNKNOWN_ENCODING),
        Err(Unreadable::NotIn(_, Undecodable::Lossy)) => Err("that would not be written back exactly"),
    }
}
