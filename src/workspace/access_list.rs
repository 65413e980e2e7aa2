//! Copies a file's access list on macOS and Windows. On Linux the list is an attribute, which `identity` copies.

use std::path::Path;

/// Gives `staging` the list of `target`, and returns whether the two are alike now.
#[cfg(any(target_os = "macos", windows))]
pub fn copy(target: &Path, staging: &Path) -> bool {
    // On a disk with no such lists, neither can be read.
    let wanted = platform::read(target);
    let is_alike = || platform::read(staging) == wanted;
    is_alike() || (wanted.as_ref().is_some_and(|list| platform::write(staging, list)) && is_alike())
}

#[cfg(not(any(target_os = "macos", windows)))]
pub fn copy(_: &Path, _: &Path) -> bool {
    true
}

#[cfg(target_os = "macos")]
mod platform {
    use exacl::{AclEntry, Perm};

    use super::Path;

    pub fn read(path: &Path) -> Option<Vec<AclEntry>> {
        exacl::getfacl(path, None).ok()
    }

    pub fn write(path: &Path, list: &[AclEntry]) -> bool {
        // A staged file that denies deletion could be neither renamed nor removed.
        let allowed = |entry: &AclEntry| {
            let perms = if entry.allow { entry.perms } else { entry.perms - Perm::DELETE };
            (!perms.is_empty()).then(|| AclEntry { perms, ..entry.clone() })
        };
        exacl::setfacl(&[path], &Vec::from_iter(list.iter().filter_map(allowed)), None).is_ok()
    }
}

#[cfg(windows)]
mod platform {
    use std::ptr::null_mut;

    use windows_sys::Win32::Security::{
        DACL_SECURITY_INFORMATION, GetFileSecurityW, OWNER_SECURITY_INFORMATION, SetFileSecurityW,
    };

    use super::Path;
    use crate::workspace::real_path::for_windows;

    /// The security descriptor with the owner and the list. It is kept in words, as Windows needs it aligned.
    pub fn read(path: &Path) -> Option<Vec<u32>> {
        let (path, parts) = (for_windows(path).ok()?, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION);
        let mut bytes = 0;
        // SAFETY: the path ends in a zero. With no room given, the call only says how much it needs.
        unsafe { GetFileSecurityW(path.as_ptr(), parts, null_mut(), 0, &mut bytes) };
        let mut descriptor = vec![0_u32; bytes.div_ceil(4) as usize];
        // SAFETY: the descriptor has room for that many bytes.
        let is_read = unsafe {
            GetFileSecurityW(path.as_ptr(), parts, descriptor.as_mut_ptr().cast(), bytes, &mut bytes)
        };
        (is_read != 0).then_some(descriptor)
    }

    /// The owner stays, as only an administrator may give a file away.
    pub fn write(path: &Path, descriptor: &[u32]) -> bool {
        let descriptor = descriptor.as_ptr().cast_mut().cast();
        // SAFETY: the path ends in a zero, and the descriptor is one that Windows gave. It is only read.
        for_windows(path).is_ok_and(
            |path| unsafe { SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, descriptor) } != 0,
        )
    }
}
