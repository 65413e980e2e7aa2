//! The path guard. A `Target` is made only here, so holding one shows that the path was vetted.
//! The exception is `Guard::for_showing`, whose targets are only named on the screen.

use std::ffi::OsStr;
use std::io;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use super::rules::{Level, Rules};
use super::{io_failure, is_missing, real_path, secrets, spelling};
use crate::failure::{Code, Failure, Result};
use crate::text::words::{listed, shortened};

const MOST_LINKS: usize = 40;
const MOST_PATH_BYTES: usize = 4096;

/// A path inside a root that passes the ignore files, as written and with links resolved.
#[derive(Clone, Debug)]
pub struct Target {
    real: Arc<Path>,
    written: Arc<Path>,
    name: Arc<str>,
    root: Arc<Path>,
    is_folder: bool,
}

impl Target {
    /// Absolute, with links resolved.
    pub fn real(&self) -> &Path {
        &self.real
    }

    /// Absolute, as the caller and its editor spell it.
    pub fn written(&self) -> &Path {
        &self.written
    }

    /// From the root, with `/` between parts.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// With links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_folder(&self) -> bool {
        self.is_folder
    }
}

/// A vetted folder with the rules that hold in it.
pub struct Listed {
    folder: Target,
    level: Arc<Level>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Edit,
}

/// One call's view of the ignore files.
pub struct Guard {
    access: Access,
    rules: Rules,
}

impl Guard {
    pub fn new(access: Access) -> Self {
        Self { access, rules: Rules::default() }
    }

    /// `roots` are absolute.
    pub fn vet(&self, roots: &[PathBuf], path: &str) -> Result<Target> {
        if path.trim().is_empty() || path.contains('\0') || path.len() > MOST_PATH_BYTES {
            return Err(Code::InvalidParameter.because(format!(
                "{:?} is not a usable path. Name a file in the workspace.",
                shortened(path, 80)
            )));
        }
        let roots = if Path::new(path).is_absolute() { roots } else { root_of_relative(roots, path)? };
        let mut refusal = None;
        for root in roots {
            match self.vet_in(root, &root.join(path)) {
                Err(failure) if failure.code == Code::OutsideWorkspace => refusal = refusal.or(Some(failure)),
                Ok(target) => {
                    spelling::check(path, &target.written)?;
                    return check_folders(&target).map(|()| target);
                }
                refused => return refused,
            }
        }
        Err(refusal.unwrap_or_else(|| {
            Code::OutsideWorkspace.because("The editor has no workspace folder. Open one.")
        }))
    }

    /// Vets `target` anew: links and ignore files can change while a person decides.
    pub fn vet_again(&self, target: &Target) -> Result<()> {
        if self.vet_in(&target.root, &target.written)?.real != target.real {
            return Err(Code::Conflict.because(format!(
                "{} now leads to another file, so nothing changed. Check the link and try again.",
                target.name
            )));
        }
        Ok(())
    }

    /// A file that the undo history names. It was vetted when it was changed, and may lie outside the resolved `root`.
    pub fn vet_recorded(root: &Path, real: &Path) -> Result<Target> {
        let name = name_in(root, real);
        if !resolve(real).is_ok_and(|now| now == real) {
            return Err(
                Code::Conflict.because(format!("{name} now leads to another file, so nothing changed."))
            );
        }
        Ok(Self::for_showing(root, real))
    }

    /// A file that is only named on the screen, and is neither read nor written through this target.
    pub fn for_showing(root: &Path, real: &Path) -> Target {
        Target {
            real: real.into(),
            written: real.into(),
            name: name_in(root, real).into(),
            root: root.into(),
            is_folder: false,
        }
    }

    /// Whether `target`, which holds `text`, has keys or passwords that no agent may be shown.
    pub fn is_secret(&self, target: &Target, text: &str) -> bool {
        let is_kept = |path: &Path, is_secret: bool| is_secret && !self.rules.lets_in_by_name(path);
        is_kept(&target.real, secrets::has_secret_name(&target.real) || secrets::holds_private_key(text))
            || is_kept(&target.written, secrets::has_secret_name(&target.written))
    }

