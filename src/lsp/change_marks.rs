//! Keeps a mark on each unreviewed change, as the store and the buffers change.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tower_lsp_server::gen_lsp_types::{Code, CodeLensRefreshRequest, Diagnostic, DiagnosticSeverity};

use super::client::Client;
use super::marks::{Marks, diagnostic};
use super::protocol::{
    ChangesNotification, ChangesParams, MarkedChange, UnreviewedNotification, UnreviewedParams,
};
use super::roots::Roots;
use super::uri;
use crate::present::{person, unreviewed as words};
use crate::session::{Notice, Saving, Session, in_buffer};
use crate::tasks::off_thread;
use crate::text::{Digest, lines};
use crate::workspace::baseline::SyncState;
use crate::workspace::stamp::Stamp;
use crate::workspace::stand_ins;
use crate::workspace::unreviewed::{Change, Entry, Folder, Mode, Store};
use crate::workspace::version::Version;

const OWNER: &str = "unreviewed";
/// The store is looked at this often, which costs three `stat`s.
const PERIOD: Duration = Duration::from_millis(150);
/// The marked files are looked at this often, for a commit or a branch switch.
const FILES_PERIOD: Duration = Duration::from_secs(1);

struct Project {
    folder: Folder,
    /// The stamps of the store's files. It is `None` while they are so new that another write might not change them.
    stamps: Option<[Option<Stamp>; 2]>,
    caught_up: Instant,
    mode: Mode,
    entries: BTreeMap<String, (Digest, Entry)>,
    notices: Vec<String>,
    has_absent: bool,
    /// The files whose save the store awaits though no editor has unsaved text in them, with since when.
    unsaved_nowhere: HashMap<PathBuf, Instant>,
}

/// What one file shows.
#[derive(Clone)]
pub struct Shown {
    pub uri: String,
    pub line_count: usize,
    pub changes: Arc<Vec<Change>>,
    /// What `changes` were worked out for: the entry's digest, and the buffer's revision with whether its file had changed.
    made_for: (Digest, Option<(u64, bool)>),
}

#[derive(Default)]
struct Watched {
    projects: Vec<Project>,
    listed_for: Option<(Option<Stamp>, Vec<PathBuf>)>,
    status: Option<UnreviewedParams>,
}

pub struct ChangeMarks {
    client: Client,
    session: Arc<Session>,
    roots: Arc<Roots>,
    marks: Arc<Marks>,
    watched: Mutex<Watched>,
    folders: Mutex<Vec<Folder>>,
    shown: Mutex<HashMap<PathBuf, Shown>>,
}

impl Project {
    /// Returns the names of the files in which an agent has written since the last look.
    fn read(&mut self, session: &Session) -> Vec<String> {
        let stamps = self.folder.stamps();
        let is_due = !self.entries.is_empty() || !self.notices.is_empty() || self.has_absent;
        if self.stamps == Some(stamps) && !(is_due && self.caught_up.elapsed() > FILES_PERIOD) {
            return Vec::new();
        }
        self.stamps = stamps.iter().flatten().all(Stamp::is_settled).then_some(stamps);
        (self.mode, self.caught_up) = (Mode::of(&self.folder.root), Instant::now());
        let (mut earlier, mut written) = (std::mem::take(&mut self.entries), Vec::new());
        let Ok(Some(mut store)) = Store::existing(&self.folder.root) else { return written };
        // Zed closes and reopens documents at will, so one look is not enough.
        let was_unsaved_nowhere = std::mem::take(&mut self.unsaved_nowhere);
        store.give_up_saves(|path| {
            let is_nowhere = !session.may_have_unsaved_text(path);
            let since = was_unsaved_nowhere.get(path).copied().unwrap_or_else(Instant::now);
            self.unsaved_nowhere.extend(is_nowhere.then(|| (path.into(), since)));
            is_nowhere && since.elapsed() >= FILES_PERIOD
        });
        store.catch_up();
        for (name, digest) in store.names() {
            let entry = match earlier.remove(&name) {
                Some((known, entry)) if known == digest => Some(entry),
                known => store.entry(&name).inspect(|entry| {
                    let ids: foldhash::HashSet<u64> =
                        known.iter().flat_map(|(_, known)| known.origins()).map(|it| it.id).collect();
                    written.extend(
                        entry.origins().any(|origin| !ids.contains(&origin.id)).then(|| name.clone()),
                    );
                }),
            };
            self.entries.extend(entry.map(|entry| (name, (digest, entry))));
        }
        (self.notices, self.has_absent) = (store.notices(), store.has_absent());
        let _ =
            store.save().inspect_err(|error| tracing::warn!(%error, "cannot save the unreviewed changes"));
        if !earlier.is_empty() {
            stand_ins::sweep(&self.folder.root, |name| self.entries.contains_key(name));
        }
        written
    }
}

