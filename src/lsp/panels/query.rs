//! Turns the panel's fields into a call of `search_and_replace`, or says which of them is wrong.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::failure::{Code, Failure};
use crate::present::Vocabulary;
use crate::review::panel::{Field, Fields, OPTIONS};
use crate::session::{LiveSearch, SearchMemory};
use crate::tools::definition::SEARCH_AND_REPLACE;
use crate::tools::{Call, Job};
use crate::workspace::{globs, guard};

/// Why there is no list.
#[derive(Clone)]
pub struct Fault {
    pub field: Field,
    pub message: String,
}

impl Fault {
    pub fn new(field: Field, failure: &Failure) -> Self {
        Self {
            field,
            message: Vocabulary::Panel.translate(failure.to_person().lines().next().unwrap_or_default()),
        }
    }

    /// For a failure that came only once the files were searched.
    pub fn of_search(failure: &Failure) -> Self {
        let is_of_pattern = matches!(failure.code, Code::Timeout | Code::TooLarge | Code::InvalidRegex);
        Self::new(if is_of_pattern { Field::Search } else { Field::Files }, failure)
    }
}

/// The resolved folders that a panel searches.
#[derive(Clone, PartialEq, Eq)]
pub struct Scope(pub Vec<PathBuf>);

impl Scope {
    /// The folder that files are named from. With several folders, a name starts with its own.
    pub fn base(&self) -> &Path {
        match &self.0[..] {
            [only] if only.is_dir() => only,
            all => all[0].parent().unwrap_or(&all[0]),
        }
    }

    pub fn name_of(&self, path: &Path) -> String {
        guard::name_in(self.base(), path)
    }

    /// The files and folders that go by `name`.
    fn find(&self, name: &str) -> Vec<PathBuf> {
        let existing = |folder: &Path| Some(folder.join(name)).filter(|path| path.exists());
        let inside = Vec::from_iter(self.0.iter().filter_map(|root| existing(root)));
        if inside.is_empty() { Vec::from_iter(existing(self.base())) } else { inside }
    }

    /// The file and the lines that `name:10-20` stands for.
    fn find_lines(&self, item: &str) -> Option<(PathBuf, [usize; 2])> {
        let (name, lines) = item.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        Some((self.find(name).into_iter().next()?, [first.parse().ok()?, last.parse().ok()?]))
    }
}

#[derive(Default)]
struct Files {
    paths: Vec<PathBuf>,
    globs: Vec<String>,
    lines: Option<[usize; 2]>,
}

impl Files {
    /// A name that exists is taken whole, whatever commas, blanks or brackets it has.
    fn add(&mut self, scope: &Scope, item: &str) {
        let (found, parts) = (scope.find(item), globs::split(item));
        if !found.is_empty() {
            self.paths.extend(found);
        } else if let Some((path, lines)) = scope.find_lines(item) {
            self.paths.push(path);
            self.lines = Some(lines);
        } else if item.matches('"').count() > 1 {
            let names = item.split('"').map(|name| name.trim_matches([' ', ',']));
            names.filter(|name| !name.is_empty()).for_each(|name| self.add(scope, name));
        } else if parts != [item] {
            parts.iter().for_each(|part| self.add(scope, part));
        } else if item.contains(char::is_whitespace) && !item.contains('{') {
            item.split_whitespace().for_each(|word| self.add(scope, word));
        } else {
            self.globs.push(item.into());
        }
    }
}

pub fn read(fields: &Fields, scope: &Scope) -> Result<LiveSearch, Fault> {
    let flags = fields.flags().map_err(|word| Fault {
        field: Field::Options,
        message: format!(
            "\"{word}\" is no option. Use any of: {}.",
            OPTIONS.map(|(name, _)| name).join(", ")
        ),
    })?;
    let mut files = Files::default();
    if !fields.files.is_empty() {
        files.add(scope, &fields.files);
    }
    if files.lines.is_some() && files.paths.len() > 1 {
        return Err(Fault {
            field: Field::Files,
            message: "With a range of lines, name just that one file.".into(),
        });
    }
    let paths = if files.paths.is_empty() { &scope.0 } else { &files.paths };
    let mut paths = paths.iter().map(|path| path.to_string_lossy().into_owned());
    let mut arguments = json!({
        "path": paths.next(),
        "search": fields.search,
        "multiline": true,
        "glob": (!files.globs.is_empty()).then_some(files.globs),
        "start_line": files.lines.map(|lines| lines[0]),
        "end_line": files.lines.map(|lines| lines[1]),
    });
    flags.into_iter().for_each(|flag| arguments[flag] = true.into());
    let call = |replace: &str| {
        let mut arguments = arguments.clone();
        arguments["replace"] = Value::from(replace);
        Call::new(&SEARCH_AND_REPLACE, arguments)
    };
    if let Err(failure) = Job::typed(call(&fields.replace)) {
        let field = match failure.code {
            _ if Job::typed(call("x")).is_ok() => Field::Replace,
            Code::InvalidRange => Field::Files,
            _ if fields.has_option("regex") && fields.has_option("case-styles") => Field::Options,
            _ => Field::Search,
        };
        return Err(Fault::new(field, &failure));
    }
    let (roots, memory) = (scope.0.clone(), SearchMemory::default());
    Ok(LiveSearch { roots, call: call(&fields.replace), more_paths: paths.collect(), memory })
}
