//! The `glob` of a search, in any of the ways that people write one.

use std::collections::hash_map::{Entry, HashMap};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use ignore::overrides::{Override, OverrideBuilder};
use unicode_normalization::UnicodeNormalization;

use super::guard::Target;
use crate::failure::{Code, Result};

pub struct Globs {
    /// A glob with a slash may be written from any of several folders.
    matchers: Vec<Override>,
    /// The paths that the globs spell out before their first wildcard.
    named: Vec<PathBuf>,
}

/// The globs in `*.js, *.md` or `*.js *.md`. A comma in braces or brackets, or after a backslash, is no separator.
pub fn split(list: &str) -> Vec<&str> {
    let (mut depth, mut is_escaped) = (0_usize, false);
    let is_separator = |c: char| {
        match c {
            _ if std::mem::take(&mut is_escaped) => return false,
            '\\' => is_escaped = true,
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    };
    let by_blanks =
        |item| match str::split_whitespace(item).all(|word| word.contains('*')) && !item.contains('{') {
            true => item.split_whitespace().collect(),
            false => vec![item.trim()],
        };
    list.split(is_separator).flat_map(by_blanks).filter(|glob| !glob.is_empty()).collect()
}

/// `glob` as `.gitignore` has it, where a leading slash stands for `./` or the root's own path.
fn anchored(glob: &str, root: &Path) -> String {
    let below_root = root.to_str().and_then(|root| glob.strip_prefix(root)?.strip_prefix('/'));
    match below_root.or(glob.strip_prefix("./")) {
        _ if glob == "." => "**".into(),
        Some("") => "**".into(),
        Some(rest) => format!("/{rest}"),
        // To `.gitignore` this would be a comment.
        None if glob.starts_with('#') => format!("\\{glob}"),
        None => glob.into(),
    }
}

/// The glob for all that is in `glob`, where that can name a folder. `*.js` is not meant to take in `three.js/`.
fn contents(glob: &str) -> Option<String> {
    let folder = glob.trim_end_matches('/');
    let is_folder = folder != glob || !folder.rsplit('/').next()?.contains(['*', '?']);
    is_folder.then(|| format!("{}{folder}/**", if folder.contains('/') { "" } else { "**/" }))
}

impl Globs {
    pub fn new(folder: &Target, lists: &[String]) -> Result<Self> {
        Self::from_bases(folder.root(), vec![folder.root(), folder.real()], Some(folder.real()), lists)
    }

    fn from_bases<'a>(
        root: &Path,
        mut bases: Vec<&'a Path>,
        searched: Option<&'a Path>,
        lists: &[String],
    ) -> Result<Self> {
        let unusable = |problem: &dyn Display| {
            Code::InvalidParameter.because(format!(
                "`glob` cannot be used: {problem}. Write it as in .gitignore, such as *.rs or !tests/**."
            ))
        };
        let globs: Vec<&str> = lists.iter().flat_map(|list| split(list)).collect();
        if globs.contains(&"!") || (globs.is_empty() && !lists.is_empty()) {
            return Err(unusable(&"it names nothing"));
        }
        let (mut lines, mut named) = (Vec::new(), Vec::new());
        for glob in globs {
            if let Some(excluded) = glob.strip_prefix('!') {
                lines.push(format!("!{}", anchored(excluded, root)));
                continue;
            }
            let glob = anchored(glob, root);
            let plain =
                glob.split('/').filter(|part| !part.is_empty()).take_while(|part| !part.contains(['*', '?']));
            let plain: PathBuf = plain.collect();
            // In lib/app, `lib` means the lib there if there is one, and not everything.
            if let Some(folder) = searched
                && plain.iter().next().is_some()
                && folder.join(&plain).is_dir()
            {
                bases = vec![folder];
            }
            named.extend(bases.iter().map(|base| base.join(&plain)));
            // The last line that matches wins, and an exclusion must win over a whole folder.
            lines.splice(..0, contents(&glob));
            lines.push(glob);
        }
        let build = |base: &Path| {
            let mut builder = OverrideBuilder::new(base);
            for line in &lines {
                builder.add(line)?;
                if !line.is_ascii() {
                    builder.add(&line.nfc().collect::<String>())?.add(&line.nfd().collect::<String>())?;
                }
            }
            builder.build()
        };
        let matchers = bases.into_iter().map(|base| {
            build(base).map_err(|error| match error {
                // The whole message quotes the glob as it was rewritten here.
                ignore::Error::Glob { err, .. } => unusable(&err),
                error => unusable(&error),
            })
        });
        Ok(Self { matchers: matchers.collect::<Result<_>>()?, named })
    }

    pub fn admit(&self, path: &Path, is_folder: bool) -> bool {
        if self.matchers.iter().all(Override::is_empty) {
            return true;
        }
        // Asked as a folder, a matcher names an exclusion and is silent on a mere miss.
        let excluded = |globs: &Override| {
            globs.matched(path, true).is_ignore() && globs.matched(path, is_folder).is_ignore()
        };
        let matchers =
            || self.matchers.iter().filter(|globs| path != globs.path() && path.starts_with(globs.path()));
        !matchers().any(excluded) && matchers().any(|globs| !globs.matched(path, is_folder).is_ignore())
    }

    /// Whether a glob spells out the path of `folder`, as `vendor/lib/**` does for `vendor/lib`.
    pub fn name(&self, folder: &Path) -> bool {
        self.named.iter().any(|named| named.starts_with(folder))
    }
}

/// The globs as they apply to files that are named, as by a shell's `*`.
pub struct NamedFiles<'a> {
    lists: &'a [String],
    by_folder: HashMap<PathBuf, Globs>,
}

impl<'a> NamedFiles<'a> {
    pub fn new(lists: &'a [String]) -> Self {
        Self { lists, by_folder: HashMap::new() }
    }

    /// A glob may be written from any folder above `file`.
    pub fn admit(&mut self, file: &Target) -> Result<bool> {
        if self.lists.is_empty() {
            return Ok(true);
        }
        let folders: Vec<&Path> =
            file.real().ancestors().skip(1).take_while(|folder| folder.starts_with(file.root())).collect();
        let globs = match self.by_folder.entry(folders[0].into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(Globs::from_bases(file.root(), folders.clone(), None, self.lists)?)
            }
        };
        let mut below_root = folders.iter().filter(|folder| **folder != file.root());
        Ok(globs.admit(file.real(), false) && below_root.all(|folder| globs.admit(folder, true)))
    }
}
