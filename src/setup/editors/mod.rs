//! The editors. What each needs from `editors/` is built into the binary.

mod bundled;
mod helix;
mod neovim;
mod vscode;
mod zed;

pub use helix::Helix;
pub use neovim::Neovim;
pub use vscode::VsCode;
pub use zed::Zed;
