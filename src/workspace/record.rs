//! The file that describes one part of a change: first its journal, then its record in the undo history.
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
use crate::change::Operation;
use crate::change::rebase::rebase;
use crate::text::{Digest, Edits, leb128, outline};

pub const FORMAT: u32 = 2;

/// Written before anything is touched, so that a crash leaves no file unaccounted for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Head {
    pub format: u32,
    /// It names this record, its journal and its staged files.
    pub id: String,
    /// The id of the change that this record is a part of. In format 1 that is `id`.
    #[serde(default)]
    pub change: Option<String>,
    /// The change took an earlier one back, so reverting it is a redo.
    #[serde(default)]
    pub is_undo: bool,
    /// The edits went to an editor's buffers, and not to the disk.
    #[serde(default)]
    pub in_buffers: bool,
    /// Microseconds since 1970.
    pub time: u64,
    pub summary: String,
    pub files: Vec<PathBuf>,
    /// Those that the change makes, outermost first.
    pub folders: Vec<PathBuf>,
    /// In format 1, the files that the same change edited in an editor, of which there is no record.
    #[serde(default, skip_serializing)]
    pub buffers: Vec<PathBuf>,
    /// In format 1, the file name of the record that this change undoes.
    #[serde(default, skip_serializing)]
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
    /// Of the UTF-8 text that an edit was made to. The outline cannot tell that from other text of the same lengths.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before: Option<Digest>,
    pub in_place: bool,
    /// The permissions of a file that the change removes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<u32>,
    /// The packed bytes are the edits, and then this many for the outline of the new text.
    #[serde(default)]
    outline_len: usize,
    packed_len: usize,
    packed_digest: Digest,
    #[serde(skip)]
    packed: Vec<u8>,
}

pub fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the entry is damaged")
}

fn digest(format: Format, old: &str, edits: &Edits) -> io::Result<Digest> {
    let mut hasher = Xxh3Default::new();
    format.spell(old, edits, |bytes| {
        hasher.update(bytes);
        Ok(())
    })?;
    Ok(Digest::from(&hasher))
}

impl Reversal {
    pub fn new(format: Format, operation: &Operation, old: &str, edits: &Edits) -> io::Result<Self> {
        let mut packed = Vec::new();
        let mut at = 0;
        for edit in edits.iter() {
            let removed = &old[edit.range.clone()];
            for number in [edit.range.start - at, edit.text.len(), removed.len()] {
                leb128::push(&mut packed, number);
            }
            packed.extend_from_slice(removed.as_bytes());
            at = edit.range.end;
        }
        let edits_len = packed.len();
        if *operation == Operation::Edit {
            outline::write(&mut packed, old, edits);
        }
        Ok(Self {
            encoding: format.encoding.name().into(),
            bom: format.has_bom,
            existed: *operation != Operation::Create,
            after: (*operation != Operation::Delete).then(|| digest(format, old, edits)).transpose()?,
            before: (*operation == Operation::Edit).then(|| Digest::of(old)),
            in_place: false,
            mode: None,
            outline_len: packed.len() - edits_len,
            packed_len: packed.len(),
            packed_digest: Digest::of(&packed),
            packed,
        })
    }

    /// The work of `new`, as the bytes that could be hashed whole in the same time.
    pub fn cost(old: &str, edits: &Edits) -> usize {
        2 * old.len() + 6 * outline::most_bytes_read(old, edits)
    }

    pub fn format(&self) -> io::Result<Format> {
        Ok(Format {
            encoding: Encoding::for_label(self.encoding.as_bytes()).ok_or_else(damaged)?,
            has_bom: self.bom,
        })
    }

    /// Whether `text` is exactly what the change left.
    pub fn left(&self, text: &str) -> bool {
        self.format()
            .and_then(|format| digest(format, text, &Edits::default()))
            .is_ok_and(|now| Some(now) == self.after)
    }

    /// Whether `text` is exactly what the change found.
    pub fn found(&self, text: &str) -> bool {
        self.before.is_some_and(|before| before == Digest::of(text))
    }

    /// The packed edits and the outline.
    fn parts(&self) -> io::Result<(&[u8], &[u8])> {
        Ok(self.packed.split_at(self.packed.len().checked_sub(self.outline_len).ok_or_else(damaged)?))
    }

    /// The text that the change left, as far as `current` still has its lines. Format 1 cannot tell.
    pub fn recall(&self, current: &str) -> Option<String> {
        outline::restore(self.parts().ok().filter(|_| self.outline_len > 0)?.1, current)
    }

    /// The edits that take the change out of `text`, which may have later work. `None` where that is in the way.
    pub fn edits_over(&self, text: &str) -> Option<Edits> {
        if self.left(text) {
            return self.edits_to(text).ok();
        }
        let left = self.recall(text)?;
        Some(rebase(&left, &self.edits_to(&left).ok()?, text).ok()?.edits)
    }

    /// The edits that take `text`, which the change left, back.
    pub fn edits_to(&self, text: &str) -> io::Result<Edits> {
        let (mut edits, mut rest, mut at) = (Edits::default(), self.parts()?.0, 0);
        while !rest.is_empty() {
            let mut number = || leb128::take(&mut rest).ok_or_else(damaged);
            let (gap, inserted, removed) = (number()?, number()?, number()?);
            let range = at + gap..at + gap + inserted;
            let old = rest
                .split_off(..removed)
                .and_then(|old| str::from_utf8(old).ok())
                .filter(|_| text.get(range.clone()).is_some());
            at = range.end;
            edits.push(range, old.ok_or_else(damaged)?);
        }
        Ok(edits)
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

pub fn write_reversals(file: impl Write, reversals: &[&Reversal]) -> io::Result<()> {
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
