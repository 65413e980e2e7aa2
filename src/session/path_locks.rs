//! Commits to the same file take turns. Commits to other files do not wait.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use tokio::sync::Notify;

#[derive(Default)]
pub struct PathLocks {
    busy: Mutex<HashSet<PathBuf>>,
    freed: Notify,
}

pub struct PathGuard<'a> {
    locks: &'a PathLocks,
    paths: Vec<PathBuf>,
}

impl PathLocks {
    pub async fn lock(&self, paths: Vec<PathBuf>) -> PathGuard<'_> {
        loop {
            let freed = self.freed.notified();
            {
                let mut busy = self.busy.lock().unwrap();
                if !paths.iter().any(|path| busy.contains(path)) {
                    busy.extend(paths.iter().cloned());
                    return PathGuard { locks: self, paths };
                }
            }
            freed.await;
        }
    }
}

impl Drop for PathGuard<'_> {
    fn drop(&mut self) {
        let mut busy = self.locks.busy.lock().unwrap();
        self.paths.iter().for_each(|path| _ = busy.remove(path));
        self.locks.freed.notify_waiters();
    }
}