    /// Prepares to vet the entries of `folder`, which has just `names` in it.
    pub fn list<'a>(&self, folder: Target, names: impl Iterator<Item = &'a OsStr>) -> Result<Listed> {
        let level = self.rules.level_of_listed(&folder.real, names)?;
        // Threads that count references to one root would slow each other.
        Ok(Listed { folder: Target { root: folder.root().into(), ..folder }, level })
    }

    /// An entry of a folder, which is no link.
    pub fn vet_entry(
        &self,
        Listed { folder, level }: &Listed,
        own: &OsStr,
        is_folder: bool,
    ) -> Result<Target> {
        let mut real = PathBuf::with_capacity(folder.real.as_os_str().len() + 1 + own.len());
        real.extend([folder.real.as_os_str(), own]);
        let has_one_name = folder.written.as_os_str() == folder.real.as_os_str();
        match own.to_str().filter(|_| has_one_name && level.is_open(&real, is_folder)) {
            Some(own) => {
                let name =
                    if &*folder.name == "." { own.into() } else { [&folder.name, "/", own].concat().into() };
                let real = Arc::<Path>::from(real);
                Ok(Target { written: real.clone(), real, name, root: folder.root.clone(), is_folder })
            }
            None => self.target(folder.root.clone(), folder.written.join(own), real, is_folder),
        }
    }

    fn vet_in(&self, root: &Path, path: &Path) -> Result<Target> {
        let real_root = real_path::of(root).map_err(|error| {
            Code::OutsideWorkspace.because(format!(
                "The workspace root {} cannot be used: {error}. Name a folder that exists.",
                root.display()
            ))
        })?;
        let written = without_dots(path);
        // The root may go by another name, as /tmp and /private/tmp do on macOS.
        let is_root = |folder: &Path| real_path::of(folder).is_ok_and(|real| real == real_root);
        if !written.starts_with(&real_root) && !written.ancestors().any(is_root) {
            return Err(outside(path, root));
        }
        let real = resolve(path).map_err(|error| io_failure("follow the path", path.display(), &error))?;
        if !real.starts_with(&real_root) {
            return Err(outside(path, root));
        }
        // After a link, `..` leads elsewhere than it seems to.
        let has_dots = path.components().any(|part| part == Component::ParentDir);
        if has_dots && resolve(&written).ok().as_ref() != Some(&real) {
            return Err(Code::InvalidParameter.because(format!(
                "{} goes up out of a link, so it could mean two files. Write it without `..`.",
                path.display()
            )));
        }
        let is_folder = real.is_dir();
        self.target(real_root.into(), written, real, is_folder)
    }

    fn target(&self, root: Arc<Path>, written: PathBuf, real: PathBuf, is_folder: bool) -> Result<Target> {
        for path in [&real].into_iter().chain((written != real).then_some(&written)) {
            match self.access {
                Access::Read => self.rules.allow_reading(path, is_folder)?,
                Access::Edit => self.rules.allow_editing(path, is_folder)?,
            }
        }
        if real.to_str().is_none() {
            return Err(Code::InvalidParameter
                .because(format!("The name of {} is not Unicode. Rename it.", real.display())));
        }
        Ok(Target {
            name: name_in(&root, &real).into(),
            real: real.into(),
            written: written.into(),
            root,
            is_folder,
        })
    }
}

/// `path` as people name it in `root`.
pub fn name_in(root: &Path, path: &Path) -> String {
    match path.strip_prefix(root).unwrap_or(path).to_string_lossy() {
        name if name.is_empty() => ".".into(),
        name => name.replace(MAIN_SEPARATOR, "/"),
    }
}

/// The inverse of `name_in`.
pub fn path_in(root: &Path, name: &str) -> PathBuf {
    name.split('/').fold(root.to_path_buf(), |path, part| path.join(part))
}

/// Refuses a path that goes on below a file, where nothing can be created.
fn check_folders(target: &Target) -> Result<()> {
    match target.real.ancestors().skip(1).find(|above| above.exists()) {
        Some(file) if !file.is_dir() => Err(Code::Io.because(format!(
            "{} is a file, not a directory, so there can be no {}. Check the path.",
            name_in(&target.root, file),
            target.name
        ))),
        _ => Ok(()),
    }
}

fn outside(path: &Path, root: &Path) -> Failure {
    let (path, root) = (path.display(), root.display());
    Code::OutsideWorkspace
        .because(format!("{path} leads outside the workspace {root}. Use a path inside it."))
        .or_to_person(format!("Outside the workspace: {path} is not in {root}. Use a path inside it."))
}

/// The one root that has the file, or else the one that has its folder.
fn root_of_relative<'a>(roots: &'a [PathBuf], path: &str) -> Result<&'a [PathBuf]> {
    if roots.len() < 2 {
        return Ok(roots);
    }
    let fitting = Path::new(path)
        .ancestors()
        .map(|part| roots.iter().filter(|root| root.join(part).exists()).collect::<Vec<_>>());
    match fitting.into_iter().find(|fitting| !fitting.is_empty()).as_deref() {
        Some([root]) => Ok(std::slice::from_ref(*root)),
        several => {
            let several = several.unwrap_or_default();
            let names = listed(several.iter().map(|root| root.display()), several.len());
            Err(Code::InvalidParameter
                .because(format!("{path} fits several workspace folders ({names}). Give an absolute path.")))
        }
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

/// The absolute `path` with every link resolved, also where its end, or a link's, does not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        let mut existing = path.as_path();
        let real = loop {
            match (real_path::of(existing), existing.parent()) {
                (Ok(real), _) => break real,
                (Err(error), Some(parent)) if is_missing(&error) => existing = parent,
                (Err(error), _) => return Err(error),
            }
        };
        let missing = path.strip_prefix(existing).expect("it is an ancestor");
        let mut parts = missing.components();
        let Some(first) = parts.next() else { return Ok(real) };
        path = match std::fs::read_link(real.join(first)) {
            Ok(link) => real.join(link).components().chain(parts).collect(),
            Err(_) if missing.components().any(|part| part == Component::ParentDir) => {
                without_dots(&real.join(missing))
            }
            Err(_) => return Ok(real.join(missing)),
        };
    }
    Err(io::Error::other("its links form a loop"))
}
