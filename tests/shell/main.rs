//! What a shell command changed, and what of that git did, against the real git.
#![cfg(unix)]

mod moves;
mod project;
mod random;
mod tree;
