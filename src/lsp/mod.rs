//! `redline lsp`: the editor's frontend. Only this folder knows the protocol and the editors' ways.

mod actions;
mod announcer;
mod change_actions;
mod change_commands;
mod change_marks;
mod client;
mod command_names;
mod commands;
mod comment_files;
mod disk_watch;
mod editor;
pub mod framing;
mod keys;
mod marks;
mod moved;
mod orphans;
mod process;
mod profile;
mod progress;
mod protocol;
mod rewrites;
mod roots;
mod saves;
mod server;
mod service;
mod sync;
mod transport;
mod undo_action;
mod uri;
mod views;
mod window;
mod workspace_edit;

pub use transport::serve;
pub use views::open_in_zed;
