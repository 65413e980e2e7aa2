//! Turns a report into words, once for a person and once for a model, and into the public outcome.

mod ending;
mod mistakes;
pub mod model;
mod outcome;
pub mod person;
pub mod unreviewed;
mod vocabulary;

pub use self::ending::{Status, failure, status};
pub use self::mistakes::{Mistakes, count_mistake};
pub use self::model::quotes_adjustments_whole;
pub use self::outcome::{Outcome, Reader};
pub use self::vocabulary::Vocabulary;
