//! Lets tests fail or kill a write at any of its steps, and take locks away from a folder.

use std::io;
use std::path::Path;

/// Marks a step of a write. In a debug build, `REDLINE_FAULT=fail:N` or `kill:N` strikes at the Nth.
pub(super) fn step() -> io::Result<()> {
    #[cfg(debug_assertions)]
    if let Ok(fault) = std::env::var("REDLINE_FAULT") {
        static STEPS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);
        let step = STEPS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        if fault == format!("kill:{step}") {
            #[cfg(unix)]
            let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
            std::process::abort();
        } else if fault == format!("fail:{step}") {
            return Err(io::ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}

/// In a debug build, `REDLINE_FAULT=no-locks:FOLDER` has that folder act as a disk with no locks.
pub(super) fn lacks_locks(path: &Path) -> bool {
    let is_below =
        |fault: String| fault.strip_prefix("no-locks:").is_some_and(|folder| path.starts_with(folder));
    cfg!(debug_assertions) && std::env::var("REDLINE_FAULT").is_ok_and(is_below)
}
