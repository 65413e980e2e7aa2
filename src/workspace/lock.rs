//! Locks that die with their process.
//!
//! Some network disks have no locks. A file there is locked through a stand-in in the temporary folder, which
//! every process on this machine finds.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use super::io_error::is_unsupported;
use super::{fault, private, real_path};
use crate::text::Digest;

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Makes the file `path`, and holds it until the result is dropped. The result is not for reading or writing.
pub fn hold(path: &Path) -> io::Result<File> {
    hold_within(path, PATIENCE)
}

pub fn hold_within(path: &Path, patience: Duration) -> io::Result<File> {
    if let Opened { file, is_locked: true } = open(path, patience)? {
        return Ok(file);
    }
    private::make_folder(&stand_ins())?;
    match open(&stand_in(path)?, patience)? {
        Opened { file, is_locked: true } => Ok(file),
        _ => {
            Err(io::Error::new(ErrorKind::Unsupported, "neither its disk nor the temporary folder has locks"))
        }
    }
}

/// Whether a living process may `hold` `path`. Where we may not look, it may.
pub fn is_held(path: &Path) -> bool {
    is_locked(path).or_else(|| is_locked(&stand_in(path).ok()?)).unwrap_or(true)
}

fn stand_ins() -> PathBuf {
    private::in_temp("locks")
}

fn stand_in(path: &Path) -> io::Result<PathBuf> {
    Ok(stand_ins().join(Digest::of(real_path::of(path)?.as_os_str().as_encoded_bytes()).to_string()))
}

pub(super) struct Opened {
    pub file: File,
    /// It is false on a disk with no locks.
    pub is_locked: bool,
}

/// Makes or opens `path`, and locks that very file if its disk can.
pub(super) fn open(path: &Path, patience: Duration) -> io::Result<Opened> {
    let file = private::options().create(true).open(path)?;
    let started = Instant::now();
    let mut turn = None;
    loop {
        match attempt(path, || file.try_lock()) {
            Some(Err(TryLockError::Error(error))) => return Err(error),
            Some(Err(TryLockError::WouldBlock)) if started.elapsed() > patience => {
                return Err(io::Error::new(
                    ErrorKind::TimedOut,
                    "another redline process holds the lock and may be suspended",
                ));
            }
            Some(Err(TryLockError::WouldBlock)) => match &turn {
                None => turn = PollingTurn::wait(path, patience.saturating_sub(started.elapsed())),
                Some(turn) => turn.pause(),
            },
            locked => return Ok(Opened { file, is_locked: locked.is_some() }),
        }
    }
}

static POLLED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static TURN_ENDED: Condvar = Condvar::new();

/// One thread of a process polls a lock at a time, since dozens would starve the one that holds it.
struct PollingTurn<'a> {
    path: &'a Path,
    started: Instant,
}

impl<'a> PollingTurn<'a> {
    /// `None` once `patience` has run out.
    fn wait(path: &'a Path, patience: Duration) -> Option<Self> {
        let is_taken = |polled: &mut BTreeSet<PathBuf>| polled.contains(path);
        let (mut polled, _) =
            TURN_ENDED.wait_timeout_while(POLLED.lock().unwrap(), patience, is_taken).unwrap();
        polled.insert(path.into()).then(|| Self { path, started: Instant::now() })
    }

    fn pause(&self) {
        let pause = self.started.elapsed() / 8;
        std::thread::sleep(pause.clamp(Duration::from_micros(100), Duration::from_millis(5)));
    }
}

impl Drop for PollingTurn<'_> {
    fn drop(&mut self) {
        POLLED.lock().unwrap().remove(self.path);
        TURN_ENDED.notify_all();
    }
}

/// Whether that very file may be locked. `None` on a disk with no locks.
pub(super) fn is_locked(path: &Path) -> Option<bool> {
    match File::open(path) {
        Ok(file) => attempt(path, || file.try_lock_shared()).map(|locked| locked.is_err()),
        Err(error) => Some(error.kind() != ErrorKind::NotFound),
    }
}

/// What `lock` gives, or `None` where the disk of `path` has no locks.
fn attempt(path: &Path, lock: impl FnOnce() -> Result<(), TryLockError>) -> Option<Result<(), TryLockError>> {
    let locked = (!fault::lacks_locks(path)).then(lock);
    locked.filter(|locked| !matches!(locked, Err(TryLockError::Error(error)) if is_unsupported(error)))
}
