//! Finds the running editor that holds a file, and talks to its server over a local socket.

mod closing;
mod connection;
mod dispatcher;
mod editor_info;
mod keys;
mod listener;
mod other_editors;
mod registration;
mod route;
mod socket;
mod unsaved_text;
pub mod wire;

pub use self::closing::{KeyPress, Script, Stop, is_safe_to_reload};
pub use self::connection::Connection;
pub use self::dispatcher::{Dispatcher, Reviewer};
pub use self::editor_info::EditorInfo;
pub use self::keys::Pressed;
pub use self::listener::{Listener, Window};
pub use self::other_editors::RunningEditors;
pub use self::route::route;
