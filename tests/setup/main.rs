//! `redline setup`, through the real binary and a temporary home folder.
#![cfg(unix)]

mod agents;
mod everything;
mod helix;
mod home;
mod hooks;
mod neovim;
mod upgrade;
mod vscode;
mod zed;
