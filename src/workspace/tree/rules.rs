//! Which names the tree leaves out.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

use super::index::{Facts, Name};
use crate::workspace::git::repository::{Repository, as_path, fields, prefix_of};
use crate::workspace::stamp::Stamp;
use crate::workspace::{disk, private, staging};

/// The stores of version control systems, and redline's own folder.
const STORES: [&str; 5] = [".git", ".hg", ".svn", ".jj", private::FOLDER];

pub fn is_never_covered(name: &[u8]) -> bool {
    STORES.iter().any(|store| store.as_bytes() == name) || staging::is_staging_name(as_path(name).as_os_str())
}

/// A repository as one look sees it.
pub struct Checkout {
    pub repository: Repository,
    pub facts: Facts,
    /// The tracked names, sorted. Git is asked only if they are needed.
    tracked: OnceLock<Vec<Name>>,
}

impl Checkout {
    pub fn new(repository: Repository, earlier: Option<&Facts>) -> Self {
        let mut facts = earlier.cloned().unwrap_or_default();
        let stamp = hash_of_stamps(repository.settings_files());
        if std::mem::replace(&mut facts.settings_stamp, stamp) != stamp {
            let settings = repository.settings();
            facts.excludes_file =
                settings.excludes_file.map(|path| path.into_os_string().into_encoded_bytes());
            facts.ignores_case = settings.ignores_case;
        }
        Self { repository, facts, tracked: OnceLock::new() }
    }

    /// Brings the facts about the tracked files up to date.
    pub fn counted(mut self) -> Self {
        let stamp = hash_of_stamps([self.repository.own.join("index")].into_iter());
        if std::mem::replace(&mut self.facts.index_stamp, stamp) != stamp {
            let listing = self.listing();
            self.facts.tracked_count = memchr::memchr_iter(0, &listing).count();
            self.facts.tracked_hash = xxh3_64(&listing);
        }
        self
    }

    fn listing(&self) -> Vec<u8> {
        self.repository.run(&["ls-files", "-z"]).unwrap_or_default()
    }

    /// Whether git tracks this file, or this folder as a submodule, or a file in this folder.
    fn tracks(&self, path: &Path) -> bool {
        let tracked = self.tracked.get_or_init(|| fields(&self.listing()).map(Vec::from).collect());
        let prefix = prefix_of(path, &self.repository.top);
        let next = tracked.get(tracked.partition_point(|name| *name < prefix));
        next.is_some_and(|name| name.starts_with(&prefix))
            || tracked.binary_search_by(|name| name.as_slice().cmp(&prefix[..prefix.len() - 1])).is_ok()
    }
}

pub fn hash_of_stamps(paths: impl Iterator<Item = PathBuf>) -> u64 {
    let mut hasher = Xxh3Default::new();
    paths.for_each(|path| Stamp::through_links(&path).hash(&mut hasher));
    hasher.finish()
}

/// One file of patterns. They are compiled only if a name has to be matched.
struct Patterns {
    folder: PathBuf,
    text: Vec<u8>,
    compiled: OnceLock<Gitignore>,
    outer: Option<Arc<Patterns>>,
}

