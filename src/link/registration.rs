//! The files by which callers find this server.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use super::editor_info::{self, EditorInfo};
use super::socket::Socket;
use super::wire;
use crate::workspace::{guard, lock, private};

pub struct Registration {
    pub info: EditorInfo,
    lock: Option<File>,
    marker: Option<File>,
    is_retracted: bool,
}

impl Registration {
    pub fn new(token: &str, editor: &str) -> Self {
        let info = EditorInfo {
            protocol: wire::PROTOCOL,
            version: env!("CARGO_PKG_VERSION").into(),
            token: token.into(),
            editor: editor.into(),
            pid: std::process::id(),
            roots: Vec::new(),
            address: PathBuf::new(),
            hides_files: false,
        };
        Self { info, lock: None, marker: None, is_retracted: false }
    }

    pub fn set_roots(&mut self, roots: &[PathBuf]) {
        let resolved = roots.iter().filter_map(|root| guard::resolve(root).ok());
        self.info.roots = resolved.filter(|root| root.to_str().is_some()).collect();
    }

    /// Whether someone has deleted one of the files. Without a home folder there is nowhere to put them back.
    pub fn is_damaged(&self) -> bool {
        let is_whole = self.info.is_running() && (cfg!(windows) || self.info.address.exists());
        !self.is_retracted && !is_whole && std::env::home_dir().is_some_and(|home| home.exists())
    }

    /// Writes all the files anew, and returns the socket to accept on.
    pub fn register(&mut self) -> io::Result<Socket> {
        let (folder, token) = (editor_info::folder()?, &self.info.token);
        private::make_folder(&folder)?;
        self.lock = None;
        self.lock = Some(lock::hold(&folder.join(format!("{token}.lock")))?);
        let _ = fs::remove_file(&self.info.address);
        let socket;
        (socket, self.info.address) = Socket::listen(&folder, token)?;
        self.info.publish()?;
        self.marker = None;
        self.marker = hold_marker(editor_info::marker_path(token)).ok();
        Ok(socket)
    }

    pub fn retract(&mut self) {
        (self.is_retracted, self.marker) = (true, None);
        self.info.retract();
    }
}

fn hold_marker(path: PathBuf) -> io::Result<File> {
    let folder = path.parent().unwrap_or(&path);
    private::make_folder(folder)?;
    let left_by_crashes = private::entries(folder).into_iter().filter(|marker| !lock::is_held(marker));
    left_by_crashes.for_each(|marker| drop(fs::remove_file(marker)));
    lock::hold(&path)
}
