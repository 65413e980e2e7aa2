//! The panel's file, and the lists that have been written into it.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use super::query::Scope;
use super::run::Run;
use crate::review::Problem;
use crate::review::panel::{Choices, Fields, Head, Listing, Progress, Reading, list_number};
use crate::session::SearchMemory;
use crate::workspace::{private, proposal_folder};

/// An undo can bring back this many earlier lists, if their files' texts take no more than `MOST_EARLIER_BYTES`.
const MOST_EARLIER: usize = 100;
const MOST_EARLIER_BYTES: usize = 64 << 20;

/// Why the list is to be written again.
#[derive(Clone, PartialEq, Eq)]
pub enum Owed {
    /// The fields or the files have changed. A list that would say the same is left alone, as is one that cannot be read.
    Update,
    /// The person has asked for it.
    Rewrite { keeps_skips: bool },
    /// The change is made. These lines say so.
    Receipt(Vec<String>),
}

/// A list for a search that has ended, on its way to the editor.
pub struct Sent {
    pub number: usize,
    pub run: Arc<Run>,
    pub owed: Owed,
}

pub struct State {
    /// The oldest is first.
    listings: VecDeque<Arc<Listing>>,
    /// The one that the text was last seen to have.
    current: Arc<Listing>,
    /// The search for the latest fields.
    pub run: Arc<Run>,
    pub is_started: bool,
    pub memory: SearchMemory,
    pub owed: Option<Owed>,
    pub sent: Option<Sent>,
    /// The number of the last list that was written for a search that had ended, and that search.
    pub settled: Option<(usize, Arc<Run>)>,
    /// While a change is on its way, and from then until the next search, there is nothing to accept.
    pub is_spent: bool,
    /// The id and the summary of the change that has spent it.
    pub undo: Option<(String, String)>,
    /// The number that the next list gets.
    pub next_number: usize,
}

pub struct Panel {
    pub path: PathBuf,
    pub scope: Scope,
    /// The file that the person was in when they last opened it.
    pub origin: Mutex<Option<PathBuf>>,
    pub state: Mutex<State>,
    pub wake: Notify,
    has_stopped: AtomicBool,
    token: String,
    lease: Mutex<Option<File>>,
}

/// The panel's text, with the list that it was written from.
pub struct Parsed {
    pub text: String,
    pub head: Head,
    pub listing: Arc<Listing>,
}

impl Parsed {
    pub fn reading(&self) -> Reading<'_> {
        Reading::new(&self.listing, &self.text, &self.head)
    }

    pub fn number(&self) -> Option<usize> {
        list_number(&self.text[self.head.end..])
    }
}

impl State {
    pub fn remember(&mut self, listing: Arc<Listing>) {
        self.listings.push_back(listing);
        let bytes = |listings: &VecDeque<Arc<Listing>>| listings.iter().map(|it| it.bytes()).sum::<usize>();
        while self.listings.len() > MOST_EARLIER
            || (self.listings.len() > 2 && bytes(&self.listings) > MOST_EARLIER_BYTES)
        {
            self.listings.pop_front();
        }
    }

    /// Notes that the panel has the list `number`, which shows all that `run` found.
    pub fn settle(&mut self, Sent { number, run, owed }: Sent) {
        if Arc::ptr_eq(&self.run, &run) {
            self.owed.take_if(|still_owed| *still_owed == owed);
        }
        self.settled = Some((number, run));
    }

    /// Cancels the search that runs, and readies one for `fields`.
    pub fn search_for(&mut self, fields: Fields, scope: &Scope, owed: Owed) {
        self.run.cancel();
        (self.run, self.is_started, self.is_spent, self.undo) =
            (Run::new(fields, scope.clone()), false, false, None);
        if !matches!(self.owed, Some(Owed::Rewrite { .. })) || owed != Owed::Update {
            self.owed = Some(owed);
        }
    }
}

