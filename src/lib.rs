//! Reviewed edits in any editor. `docs/architecture.md` maps these modules.

pub mod change;
pub mod cli;
pub mod control;
pub mod failure;
pub mod hook;
pub mod limits;
pub mod link;
pub mod log;
pub mod lsp;
pub mod mcp;
pub mod present;
pub mod review;
pub mod session;
pub mod setup;
pub mod tasks;
pub mod text;
pub mod tools;
pub mod workspace;
