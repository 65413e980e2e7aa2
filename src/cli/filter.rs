//! `redline sub PATTERN REPLACEMENT -`: from stdin to stdout, as sed does. No file changes, so there is no review.

use std::io::{self, BufWriter, ErrorKind, Read, Write};

use super::terminal;
use crate::control::Control;
use crate::failure::Result;
use crate::limits;
use crate::tools::{Call, Edited, Job, Source, Tool};
use crate::workspace::disk::{self, Stored};
use crate::workspace::io_failure;

pub const PATH: &str = "-";
const NAME: &str = "stdin";

/// Text with no match passes through, so that a pipeline loses nothing.
pub fn run(call: Call) -> Result<()> {
    let job = Job::typed(call)?;
    let Tool::Search(search) = &job.tool else { unreachable!("`sub` calls search_and_replace") };
    let mut bytes = Vec::new();
    match io::stdin().take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes) {
        Ok(length) if length > limits::FILE_BYTES => return Err(limits::file_too_large(NAME)),
        Err(error) if error.kind() == ErrorKind::OutOfMemory => {
            return Err(limits::out_of_memory("Reading stdin"));
        }
        read => read.map_err(|error| io_failure("read", NAME, &error))?,
    };
    let Stored { text, format } =
        disk::decode(bytes, job.encoding).map_err(|unreadable| unreadable.failure(NAME))?;
    format.check_reading(NAME, &text)?;
    let source = Source { name: NAME, text: Some(&text), has_bom: format.has_bom };
    let Edited { edits, notes, .. } = search.scan(source, &Control::default())?;
    notes.iter().for_each(|note| terminal::warn(note));
    format.check_holds(NAME, edits.inserted())?;
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match format.spell(&text, &edits, |bytes| out.write_all(bytes)).and_then(|()| out.flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(io_failure("write to", "stdout", &error)),
        _ => Ok(()),
    }
}
