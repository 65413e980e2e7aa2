//! Review afterwards: showing, keeping and reverting what agents have changed, on the path of any other edit.

pub(super) mod deciding;
mod orders;
mod reverting;
pub(super) mod shown;
pub(super) mod tracking;

pub use self::orders::{Order, Place, Progress, Verb};
pub use self::shown::{Selection, Unreviewed, in_buffer, open_store};
