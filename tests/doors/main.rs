//! Drives the real binary through each door.

mod support;

mod cases;
