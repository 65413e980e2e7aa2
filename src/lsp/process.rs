//! This server as a child of its editor.

/// Ctrl-Z stops the editor's whole process group. Outside it, this server can still tell callers what is unsaved.
/// It ends with its input all the same.
pub fn leave_editors_group() {
    #[cfg(unix)]
    let _ = rustix::process::setpgid(None, None);
}

#[cfg(target_os = "linux")]
pub fn is_parent_stopped() -> bool {
    let status =
        std::fs::read(format!("/proc/{}/stat", std::os::unix::process::parent_id())).unwrap_or_default();
    // The state follows the program's name, which may hold any character.
    status.rsplit(|byte| *byte == b')').next().is_some_and(|rest| rest.starts_with(b" T"))
}

#[cfg(target_os = "macos")]
pub fn is_parent_stopped() -> bool {
    let (parent, size) = (std::os::unix::process::parent_id() as _, size_of::<libc::proc_bsdinfo>() as _);
    // SAFETY: the structure is plain numbers, and the call writes at most `size` bytes of it.
    unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        libc::proc_pidinfo(parent, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size) == size
            && info.pbi_status == libc::SSTOP
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn is_parent_stopped() -> bool {
    false
}
