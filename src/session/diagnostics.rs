//! Knows the errors of the editor's other language servers, and which of them are new to each agent.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

/// An error that comes later than this after an edit is not put down to it.
const LATEST: Duration = Duration::from_secs(120);
/// A reload clears a file's errors, and a language server may take this long to report them again.
const RETURN: Duration = Duration::from_secs(5);
const MOST_CONVERSATIONS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// From 0.
    pub line: usize,
    pub message: String,
    /// The text of its line, where the editor has that.
    #[serde(default)]
    pub text: String,
}

impl Diagnostic {
    /// A message may name another line, which moves too.
    fn key(&self) -> String {
        let mut is_line_number = false;
        let words = self.message.split_whitespace().filter(|word| {
            let is_kept = !(is_line_number && word.starts_with(|c: char| c.is_ascii_digit()));
            is_line_number = word.to_lowercase().ends_with("line");
            is_kept
        });
        words.collect::<Vec<_>>().join(" ")
    }
}

/// The errors of `now` that `known` does not account for. Of several with one message, those on a known line are old.
fn unknown(now: &[Diagnostic], known: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut rest: (Vec<_>, Vec<_>) = (now.iter().collect(), known.iter().collect());
    for by_line in [true, false] {
        let key = |error: &Diagnostic| (error.key(), by_line.then(|| error.text.trim().to_string()));
        let mut unmatched: HashMap<_, Vec<_>> = HashMap::new();
        rest.1.iter().for_each(|old| unmatched.entry(key(old)).or_default().push(*old));
        rest.0.retain(|error| unmatched.get_mut(&key(error)).and_then(Vec::pop).is_none());
        rest.1 = unmatched.into_values().flatten().collect();
    }
    rest.0.into_iter().cloned().collect()
}

type ByFile = HashMap<PathBuf, Vec<Diagnostic>>;

#[derive(Default)]
struct FileErrors {
    now: Vec<Diagnostic>,
    /// What it had before it was last cleared, and when that was.
    cleared: Option<(Vec<Diagnostic>, Instant)>,
}

/// One file of an edit that is about to land.
pub struct Edited {
    pub path: PathBuf,
    pub moves_to: Option<PathBuf>,
    /// The lines that the edit writes, for a file that no language server may have read before.
    pub lines_if_unread: Option<Vec<Range<usize>>>,
}

/// What one conversation has not been told.
struct Listener {
    roots: Vec<PathBuf>,
    /// The errors that were there before its edits, or that it has been told of.
    known: ByFile,
    told: ByFile,
    /// In these files the old errors are not known, so only one on a changed line is surely new.
    changed_lines: HashMap<PathBuf, Vec<Range<usize>>>,
    edited_at: Instant,
    /// The errors that had come when they stopped being the edit's doing.
    frozen: Option<ByFile>,
}

impl Listener {
    fn new_in(&self, files: &HashMap<PathBuf, FileErrors>) -> ByFile {
        let new_in_file = |(path, file): (&PathBuf, &FileErrors)| {
            let mut new = unknown(&file.now, self.known.get(path).map_or(&[], |known| known));
            if let Some(lines) = self.changed_lines.get(path) {
                new.retain(|error| lines.iter().any(|lines| lines.contains(&error.line)));
            }
            if let Some(frozen) = &self.frozen {
                new = unknown(&new, &unknown(&new, frozen.get(path)?));
            }
            (!new.is_empty()).then(|| (path.clone(), new))
        };
        files.iter().filter(|(_, file)| !file.now.is_empty()).filter_map(new_in_file).collect()
    }
}

#[derive(Default)]
struct State {
    files: HashMap<PathBuf, FileErrors>,
    listeners: HashMap<String, Listener>,
}

impl State {
    fn freeze(&mut self, is_over: impl Fn(&Listener) -> bool) {
        for listener in self.listeners.values_mut().filter(|it| it.frozen.is_none() && is_over(it)) {
            listener.frozen = Some(listener.new_in(&self.files));
        }
    }
}

