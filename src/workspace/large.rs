//! What makes large files and many files quick: memory in huge pages, and the cores and the disk all at work.
//! Small work never starts a thread.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::LazyLock;

use rayon::prelude::*;

/// From here on a second core saves more than it costs to wake.
const LARGE_BYTES: usize = 2 << 20;
/// Small enough to stay in a core's cache, and in the allocator's.
const PART_BYTES: usize = 120 << 10;

/// Has a server keep one bounded set of freed blocks for its next large call. By default glibc keeps a set for each thread.
pub fn reuse_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}

fn read_at(file: &File, at: u64, bytes: &mut [u8]) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, bytes, at);
    #[cfg(windows)]
    match std::os::windows::fs::FileExt::seek_read(file, bytes, at)? {
        read if read == bytes.len() => Ok(()),
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        read => read_at(file, at + read as u64, &mut bytes[read..]),
    }
}

/// The first `length` bytes of `file` if that is many and it still has them, else none.
pub(super) fn read_start(file: &File, length: usize) -> io::Result<Vec<u8>> {
    if length < LARGE_BYTES {
        return Ok(Vec::new());
    }
    let mut bytes = vec![0; length];
    #[cfg(target_os = "linux")]
    {
        // Faulting in small pages costs more than the read itself.
        let start = bytes.as_ptr().align_offset(4096);
        // SAFETY: the range lies in `bytes`, and this advice leaves its content alone.
        unsafe {
            libc::madvise(bytes[start..].as_mut_ptr().cast(), (length - start) & !4095, libc::MADV_HUGEPAGE)
        };
    }
    let parts = bytes.par_chunks_mut(LARGE_BYTES).enumerate();
    match parts.try_for_each(|(index, part)| read_at(file, (index * LARGE_BYTES) as u64, part)) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            io::Seek::rewind(&mut &*file).map(|()| Vec::new())
        }
        read => read.map(|()| bytes),
    }
}

/// Whether `test` holds for any part of `bytes`, given its offset.
pub(super) fn any_part(bytes: &[u8], test: impl Fn(usize, &[u8]) -> bool + Sync) -> bool {
    let test = |(index, part)| test(index * PART_BYTES, part);
    if bytes.len() < LARGE_BYTES {
        bytes.chunks(PART_BYTES).enumerate().any(test)
    } else {
        bytes.par_chunks(PART_BYTES).enumerate().any(test)
    }
}

/// Whether `file` has the bytes `expected` at offset `at`.
pub(super) fn has_at(file: &File, at: u64, expected: &[u8]) -> bool {
    thread_local!(static FOUND: std::cell::RefCell<Vec<u8>> = vec![0; PART_BYTES].into());
    !any_part(expected, |offset, part| {
        FOUND.with_borrow_mut(|found| {
            read_at(file, at + offset as u64, &mut found[..part.len()]).is_err()
                || found[..part.len()] != *part
        })
    })
}

/// Does two jobs on a text of `length` bytes, at once if that is large.
pub(super) fn both<A: Send, B: Send>(
    length: usize,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if length < LARGE_BYTES { (a(), b()) } else { rayon::join(a, b) }
}

/// Runs parallel `work` that mostly waits for the disk, and so gains from more threads than cores.
pub(super) fn on_disk_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<Option<rayon::ThreadPool>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().num_threads(8).build().ok());
    match &*POOL {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Has the disk start on `bytes` of `file`, and does not wait for it.
#[cfg(target_os = "linux")]
pub(super) fn start_writing(file: &File, bytes: Range<usize>) {
    let file = std::os::fd::AsRawFd::as_raw_fd(file);
    // SAFETY: it takes an open file and numbers. It is only a hint: a sync reports any error.
    unsafe { libc::sync_file_range(file, bytes.start as _, bytes.len() as _, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
pub(super) fn start_writing(_: &File, _: Range<usize>) {}

/// Writes a new file, and has the disk start on each large part at once, so that little is left for the sync.
pub struct Eager<'a> {
    file: &'a File,
    written: usize,
    started: usize,
}

impl<'a> Eager<'a> {
    pub(super) fn new(file: &'a File) -> Self {
        Self { file, written: 0, started: 0 }
    }
}

impl Write for Eager<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(&bytes[..bytes.len().min(LARGE_BYTES)])?;
        self.written += count;
        let whole_parts = self.written - self.written % LARGE_BYTES;
        if whole_parts > self.started {
            start_writing(self.file, self.started..whole_parts);
            self.started = whole_parts;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
