//! Files' permissions. Windows has none of this kind.

use std::path::Path;

use super::write;

pub fn of(path: &Path) -> Option<u32> {
    write::mode(&path.metadata().ok()?)
}

#[cfg(unix)]
pub fn set(path: &Path, mode: u32) -> std::io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub fn set(_: &Path, _: u32) -> std::io::Result<()> {
    Ok(())
}

/// What the umask leaves to a new program. Reading the umask would change it for every thread.
#[cfg(unix)]
pub fn new_executable() -> Option<u32> {
    let all = std::os::unix::fs::PermissionsExt::from_mode(0o777);
    tempfile::Builder::new()
        .permissions(all)
        .tempfile()
        .ok()
        .and_then(|probe| of(probe.path()))
        .or(Some(0o700))
}

#[cfg(not(unix))]
pub fn new_executable() -> Option<u32> {
    None
}
