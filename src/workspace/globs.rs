//! The `glob` of a folder search, in any of the ways that people write one.

use std::path::{Path, PathBuf};

use ignore::overrides::{Override, OverrideBuilder};
use unicode_normalization::UnicodeNormalization;

use super::guard::Target;
use crate::failure::{Code, Result};

pub struct Globs {
    /// A glob with a slash may be written from the root or from the folder.
    matchers: [Override; 2],
    /// The paths that the globs spell out before their first wildcard.
    named: Vec<PathBuf>,
}

/// The globs in `*.js, *.md` or `*.js *.md`. A comma in braces or brackets, or after a backslash, is no separator.
fn split(list: &str) -> Vec<&str> {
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
    list.split(is_separator).flat_map(by_blanks).collect()
}

/// `glob` as `.gitignore` has it, where a leading slash stands for `./` or the root's own path.
fn anchored(glob: &str, root: &Path) -> String {
    let below_root = root.to_str().and_then(|root| glob.strip_prefix(root)?.strip_prefix('/'));
    match below_root.or(glob.strip_prefix("./")) {
        _ if glob == "." => "**".into(),
        Some("") => "**".into(),
        Some(rest) => format!("/{rest}"),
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
        let mut bases = [folder.root(), folder.real()];
        let (mut lines, mut named) = (Vec::new(), Vec::new());
        for glob in lists.iter().flat_map(|list| split(list)) {
            if let Some(excluded) = glob.strip_prefix('!') {
                lines.push(format!("!{}", anchored(excluded, folder.root())));
                continue;
            }
            let glob = anchored(glob, folder.root());
            let plain =
                glob.split('/').filter(|part| !part.is_empty()).take_while(|part| !part.contains(['*', '?']));
            let plain: PathBuf = plain.collect();
            // In lib/app, `lib` means the lib there if there is one, and not everything.
            if plain.iter().next().is_some() && folder.real().join(&plain).is_dir() {
                bases[0] = folder.real();
            }
            named.extend(bases.map(|base| base.join(&plain)));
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
        let [from_root, from_folder] = bases.map(|base| {
            build(base).map_err(|error| {
                Code::InvalidParameter.because(format!(
                    "`glob` cannot be used: {error}. Write it as in .gitignore, such as *.rs or !tests/**."
                ))
            })
        });
        Ok(Self { matchers: [from_root?, from_folder?], named })
    }

    pub fn admit(&self, path: &Path, is_folder: bool) -> bool {
        // Asked as a folder, a matcher names an exclusion and is silent on a mere miss.
        let excluded = |globs: &Override| {
            globs.matched(path, true).is_ignore() && globs.matched(path, is_folder).is_ignore()
        };
        !self.matchers.iter().any(excluded)
            && self.matchers.iter().any(|globs| !globs.matched(path, is_folder).is_ignore())
    }

    /// Whether a glob spells out the path of `folder`, as `vendor/lib/**` does for `vendor/lib`.
    pub fn name(&self, folder: &Path) -> bool {
        self.named.iter().any(|named| named.starts_with(folder))
    }
}
