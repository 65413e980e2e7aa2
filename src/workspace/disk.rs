//! Reads files.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime};

use encoding_rs::Encoding;

use super::format::{BYTES, Format, Undecodable};
use super::io_error::{io_failure, is_missing};
use super::large;
use super::stamp::Stamp;
use crate::failure::{Code, Failure, Result};
use crate::limits;
use crate::text::BOM;

/// A larger file is read only if there is memory for it, and this much more for the threads that read it.
const MEASURED_BYTES: u64 = 16 << 20;

pub struct Stored {
    pub text: String,
    pub format: Format,
}

impl Stored {
    /// With `shows_bom`, a UTF-8 BOM is the text's first character.
    pub fn into_text(self, shows_bom: bool) -> String {
        if shows_bom && self.format.bom() == BOM.as_bytes() { BOM.to_owned() + &self.text } else { self.text }
    }
}

/// Opens the resolved `path` without hanging on a FIFO, or following a link that has taken its place.
pub fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            (OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY).bits() as i32,
        );
    }
    options.read(true).open(path)
}

/// `None` where the file does not exist. Messages call it `name`.
pub fn read_bytes(path: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    let failed = |error: io::Error| io_failure("read", name, &error);
    let metadata = match fs::metadata(path) {
        Err(error) if is_missing(&error) => {
            return Ok(None);
        }
        metadata => metadata.map_err(failed)?,
    };
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a device, pipe or socket" };
        return Err(
            Code::NotATextFile.because(format!("{name} is {kind}, not a text file. Name a regular file."))
        );
    }
    if metadata.len() > limits::FILE_BYTES as u64 {
        return Err(limits::file_too_large(name));
    }
    if metadata.len() > MEASURED_BYTES {
        limits::check_memory(&format!("Reading {name}"), metadata.len() as usize + MEASURED_BYTES as usize)?;
    }
    let bytes = open(path).and_then(|file| read_all(&file, metadata.len() as usize)).map_err(failed)?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(limits::file_too_large(name));
    }
    Ok(Some(bytes))
}

/// Reads to the end, or to just past the file limit. `length` is what the file had a moment ago.
pub(super) fn read_all(mut file: &File, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = large::read_start(file, length)?;
    if bytes.is_empty() {
        // A read that asks for more and gets just `length` has met the end, which spares a second one.
        bytes = vec![0; length + 1];
        let count = file.read(&mut bytes)?;
        bytes.truncate(count);
        if count == length {
            return Ok(bytes);
        }
    } else {
        file.seek(SeekFrom::Start(length as u64))?;
    }
    file.take((limits::FILE_BYTES + 1 - bytes.len()) as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read(path: &Path, name: &str, encoding: Option<&'static Encoding>) -> Result<Option<Stored>> {
    read_bytes(path, name)?
        .map(|bytes| decode(bytes, encoding).map_err(|unreadable| unreadable.failure(name)))
        .transpose()
}

#[derive(Debug)]
pub enum Unreadable {
    Binary,
    NotIn(&'static Encoding, Undecodable),
}

pub fn decode(bytes: Vec<u8>, encoding: Option<&'static Encoding>) -> Result<Stored, Unreadable> {
    let format = Format::of(&bytes, encoding);
    let has_nul = |bytes: &[u8]| large::any_part(bytes, |_, part| memchr::memchr(0, part).is_some());
    if format.encoding.is_ascii_compatible() && format.encoding != BYTES && has_nul(&bytes) {
        return Err(Unreadable::Binary);
    }
    let text = format.decode(bytes).map_err(|why| Unreadable::NotIn(format.encoding, why))?;
    if !format.encoding.is_ascii_compatible() && has_nul(text.as_bytes()) {
        return Err(Unreadable::Binary);
    }
    Ok(Stored { text, format })
}

impl Unreadable {
    pub fn failure(&self, name: &str) -> Failure {
        Code::NotATextFile.because(match self {
            Self::Binary => format!(
                "{name} holds NUL bytes, so it looks binary. If it is UTF-16 without a BOM, open it in the editor. Or pass `encoding` (utf-16le or utf-16be)."
            ),
            Self::NotIn(encoding, Undecodable::Lossy) => format!(
                "{name} would not be written back exactly in {}: it has a character in a rarer one of its byte forms. Convert the file to UTF-8 first.",
                encoding.name()
            ),
            Self::NotIn(encoding, Undecodable::Invalid) => format!(
                "{name} is not valid {}, and nothing is guessed. Open the file in the editor. Or pass its `encoding`, such as windows-1252 or gbk.",
                encoding.name()
            ),
        })
    }
}

/// As `read_bytes`, but `None` too for a large file whose start is binary, which is then not read.
/// The stamp is from before the read.
pub fn read_unless_binary(
    path: &Path,
    encoding: Option<&'static Encoding>,
) -> Result<(Stamp, Option<Vec<u8>>)> {
    const START: usize = 64 << 10;
    let failed = |error: io::Error| io_failure("read", path.display(), &error);
    let file = open(path).map_err(failed)?;
    let stamp = Stamp::of_open(&file).map_err(failed)?;
    if stamp.size <= 4 * START as u64 {
        return Ok((stamp, Some(read_all(&file, stamp.size as usize).map_err(failed)?)));
    }
    let start = read_start(&file, START).map_err(failed)?;
    if Format::of(&start, encoding).encoding.is_ascii_compatible() && start.contains(&0) {
        return Ok((stamp, None));
    }
    Ok((stamp, read_bytes(path, &path.to_string_lossy())?))
}

fn read_start(file: &File, most: usize) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(most);
    file.take(most as u64).read_to_end(&mut start).map(|_| start)
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// How long ago the file was written; `None` too where that lies ahead.
pub fn age(path: &Path) -> Option<Duration> {
    modified(path)?.elapsed().ok()
}

/// The same for two names of one file.
pub fn identity(path: &Path) -> impl std::hash::Hash + Eq + use<> {
    Stamp::through_links(path).and_then(|stamp| stamp.id()).ok_or_else(|| path.to_path_buf())
}
