//! `redline lsp`: the editor's frontend. Only this folder knows the protocol and the editors' ways.

mod actions;
mod announce;
mod commands;
mod editor;
pub mod framing;
mod peer;
mod profile;
mod rewrites;
mod server;
mod sync;
mod transport;
mod uri;
mod views;
mod workspace_edit;

pub use transport::serve;
