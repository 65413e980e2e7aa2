//! The text of the replace panel: four fields, and below them a list of matches that a person edits.
//!
//! ```text
//! search: count
//! replace: total
//! options: whole-word
//! files: src
//! # 2 matches in 1 file.  [3]
//!
//! @@ src/app.ts @@
//! -12: let count = 0;
//! +12: let total = 0;
//! ```
//!
//! Each row carries its line number, so that deleting any rows never gives another match their text.

mod choices;
mod fields;
mod listing;
mod reading;

pub use self::choices::Choices;
pub use self::fields::{Field, Fields, Head, OPTIONS};
pub use self::listing::{FoundFile, Listing, Progress, list_number};
pub use self::reading::Reading;
