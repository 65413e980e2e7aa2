//! The documents that the editor has open, mirrored in ropes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use ropey::Rope;
use tokio::sync::watch;

use super::recent::{self, Recent, Substitution};
use crate::failure::{Code, Result};
use crate::text::positions::{Counting, Span};
use crate::text::{Digest, Edits, diff, endings, lines};

/// How an editor presents its documents.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub counting: Counting,
    /// Neovim holds lines, not text: its changes count as if a break ended the last line, and an empty
    /// file is one empty line.
    pub holds_lines: bool,
}

/// One state of a buffer. It is cheap to clone, and slow work runs on a clone.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// Exactly as the editor sent it.
    pub uri: Arc<str>,
    pub version: i32,
    /// Rises with every change of any buffer, and so tells states apart where versions repeat.
    pub revision: u64,
    /// The revision at the last save or open.
    pub saved_revision: u64,
    pub counting: Counting,
    pub rope: Rope,
    /// The length of a final break that the rope has only because the editor `holds_lines`.
    implied_break: usize,
    /// That break is implied only for as long as no text comes before it.
    was_emptied: bool,
    in_doubt: bool,
    recent: Option<Recent>,
}

impl Buffer {
    /// `text` as the editor holds it once it has loaded it.
    pub fn new(dialect: Dialect, uri: &str, version: i32, text: &str) -> Self {
        let mut rope = Rope::from_str(text);
        let is_dos = dialect.holds_lines && endings::all_crlf(text);
        if dialect.holds_lines && !text.ends_with('\n') {
            rope.insert(text.len(), if is_dos { "\r\n" } else { "\n" });
        }
        Self {
            uri: uri.into(),
            version,
            revision: 0,
            saved_revision: 0,
            counting: Counting { every_cr_is_text: dialect.holds_lines && !is_dos, ..dialect.counting },
            implied_break: rope.len() - text.len(),
            rope,
            was_emptied: false,
            in_doubt: false,
            recent: None,
        }
    }

    pub fn text_len(&self) -> usize {
        self.rope.len() - self.implied_break
    }

    /// Fails where a change was lost, as the mirror may then differ from what the person sees.
    pub fn text(&self, name: &str) -> Result<String> {
        if self.in_doubt {
            return Err(Code::Conflict.because(format!("redline lost track of the editor's text of {name}. Save it, or close and reopen it, then try again.")));
        }
        let mut text = String::with_capacity(self.rope.len());
        self.rope.chunks().for_each(|chunk| text.push_str(chunk));
        text.truncate(self.text_len());
        Ok(text)
    }

    pub fn recent_substitution(&self) -> Option<Substitution> {
        self.recent.as_ref()?.substitution(&self.rope)
    }

    fn replace(&mut self, mut range: std::ops::Range<usize>, mut text: &str) {
        // Editors that send whole lines, or the whole text, say more than what changed.
        if !range.is_empty()
            && !text.is_empty()
            && (range.len() == self.rope.len() || range.len().abs_diff(text.len()) <= recent::MOST_BYTES)
        {
            let (head, tail) = diff::common_chars(&self.rope.slice(range.clone()).to_string(), text);
            (range, text) = (range.start + head..range.end - tail, &text[head..text.len() - tail]);
        }
        if !range.is_empty() || !text.is_empty() {
            self.recent = Recent::after(self.recent.take(), &self.rope, range.clone(), text.len());
            self.rope.remove(range.clone());
            self.rope.insert(range.start, text);
        }
    }

    /// Whether the buffer now has the expected text. If so, that also says whether its final break is real.
    fn settles_on(&mut self, expected: &Expectation, dialect: Dialect) -> bool {
        let Some(extra) = self.rope.len().checked_sub(expected.len) else { return false };
        let may_imply_break = dialect.holds_lines && (self.implied_break > 0 || !expected.ends_in_break);
        let fits = (extra == 0 || (may_imply_break && extra == self.final_break()))
            && self.rope.is_char_boundary(expected.len);
        if !fits || Digest::of_pieces(self.rope.slice(..expected.len).chunks()) != expected.digest {
            return false;
        }
        self.was_emptied |= expected.len == 0 && self.implied_break == 0;
        self.implied_break = if self.implied_break > 0 || expected.len == 0 { extra } else { 0 };
        true
    }

    fn final_break(&self) -> usize {
        let end =
            self.rope.slice(self.rope.floor_char_boundary(self.rope.len().saturating_sub(2))..).to_string();
        lines::ending(&end).len().min(if self.counting.every_cr_is_text { 1 } else { 2 })
    }
}

/// Notices a buffer passing through one text, even if typing follows in the same message.
pub struct Expectation {
    len: usize,
    digest: Digest,
    ends_in_break: bool,
    met: AtomicBool,
}

impl Expectation {
    pub fn is_met(&self) -> bool {
        self.met.load(Relaxed)
    }
}

pub struct ContentChange<'a> {
    /// `None` for the whole text.
    pub span: Option<Span>,
    pub text: &'a str,
}

