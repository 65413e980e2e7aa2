//! A proposal, the forms in which a person sees it, and what they made of it. No I/O.

pub mod account;
pub mod copy;
pub mod form;
pub mod offer;
mod proposal;
pub mod sheet;
mod sheet_hunk;

pub use proposal::{Change, Problem, Proposal, Taken, Verdict};
