//! The documents that the editor has open.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::baseline::{Base, Baseline, Text};
use super::buffer::{Buffer, ContentChange, Dialect, Fingerprint, Mirror};
use super::overwritten::Overwritten;

/// Zed closes and reopens a document within this time, for no reason.
const REOPENING: Duration = Duration::from_secs(5);

/// Notices a buffer passing through the text that our edit gives, even if typing follows in the same message.
pub struct Expectation {
    text: Fingerprint,
    /// The buffer had no unsaved text of the person's.
    is_all_ours: bool,
    /// The file on disk, where the edit also brings in its changes.
    merged: Option<Base>,
    is_met: AtomicBool,
}

impl Expectation {
    pub fn is_met(&self) -> bool {
        self.is_met.load(Relaxed)
    }
}

/// Who made a change to a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Person,
    /// It was our own edit, or a reload.
    Program,
}

#[derive(Default)]
struct State {
    /// By resolved path. One file can be open under several names; the one last changed is last.
    open: HashMap<PathBuf, Vec<Buffer>>,
    paths: HashMap<Arc<str>, PathBuf>,
    expected: Vec<(PathBuf, Weak<Expectation>)>,
    just_closed: Vec<(Buffer, Instant)>,
    overwritten: Overwritten,
    /// The revision of each file at its last save. It outlives the buffer.
    last_saves: HashMap<PathBuf, u64>,
    revision: u64,
}

impl State {
    /// The base of a buffer that opens with `text`, which its file does not have.
    fn known_base(&mut self, path: &Path, text: &Text, dialect: Dialect) -> Option<Base> {
        let reopened = self.just_closed.iter().rfind(|(closed, _)| *closed.path == *path);
        if let Some((closed, _)) = reopened.filter(|(closed, _)| closed.mirror.text() == *text) {
            return Some(closed.baseline.base().clone());
        }
        // Neovim has reloaded the file, which has changed again before we heard of that.
        if dialect.holds_lines && reopened.is_some_and(|(_, at)| at.elapsed() < REOPENING) {
            return Some(Base { text: text.clone(), content: None });
        }
        Some(Base { text: Text::new(&self.overwritten.take(path)?), content: None })
    }
}

#[derive(Default)]
pub struct Buffers {
    dialect: Dialect,
    state: Mutex<State>,
    changes: watch::Sender<()>,
    saves: watch::Sender<()>,
}

