//! A proposal, the forms in which a person sees it, and what they made of it. No I/O.

pub mod copy;
mod diff_comments;
pub mod diff_rows;
pub mod dropped;
pub mod editable_diff;
mod editable_hunk;
mod excerpt;
mod feedback;
pub mod offer;
pub mod outline;
pub mod panel;
mod proposal;
pub mod summary;

pub use feedback::{Comment, Feedback};
pub use proposal::{Problem, Proposal, Rest, Taken, Verdict};
