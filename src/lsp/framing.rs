//! Splits the input into messages. A bad one is reported, and the next is found again.

use std::io::{self, BufRead, Read};

use memchr::memmem;

use crate::limits;

const LENGTH_HEADER: &str = "Content-Length:";
const MOST_HEADER_BYTES: u64 = 8 << 10;
/// Enough of a refused message to tell what it was.
const SAMPLE_BYTES: usize = 4 << 10;

pub enum Frame {
    Body(Vec<u8>),
    /// Its length. The refusal need not wait for the body, which `skip` then passes over.
    TooLarge(u64),
    NoLength,
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Frame> {
    let (mut length, mut has_headers) = (None, false);
    let mut line = Vec::new();
    loop {
        line.clear();
        if input.by_ref().take(MOST_HEADER_BYTES).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        if line.trim_ascii().is_empty() {
            if has_headers {
                break;
            }
            continue;
        }
        has_headers = true;
        // After a message with a wrong length, the next header follows its remains on one line.
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once(&LENGTH_HEADER.to_ascii_lowercase()) {
            length = value.trim().parse::<u64>().ok();
        }
    }
    let Some(length) = length else { return Some(Frame::NoLength) };
    let mut body = Vec::new();
    let fits = usize::try_from(length).is_ok_and(|length| limits::reserve_message(&mut body, length).is_ok());
    if !fits {
        return Some(Frame::TooLarge(length));
    }
    (input.take(length).read_to_end(&mut body).ok()? as u64 == length).then_some(Frame::Body(body))
}

/// Passes over a refused body of `length` bytes, and returns its two ends. The length may be a lie, so
/// it stops at a header too: JSON cannot hold one, as its strings have no raw line break.
pub fn skip(input: &mut impl BufRead, mut length: u64) -> Vec<u8> {
    let is_header =
        |text: &[u8]| text.iter().find(|byte| **byte != b' ' && !byte.is_ascii_digit()) == Some(&b'\r');
    let (mut start, mut end) = (Vec::new(), Vec::new());
    while length > 0
        && let Ok(chunk @ [_, ..]) = input.fill_buf()
    {
        let chunk = &chunk[..chunk.len().min(length.try_into().unwrap_or(usize::MAX))];
        let header =
            memmem::find_iter(chunk, LENGTH_HEADER).find(|at| is_header(&chunk[at + LENGTH_HEADER.len()..]));
        let body = &chunk[..header.unwrap_or(chunk.len())];
        start.extend(body.iter().take(SAMPLE_BYTES - start.len()));
        end.extend(&body[body.len().saturating_sub(SAMPLE_BYTES)..]);
        end.drain(..end.len().saturating_sub(SAMPLE_BYTES));
        let taken = body.len();
        input.consume(taken);
        length = if header.is_some() { 0 } else { length - taken as u64 };
    }
    [start, end].concat()
}

pub fn write(output: &mut impl io::Write, message: &impl serde::Serialize) -> io::Result<()> {
    // Room for the header first, so that the body is neither copied nor sent apart from it.
    const ROOM: usize = 48;
    let mut frame = vec![0; ROOM];
    serde_json::to_writer(&mut frame, message)?;
    let header = format!("Content-Length: {}\r\n\r\n", frame.len() - ROOM);
    frame[ROOM - header.len()..ROOM].copy_from_slice(header.as_bytes());
    output.write_all(&frame[ROOM - header.len()..])?;
    output.flush()
}
