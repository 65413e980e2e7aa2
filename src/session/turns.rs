//! Commits to the same file take turns. Commits to other files do not wait.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use tokio::sync::Notify;

#[derive(Default)]
pub struct Turns {
    busy: Mutex<HashSet<PathBuf>>,
    freed: Notify,
}

pub struct Turn<'a> {
    turns: &'a Turns,
    paths: Vec<PathBuf>,
}

impl Turns {
    pub async fn take(&self, paths: Vec<PathBuf>) -> Turn<'_> {
        loop {
            let freed = self.freed.notified();
            {
                let mut busy = self.busy.lock().unwrap();
                if !paths.iter().any(|path| busy.contains(path)) {
                    busy.extend(paths.iter().cloned());
                    return Turn { turns: self, paths };
                }
            }
            freed.await;
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut busy = self.turns.busy.lock().unwrap();
        self.paths.iter().for_each(|path| _ = busy.remove(path));
        self.turns.freed.notify_waiters();
    }
}
