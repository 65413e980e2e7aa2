//! What git's index says of the files on disk.

use std::fs;

use foldhash::{HashMap, HashSet};

use super::repository::{Repository, fields};
use crate::workspace::stamp::since_1970;

/// The metadata that a file had when git read or wrote it, cut to 32 bits as git does.
#[derive(PartialEq, Eq, Clone, Copy)]
pub struct Indexed {
    pub changed: (u32, u32),
    pub modified: (u32, u32),
    pub inode: u32,
    pub size: u32,
}

pub struct Blob<'a> {
    pub id: &'a str,
    pub indexed: Indexed,
    /// The file may have changed again within the same tick of the clock.
    pub is_racy: bool,
}

pub enum Conversion {
    /// Git may have taken out carriage returns.
    Endings,
    /// A filter, an encoding or `$Id$`.
    Other,
}

/// The output of `git ls-files --stage --debug`, and the names whose blobs no commit holds yet.
pub struct Staged {
    listing: Vec<u8>,
    uncommitted: Vec<u8>,
    written: (u32, u32),
}

impl Staged {
    pub fn read(repository: &Repository) -> Option<Self> {
        let written = since_1970(fs::metadata(repository.own.join("index")).ok()?.modified().ok()?);
        let (listing, uncommitted) = rayon::join(
            || repository.run(&["ls-files", "-z", "--stage", "--debug"]),
            || repository.run(&["diff-index", "-z", "--cached", "--name-only", "--no-renames", "HEAD", "--"]),
        );
        let written = (written.as_secs() as u32, written.subsec_nanos());
        Some(Self { listing: listing?, uncommitted: uncommitted?, written })
    }

    /// The regular files that `HEAD` has too. A blob that is only staged may be pruned at any time.
    pub fn committed_blobs(&self) -> HashMap<&[u8], Blob<'_>> {
        let uncommitted: HashSet<_> = fields(&self.uncommitted).collect();
        let mut blobs = HashMap::default();
        let mut rest = self.listing.as_slice();
        while let Some((entry, name, numbers)) = next_entry(&mut rest) {
            let mut words = entry.split(' ');
            if let (Some("100644" | "100755"), Some(id), Some("0")) =
                (words.next(), words.next(), words.next())
                && !uncommitted.contains(name)
                && let Some(indexed) = parse_numbers(numbers)
            {
                let is_racy = indexed.changed.max(indexed.modified) >= self.written;
                blobs.insert(name, Blob { id, indexed, is_racy });
            }
        }
        blobs
    }
}

/// An entry is `MODE ID STAGE\tNAME\0`, and then five lines of numbers.
fn next_entry<'a>(rest: &mut &'a [u8]) -> Option<(&'a str, &'a [u8], &'a [u8])> {
    let (tab, end) = (memchr::memchr(b'\t', rest)?, memchr::memchr(0, rest)?);
    let next = end + memchr::memchr_iter(b'\n', &rest[end..]).nth(4)? + 1;
    let entry = (str::from_utf8(&rest[..tab]).ok()?, rest.get(tab + 1..end)?, &rest[end + 1..next]);
    *rest = &rest[next..];
    Some(entry)
}

/// Git does not promise this layout. With another one no file matches, and all are read instead.
fn parse_numbers(text: &[u8]) -> Option<Indexed> {
    let runs = text.split(|byte| !byte.is_ascii_digit()).filter(|run| !run.is_empty());
    let mut numbers = runs.map(|run| {
        run.iter().fold(0u32, |sum, digit| sum.wrapping_mul(10).wrapping_add((digit - b'0').into()))
    });
    let (changed, modified) = ((numbers.next()?, numbers.next()?), (numbers.next()?, numbers.next()?));
    Some(Indexed { changed, modified, inode: numbers.nth(1)?, size: numbers.nth(2)? })
}

/// The files among `names` that have an attribute that makes git convert them.
pub fn conversions<'a>(
    repository: &Repository,
    names: impl Iterator<Item = &'a [u8]>,
) -> Option<HashMap<Vec<u8>, Conversion>> {
    let input: Vec<u8> = names.flat_map(|name| name.iter().copied().chain([0])).collect();
    let output = repository.run_with_input(&["check-attr", "-z", "--all", "--stdin"], &input)?;
    let (mut fields, mut found) = (fields(&output), HashMap::default());
    while let (Some(name), Some(attribute), Some(value)) = (fields.next(), fields.next(), fields.next()) {
        match attribute {
            _ if value == b"unset" => {}
            b"filter" | b"ident" | b"working-tree-encoding" => {
                _ = found.insert(name.into(), Conversion::Other)
            }
            b"text" | b"eol" | b"crlf" => _ = found.entry(name.into()).or_insert(Conversion::Endings),
            _ => {}
        }
    }
    Some(found)
}

/// The sizes of these blobs, in their order.
pub fn sizes<'a>(repository: &Repository, ids: impl Iterator<Item = &'a str>) -> Option<Vec<Option<u64>>> {
    let input: String = ids.flat_map(|id| [id, "\n"]).collect();
    let arguments = ["cat-file", "--batch-check=%(objectsize)", "--buffer"];
    let output = repository.run_with_input(&arguments, input.as_bytes())?;
    Some(String::from_utf8_lossy(&output).lines().map(|line| line.parse().ok()).collect())
}
