//! Which changes of the undo history can be reverted from a line of an open file.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use super::context::Context;
use super::loader::{Loader, Purpose};
use super::request::Direction;
use super::service::Session;
use super::undo;
use crate::change::FileChange;
use crate::tasks::off_thread;
use crate::text::lines;
use crate::workspace::buffer::Buffer;
use crate::workspace::guard;
use crate::workspace::history::{self, Entry, RecordedFile};
use crate::workspace::stamp::Stamp;

/// An older change is no longer on the person's mind.
const OLDEST: Duration = Duration::from_secs(3600);
/// An editor asks after each key, and placing a change in a larger text would delay its menu.
const MOST_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub struct Reversible {
    pub direction: Direction,
    pub id: String,
    pub summary: String,
    time: SystemTime,
    /// The lines that reverting it would change, from 0.
    lines: Vec<RangeInclusive<usize>>,
}

/// What is known for one state of the history. Most requests are answered from it with no read.
#[derive(Default)]
pub struct Reversals(Mutex<Option<Arc<Known>>>);

struct Known {
    stamps: Vec<Option<Stamp>>,
    roots: Vec<PathBuf>,
    /// The recent entries, newest first, each with its resolved root.
    entries: Vec<(Entry, PathBuf)>,
    files: Mutex<HashMap<PathBuf, InFile>>,
}

#[derive(Clone)]
struct InFile {
    /// The file's part in its last change and in its last undo, each with the index of its entry.
    recorded: Arc<[(usize, RecordedFile)]>,
    /// The buffer's revision for which `found` holds.
    revision: u64,
    found: Vec<Reversible>,
}

fn is_recent(time: SystemTime) -> bool {
    time.elapsed().unwrap_or_default() < OLDEST
}

impl Reversals {
    /// The last change to the file of `buffer` and its last undo, where they are still on `line`, from 0.
    pub async fn at(
        &self,
        session: &Session,
        roots: Vec<PathBuf>,
        buffer: &Buffer,
        line: usize,
    ) -> Vec<Reversible> {
        let stamps = history::stamps();
        if stamps.iter().all(Option::is_none) || buffer.mirror.text_len() > MOST_BYTES {
            return Vec::new();
        }
        let known =
            self.0.lock().unwrap().clone().filter(|known| known.stamps == stamps && known.roots == roots);
        let mut found = match known.as_ref().and_then(|known| known.ready(&buffer.path, buffer.revision)) {
            Some(found) => found,
            None => {
                let is_settled = stamps.iter().flatten().all(Stamp::is_settled);
                let (context, path, revision) =
                    (session.context.clone(), buffer.path.clone(), buffer.revision);
                let work_out = move || {
                    let known = known.unwrap_or_else(|| Known::read(stamps, roots).into());
                    (known.work_out(&context, &path, revision), known)
                };
                let Ok((found, known)) = off_thread(work_out).await else { return Vec::new() };
                *self.0.lock().unwrap() = is_settled.then_some(known);
                found
            }
        };
        found.retain(|change| {
            is_recent(change.time) && change.lines.iter().any(|lines| lines.contains(&line))
        });
        found
    }
}

impl Known {
    fn read(stamps: Vec<Option<Stamp>>, roots: Vec<PathBuf>) -> Self {
        let mut entries = Vec::new();
        for root in roots.iter().filter_map(|root| guard::resolve(root).ok()) {
            let all = history::entries(&root).unwrap_or_default().into_iter();
            let recent = all.take_while(|entry| is_recent(entry.time()));
            entries.extend(recent.map(|entry| (entry, root.clone())));
        }
        Self { stamps, roots, entries, files: Mutex::default() }
    }

    fn ready(&self, path: &Path, revision: u64) -> Option<Vec<Reversible>> {
        let files = self.files.lock().unwrap();
        let file = files.get(path).filter(|file| file.recorded.is_empty() || file.revision == revision)?;
        Some(file.found.clone())
    }

    fn recorded(&self, path: &Path) -> Arc<[(usize, RecordedFile)]> {
        let last = |is_undo: bool| {
            let is_it =
                |(entry, _): &(Entry, _)| entry.is_undo() == is_undo && entry.paths().any(|own| own == path);
            let index = self.entries.iter().position(is_it)?;
            Some((index, self.entries[index].0.files().ok()?.into_iter().find(|file| file.path == path)?))
        };
        [false, true].into_iter().filter_map(last).collect()
    }

    fn work_out(&self, context: &Context, path: &Path, revision: u64) -> Vec<Reversible> {
        let earlier = self.files.lock().unwrap().get(path).map(|file| file.recorded.clone());
        let recorded = earlier.unwrap_or_else(|| self.recorded(path));
        let loader = Loader::new(context, &self.roots, Purpose::Reading);
        let reversible = |(index, file): &(usize, RecordedFile)| {
            let (entry, root) = &self.entries[*index];
            Some(Reversible {
                direction: if entry.is_undo() { Direction::Redo } else { Direction::Undo },
                id: entry.id().into(),
                summary: entry.summary().into(),
                time: entry.time(),
                lines: changed_lines(&undo::in_editor(&loader, root, file)?.change),
            })
        };
        let found: Vec<_> = recorded.iter().filter_map(reversible).collect();
        self.files.lock().unwrap().insert(path.into(), InFile { recorded, revision, found: found.clone() });
        found
    }
}

/// Lines that would come back have the two lines round their place.
fn changed_lines(change: &FileChange) -> Vec<RangeInclusive<usize>> {
    let mut numbering = lines::Numbering::new(&change.old);
    let lines_of = |range: std::ops::Range<usize>| {
        let first = numbering.line_at(range.start) - 1;
        match lines::count(&change.old[range]) {
            0 => first.saturating_sub(1)..=first,
            count => first..=first + count - 1,
        }
    };
    change.diff().blocks.iter().map(|block| block.range).map(lines_of).collect()
}
