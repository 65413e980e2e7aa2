//! The log, in `~/.redline/log`. It names calls, files and causes, and never holds a file's text.

use std::fs::{self, File};
use std::io::{self, Write};
use std::panic::PanicHookInfo;
use std::path::PathBuf;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::workspace::private;

/// At this size the file becomes `redline.old.log`.
const MOST_BYTES: u64 = 2 << 20;

pub fn path() -> io::Result<PathBuf> {
    Ok(private::in_home("log")?.join("redline.log"))
}

/// The file is opened for each line, since many processes share it and any of them may rotate it.
fn open() -> io::Result<File> {
    let path = path()?;
    let open = || private::options().append(true).create(true).open(&path);
    let file =
        open().or_else(|_| path.parent().map_or(Ok(()), private::make_folder).and_then(|()| open()))?;
    if file.metadata()?.len() > MOST_BYTES {
        fs::rename(&path, path.with_extension("old.log"))?;
    }
    Ok(file)
}

struct Line;

impl Write for Line {
    /// A log that cannot be written must not stop an edit.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = open().and_then(|mut file| file.write_all(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A message that was put together at run time may quote a file, so it is cut at its first quote.
fn without_quotes<'a>(panic: &'a PanicHookInfo) -> &'a str {
    match panic.payload().downcast_ref::<String>() {
        Some(message) => message.split(['`', '"', '\'', '\n']).next().unwrap_or_default(),
        None => panic.payload_as_str().unwrap_or_default(),
    }
}

pub fn start() {
    // Libraries log whole messages, and so files' text.
    let only_ours = Targets::new().with_target("redline", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_writer(|| Line).with_target(false);
    let _ =
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(only_ours).with(lines));
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        tracing::error!(place, "panic: {}", without_quotes(panic));
        print(panic);
    }));
}
