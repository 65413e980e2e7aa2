//! Folders and files that only their user can open.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The name of redline's folder, in a home folder and in a workspace alike.
pub const FOLDER: &str = ".redline";

/// `~/.redline/NAME`. Agents hand their MCP servers few variables, so nothing but the home folder counts.
pub fn in_home(name: &str) -> io::Result<PathBuf> {
    let home = std::env::home_dir().filter(|home| home.is_absolute());
    Ok(home.ok_or_else(|| io::Error::new(ErrorKind::NotFound, "HOME is not set"))?.join(FOLDER).join(name))
}

/// The place to use where the home folder will not do.
pub fn in_temp(name: &str) -> PathBuf {
    #[cfg(unix)]
    return PathBuf::from(format!("/tmp/redline-{}-{name}", rustix::process::geteuid().as_raw()));
    #[cfg(not(unix))]
    std::env::temp_dir().join(format!("redline-{name}"))
}

/// Makes `path` a folder of mode 700, and refuses a link or another user's folder.
pub fn make_folder(path: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(path).or_else(|_| {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(path)?;
        fs::symlink_metadata(path)
    })?;
    if !is_own_folder(&metadata) {
        return Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "it is a link, a file or another user's folder",
        ));
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if metadata.permissions().mode() & 0o077 != 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
        }
    }
    Ok(())
}

fn is_own_folder(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(metadata) != rustix::process::geteuid().as_raw() {
        return false;
    }
    metadata.is_dir()
}

/// The entries of `folder`, unless it is missing or not the user's own.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    if !fs::symlink_metadata(folder).is_ok_and(|metadata| is_own_folder(&metadata)) {
        return Vec::new();
    }
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Read and write, mode 600 where it creates, and never through a link.
pub fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true);
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(rustix::fs::OFlags::NOFOLLOW.bits() as i32);
    }
    options
}

pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    io::Write::write_all(&mut options().create(true).truncate(true).open(path)?, bytes.as_ref())
}

pub const TOKEN_LEN: usize = 6;

/// A short name that no other process is likely to pick. It never reads as a number.
pub fn token() -> String {
    const LETTERS: &[u8] = b"bcdfghjkmnpqrstvwxz23456789";
    (0..TOKEN_LEN)
        .map(|index| char::from(LETTERS[fastrand::usize(..if index == 0 { 19 } else { LETTERS.len() })]))
        .collect()
}
