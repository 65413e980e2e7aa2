//! The file of a store's states. Each save adds a line of JSON, and the last whole line counts.
//!
//! Replacing the file at each save would cost as much as the edit that it records.

use std::fs;
use std::io::{self, ErrorKind, Write};

use super::folder::Folder;
use super::state::{FORMAT, State};
use crate::workspace::{large, private};

/// The file is started anew once its earlier states take this much more room than the last one.
const SLACK_BYTES: u64 = 32 << 10;

/// `None` where the file is damaged.
pub fn read(folder: &Folder) -> io::Result<Option<State>> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    let bytes = match fs::read(folder.state()) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Some(State::default())),
        bytes => bytes?,
    };
    for line in bytes.rsplit(|byte| *byte == b'\n') {
        match serde_json::from_slice::<State>(line) {
            Ok(state) if state.format == FORMAT => return Ok(Some(state)),
            _ if serde_json::from_slice(line).is_ok_and(|found: Versioned| found.format > FORMAT) => {
                return Err(io::Error::other("a later release of redline has written it. Use that release"));
            }
            // A kill or a full disk has cut this line short.
            _ => {}
        }
    }
    Ok(None)
}

pub fn write(folder: &Folder, state: &State) -> io::Result<()> {
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, state)?;
    let Ok(mut file) = private::options().append(true).open(folder.state()) else {
        return folder.replace(&folder.state(), &line[1..]);
    };
    let length = file.metadata()?.len();
    if length > line.len() as u64 + SLACK_BYTES {
        // Windows may refuse to replace a file that is open.
        drop(file);
        return folder.replace(&folder.state(), &line[1..]);
    }
    file.write_all(&line)?;
    large::start_writing(&file, length as usize..length as usize + line.len());
    Ok(())
}
