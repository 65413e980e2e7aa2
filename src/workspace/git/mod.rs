//! What git did to a project's files, read from its reflog and objects. Nothing here writes to a repository.

mod cause;
mod history;
mod moves;
pub(super) mod objects;
mod position;
mod reflog;
pub(super) mod repository;
mod span;
pub(super) mod staged;
pub(super) mod state;

pub use self::cause::Cause;
pub use self::moves::{Moves, PutAway};
pub use self::position::Position;