#[derive(Default)]
pub struct Diagnostics {
    state: Mutex<State>,
    changes: watch::Sender<()>,
}

impl Diagnostics {
    /// `errors` are all that the file at the resolved `path` has now.
    pub fn publish(&self, path: PathBuf, errors: Vec<Diagnostic>) {
        let mut state = self.state.lock().unwrap();
        state.freeze(|listener| listener.edited_at.elapsed() > LATEST);
        let file = state.files.entry(path).or_default();
        let before = std::mem::replace(&mut file.now, errors);
        if !before.is_empty() || !file.now.is_empty() {
            file.cleared = file.now.is_empty().then(|| (before, Instant::now()));
        }
        self.changes.send_replace(());
    }

    /// Errors from now on may be the person's own.
    pub fn note_typing(&self) {
        self.state.lock().unwrap().freeze(|_| true);
    }

    pub fn watch(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Call it just before an edit of `conversation` lands.
    pub fn before_edit(&self, conversation: &str, roots: &[PathBuf], edited: Vec<Edited>) {
        let State { files, listeners } = &mut *self.state.lock().unwrap();
        let earlier = listeners.remove(conversation);
        let untold = earlier.as_ref().map(|earlier| earlier.new_in(files)).unwrap_or_default();
        let (told, mut changed_lines) = earlier.map(|it| (it.told, it.changed_lines)).unwrap_or_default();
        let old_errors = |(path, file): (&PathBuf, &FileErrors)| {
            let old = match file.cleared.as_ref().filter(|(_, at)| at.elapsed() < RETURN) {
                // An agent that brings back an error which it had just mended hears of it again.
                Some((cleared, _)) => unknown(cleared, told.get(path).map_or(&[], |told| told)),
                None => unknown(&file.now, untold.get(path).map_or(&[], |untold| untold)),
            };
            (!old.is_empty()).then(|| (path.clone(), old))
        };
        let mut known: ByFile = files.iter().filter_map(old_errors).collect();
        changed_lines.retain(|path, _| !files.contains_key(path));
        for Edited { path, moves_to, lines_if_unread } in edited {
            let lines = lines_if_unread.filter(|_| !files.contains_key(&path));
            known.extend(moves_to.clone().zip(known.get(&path).cloned()));
            changed_lines.extend(lines.map(|lines| (moves_to.unwrap_or(path), lines)));
        }
        if listeners.len() >= MOST_CONVERSATIONS {
            let oldest = listeners.values().map(|listener| listener.edited_at).min();
            listeners.retain(|_, listener| Some(listener.edited_at) != oldest);
        }
        let (roots, edited_at) = (roots.into(), Instant::now());
        listeners.insert(
            conversation.into(),
            Listener { roots, known, told, changed_lines, edited_at, frozen: None },
        );
    }

    pub fn has_new(&self, conversation: &str) -> bool {
        let state = self.state.lock().unwrap();
        state.listeners.get(conversation).is_some_and(|listener| !listener.new_in(&state.files).is_empty())
    }

    /// Hands out each new error once. `name` gives a file's name in the roots, or `None` for one to keep quiet about.
    pub fn take_new(
        &self,
        conversation: &str,
        name: impl Fn(&[PathBuf], &Path) -> Option<String>,
    ) -> Vec<NewError> {
        let State { files, listeners } = &mut *self.state.lock().unwrap();
        let Some(listener) = listeners.get_mut(conversation) else { return Vec::new() };
        let mut taken = Vec::new();
        for (path, errors) in listener.new_in(files) {
            if let Some(name) = name(&listener.roots, &path) {
                taken.extend(errors.iter().map(|error| NewError {
                    name: name.clone(),
                    line: error.line + 1,
                    message: error.message.clone(),
                }));
            }
            listener.known.entry(path.clone()).or_default().extend(errors.iter().cloned());
            listener.told.insert(path, errors);
        }
        taken.sort();
        taken.dedup();
        taken
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NewError {
    pub name: String,
    /// From 1.
    pub line: usize,
    pub message: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn publish(diagnostics: &Diagnostics, path: &str, errors: &[(usize, &str, &str)]) {
        let error = |&(line, message, text): &(_, &str, &str)| Diagnostic {
            line,
            message: message.into(),
            text: text.into(),
        };
        diagnostics.publish(path.into(), errors.iter().map(error).collect());
    }

    fn edit(diagnostics: &Diagnostics, moves_to: Option<&str>, lines_if_unread: Option<Range<usize>>) {
        let lines_if_unread = lines_if_unread.map(|lines| vec![lines]);
        let edited = Edited { path: "a".into(), moves_to: moves_to.map(Into::into), lines_if_unread };
        diagnostics.before_edit("agent", &[], vec![edited]);
    }

    fn news(diagnostics: &Diagnostics) -> Vec<String> {
        let errors = diagnostics.take_new("agent", |_, path| Some(path.display().to_string()));
        errors.iter().map(|error| format!("{}:{} {}", error.name, error.line, error.message)).collect()
    }

    #[test]
    fn an_old_error_that_moved_is_not_new_and_a_second_of_its_kind_is() {
        let diagnostics = Diagnostics::default();
        publish(&diagnostics, "a", &[(0, "no x", "f(x)"), (4, "y is on line 2 too", "y")]);
        edit(&diagnostics, None, None);
        publish(
            &diagnostics,
            "a",
            &[(0, "no x", "g(x)"), (3, "no x", "  f(x)"), (7, "y is on line 5 too", "y")],
        );
        assert_eq!(news(&diagnostics), ["a:1 no x"]);
        assert_eq!(news(&diagnostics), [""; 0]);
    }

    #[test]
    fn errors_that_a_reload_clears_are_old_when_they_return() {
        let diagnostics = Diagnostics::default();
        publish(&diagnostics, "a", &[(0, "old", "")]);
        edit(&diagnostics, None, None);
        publish(&diagnostics, "a", &[]);
        assert_eq!(news(&diagnostics), [""; 0]);
        edit(&diagnostics, Some("b"), None);
        publish(&diagnostics, "b", &[(2, "old", "")]);
        assert_eq!(news(&diagnostics), [""; 0]);
    }

    #[test]
    fn a_late_error_outlives_the_next_edit_and_a_mended_one_can_come_again() {
        let diagnostics = Diagnostics::default();
        edit(&diagnostics, None, None);
        publish(&diagnostics, "b", &[(0, "late", "")]);
        for _ in 0..2 {
            edit(&diagnostics, None, None);
            publish(&diagnostics, "b", &[(1, "late", "")]);
            assert_eq!(news(&diagnostics), ["b:2 late"]);
            publish(&diagnostics, "b", &[]);
        }
    }

    #[test]
    fn errors_from_the_persons_typing_are_not_the_agents() {
        let diagnostics = Diagnostics::default();
        edit(&diagnostics, None, None);
        publish(&diagnostics, "a", &[(0, "the agent's", "")]);
        diagnostics.note_typing();
        publish(&diagnostics, "a", &[(1, "the agent's", ""), (5, "the person's", "")]);
        assert_eq!(news(&diagnostics), ["a:2 the agent's"]);
        edit(&diagnostics, None, None);
        assert_eq!(news(&diagnostics), [""; 0]);
    }

    #[test]
    fn in_a_file_that_was_never_checked_only_the_changed_lines_count() {
        let diagnostics = Diagnostics::default();
        edit(&diagnostics, None, Some(3..4));
        publish(&diagnostics, "a", &[(0, "old", ""), (3, "new", "")]);
        assert_eq!(news(&diagnostics), ["a:4 new"]);
        edit(&diagnostics, None, Some(9..10));
        publish(&diagnostics, "a", &[(0, "old", ""), (5, "far away", "")]);
        assert_eq!(news(&diagnostics), ["a:6 far away"]);
    }
}
