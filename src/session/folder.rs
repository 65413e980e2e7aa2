//! One search over many files.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use encoding_rs::Encoding;

use super::loader::{Found, Loader};
use super::snapshot::{FileEdit, Loaded};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::text::words::{counted, listed};
use crate::tools::Search;
use crate::workspace::disk::{self, Unreadable};
use crate::workspace::guard::{Guard, Target};
use crate::workspace::walk::Walk;

#[derive(Default)]
struct Findings {
    files: Vec<FileEdit>,
    matches_left_alone: usize,
    hints: Vec<String>,
    /// The names of the files passed over, by reason.
    skipped: BTreeMap<&'static str, Vec<String>>,
}

const UNREADABLE: &str = "that could not be read";

/// Returns the files that change, the number of matches in files that do not, and notes.
pub(super) fn search_all(
    loader: &Loader,
    encoding: Option<&'static Encoding>,
    search: &Search,
    guard: &Guard,
    targets: Vec<Target>,
    control: &Control,
) -> Result<(Vec<FileEdit>, usize, Vec<String>)> {
    loader.unsaved_elsewhere()?;
    let findings = Mutex::new(Findings::default());
    let skip =
        |reason, name: &str| findings.lock().unwrap().skipped.entry(reason).or_default().push(name.into());
    let scan = |loaded: Loaded| {
        let edited = search.scan(loaded.source(), control)?;
        loaded.check_holds(&edited.edits)?;
        let mut findings = findings.lock().unwrap();
        if findings.hints.is_empty() {
            findings.hints = edited.notes;
        }
        if edited.edits.is_empty() {
            findings.matches_left_alone += edited.replacements;
        } else {
            findings.files.push(loaded.with_edits(edited.edits, edited.replacements));
        }
        Ok(())
    };
    let place = listed(targets.iter().map(Target::name), targets.len());
    for target in targets {
        if !target.is_folder() {
            scan(loader.load(target, encoding)?)?;
            continue;
        }
        if search.has_range() {
            return Err(Code::InvalidParameter.because(format!(
                "A line range needs a file, and {} is a folder. Name the file, or drop the range.",
                target.name()
            )));
        }
        let unlisted =
            Walk::new(guard, &target, &search.globs)?.each(&loader.open_paths(), control, |file| {
                control.count_file();
                let name = file.name().to_string();
                match load_found(loader, file, encoding) {
                    Ok(loaded) => loaded.map_or(Ok(()), scan),
                    Err(reason) => {
                        skip(reason, &name);
                        Ok(())
                    }
                }
            })?;
        unlisted.unreadable.iter().for_each(|name| skip(UNREADABLE, name));
    }

    let Findings { mut files, matches_left_alone, hints: mut notes, skipped } =
        findings.into_inner().unwrap();
    for (reason, mut names) in skipped {
        names.sort_unstable();
        notes.push(format!(
            "Skipped {} {reason}: {}.",
            counted(names.len(), "file"),
            listed(&names, names.len())
        ));
    }
    if files.is_empty() {
        return Err(search.nothing_to_do(&place, matches_left_alone, &notes));
    }
    files.sort_unstable_by(|a, b| a.change.name.cmp(&b.change.name));
    // Paths may overlap, and hard links give one file two names.
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(disk::identity(file.path())));
    Ok((files, matches_left_alone, notes))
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
        Err(failure) if failure.code == Code::TooLarge => return Err("over the size limit"),
        Err(_) if !target.real().exists() => return Ok(None),
        Err(_) => return Err(UNREADABLE),
    };
    // One `encoding` for a whole tree must not reread its UTF-8 files as that.
    let is_utf8 = |bytes: &[u8]| !bytes.is_ascii() && simdutf8::basic::from_utf8(bytes).is_ok();
    let encoding = encoding.filter(|_| !is_utf8(&bytes));
    match disk::decode(bytes, encoding) {
        Ok(stored) => Ok(Some(on_disk.loaded(target, Some(stored), encoding))),
        Err(Unreadable::Binary) => Ok(None),
        Err(Unreadable::NotIn(_)) => {
            Err("in an unknown encoding (pass `encoding`, or open them in the editor)")
        }
    }
}
