//! One search over many files, for the tool and for a person who is typing.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use encoding_rs::Encoding;
use rayon::prelude::*;

use super::findings::{Findings, OUTSIDE_GLOB, SECRET, Searched, UNKNOWN_ENCODING, UNREADABLE};
use super::loader::{Found, Loader};
use super::search_memory::{Miss, SearchMemory};
use super::snapshot::{FileEdit, Loaded};
use crate::control::Control;
use crate::failure::{Code, Result};
use crate::text::words::listed;
use crate::tools::{Clue, Edited, Search};
use crate::workspace::disk::{self, Stored, Unreadable};
use crate::workspace::format::Undecodable;
use crate::workspace::globs::NamedFiles;
use crate::workspace::guard::{Guard, Target};
use crate::workspace::stamp::Stamp;
use crate::workspace::walk::Walk;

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

pub(super) struct FolderSearch<'a> {
    pub loader: &'a Loader<'a>,
    pub guard: &'a Guard,
    pub search: &'a Search,
    pub encoding: Option<&'static Encoding>,
    pub hides_secrets: bool,
    pub control: &'a Control,
}

impl FolderSearch<'_> {
    /// The files that change, by name.
    pub fn all(&self, targets: Vec<Target>) -> Result<(Vec<FileEdit>, Searched)> {
        let files = Mutex::new(Vec::new());
        let searched = self.each(targets, None, |file| files.lock().unwrap().push(file))?;
        let mut files = files.into_inner().unwrap();
        files.sort_unstable_by(|a, b| a.change.name.cmp(&b.change.name));
        let identities: Vec<_> = files.par_iter().map(|file| disk::identity(file.path())).collect();
        let (mut identities, mut seen) = (identities.into_iter(), HashSet::new());
        files.retain(|_| seen.insert(identities.next()));
        Ok((files, searched))
    }

    /// A file may come twice: paths may overlap, and hard links give one file two names.
    pub fn each(
        &self,
        targets: Vec<Target>,
        memory: Option<&SearchMemory>,
        found: impl Fn(FileEdit) + Sync,
    ) -> Result<Searched> {
        let Self { loader, guard, search, control, .. } = *self;
        loader.unsaved_elsewhere()?;
        let clue = memory.map(|_| Arc::new(search.clue()));
        let run =
            Run { of: self, findings: Findings::default(), clue, started: SystemTime::now(), found: &found };
        let place = listed(targets.iter().map(place_name), targets.len());
        let mut unsaved = loader.open_paths();
        unsaved.retain(|path| !path.exists());
        unsaved.sort_unstable();
        let mut named_files = NamedFiles::new(&search.globs);
        for target in targets {
            if !target.is_folder() {
                if named_files.admit(&target)? {
                    let encoding = encoding_of(&target, self.encoding);
                    run.scan(loader.load(target, encoding)?)?;
                } else {
                    run.findings.skip(OUTSIDE_GLOB, target.name());
                }
                continue;
            }
            if search.has_range() {
                return Err(Code::InvalidParameter.because(format!(
                    "A line range needs a file, and {} is a folder. Name the file, or drop the range.",
                    place_name(&target)
                )));
            }
            let walk = Walk::new(guard, &target, &search.globs)?;
            let left_out = match memory {
                Some(memory) => memory.each(&walk, &unsaved, control, |file, miss| run.visit(file, miss))?,
                None => walk.each(&unsaved, control, |file| run.visit(&file, &mut None))?,
            };
            left_out.unreadable.iter().for_each(|name| run.findings.skip(UNREADABLE, name));
            run.findings.remarks.lock().unwrap().repositories.extend(left_out.repositories);
        }
        run.findings.conclude(search, &place)
    }
}

/// A search under way.
struct Run<'a> {
    of: &'a FolderSearch<'a>,
    findings: Findings,
    /// It is set where a later search will ask what this one ruled out.
    clue: Option<Arc<Clue>>,
    started: SystemTime,
    found: &'a (dyn Fn(FileEdit) + Sync),
}

