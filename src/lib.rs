//! Reviewed edits in any editor. `docs/architecture.md` maps these modules.

pub mod control;
pub mod failure;
pub mod limits;
pub mod setup;
pub mod text;
pub mod tools;
pub mod workspace;
pub mod review;
pub mod session;