impl ChangeMarks {
    pub fn new(client: Client, session: Arc<Session>, roots: Arc<Roots>, marks: Arc<Marks>) -> Arc<Self> {
        let (watched, folders, shown) = Default::default();
        Arc::new(Self { client, session, roots, marks, watched, folders, shown })
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            self.refresh().await;
            for folder in self.folders().iter().filter(|_| !self.has_any()) {
                let _ = self.session.withdraw_outdated_review(&folder.root, true).await;
            }
            tokio::time::sleep(PERIOD).await;
        }
    }

    /// Brings the marks up to date, and merges what an agent has written into buffers with unsaved text.
    pub async fn refresh(self: &Arc<Self>) {
        let marks = self.clone();
        for (root, name, path) in off_thread(move || marks.update()).await.unwrap_or_default() {
            let profile = &self.client.profile;
            match self.session.merge_disk_change(&root, &path).await {
                Ok(None) if profile.saving == Saving::GivenText => {}
                Ok(clash_line) => {
                    self.client.warn(&person::notice(&Notice::Merged { name, clash_line }, profile.save_key))
                }
                Err(_) => {}
            }
        }
    }

    /// The changes that the file at `path` was last marked with.
    pub fn shown_in(&self, path: &Path) -> Option<Shown> {
        self.shown.lock().unwrap().get(path).cloned()
    }

    pub fn has_any(&self) -> bool {
        !self.shown.lock().unwrap().is_empty()
    }

    /// The projects that have a store, innermost first.
    pub fn folders(&self) -> Vec<Folder> {
        self.folders.lock().unwrap().clone()
    }

    /// Returns the root, name and path of each file that an agent has written under a buffer with unsaved text.
    fn update(&self) -> Vec<(PathBuf, String, PathBuf)> {
        let mut watched = self.watched.lock().unwrap();
        self.list_projects(&mut watched);
        let (mut to_merge, mut shown) = (Vec::new(), HashMap::new());
        let (mut changes, mut files) = (0, 0);
        for project in &mut watched.projects {
            let (notices, written) = (project.notices.clone(), project.read(&self.session));
            project
                .notices
                .iter()
                .filter(|notice| !notices.contains(notice))
                .for_each(|notice| self.client.say(notice));
            let root = &project.folder.root;
            for (name, (digest, entry)) in &project.entries {
                let path = project.folder.path_of(name);
                let buffer = written.contains(name).then(|| self.session.buffers().checked(&path)).flatten();
                let is_on_disk = || entry.marked().is_some() && entry.holds(Version::read(&path).as_ref());
                if buffer.is_some_and(|buffer| buffer.sync_state() == SyncState::Diverged && is_on_disk()) {
                    to_merge.push((root.clone(), name.clone(), path.clone()));
                }
                let stand_in = entry.marked().is_none().then(|| stand_ins::path_of(root, name));
                let path =
                    stand_in.filter(|path| self.session.buffers().revision(path).is_some()).unwrap_or(path);
                let file = self.work_out(&path, *digest, entry);
                (changes, files) = (changes + file.changes.len().max(1), files + 1);
                shown.insert(path, file);
            }
        }
        self.publish(shown);
        let mode = watched.projects.first().map_or(Mode::default(), |project| project.mode);
        let status = Some(UnreviewedParams { mode, changes, files });
        match std::mem::replace(&mut watched.status, status) {
            earlier if earlier == status => {}
            _ if self.client.profile.shows_changes => {
                status.into_iter().for_each(|status| self.client.notify::<UnreviewedNotification>(status))
            }
            // With no status line of ours, the marks may all be in closed files.
            earlier if files > 0 && earlier.is_none_or(|earlier| earlier.files == 0) => {
                self.client.say("An agent's changes wait for your review.")
            }
            _ => {}
        }
        to_merge
    }

    fn list_projects(&self, watched: &mut Watched) {
        let (stamp, roots) = (Folder::stamp_of_all(), self.roots.all());
        let key = Some((stamp, roots));
        if watched.listed_for == key {
            return;
        }
        watched.listed_for = key.filter(|_| stamp.is_none_or(|stamp| stamp.is_settled()));
        let roots = self.roots.resolved();
        let around = Vec::from_iter(roots.iter().filter_map(|root| Folder::around(root).ok()));
        let mut folders = Folder::all();
        folders.retain(|folder| {
            around.contains(folder) || roots.iter().any(|root| folder.root.starts_with(root))
        });
        folders.sort_by(|a, b| b.root.cmp(&a.root));
        let mut earlier = std::mem::take(&mut watched.projects);
        for folder in folders.iter().cloned() {
            let known =
                earlier.iter().position(|project| project.folder == folder).map(|at| earlier.swap_remove(at));
            let (mode, entries, notices, has_absent, unsaved_nowhere) = Default::default();
            watched.projects.push(known.unwrap_or(Project {
                folder,
                stamps: None,
                caught_up: Instant::now(),
                mode,
                entries,
                notices,
                has_absent,
                unsaved_nowhere,
            }));
        }
        watched.projects.sort_by_key(|project| !around.contains(&project.folder));
        *self.folders.lock().unwrap() = folders;
    }

    fn work_out(&self, path: &Path, digest: Digest, entry: &Entry) -> Shown {
        let buffer = self.session.buffers().get(path);
        let made_for =
            (digest, buffer.as_ref().map(|buffer| (buffer.revision, buffer.baseline.has_disk_changed())));
        self.shown_in(path).filter(|shown| shown.made_for == made_for).unwrap_or_else(|| {
            let followed = buffer.as_ref().map(|buffer| in_buffer(entry.clone(), buffer));
            let entry = followed.as_ref().unwrap_or(entry);
            let uri = buffer.map_or_else(|| uri::from_path(path), |buffer| buffer.uri.to_string());
            Shown { uri, line_count: entry.line_count(), changes: entry.changes().into(), made_for }
        })
    }

    fn publish(&self, now: HashMap<PathBuf, Shown>) {
        let earlier = std::mem::replace(&mut *self.shown.lock().unwrap(), now.clone());
        let mut has_changed = false;
        for (path, gone) in
            earlier.iter().filter(|(path, then)| now.get(*path).is_none_or(|now| now.uri != then.uri))
        {
            self.send(path, &Shown { changes: Arc::default(), ..gone.clone() });
            has_changed = true;
        }
        for (path, shown) in &now {
            // An editor moves its marks with the typing, and drops them on a reload.
            if earlier.get(path).is_none_or(|then| then.made_for != shown.made_for || then.uri != shown.uri) {
                self.send(path, shown);
                has_changed |= earlier.get(path).is_none_or(|then| then.changes != shown.changes);
            }
        }
        if has_changed && self.client.profile.refreshes_lenses {
            let client = self.client.clone();
            tokio::spawn(async move { client.request::<CodeLensRefreshRequest>(()).await });
        }
    }

    fn send(&self, path: &Path, Shown { uri, line_count, changes, made_for }: &Shown) {
        let mark = |change: &Change| {
            let lines = change.marked_lines(*line_count);
            let mut mark = diagnostic(lines.start, DiagnosticSeverity::Information, words::mark(change));
            (mark.range.end.line, mark.range.end.character) = (lines.end as u32, 0);
            Diagnostic { code: Some(Code::String(OWNER.into())), ..mark }
        };
        self.marks.set_in(OWNER, uri, changes.iter().map(mark).collect());
        if self.client.profile.shows_changes {
            let marked = |change: &Change| MarkedChange {
                line: change.lines.start,
                count: change.lines.len(),
                removed: lines::split(&change.old).map(|line| lines::content(line).into()).collect(),
                note: words::note(change),
            };
            let buffer = self.session.buffers().get(path);
            let is_outdated =
                buffer.as_ref().map(|buffer| buffer.revision) != made_for.1.map(|(revision, _)| revision);
            if !is_outdated || changes.is_empty() {
                let (version, changes) =
                    (buffer.map(|buffer| buffer.version), changes.iter().map(marked).collect());
                self.client.notify::<ChangesNotification>(ChangesParams {
                    uri: uri.as_str().into(),
                    version,
                    changes,
                });
            }
        }
    }
}
