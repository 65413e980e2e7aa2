//! Tells a plugin of open files that have been moved, so that their buffers follow.
//!
//! `RenameFile` would not do: editors act on the disk for it, and may overwrite a file or save unsaved text.

use std::path::Path;

use super::client::Client;
use super::profile::View;
use super::protocol::{MovedNotification, MovedParams};
use super::uri;
use crate::workspace::buffer::Buffer;

/// Call it once the disk has the move.
pub fn announce(client: &Client, buffer: &Buffer, to: &Path) {
    if client.profile.view == View::Diff && !buffer.path.exists() && to.exists() {
        let params = MovedParams { uri: (*buffer.uri).into(), new_uri: uri::from_path(to).into() };
        client.notify::<MovedNotification>(params);
    }
}
