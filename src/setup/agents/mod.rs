//! Coding agents, which start `redline mcp` in the project folder from their user-level config.

mod claude;
mod codex;
mod gemini;
mod opencode;
mod server;

pub use claude::Claude;
pub use codex::Codex;
pub use gemini::Gemini;
pub use opencode::Opencode;