#[derive(Default)]
struct State {
    /// By resolved path. One file can be open under several names; the one last changed is last.
    open: HashMap<PathBuf, Vec<Buffer>>,
    paths: HashMap<Arc<str>, PathBuf>,
    expected: HashMap<PathBuf, Weak<Expectation>>,
    revision: u64,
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

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// A panic in one change leaves that buffer in doubt and the rest sound.
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, path: &Path) -> Option<Buffer> {
        self.state().open.get(path)?.last().cloned()
    }

    pub fn by_uri(&self, uri: &str) -> Option<(PathBuf, Buffer)> {
        let state = self.state();
        let path = state.paths.get(uri)?;
        Some((path.clone(), state.open.get(path)?.iter().find(|buffer| *buffer.uri == *uri)?.clone()))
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

    /// Watches for `old` with `edits` applied.
    pub fn expect(&self, path: &Path, old: &str, edits: &Edits) -> Arc<Expectation> {
        let expectation = Arc::new(Expectation {
            len: edits.result_len(old.len()),
            digest: Digest::of_pieces(edits.pieces(old)),
            ends_in_break: edits.last_char(old) == Some('\n'),
            met: AtomicBool::new(false),
        });
        let mut state = self.state();
        state.expected.retain(|_, expectation| expectation.strong_count() > 0);
        state.expected.insert(path.into(), Arc::downgrade(&expectation));
        expectation
    }

    pub fn open(&self, uri: &str, path: PathBuf, version: i32, text: &str) {
        let is_empty = self.dialect.holds_lines
            && text == "\n"
            && !std::fs::metadata(&path).is_ok_and(|file| file.len() > 0);
        let buffer = Buffer {
            was_emptied: is_empty,
            ..Buffer::new(self.dialect, uri, version, if is_empty { "" } else { text })
        };
        self.close(uri);
        let mut state = self.state();
        state.paths.insert(buffer.uri.clone(), path.clone());
        state.open.entry(path).or_default().push(buffer);
        drop(state);
        self.update(uri, |buffer, observe| {
            buffer.saved_revision = buffer.revision;
            observe(buffer);
        });
    }

    /// Returns whether `uri` is open.
    pub fn change(&self, uri: &str, version: i32, changes: &[ContentChange]) -> bool {
        self.update(uri, |buffer, observe| {
            let mut in_doubt = std::mem::replace(&mut buffer.in_doubt, true) || version < buffer.version;
            buffer.version = version;
            for change in changes {
                match change.span.map(|span| buffer.counting.range(&buffer.rope, span)) {
                    None => {
                        self.take_whole_text(buffer, change.text);
                        in_doubt = false;
                    }
                    Some(Some(range)) if !in_doubt => buffer.replace(range, change.text),
                    Some(_) => in_doubt = true,
                }
                if buffer.was_emptied && buffer.text_len() > 0 {
                    (buffer.implied_break, buffer.was_emptied) = (0, false);
                }
                buffer.implied_break = buffer.implied_break.min(buffer.final_break());
                if !in_doubt {
                    observe(buffer);
                }
            }
            buffer.in_doubt = in_doubt;
        })
    }

    fn take_whole_text(&self, buffer: &mut Buffer, text: &str) {
        if self.dialect.holds_lines {
            let fresh = Buffer::new(self.dialect, &buffer.uri, buffer.version, text);
            buffer.replace(0..buffer.rope.len(), &fresh.rope.to_string());
            (buffer.counting, buffer.implied_break, buffer.was_emptied) =
                (fresh.counting, fresh.implied_break, false);
        } else {
            buffer.replace(0..buffer.rope.len(), text);
        }
    }

    /// `text` is what was saved, where the editor says.
    pub fn save(&self, uri: &str, text: Option<&str>) {
        self.update(uri, |buffer, _| {
            // Helix reports a save late, so its text may be older than ours. Neovim's is current, and
            // mends its own wrong ranges for a buffer that has become one empty line.
            let is_empty = |text: &str| text == "\n" && buffer.text_len() == 0;
            if let Some(text) =
                text.filter(|text| buffer.in_doubt || (self.dialect.holds_lines && !is_empty(text)))
            {
                self.take_whole_text(buffer, text);
                buffer.in_doubt = false;
            }
            buffer.saved_revision = buffer.revision;
        });
        self.saves.send_replace(());
    }

    pub fn close(&self, uri: &str) {
        let mut state = self.state();
        let Some(path) = state.paths.remove(uri) else { return };
        if let Some(buffers) = state.open.get_mut(&path) {
            buffers.retain(|buffer| *buffer.uri != *uri);
            if buffers.is_empty() {
                state.open.remove(&path);
            }
        }
        self.changes.send_replace(());
        self.saves.send_replace(());
    }

    /// A change was lost: to the buffer `uri`, or to one that cannot be told.
    pub fn doubt(&self, uri: Option<&str>) {
        for buffer in self
            .state()
            .open
            .values_mut()
            .flatten()
            .filter(|buffer| uri.is_none_or(|uri| *buffer.uri == *uri))
        {
            buffer.in_doubt = true;
            buffer.revision = 0;
        }
    }

    fn update(&self, uri: &str, change: impl FnOnce(&mut Buffer, &dyn Fn(&mut Buffer))) -> bool {
        let State { open, paths, expected, revision } = &mut *self.state();
        let Some((path, buffers)) = paths.get(uri).and_then(|path| Some((path, open.get_mut(path)?))) else {
            return false;
        };
        buffers.sort_by_key(|buffer| *buffer.uri == *uri);
        let Some(buffer) = buffers.last_mut() else { return false };
        *revision += 1;
        buffer.revision = *revision;
        let expectation = expected.get(path).and_then(Weak::upgrade);
        change(buffer, &|buffer| {
            if let Some(expectation) =
                expectation.as_ref().filter(|expectation| buffer.settles_on(expectation, self.dialect))
            {
                expectation.met.store(true, Relaxed);
                buffer.recent = None;
            }
        });
        self.changes.send_replace(());
        true
    }
}
