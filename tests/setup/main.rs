//! `redline setup`, through the real binary and a temporary home folder.
#![cfg(unix)]

mod agents;
mod helix;
mod home;
mod neovim;
mod vscode;
mod zed;
