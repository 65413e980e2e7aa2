//! One search for the panel, on other threads. What it has found can be listed at any time.

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use super::query::{self, Fault, Scope};
use crate::control::Control;
use crate::failure::{Code, Failure};
use crate::present::Vocabulary;
use crate::review::panel::{Field, Fields, FoundFile, Progress};
use crate::session::{FileEdit, LiveSearch, SearchMemory, Session};
use crate::tasks::off_thread;

/// The text of each file with a match is held, and one letter matches nearly all of a project.
const MOST_BYTES: usize = 1 << 30;

#[derive(Clone)]
pub enum Ending {
    Found {
        idle_matches: usize,
        notes: Vec<String>,
    },
    /// It says why there is nothing to list.
    Nothing(String),
    Fault(Fault),
}

pub struct Run {
    pub fields: Fields,
    pub scope: Scope,
    control: Control,
    files: Mutex<Vec<FileEdit>>,
    bytes: AtomicUsize,
    ending: watch::Sender<Option<Ending>>,
}

impl Run {
    pub fn new(fields: Fields, scope: Scope) -> Arc<Self> {
        let (control, files, bytes, ending) = Default::default();
        Arc::new(Self { fields, scope, control, files, bytes, ending })
    }

    /// It looks at the disk, to tell folders from globs.
    pub fn query(&self) -> Result<LiveSearch, Fault> {
        query::read(&self.fields, &self.scope)
    }

    pub async fn search(self: Arc<Self>, session: Arc<Session>, memory: SearchMemory) {
        let ending = self.clone().find(session, memory).await.unwrap_or_else(Ending::Fault);
        if !matches!(ending, Ending::Found { .. }) {
            *self.files.lock().unwrap() = Vec::new();
        }
        self.ending.send_replace(Some(ending));
    }

    async fn find(self: Arc<Self>, session: Arc<Session>, memory: SearchMemory) -> Result<Ending, Fault> {
        if self.fields.search.is_empty() {
            return Ok(Ending::Nothing("Type the text to find on the first line.".into()));
        }
        let (asking, finding) = (self.clone(), self.clone());
        let search =
            off_thread(move || asking.query()).await.map_err(|failure| Fault::of_search(&failure))??;
        let found = move |file: FileEdit| {
            let bytes = file.change.old.len() + file.change.edits.inserted().len();
            match finding.bytes.fetch_add(bytes, Relaxed) > MOST_BYTES {
                true => finding.cancel(),
                false => finding.files.lock().unwrap().push(file),
            }
        };
        match session.search(LiveSearch { memory, ..search }, self.control.clone(), found).await {
            _ if self.bytes.load(Relaxed) > MOST_BYTES => Err(Fault {
                field: Field::Search,
                message: "The files with a match come to over 1 GiB. Narrow the search or the files.".into(),
            }),
            Ok(searched) => Ok(Ending::Found { idle_matches: searched.idle_matches, notes: searched.notes }),
            Err(Failure { code: Code::NoMatch | Code::NoChange, for_person: Some(why), .. }) => {
                Ok(Ending::Nothing(why))
            }
            Err(failure) => Err(Fault::of_search(&failure)),
        }
    }

    pub fn cancel(&self) {
        self.control.cancel();
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ending.borrow().clone()
    }

    pub async fn ended(&self) -> Option<Ending> {
        self.ending.subscribe().wait_for(Option::is_some).await.ok()?.clone()
    }

    pub fn found(&self, file: &FileEdit) -> FoundFile {
        let path = file.snapshot.target.real();
        FoundFile { name: self.scope.name_of(path), path: path.into(), change: file.change.clone() }
    }

    pub fn count_files(&self) -> usize {
        self.files.lock().unwrap().len()
    }

    pub fn files(&self) -> Vec<FileEdit> {
        self.files.lock().unwrap().clone()
    }

    pub fn file_at(&self, path: &Path) -> Option<FileEdit> {
        self.files.lock().unwrap().iter().find(|file| file.path().as_os_str() == path.as_os_str()).cloned()
    }

    /// How far it has come, and the files to list, in order.
    pub fn snapshot(&self) -> (Progress, Vec<FoundFile>) {
        let in_words = |text: &String| Vocabulary::Panel.translate(text);
        let progress = match self.ending() {
            None => Progress::Searching,
            Some(Ending::Nothing(why)) => Progress::Nothing(in_words(&why)),
            Some(Ending::Fault(fault)) => Progress::Nothing(fault.message),
            Some(Ending::Found { idle_matches, notes }) => {
                Progress::Complete { idle_matches, notes: notes.iter().map(in_words).collect() }
            }
        };
        let mut files = Vec::from_iter(self.files.lock().unwrap().iter().map(|file| self.found(file)));
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        (progress, files)
    }
}
