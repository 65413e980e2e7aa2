//! Finds the running editor that holds a file, and talks to its server over a local socket.

mod card;
mod closing;
mod connection;
mod dispatcher;
mod listener;
mod parting;
mod route;
mod socket;
pub mod wire;

pub use self::card::Card;
pub use self::connection::Connection;
pub use self::dispatcher::{Dispatcher, Reviewer};
pub use self::listener::Listener;
pub use self::route::{Route, open_files, route};
