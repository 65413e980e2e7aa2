//! Finds the files that a patch means. A diff does not say which folder its paths start from.

use std::path::{Path, PathBuf};

use crate::tools::Call;
use crate::tools::patch::{Dialect, Kind, Patch, Section};
use crate::workspace::walk::enclosing_repository;

/// A section's file, and where it is moved or copied to. The guard has yet to vet them.
pub struct SectionPaths {
    pub file: String,
    pub destination: Option<String>,
}

/// The paths that a call of `apply_patch` touches, or none if its patch cannot be read.
pub fn paths_in_patch(call: &Call, roots: &[PathBuf]) -> Vec<String> {
    let sections = Patch::new(call.clone()).map(|patch| locate(&patch, roots)).unwrap_or_default();
    sections.into_iter().flat_map(|paths| std::iter::once(paths.file).chain(paths.destination)).collect()
}

/// Returns one entry for each section.
pub fn locate(patch: &Patch, roots: &[PathBuf]) -> Vec<SectionPaths> {
    locate_from(&base(patch, roots, |path| exists(roots, path)), patch, roots)
}

/// The paths as counted from `directory`, where git's paths name other files there too. So it is with
/// `git diff --relative` or `--no-index` in a subfolder, and nothing in the diff says so.
pub fn locate_rivals(patch: &Patch, roots: &[PathBuf], first: &[SectionPaths]) -> Option<Vec<SectionPaths>> {
    if !patch.sections.iter().any(|section| section.dialect == Dialect::Git) {
        return None;
    }
    let rivals = locate_from(Path::new(patch.directory.as_deref().unwrap_or_default()), patch, roots);
    let real =
        |paths: &SectionPaths| roots.iter().find_map(|root| root.join(&paths.file).canonicalize().ok());
    let is_other = |(rival, first)| real(rival).is_some_and(|rival| Some(rival) != real(first));
    rivals.iter().zip(first).any(is_other).then_some(rivals)
}

/// A patch that only creates files gives no sign of where its paths start.
pub fn note_on_top(patch: &Patch, roots: &[PathBuf]) -> Option<String> {
    let here = patch.directory.as_ref().filter(|_| only_creates(patch))?;
    let base = base(patch, roots, |path| exists(roots, path));
    let is_elsewhere = roots.iter().all(|root| root.join(&base) != root.join(here));
    is_elsewhere
        .then(|| "The paths count from the top of the repository, as git's do without --relative.".into())
}

fn only_creates(patch: &Patch) -> bool {
    patch.sections.iter().all(|section| section.kind == Kind::Create)
}

fn exists(roots: &[PathBuf], path: &Path) -> bool {
    roots.iter().any(|root| root.join(path).exists())
}

fn locate_from(base: &Path, patch: &Patch, roots: &[PathBuf]) -> Vec<SectionPaths> {
    let exists = |path: &Path| exists(roots, path);
    let spelled = |path: &String| match path.trim().is_empty() {
        true => String::new(),
        false => base.join(path).to_string_lossy().into(),
    };
    let paths = |section: &Section| {
        let existing_folders = |path: &&String| {
            let folders = Path::new(path).ancestors().skip(1).filter(|_| Path::new(path).is_relative());
            folders.filter(|folder| exists(&base.join(folder))).count()
        };
        let is_tree =
            |path: &str, tail: &str| path.strip_suffix(tail).is_some_and(|top| exists(&base.join(top)));
        // Where both of `diff -ruN`'s trees are there, every file is meant in the same one.
        let candidates = match &section.paths[..] {
            [tail, first, _] if section.kind != Kind::Edit && is_tree(first, tail) => &section.paths[..2],
            all => all,
        };
        let file = match candidates {
            [only] => Some(only),
            paths => (paths.iter().find(|path| exists(&base.join(path))))
                .or_else(|| paths.iter().rev().max_by_key(existing_folders)),
        };
        let destination = match &section.kind {
            Kind::Move { to } | Kind::Copy { to } => Some(spelled(to)),
            _ => None,
        };
        SectionPaths { file: file.map(spelled).unwrap_or_default(), destination }
    };
    patch.sections.iter().map(paths).collect()
}

/// The one folder that all of the patch's paths start from. The empty path stands for the workspace root.
fn base(patch: &Patch, roots: &[PathBuf], exists: impl Fn(&Path) -> bool) -> PathBuf {
    let directory = PathBuf::from(patch.directory.as_deref().unwrap_or_default());
    let has = |dialect| patch.sections.iter().any(|section| section.dialect == dialect);
    if has(Dialect::Codex) {
        return directory;
    }
    let here = match roots {
        [root] => Some(root.join(&directory)),
        _ => Some(directory.clone()).filter(|directory| directory.is_absolute()),
    };
    let top = here.as_deref().and_then(enclosing_repository).filter(|_| has(Dialect::Git));
    let paths = |base: &Path| {
        let base = base.to_path_buf();
        patch.sections.iter().flat_map(|section| &section.paths).map(move |path| base.join(path))
    };
    // Git counts from the top of its repository, except with --relative.
    let mut bases = top.into_iter().chain([directory.as_path(), Path::new("")]);
    let is_in_workspace =
        |top: &&Path| paths(top).any(|path| roots.iter().any(|root| path.starts_with(root)));
    let fitting = bases.find(|base| !only_creates(patch) && paths(base).any(|path| exists(&path)));
    fitting.or(top.filter(is_in_workspace)).unwrap_or(&directory).into()
}
