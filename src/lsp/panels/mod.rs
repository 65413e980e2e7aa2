//! The state of each replace panel: its file, its lists and its search. `panel/` has what acts on them.

mod document;
mod query;
mod run;

pub use self::document::{Owed, Panel, Panels, Parsed, Sent, State};
pub use self::query::Scope;
pub use self::run::{Ending, Run};
