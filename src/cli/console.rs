//! The Windows console as a stream of UTF-8. Opened as a plain file, it reads and writes in its own code page.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::AsRawHandle;
use std::ptr::null;

use windows_sys::Win32::System::Console::{ENABLE_VIRTUAL_TERMINAL_PROCESSING, ReadConsoleW, WriteConsoleW};

/// An older console refuses a larger write.
const MOST_BYTES: usize = 4096;
/// Ctrl+Z ends the input.
const END_OF_INPUT: u16 = 0x1a;

/// Has the console act on escape sequences, and returns whether it can.
pub fn enable_styles(screen: &File) -> bool {
    use winapi_util::console::{mode, set_mode};
    mode(screen).and_then(|mode| set_mode(screen, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING)).is_ok()
}

pub struct Screen(pub File);

impl Write for Screen {
    /// `bytes` start with a whole character.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let start = bytes[..bytes.len().min(MOST_BYTES)].utf8_chunks().next();
        let text = start.map_or("", |start| start.valid());
        let units = Vec::from_iter(text.encode_utf16());
        let mut rest = &units[..];
        while !rest.is_empty() {
            let (console, mut written) = (self.0.as_raw_handle(), 0);
            // SAFETY: the console is open, and `rest` has that many units.
            if unsafe { WriteConsoleW(console, rest.as_ptr(), rest.len() as u32, &mut written, null()) } == 0
            {
                return Err(io::Error::last_os_error());
            }
            rest = &rest[written as usize..];
        }
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Keyboard {
    console: File,
    unread: VecDeque<u8>,
}

impl Keyboard {
    pub fn new(console: File) -> Self {
        Self { console, unread: VecDeque::new() }
    }

    /// A whole line, so that no character is cut in two. It is empty at the end of the input.
    fn line(&self) -> io::Result<String> {
        let mut line = Vec::new();
        while line.last() != Some(&b'\n'.into()) {
            let (console, mut units, mut read) = (self.console.as_raw_handle(), [0_u16; 256], 0);
            // SAFETY: the console is open, and `units` has room for that many.
            if unsafe {
                ReadConsoleW(console, units.as_mut_ptr().cast(), units.len() as u32, &mut read, null())
            } == 0
            {
                return Err(io::Error::last_os_error());
            }
            if read == 0 {
                return Ok(String::new());
            }
            line.extend_from_slice(&units[..read as usize]);
        }
        Ok(if line[0] == END_OF_INPUT { String::new() } else { String::from_utf16_lossy(&line) })
    }
}

impl Read for Keyboard {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            self.unread = self.line()?.into_bytes().into();
        }
        self.unread.read(bytes)
    }
}
