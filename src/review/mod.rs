//! A proposal, the forms in which a person sees it, and what they made of it. No I/O.

pub mod copy;
mod diff_comments;
pub mod dropped;
pub mod editable_diff;
mod editable_hunk;
mod feedback;
pub mod form;
pub mod offer;
mod proposal;
pub mod summary;

pub use feedback::{Comment, Feedback};
pub use proposal::{Problem, Proposal, Rest, Taken, Verdict};
