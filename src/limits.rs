//! The stated limits. Past one, a call fails quickly and names it.

use std::time::Duration;

use crate::failure::{Code, Failure};

pub const FILE_BYTES: usize = 256 << 20;
pub const MESSAGE_BYTES: usize = 512 << 20;
pub const PATTERN_BYTES: usize = 64 << 10;
pub const PATTERN_TIME: Duration = Duration::from_secs(10);
pub const WAITING_PROPOSALS: usize = 256;
/// How long a caller waits for a verdict by default: less than any agent's own time-out.
pub const DEFAULT_WAIT_SECONDS: u64 = 50;

/// `what` is a file's name, or a phrase such as "The result".
pub fn file_too_large(what: &str) -> Failure {
    Code::TooLarge.because(format!(
        "{what} is over the file limit of {} MiB. Split the file or make a smaller edit.",
        FILE_BYTES >> 20
    ))
}

/// `what` reads as in "So many replacements would take more memory".
pub fn out_of_memory(what: &str) -> Failure {
    Code::TooLarge.because(format!(
        "{what} would take more memory than redline may use. Change fewer lines at a time, or raise the \
         memory limit."
    ))
}

/// Whether the process could allocate `bytes` now. A failed allocation aborts, so work that grows with
/// its input asks first.
fn has_memory(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_there = probe.try_reserve_exact(bytes).is_ok();
    // The compiler may drop an allocation that nothing uses.
    std::hint::black_box(&probe);
    is_there
}

/// `wanted` if the process could allocate that many bytes now, and otherwise nearly as many as it could.
pub fn spare_memory(wanted: usize) -> usize {
    let mut sizes = std::iter::successors(Some(wanted), |bytes| Some(bytes / 8 * 7));
    sizes.find(|bytes| has_memory(*bytes)).unwrap_or(0)
}

/// glibc reserves 64 MiB of addresses for each thread's allocations, at any moment. Where addresses are
/// limited (`ulimit -v`), that takes what `spare_memory` has counted on, so the threads share one set.
pub fn conserve_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: this only sets a threshold, under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

pub fn check_memory(what: &str, needed: usize) -> Result<(), Failure> {
    if has_memory(needed) { Ok(()) } else { Err(out_of_memory(what)) }
}

pub fn message_too_large() -> Failure {
    Code::TooLarge.because(format!(
        "The message is over the limit of {} MiB. Make the edit in smaller parts.",
        MESSAGE_BYTES >> 20
    ))
}

/// Makes room for `more` bytes of a message, never past the limit nor past the memory that there is.
pub fn reserve_message(message: &mut Vec<u8>, more: usize) -> Result<(), Failure> {
    let needed = message.len().saturating_add(more);
    let room = needed.max(2 * message.capacity()).min(MESSAGE_BYTES);
    if needed > MESSAGE_BYTES
        || (needed > message.capacity() && message.try_reserve_exact(room - message.len()).is_err())
    {
        return Err(message_too_large());
    }
    Ok(())
}
