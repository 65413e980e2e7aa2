//! Reviewed edits in any editor. `docs/architecture.md` maps these modules.
//!
//! The library is no API. A module is public only where the binary or the tests need it, as the compiler reports no
//! dead code among public items.

pub mod change;
pub mod cli;
pub mod control;
pub mod failure;
mod hook;
pub mod limits;
pub mod link;
mod log;
mod lsp;
mod mcp;
pub mod present;
pub mod review;
pub mod session;
mod setup;
mod tasks;
pub mod text;
pub mod tools;
pub mod workspace;
