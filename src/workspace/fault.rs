//! Lets tests fail or kill a write at any of its steps.

use std::io;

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
