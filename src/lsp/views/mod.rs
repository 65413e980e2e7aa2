//! Shows a proposal in the editor's best view, and takes the verdict from there.

mod adjustments;
mod chooser;
mod file;
mod following;
mod navigation;
mod next;
mod plugin;
mod proposal_file;
mod proposal_files;
mod tab_keys;
mod verdict;
mod zed;
mod zed_program;

pub use self::chooser::{Cause, Views};
pub use self::following::{REPEAT_DELAY, TOO_SOON};
pub use self::proposal_file::{Form, ProposalFile};
pub use self::verdict::Choice;
pub use self::zed::{as_code, open_at as open_in_zed};
