//! A proposal, the forms in which a person sees it, and what they made of it. No I/O.

pub mod copy;
pub mod dropped;
pub mod editable_diff;
mod editable_hunk;
pub mod form;
pub mod offer;
mod proposal;
pub mod summary;

pub use proposal::{Problem, Proposal, Taken, Verdict};
