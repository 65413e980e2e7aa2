//! Where text lives: roots and their guard, open buffers, the disk, and the undo history.

pub mod baseline;
pub mod buffer;
pub mod buffers;
pub mod disk;
mod fault;
pub mod format;
pub mod git;
pub mod globs;
pub mod guard;
pub mod history;
mod io_error;
pub mod kept;
pub mod large;
pub mod modes;
pub mod outside_write;
mod overwritten;
pub mod private;
pub mod proposal_folder;
pub mod recent;
mod record;
mod recovery;
mod rules;
mod secrets;
mod spelling;
mod staging;
pub mod stamp;
pub mod stand_ins;
mod store;
pub mod substitution;
pub mod transaction;
pub mod tree;
pub mod unreviewed;
pub mod version;
pub mod walk;
pub mod write;

pub use self::io_error::io_failure;
