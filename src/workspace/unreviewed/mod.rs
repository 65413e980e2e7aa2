//! A project's unreviewed changes, its mode, and the feedback that its agents have yet to hear. They lie in
//! `~/.redline/projects`, and every process works on them under one lock.
//!
//! A hook opens the `Store`, calls `hear_from`, then `expect_edit` or `begin_command` before a tool, and
//! `record` or `end_command` and `take_feedback` after one, and last `save`.
//! Whatever else differs in a marked file is the person's doing, and is found by `catch_up`.

mod changes;
mod commands;
mod conversations;
mod cut_short;
mod doubts;
mod entry;
mod folder;
mod git_lag;
mod interrupted;
mod mode;
mod moves;
mod put_away;
mod reaction;
mod recording;
mod state;
mod state_file;
mod store;
mod stored_entry;
mod verdicts;

pub use self::changes::{Change, Kind};
pub use self::conversations::{Conversation, Process, TurnPoint};
pub use self::doubts::Reported;
pub use self::entry::{Entry, in_form_of, text_of};
pub use self::folder::Folder;
pub use self::mode::Mode;
pub use self::reaction::{Reaction, return_of};
pub use self::recording::Author;
pub use self::store::Store;
pub use crate::change::unreviewed::Certainty;
