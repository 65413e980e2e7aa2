//! A change to files as a value: it knows the text that it was made for, and can be shown, inverted and
//! rebased. Nothing here does I/O.

mod action;
mod file;
pub mod operation;
pub mod rebase;
pub mod trace;
pub mod unified;
pub mod unreviewed;

pub use self::action::Action;
pub use self::file::FileChange;
pub use self::operation::Operation;
