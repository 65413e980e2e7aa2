//! The `.ignore` and git ignore files that keep a file out of a folder search. They rank as in ripgrep.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use unicode_normalization::UnicodeNormalization;

/// The rules that hold in one folder. Each list has the outermost file first.
#[derive(Clone, Default)]
pub struct SearchIgnores {
    /// Inside a repository, git's rules above it do not count. Outside one, every `.gitignore` does.
    is_in_repository: bool,
    plain: Vec<Arc<Gitignore>>,
    git: Vec<Arc<Gitignore>>,
    excludes: Vec<Arc<Gitignore>>,
    global: Vec<Arc<Gitignore>>,
}

/// The `info/exclude` of the repository or worktree at `folder`.
fn exclude_path(folder: &Path) -> PathBuf {
    let follow = |base: &Path, file: &str, label: &str| {
        Some(base.join(fs::read_to_string(base.join(file)).ok()?.strip_prefix(label)?.trim()))
    };
    let own = follow(folder, ".git", "gitdir:").unwrap_or_else(|| folder.join(".git"));
    follow(&own, "commondir", "").unwrap_or(own).join("info/exclude")
}

fn read(folder: &Path, file: PathBuf, sources: &mut Vec<PathBuf>) -> Option<Arc<Gitignore>> {
    let mut builder = GitignoreBuilder::new(folder);
    // Like git, pass over a line that is no pattern.
    let _ = file.is_file().then(|| builder.add(&file));
    sources.push(file);
    builder.build().ok().filter(|rules| !rules.is_empty()).map(Arc::new)
}

impl SearchIgnores {
    /// The rules from above `top`. `sources` gets the paths of the files that were looked for.
    pub fn above(top: &Path, repository: Option<&Path>, sources: &mut Vec<PathBuf>) -> Arc<Self> {
        let global =
            gitconfig_excludes_path().and_then(|file| read(repository.unwrap_or(top), file, sources));
        let mut ignores = Arc::new(Self {
            is_in_repository: repository.is_some(),
            global: Vec::from_iter(global),
            ..Self::default()
        });
        for folder in Vec::from_iter(top.ancestors().skip(1)).into_iter().rev() {
            Self::enter(
                &mut ignores,
                folder,
                |name| name.ends_with("ignore") || folder.join(name).exists(),
                sources,
            );
        }
        ignores
    }

    /// Adds the rules of `folder`. `may_have` is asked about names in it.
    pub fn enter(
        this: &mut Arc<Self>,
        folder: &Path,
        may_have: impl Fn(&str) -> bool,
        sources: &mut Vec<PathBuf>,
    ) {
        let has_git = may_have(".git");
        if this.is_in_repository && (has_git || may_have(".jj")) {
            let own = Arc::make_mut(this);
            (own.git, own.excludes) = Default::default();
        }
        if has_git {
            Arc::make_mut(this).excludes.extend(read(folder, exclude_path(folder), sources));
        }
        if may_have(".ignore") {
            Arc::make_mut(this).plain.extend(read(folder, folder.join(".ignore"), sources));
        }
        if may_have(".gitignore") {
            Arc::make_mut(this).git.extend(read(folder, folder.join(".gitignore"), sources));
        }
    }

    fn verdict(&self, path: &Path, is_folder: bool) -> Match<()> {
        let files = [&self.plain, &self.git, &self.excludes, &self.global].into_iter();
        let mut verdicts =
            files.flat_map(|files| files.iter().rev()).map(|file| file.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).map_or(Match::None, |verdict| verdict.map(drop))
    }

    /// The matcher compares bytes, so the part of `path` below `top` is also tried in each Unicode form.
    pub fn ignore(&self, top: &Path, path: &Path, is_folder: bool) -> bool {
        match self.verdict(path, is_folder) {
            Match::None if !path.as_os_str().is_ascii() => {
                let name = path.strip_prefix(top).unwrap_or(path).to_string_lossy();
                let forms: [String; 2] = [name.nfc().collect(), name.nfd().collect()];
                forms.iter().any(|form| self.verdict(&top.join(form), is_folder).is_ignore())
            }
            verdict => verdict.is_ignore(),
        }
    }
}