impl Patterns {
    fn compile(&self, ignores_case: bool) -> Gitignore {
        let mut builder = GitignoreBuilder::new(&self.folder);
        builder.case_insensitive(ignores_case).ok();
        for line in String::from_utf8_lossy(&self.text).trim_start_matches('\u{feff}').lines() {
            // To git a brace is a plain character.
            let escape = |line: &str, brace: &str| {
                line.replace(&format!("\\{brace}"), brace).replace(brace, &format!("\\{brace}"))
            };
            builder.add_line(None, &escape(&escape(line, "{"), "}")).ok();
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Covered,
    /// A rule matches it, but git tracks it, or something in it.
    Tracked,
    Ignored,
}

/// The rules that hold in one folder.
#[derive(Clone, Default)]
pub struct Rules {
    pub checkout: Option<Arc<Checkout>>,
    patterns: Option<Arc<Patterns>>,
    /// The folder is ignored, so only what git tracks is covered.
    is_ignored: bool,
    pub hash: u64,
}

impl Rules {
    /// The rules at the top of a repository. Those from outside it do not count there.
    pub fn of(checkout: Checkout) -> Self {
        let Repository { top, common, .. } = checkout.repository.clone();
        let files = checkout
            .facts
            .excludes_file
            .as_ref()
            .map(|path| as_path(path).into_owned())
            .into_iter()
            .chain([common.join("info/exclude")]);
        let hash = 1 + u64::from(checkout.facts.ignores_case);
        let rules = Self { checkout: Some(checkout.into()), hash, ..Self::default() };
        files.fold(rules, |rules, file| rules.with(&top, fs::read(file).unwrap_or_default()))
    }

    /// The rules that reach `root` from a repository round it. One that ignores the root does not count.
    pub fn above(root: &Path, checkout: impl FnOnce(Repository) -> Checkout) -> Self {
        let descend = |repository: Repository| {
            let mut folder = repository.top.clone();
            let mut rules = Self::of(checkout(repository));
            for part in root.strip_prefix(&folder).ok()? {
                rules = rules.with_gitignore(&folder);
                folder.push(part);
                rules = rules
                    .inside(Some(rules.verdict(&folder, true)).filter(|found| *found != Verdict::Ignored)?);
            }
            Some(rules)
        };
        Repository::around(root).and_then(descend).unwrap_or_default()
    }

    fn with(self, folder: &Path, text: Vec<u8>) -> Self {
        if text.is_empty() {
            return self;
        }
        let hash =
            xxh3_64_with_seed(&text, xxh3_64_with_seed(folder.as_os_str().as_encoded_bytes(), self.hash));
        let patterns =
            Patterns { folder: folder.into(), text, compiled: OnceLock::new(), outer: self.patterns };
        Self { patterns: Some(patterns.into()), hash, ..self }
    }

    pub fn with_gitignore(self, folder: &Path) -> Self {
        let mut text = Vec::new();
        disk::open(&folder.join(".gitignore"))
            .and_then(|file| file.take(1 << 20).read_to_end(&mut text))
            .ok();
        self.with(folder, text)
    }

    /// The rules for a subfolder that got this verdict.
    pub fn inside(&self, verdict: Verdict) -> Self {
        let is_ignored = verdict != Verdict::Covered;
        Self { is_ignored, hash: self.hash.wrapping_add(is_ignored.into()), ..self.clone() }
    }

    pub fn verdict(&self, path: &Path, is_folder: bool) -> Verdict {
        let ignores_case = self.checkout.as_ref().is_some_and(|checkout| checkout.facts.ignores_case);
        let mut matches = std::iter::successors(self.patterns.as_ref(), |patterns| patterns.outer.as_ref())
            .map(|patterns| {
                patterns.compiled.get_or_init(|| patterns.compile(ignores_case)).matched(path, is_folder)
            });
        if !self.is_ignored && !matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
        {
            Verdict::Covered
        } else if self.checkout.as_ref().is_some_and(|checkout| checkout.tracks(path)) {
            Verdict::Tracked
        } else {
            Verdict::Ignored
        }
    }

    pub fn tracked_hash(&self) -> u64 {
        self.checkout.as_ref().map_or(0, |checkout| checkout.facts.tracked_hash)
    }
}

/// The files that the tree leaves out: those that git ignores and does not track, and those in `.git` or `.redline`.
pub struct Ignored<'a> {
    root: &'a Path,
    rules: Rules,
}

impl<'a> Ignored<'a> {
    /// `facts` are those of the repository round `root`, and are brought up to date.
    pub fn in_project(root: &'a Path, facts: &mut Facts) -> Self {
        let rules = Rules::above(root, |repository| {
            let checkout = Checkout::new(repository, Some(facts));
            facts.clone_from(&checkout.facts);
            checkout
        });
        Self { root, rules: rules.with_gitignore(root) }
    }

    pub fn has(&self, name: &str) -> bool {
        let (mut rules, mut path) = (self.rules.clone(), self.root.to_owned());
        let mut parts = name.split('/').peekable();
        while let Some(part) = parts.next() {
            if path != self.root {
                if let Some(repository) = Repository::at(&path) {
                    rules = Rules::of(Checkout::new(repository, None));
                }
                rules = rules.with_gitignore(&path);
            }
            path.push(part);
            match rules.verdict(&path, parts.peek().is_some()) {
                verdict if verdict == Verdict::Ignored || is_never_covered(part.as_bytes()) => return true,
                verdict => rules = rules.inside(verdict),
            }
        }
        false
    }
}