impl Run<'_> {
    /// Searches a file that a walk found, unless `miss` rules it out.
    fn visit(&self, file: &Target, miss: &mut Option<Miss>) -> Result<()> {
        let FolderSearch { loader, control, .. } = self.of;
        control.count_file();
        self.findings.met.fetch_add(1, Relaxed);
        let skip = |reason| {
            self.findings.skip(reason, file.name());
            Ok(())
        };
        let encoding = encoding_of(file, self.of.encoding);
        let on_disk = match loader.find(file, encoding, false) {
            Ok(Found::OnDisk(on_disk)) => on_disk,
            Ok(Found::InBuffer(loaded)) => return self.scan(*loaded).map(drop),
            Err(obstacle) => return skip(obstacle.reason()),
        };
        if let (Some(miss), Some(clue)) = (&*miss, &self.clue)
            && miss.rules_out(file, clue)
        {
            self.findings.searched.fetch_add(usize::from(miss.lacks.is_some()), Relaxed);
            return Ok(());
        }
        let (stamp, stored) = match read_found(file, encoding) {
            Ok(Some(read)) => read,
            Ok(None) => return Ok(()),
            Err(reason) => return skip(reason),
        };
        let lacks = match stored {
            None => None,
            stored => match self.scan(on_disk.loaded(file.clone(), stored, encoding))? {
                None => return Ok(()),
                lacks => lacks,
            },
        };
        *miss = stamp.was_settled_at(self.started).then_some(Miss { stamp, lacks });
        Ok(())
    }

    /// Returns the clue if the text lacks it.
    fn scan(&self, loaded: Loaded) -> Result<Option<Arc<Clue>>> {
        let FolderSearch { guard, search, control, hides_secrets, .. } = *self.of;
        if hides_secrets && loaded.is_secret(guard) {
            self.findings.skip(SECRET, loaded.snapshot.target.name());
            return Ok(None);
        }
        let Edited { edits, replacements, notes } = search.scan(loaded.source(), control)?;
        loaded.check_holds(&edits)?;
        self.findings.searched.fetch_add(1, Relaxed);
        if replacements == 0 && notes.is_empty() {
            let text = loaded.text.as_deref().unwrap_or_default();
            return Ok(self.clue.clone().filter(|clue| clue.is_missing_from(text, control)));
        }
        self.findings.remarks.lock().unwrap().hints.extend(notes);
        if edits.is_empty() {
            self.findings.idle_matches.fetch_add(replacements, Relaxed);
        } else {
            self.findings.changed.fetch_add(1, Relaxed);
            (self.found)(loaded.with_edits(edits, replacements));
        }
        Ok(None)
    }
}

/// One `encoding` for many files is for those that need it. The rest, ASCII ones too, are UTF-8.
fn encoding_of(file: &Target, named: Option<&'static Encoding>) -> Option<&'static Encoding> {
    named.filter(|encoding| {
        let bytes =
            disk::read_unless_binary(file.real(), named).ok().and_then(|read| read.1).unwrap_or_default();
        // UTF-16 and ISO-2022-JP can be valid UTF-8, but then hold NULs or escapes.
        simdutf8::basic::from_utf8(&bytes).is_err()
            || !encoding.is_ascii_compatible() && memchr::memchr2(0, 0x1b, &bytes).is_some()
    })
}

/// `None` for a file that is gone, and no text for a binary one. An error is the reason to pass over a text file.
fn read_found(
    file: &Target,
    encoding: Option<&'static Encoding>,
) -> Result<Option<(Stamp, Option<Stored>)>, &'static str> {
    let (stamp, bytes) = match disk::read_unless_binary(file.real(), encoding) {
        Ok(read) => read,
        Err(failure) if failure.code == Code::TooLarge => return Err("over the limit of size or memory"),
        Err(_) if !file.real().exists() => return Ok(None),
        Err(_) => return Err(UNREADABLE),
    };
    match bytes.map(|bytes| disk::decode(bytes, encoding)).transpose() {
        Ok(stored) => Ok(Some((stamp, stored))),
        Err(Unreadable::Binary) => Ok(Some((stamp, None))),
        Err(Unreadable::NotIn(_, Undecodable::Invalid)) => Err(UNKNOWN_ENCODING),
        Err(Unreadable::NotIn(_, Undecodable::Lossy)) => Err("that would not be written back exactly"),
    }
}
