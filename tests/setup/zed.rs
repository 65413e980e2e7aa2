//! Zed.
