//! Drives the real binary through each frontend.

mod support;

mod actions;
mod agents;
mod browsing;
mod capabilities;
mod cases;
mod command_line;
mod conversion;
mod disk;
mod documents;
mod file_review;
mod finding_editors;
mod hook_modes;
mod hooks;
mod keys;
mod limited_disks;
mod limits;
mod load;
mod mcp;
mod moving_targets;
mod other_reviews;
mod panel;
mod panel_text;
mod patch_cases;
mod patch_reviews;
mod patch_with_git;
mod patches;
mod properties;
mod reports;
mod saving;
mod secrets;
mod together;
mod true_text;
mod typed_commands;
mod undo;
mod unreviewed;
#[cfg(unix)]
mod unreviewed_files;
mod unreviewed_races;
mod verdicts;
mod windows;
