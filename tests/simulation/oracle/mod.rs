//! What may happen to the files, and what may be said of them. It does no I/O and shares no code with redline.

pub mod authorship;
pub mod feedback;
pub mod files;
pub mod report;
pub mod text;
pub mod view;

#[cfg(test)]
mod tests;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A function lost, gained or reordered its own lines.
    Garbled,
    Lost,
    Unaccepted,
    WrongPlace,
    Twice,
    /// redline saved what the person had only typed, in an editor that can save hunks alone.
    SavedTyping,
    WroteBehindTyping,
    /// redline made or advised a save that would erase a change on disk.
    ErasingSave,
    StaleText,
    FalseReport,
    LostAdjustment,
    LostProposal,
    WrongUndo,
    /// An agent's change is missing from the unreviewed ones.
    NotListed,
    ListedWrongly,
    LostFeedback,
    /// It came twice, to the wrong conversation, or from no one.
    WrongFeedback,
    /// Refusing everything would break no other rule.
    NeedlessRefusal,
    Hang,
    Protocol,
}

impl Kind {
    pub fn because(self, detail: impl Into<String>) -> Fault {
        Fault { kind: self, detail: detail.into() }
    }
}

#[derive(Debug)]
pub struct Fault {
    pub kind: Kind,
    pub detail: String,
}

pub type Checked<T = ()> = Result<T, Fault>;

macro_rules! ensure {
    ($holds:expr, $kind:ident, $($detail:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::oracle::Kind::$kind.because(format!($($detail)+)));
        }
    };
}
pub(crate) use ensure;
