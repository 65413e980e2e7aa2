//! The steps of a setup, and carrying them out.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use crate::failure::{Code, Result};
use crate::workspace::io_failure;
use crate::workspace::write::replace_file;

pub enum Step {
    File(FileChange),
    Run {
        program: PathBuf,
        args: Vec<String>,
    },
    /// What the other steps cannot say, such as a build.
    Work {
        says: String,
        does: Box<dyn Fn() -> Result<()>>,
    },
    /// A folder that is redline's alone, with all that it holds.
    RemoveFolder(PathBuf),
    /// What only the user can do, and without which the work is not done.
    Todo(String),
    /// What the user should know, or may do.
    Manual(String),
}

impl Step {
    /// Writes a file that is redline's alone. The first line of `text`, a comment that must stay
    /// the same between versions, tells it from a user's file of that name.
    pub fn write_own(path: PathBuf, text: &str) -> Result<Option<Self>> {
        let old = read(&path)?;
        if old.as_ref().is_some_and(|old| !same_first_line(old, text)) {
            return Err(Code::Conflict.because(format!(
                "{} was not written by redline. Rename it, then run this again.",
                path.display()
            )));
        }
        Ok(FileChange::new(path, old, Some(text.into())).map(Self::own))
    }

    /// Removes what `write_own` wrote, and the folders that this empties in one named `redline`.
    pub fn remove_own(path: PathBuf, text: &str) -> Result<Option<Self>> {
        let old = Self::read_own(&path, text)?;
        Ok(FileChange::new(path, old, None).map(Self::own))
    }

    /// The text of the file that `write_own` wrote, in any version.
    pub(super) fn read_own(path: &Path, text: &str) -> Result<Option<String>> {
        Ok(read(path)?.filter(|old| same_first_line(old, text)))
    }

    pub(super) fn own(change: FileChange) -> Self {
        Self::File(FileChange { is_own: true, ..change })
    }

    pub fn apply(&self) -> Result<()> {
        match self {
            Self::File(change) => change.apply(),
            Self::Run { program, args } => run(program, args),
            Self::Work { does, .. } => does(),
            Self::RemoveFolder(path) => {
                fs::remove_dir_all(path).map_err(|error| io_failure("remove", path.display(), &error))
            }
            Self::Todo(_) | Self::Manual(_) => Ok(()),
        }
    }

    /// Fails where the step was planned for a file that has changed since.
    pub fn check_current(&self) -> Result<()> {
        match self {
            Self::File(change) => change.check_current(),
            _ => Ok(()),
        }
    }
}

/// A file's text before and after, where `None` is no file.
pub struct FileChange {
    pub path: PathBuf,
    old: Option<String>,
    new: Option<String>,
    /// The whole file is redline's, so its name says enough.
    pub is_own: bool,
    /// The two texts as they may be printed.
    pub shown: (String, String),
    /// Bookkeeping that is written once the change is made.
    pub(super) receipt: Option<Box<FileChange>>,
}

impl FileChange {
    pub(super) fn new(path: PathBuf, old: Option<String>, new: Option<String>) -> Option<Self> {
        let shown = (old.clone().unwrap_or_default(), new.clone().unwrap_or_default());
        (old != new).then_some(Self { path, old, new, is_own: false, shown, receipt: None })
    }

    pub fn verb(&self) -> &'static str {
        match (&self.old, &self.new) {
            (None, _) => "Create",
            (_, None) => "Remove",
            _ => "Change",
        }
    }

    fn check_current(&self) -> Result<()> {
        if read(&self.path)? == self.old {
            return Ok(());
        }
        Err(Code::Conflict.because(format!(
            "{} changed after the diff was shown, and was left as it is. Run this again.",
            self.path.display()
        )))
    }

    fn apply(&self) -> Result<()> {
        self.check_current()?;
        let failed = |error| io_failure("write", self.path.display(), &error);
        match &self.new {
            None => {
                fs::remove_file(&self.path).map_err(failed)?;
                if self.is_own {
                    remove_emptied_folders(&self.path);
                }
            }
            Some(text) => {
                if self.old.is_none() {
                    create_private(&self.path).map_err(failed)?;
                }
                replace_file(&self.path, text.as_bytes())?;
            }
        }
        self.receipt.as_ref().map_or(Ok(()), |receipt| receipt.apply())
    }
}

pub(super) fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(Code::NotATextFile
            .because(format!("{} is not UTF-8. Save it as UTF-8, then run this again.", path.display()))),
        Err(error) => Err(io_failure("read", path.display(), &error)),
    }
}

/// Programs later add API keys to their config files, and keep the mode that they find.
fn create_private(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path).map(drop)
}

fn remove_emptied_folders(file: &Path) {
    for folder in file.ancestors().skip(1) {
        if !folder.iter().any(|name| name == "redline") || fs::remove_dir(folder).is_err() {
            break;
        }
    }
}

fn same_first_line(a: &str, b: &str) -> bool {
    a.lines().next() == b.lines().next()
}

fn run(program: &Path, args: &[String]) -> Result<()> {
    let output = Command::new(program).args(args).stdin(Stdio::null()).output();
    let output = output.map_err(|error| io_failure("run", program.display(), &error))?;
    if output.status.success() {
        return Ok(());
    }
    Err(Code::Io.because(format!(
        "{} failed ({}). Fix what it reports, then run this again.\n{}",
        program.display(),
        output.status,
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end()
    )))
}