impl Panel {
    /// Writes the file of a new panel, in the resolved folder `root` if it can.
    pub fn create(
        root: &Path,
        suffix: &str,
        scope: Scope,
        fields: Fields,
        choices: Choices,
    ) -> io::Result<Arc<Self>> {
        let listing = Arc::new(Listing::new(0, fields.clone(), Progress::Searching, &[], choices));
        // With a token of its own, it is left alone by the sweep of our proposals, and removed after a crash.
        let (token, text) = (private::token(), fields.text() + &listing.text());
        let write_in = |folder: PathBuf| {
            let (lease, path) =
                (proposal_folder::lease(&folder, &token)?, folder.join(format!("{token}-1{suffix}")));
            private::write_file(&path, &text).map(|()| (lease, path))
        };
        let (lease, path) = proposal_folder::write_in_first(root, write_in)?;
        let state = State {
            listings: [listing.clone()].into(),
            current: listing,
            run: Run::new(fields, scope.clone()),
            is_started: false,
            memory: SearchMemory::default(),
            owed: Some(Owed::Update),
            sent: None,
            settled: None,
            is_spent: false,
            undo: None,
            next_number: 1,
        };
        let (origin, wake, has_stopped) = Default::default();
        Ok(Arc::new(Self {
            path,
            scope,
            origin,
            state: state.into(),
            wake,
            has_stopped,
            token,
            lease: Some(lease).into(),
        }))
    }

    /// Reads `text`, which the panel has now. If its fields are new, that ends the search for the old ones.
    pub fn parse(&self, text: String) -> Result<Parsed, Problem> {
        let head = Head::read(&text)?;
        let mut state = self.state.lock().unwrap();
        let number = list_number(&text[head.end..]);
        if let Some(listing) = state.listings.iter().find(|listing| Some(listing.number) == number) {
            state.current = listing.clone();
        }
        if let Some(sent) = state.sent.take_if(|sent| Some(sent.number) == number) {
            state.settle(sent);
        }
        if head.fields != state.run.fields {
            state.search_for(head.fields.clone(), &self.scope, Owed::Update);
            self.wake.notify_one();
        }
        Ok(Parsed { text, head, listing: state.current.clone() })
    }

    pub fn search_again(&self, owed: Owed) {
        let mut state = self.state.lock().unwrap();
        let fields = state.run.fields.clone();
        if owed != Owed::Update {
            state.memory = SearchMemory::default();
        }
        state.search_for(fields, &self.scope, owed);
        self.wake.notify_one();
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped.load(Relaxed)
    }

    /// From now on it neither searches nor takes a command.
    pub fn stop(&self) {
        self.has_stopped.store(true, Relaxed);
        self.state.lock().unwrap().run.cancel();
        self.wake.notify_one();
    }

    /// Stops it, and removes its file.
    pub fn end(&self) {
        self.stop();
        *self.lease.lock().unwrap() = None;
        proposal_folder::sweep(self.path.parent().unwrap_or(&self.path), &self.token, |_| false, false);
    }
}

/// The panels that are open. There is one for each scope.
#[derive(Default)]
pub struct Panels(Mutex<Vec<Arc<Panel>>>);

impl Panels {
    pub fn add(&self, panel: Arc<Panel>) {
        self.0.lock().unwrap().push(panel);
    }

    pub fn all(&self) -> Vec<Arc<Panel>> {
        let mut all = self.0.lock().unwrap();
        all.retain(|panel| !panel.has_stopped());
        all.clone()
    }

    /// After an undo, a panel that tells of its change lists its matches again.
    pub fn outdate_receipts(&self) {
        let has_receipt = |panel: &Arc<Panel>| panel.state.lock().unwrap().undo.is_some();
        self.all().into_iter().filter(has_receipt).for_each(|panel| panel.search_again(Owed::Update));
    }

    pub fn at(&self, path: &Path) -> Option<Arc<Panel>> {
        self.all().into_iter().find(|panel| panel.path == path)
    }
}
