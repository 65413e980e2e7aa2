//! What each actor does to the world.

mod adjusting;
pub mod agent;
mod batches;
mod call;
mod deciding;
pub mod editor;
mod outcomes;
pub mod person;
pub mod proposals;
mod requests;
pub mod reviewer;
mod shell;
pub mod undo;
