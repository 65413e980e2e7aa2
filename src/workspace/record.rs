//! The file that describes one change on disk: first its journal, then its entry in the undo history.
//!
//! Users' histories must open in every later release. `docs/undo.md` gives the format; a change to
//! it needs a new `FORMAT`, and a reader for each older one.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use encoding_rs::Encoding;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::format::Format;
use crate::text::{Digest, Edits};

pub const FORMAT: u32 = 1;

/// Written before anything is touched, so that a crash leaves no file unaccounted for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Head {
    pub format: u32,
    pub id: String,
    /// Microseconds since 1970.
    pub time: u64,
    pub summary: String,
    pub files: Vec<PathBuf>,
    /// Those that the change makes, outermost first.
    pub folders: Vec<PathBuf>,
    /// Files that the same change edited in an editor, and not on disk.
    pub buffers: Vec<PathBuf>,
    /// The file name of the history entry that this change undoes.
    pub undoes: Option<String>,
}

/// Written for each file once all are staged, and before any is replaced.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reversal {
    encoding: String,
    bom: bool,
    pub existed: bool,
    /// Of the bytes that the change leaves; `None` where it removes the file.
    pub after: Option<Digest>,
    pub in_place: bool,
    packed_len: usize,
    packed_digest: Digest,
    #[serde(skip)]
    packed: Vec<u8>,
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the entry is damaged")
}

impl Reversal {
    pub fn new(format: Format, old: Option<&str>, edits: &Edits) -> io::Result<Self> {
        let mut after = Xxh3Default::new();
        format.spell(old.unwrap_or_default(), edits, |bytes| {
            after.update(bytes);
            Ok(())
        })?;
        let mut packed = Vec::new();
        let mut at = 0;
        for edit in edits.iter() {
            let removed = &old.unwrap_or_default()[edit.range.clone()];
            for mut number in [edit.range.start - at, edit.text.len(), removed.len()] {
                while number >= 0x80 {
                    packed.push(number as u8 | 0x80);
                    number >>= 7;
                }
                packed.push(number as u8);
            }
            packed.extend_from_slice(removed.as_bytes());
            at = edit.range.end;
        }
        let (packed_len, packed_digest, after) =
            (packed.len(), Digest::of(&packed), Some(Digest::from(&after)));
        Ok(Self {
            existed: old.is_some(),
            after,
            packed_len,
            packed_digest,
            packed,
            ..Self::of_removal(format)
        })
    }

    pub fn of_removal(format: Format) -> Self {
        let (encoding, bom) = (format.encoding.name().into(), format.has_bom);
        Self {
            encoding,
            bom,
            existed: true,
            after: None,
            in_place: false,
            packed_len: 0,
            packed_digest: Digest::of([]),
            packed: Vec::new(),
        }
    }

    pub fn written_in_place(self, in_place: bool) -> Self {
        Self { in_place, ..self }
    }

    pub fn format(&self) -> io::Result<Format> {
        Ok(Format {
            encoding: Encoding::for_label(self.encoding.as_bytes()).ok_or_else(damaged)?,
            has_bom: self.bom,
        })
    }

    /// Where `bytes` are what the change left: their text, and the edits that take it back.
    pub fn undo(&self, bytes: Vec<u8>) -> io::Result<Option<(String, Edits)>> {
        if Some(Digest::of(&bytes)) != self.after {
            return Ok(None);
        }
        let text = self.format()?.decode(bytes).ok_or_else(damaged)?;
        let (mut edits, mut rest, mut at) = (Edits::default(), &self.packed[..], 0);
        while !rest.is_empty() {
            let mut number = || {
                let digits = rest.split_off(..=rest.iter().position(|byte| *byte < 0x80)?)?;
                Some(digits.iter().rev().fold(0, |number, digit| number << 7 | usize::from(digit & 0x7f)))
            };
            let (Some(gap), Some(inserted), Some(removed)) = (number(), number(), number()) else {
                return Err(damaged());
            };
            let range = at + gap..at + gap + inserted;
            let old = rest
                .split_off(..removed)
                .and_then(|old| str::from_utf8(old).ok())
                .filter(|_| text.get(range.clone()).is_some());
            at = range.end;
            edits.push(range, old.ok_or_else(damaged)?);
        }
        Ok(Some((text, edits)))
    }
}

fn json_line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

fn read_line<T: DeserializeOwned>(reader: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}

pub fn write_head(mut file: impl Write, head: &Head) -> io::Result<()> {
    file.write_all(&json_line(head)?)
}

pub fn write_reversals(file: impl Write, reversals: &[Reversal]) -> io::Result<()> {
    let mut file = io::BufWriter::with_capacity(64 << 10, file);
    file.write_all(&json_line(&reversals)?)?;
    reversals.iter().try_for_each(|reversal| file.write_all(&reversal.packed))?;
    file.flush()
}

/// A record of a later format is `Unsupported`, and must be left as it is.
pub fn read_head(reader: &mut impl BufRead) -> io::Result<Head> {
    let head: serde_json::Value = read_line(reader)?;
    if head["format"].as_u64() > Some(FORMAT.into()) {
        return Err(io::Error::new(io::ErrorKind::Unsupported, "a later release of redline wrote it"));
    }
    Ok(serde_json::from_value(head)?)
}

pub fn read_reversals(reader: &mut impl BufRead, head: &Head) -> io::Result<Vec<Reversal>> {
    let mut reversals: Vec<Reversal> = read_line(reader)?;
    for reversal in &mut reversals {
        io::copy(&mut io::Read::take(&mut *reader, reversal.packed_len as u64), &mut reversal.packed)?;
    }
    let is_whole = reversals.len() == head.files.len()
        && reversals.iter().all(|reversal| Digest::of(&reversal.packed) == reversal.packed_digest);
    if is_whole { Ok(reversals) } else { Err(damaged()) }
}