impl Buffers {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, ..Self::default() }
    }

    /// A panic in one change leaves that buffer in doubt and the rest sound.
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, path: &Path) -> Option<Buffer> {
        self.state().open.get(path)?.last().cloned()
    }

    pub fn revision(&self, path: &Path) -> Option<u64> {
        Some(self.state().open.get(path)?.last()?.revision)
    }

    pub fn last_save(&self, path: &Path) -> Option<u64> {
        self.state().last_saves.get(path).copied()
    }

    /// The buffer of `path` already holds every change that `base` has.
    pub fn merged(&self, path: &Path, base: Base) {
        if let Some(buffer) = self.state().open.get_mut(path).and_then(|buffers| buffers.last_mut()) {
            buffer.baseline.merged(base);
        }
    }

    /// As `get`, after a look at the disk. That may read the file.
    pub fn checked(&self, path: &Path) -> Option<Buffer> {
        let buffer = self.get(path)?;
        let Some(disk) = buffer.baseline.disk.newer(path) else { return Some(buffer) };
        let mut state = self.state();
        let buffers = state.open.get_mut(path)?;
        buffers.iter_mut().for_each(|buffer| buffer.baseline.saw(disk.clone(), &buffer.mirror.text()));
        buffers.last().cloned()
    }

    /// Every open file's buffer, each after a look at the disk.
    pub fn all_checked(&self) -> Vec<Buffer> {
        self.paths().iter().filter_map(|path| self.checked(path)).collect()
    }

    pub fn by_uri(&self, uri: &str) -> Option<Buffer> {
        let state = self.state();
        state.open.get(state.paths.get(uri)?)?.iter().find(|buffer| *buffer.uri == *uri).cloned()
    }

    pub fn path_of(&self, uri: &str) -> Option<PathBuf> {
        self.state().paths.get(uri).cloned()
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.state().open.keys().cloned().collect()
    }

    /// Wakes on every open, change, save and close.
    pub fn watch_changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Wakes on every save and close.
    pub fn watch_saves(&self) -> watch::Receiver<()> {
        self.saves.subscribe()
    }

    /// Watches for the buffer of `path` to have `text`. `merged` is the file whose changes that text brings in.
    pub fn expect(&self, path: &Path, text: Fingerprint, merged: Option<Base>) -> Arc<Expectation> {
        if merged.is_some()
            && let Some(buffer) = self.state().open.get_mut(path).and_then(|buffers| buffers.last_mut())
        {
            buffer.baseline.expect_merge(buffer.mirror.text());
        }
        let is_all_ours = self.get(path).is_none_or(|buffer| !buffer.has_persons_text());
        let expectation = Arc::new(Expectation { text, is_all_ours, merged, is_met: AtomicBool::new(false) });
        let mut state = self.state();
        // If an edit that got no answer is sent again, the text counts for the later one.
        let is_same = |(earlier_path, earlier): &(PathBuf, Weak<Expectation>)| {
            earlier_path == path && earlier.upgrade().is_none_or(|earlier| earlier.text == expectation.text)
        };
        state.expected.retain(|earlier| !is_same(earlier));
        state.expected.push((path.into(), Arc::downgrade(&expectation)));
        expectation
    }

    /// Call it before a write to the disk. `may_be_hidden` says that the editor may hold the file unannounced.
    pub fn note_overwritten(&self, path: &Path, before: &Arc<String>, may_be_hidden: bool) {
        self.state().overwritten.add(path, before, may_be_hidden);
    }

    /// Whether no file of this kind was opened or asked about before, so that the editor may have no language for it.
    pub fn is_new_kind(&self, path: &Path) -> bool {
        self.state().overwritten.learn_kind(path)
    }

    /// Neovim reloads a buffer by closing and opening it, which counts as a program's work.
    pub fn open(&self, uri: &str, path: &Path, version: i32, text: &str) -> Author {
        let is_empty = self.dialect.holds_lines
            && text == "\n"
            && !std::fs::metadata(path).is_ok_and(|file| file.len() > 0);
        let mirror =
            if is_empty { Mirror::of_empty_file(self.dialect) } else { Mirror::new(self.dialect, text) };
        self.close(uri);
        let baseline = Baseline::at_open(path, mirror.text(), || {
            self.state().known_base(path, &mirror.text(), self.dialect)
        });
        let (revision, in_doubt) = (0, false);
        let buffer =
            Buffer { uri: uri.into(), path: path.into(), version, revision, mirror, baseline, in_doubt };
        let mut state = self.state();
        let is_reopened =
            state.just_closed.iter().any(|(closed, at)| closed.uri == buffer.uri && at.elapsed() < REOPENING);
        state.overwritten.learn_kind(path);
        state.overwritten.take(path);
        state.paths.insert(buffer.uri.clone(), path.into());
        state.open.entry(path.into()).or_default().push(buffer);
        drop(state);
        let is_ours = self.update(uri, |buffer, observe| observe(buffer));
        if is_reopened || is_ours == Some(true) { Author::Program } else { Author::Person }
    }

    /// `None` where `uri` is not open.
    pub fn change(&self, uri: &str, version: i32, changes: &[ContentChange]) -> Option<Author> {
        let is_keystroke = matches!(changes, [key] if key.span.is_some() && key.text.len() <= 4);
        self.update(uri, |buffer, observe| {
            let mut in_doubt = std::mem::replace(&mut buffer.in_doubt, true) || version < buffer.version;
            buffer.version = version;
            let was_clean =
                buffer.baseline.before_change(&buffer.path, is_keystroke, || buffer.mirror.text());
            let mut is_ours = false;
            for change in changes {
                in_doubt = (in_doubt && change.span.is_some()) || !buffer.mirror.apply(self.dialect, change);
                is_ours = !in_doubt && observe(buffer);
            }
            buffer.mirror.end_message();
            buffer.in_doubt = in_doubt;
            if !is_ours {
                buffer.baseline.notice_undone_merge(|| buffer.mirror.text());
            }
            // Our own edit is no late reload, even if the file had that text a moment ago.
            let is_reload = !in_doubt
                && was_clean.is_some_and(|was_clean| {
                    buffer.baseline.after_change(buffer.mirror.text(), was_clean && !is_ours)
                });
            if is_reload {
                buffer.mirror.forget_typing();
            }
            if is_ours || is_reload { Author::Program } else { Author::Person }
        })
    }

    /// `text` is what was saved, where the editor says.
    pub fn save(&self, uri: &str, text: Option<&str>) {
        self.mark_saved(uri, |buffer| {
            // Helix reports a save late, so its text may be older than ours. Neovim's is current, and
            // mends its own wrong ranges for a buffer that has become one empty line.
            let is_empty = |text: &str| text == "\n" && buffer.mirror.text_len() == 0;
            match text.filter(|text| !(self.dialect.holds_lines && is_empty(text))) {
                Some(text) if buffer.in_doubt || self.dialect.holds_lines => {
                    buffer.mirror.take_whole_text(self.dialect, text);
                    buffer.mirror.end_message();
                    buffer.in_doubt = false;
                }
                Some(text) if buffer.mirror.rope != text => return Text::new(text),
                _ => {}
            }
            buffer.mirror.text()
        });
    }

    /// The editor has written `text` to the file of `uri`, and the buffer has kept its own text.
    pub fn save_other_text(&self, uri: &str, text: &str) {
        self.mark_saved(uri, |_| Text::new(text));
    }

    fn mark_saved(&self, uri: &str, saved_text: impl FnOnce(&mut Buffer) -> Text) {
        let saved = self.update(uri, |buffer, _| {
            let saved = saved_text(buffer);
            buffer.baseline = Baseline::at_save(&buffer.path, saved, &buffer.mirror.text());
            (buffer.path.to_path_buf(), buffer.revision)
        });
        self.state().last_saves.extend(saved);
        self.saves.send_replace(());
    }

    pub fn close(&self, uri: &str) {
        let State { open, paths, just_closed, .. } = &mut *self.state();
        just_closed.retain(|(_, at)| at.elapsed() < REOPENING);
        let Some(path) = paths.remove(uri) else { return };
        if let Some(buffers) = open.get_mut(&path) {
            let closed = buffers.extract_if(.., |buffer| *buffer.uri == *uri);
            just_closed.extend(closed.map(|buffer| (buffer, Instant::now())));
            if buffers.is_empty() {
                open.remove(&path);
            }
        }
        self.changes.send_replace(());
        self.saves.send_replace(());
    }

    /// A change was lost: to the buffer `uri`, or to one that cannot be told.
    pub fn doubt(&self, uri: Option<&str>) {
        let mut state = self.state();
        for buffer in
            state.open.values_mut().flatten().filter(|buffer| uri.is_none_or(|uri| *buffer.uri == *uri))
        {
            (buffer.in_doubt, buffer.revision) = (true, 0);
        }
    }

    /// `change` gets a function that says whether the buffer has just met an expectation.
    fn update<T>(
        &self,
        uri: &str,
        change: impl FnOnce(&mut Buffer, &dyn Fn(&mut Buffer) -> bool) -> T,
    ) -> Option<T> {
        let State { open, paths, expected, revision, .. } = &mut *self.state();
        let path = paths.get(uri)?;
        let buffers = open.get_mut(path)?;
        buffers.sort_by_key(|buffer| *buffer.uri == *uri);
        let buffer = buffers.last_mut()?;
        *revision += 1;
        buffer.revision = *revision;
        expected.retain(|(_, expectation)| expectation.strong_count() > 0);
        let observe = |buffer: &mut Buffer| {
            let mut unmet = expected.iter().rev().filter(|(expected_at, _)| expected_at == path);
            let met = unmet.find_map(|(_, expectation)| {
                expectation
                    .upgrade()
                    .filter(|it| !it.is_met() && buffer.mirror.settles_on(&it.text, self.dialect))
            });
            let Some(met) = met else { return false };
            met.is_met.store(true, Relaxed);
            buffer.mirror.forget_typing();
            met.merged.iter().for_each(|base| buffer.baseline.merged(base.clone()));
            if met.is_all_ours {
                buffer.baseline.mark_as_own(buffer.mirror.text());
            }
            true
        };
        let changed = change(buffer, &observe);
        self.changes.send_replace(());
        Some(changed)
    }
}
