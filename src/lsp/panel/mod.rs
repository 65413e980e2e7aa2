//! The replace panel: a file under `.redline/` whose list of matches follows the fields at its top.

mod accepting;
pub mod actions;
mod commands;
mod following;
mod opening;

pub use self::commands::{Answer, execute, press, serve_keys};
pub use self::opening::mark_if_ended;
