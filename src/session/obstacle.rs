//! What can keep a file from having a true text, in words for each reader.

use crate::failure::{Code, Failure};

/// Why a file has no true text that may be changed now.
pub enum Obstacle {
    UnsavedIn {
        editor: String,
    },
    Suspended {
        editor: String,
    },
    /// The buffer and the disk have changed at this line of the buffer.
    Clash {
        line: usize,
    },
    CannotMerge,
    /// The disk has other line endings or another BOM by now, and a save would take that back.
    Converted,
    Deleted,
    Unseen,
    Other(Failure),
}

impl Obstacle {
    pub fn failure(self, name: &str) -> Failure {
        let conflict = |what: String, step: &str| {
            Code::Conflict
                .because(format!("{what}, so nothing changed. Ask the person to {step}, then try again."))
                .or_to_person(format!("{what}. Please {step}, then try again."))
        };
        match self {
            Self::UnsavedIn { editor } => {
                conflict(format!("{name} has unsaved text in {editor}"), "save or discard it there")
            }
            Self::Suspended { editor } => Failure {
                code: Code::Timeout,
                ..conflict(
                    format!("{name} has unsaved text in {editor}, which is suspended"),
                    "resume it with fg",
                )
            },
            Self::Clash { line } => conflict(
                format!("{name} has changed at line {line} both on disk and in the editor"),
                "run the code action \"Merge the change on disk\" there",
            ),
            Self::CannotMerge => conflict(
                format!("{name} has changed both on disk and in the editor, and its encoding is not known"),
                "save or reload it there",
            ),
            Self::Converted => conflict(
                format!("{name} has unsaved text, and its line endings or BOM have changed on disk"),
                "save or reload it in the editor",
            ),
            Self::Deleted => conflict(
                format!("{name} is gone from the disk but has unsaved text in the editor"),
                "save or close it there",
            ),
            Self::Unseen => conflict(
                format!("The editor holds an earlier edit to {name} that it has not shown redline"),
                "save that file",
            ),
            Self::Other(failure) => failure,
        }
    }

    /// Why a search of a folder passes over such files.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::UnsavedIn { .. } => "with unsaved text in another editor",
            Self::Suspended { .. } => "with unsaved text in a suspended editor",
            Self::Clash { .. } | Self::CannotMerge | Self::Converted => {
                "whose unsaved text conflicts with a change on disk"
            }
            Self::Deleted => "with unsaved text but gone from the disk",
            Self::Unseen | Self::Other(_) => "whose text in the editor is not known (save them)",
        }
    }
}
