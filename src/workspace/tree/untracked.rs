//! Why a command's changes cannot be found.

use std::fmt;

/// The most files, and the most folders, that are followed beyond those that git tracks.
pub const MOST_FILES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untracked {
    TooManyFiles,
    /// The project's root cannot be listed.
    Unreadable,
    /// There was no earlier look, or its record is damaged. The next scan has one.
    NoEarlierLook,
}

impl fmt::Display for Untracked {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooManyFiles => write!(
                formatter,
                "Shell commands are not tracked here: the folder has more than {},000 files that are neither \
                 in git nor named in a .gitignore.",
                MOST_FILES / 1000
            ),
            Self::Unreadable => {
                formatter.write_str("Shell commands are not tracked here: the folder cannot be read.")
            }
            Self::NoEarlierLook => formatter
                .write_str("A shell command was not tracked: there is no record of the files before it."),
        }
    }
}
