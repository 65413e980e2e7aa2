//! What each actor does to the world.

mod adjusting;
pub mod agent;
mod call;
mod deciding;
pub mod editor;
mod outcomes;
mod person;
pub mod proposals;
mod requests;
mod reviewer;
mod shell;
pub mod undo;
