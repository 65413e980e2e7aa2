//! Gives a staged file all that its target has beside its bytes: owner, mode and attributes.
//!
//! `take` returns whether the staged file can then be renamed over the target with nothing lost. If it cannot,
//! the target is written in place.

pub use platform::*;

#[cfg(unix)]
mod platform {
    use std::fs::{File, Metadata, Permissions};
    use std::io::{self, ErrorKind};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    use std::path::Path;

    use crate::workspace::io_error::is_unsupported;

    pub fn take(file: &File, target: &Path, metadata: &Metadata) -> io::Result<bool> {
        let own = file.metadata()?;
        let same_owner = (own.uid(), own.gid()) == (metadata.uid(), metadata.gid());
        if metadata.nlink() > 1
            || is_mount_point(target)
            || (!same_owner && fchown(file, Some(metadata.uid()), Some(metadata.gid())).is_err())
        {
            return Ok(false);
        }
        Ok(copy_attributes(file, target) && set_mode(file, metadata.mode() & 0o7777)?)
    }

    /// Returns whether `file` has `mode` now. A disk with no modes, such as FAT or an SMB share, refuses the call.
    pub fn set_mode(file: &File, mode: u32) -> io::Result<bool> {
        match file.set_permissions(Permissions::from_mode(mode)) {
            Err(error) if is_unsupported(&error) || error.kind() == ErrorKind::PermissionDenied => {
                Ok(file.metadata()?.mode() & 0o7777 == mode)
            }
            set => set.map(|()| true),
        }
    }

    /// Returns whether the access list is among those copied. Not every attribute may be set, nor has every disk any.
    fn copy_attributes(file: &File, target: &Path) -> bool {
        const ACCESS_LIST: &str = "system.posix_acl_access";
        let mut has_access_list = false;
        for name in xattr::list(target).into_iter().flatten() {
            let value = xattr::get(target, &name).ok().flatten();
            let is_copied = value.is_some_and(|value| xattr::FileExt::set_xattr(file, &name, &value).is_ok());
            has_access_list |= name == ACCESS_LIST;
            if name == ACCESS_LIST && !is_copied {
                return false;
            }
        }
        // The new file has inherited its folder's default list, if that has one. Asking costs less than removing.
        if !has_access_list && !matches!(xattr::FileExt::get_xattr(file, ACCESS_LIST), Ok(None)) {
            let _ = xattr::FileExt::remove_xattr(file, ACCESS_LIST);
        }
        true
    }

    /// A container is often given a single file this way. Linux tells from version 5.8 on.
    #[cfg(target_os = "linux")]
    fn is_mount_point(path: &Path) -> bool {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty())
            .is_ok_and(|file| file.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
    }

    #[cfg(not(target_os = "linux"))]
    fn is_mount_point(_: &Path) -> bool {
        false
    }
}

#[cfg(windows)]
mod platform {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::windows::fs::MetadataExt;
    use std::path::Path;

    use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
    use windows_sys::Win32::Storage::FileSystem::{
        FILE_ATTRIBUTE_COMPRESSED, FILE_ATTRIBUTE_ENCRYPTED, FILE_ATTRIBUTE_HIDDEN,
        FILE_ATTRIBUTE_NOT_CONTENT_INDEXED, FILE_ATTRIBUTE_SYSTEM, FindClose, FindFirstStreamW,
        FindNextStreamW, FindStreamInfoStandard, WIN32_FIND_STREAM_DATA,
    };

    use crate::workspace::real_path;
    use crate::workspace::stamp::Stamp;

    const KEPT_ATTRIBUTES: u32 = FILE_ATTRIBUTE_HIDDEN
        | FILE_ATTRIBUTE_SYSTEM
        | FILE_ATTRIBUTE_COMPRESSED
        | FILE_ATTRIBUTE_ENCRYPTED
        | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED;

    pub fn take(file: &File, target: &Path, metadata: &Metadata) -> io::Result<bool> {
        let lost_attributes =
            metadata.file_attributes() & KEPT_ATTRIBUTES & !file.metadata()?.file_attributes();
        let has_links = Stamp::of(target).is_some_and(|stamp| stamp.shared_id().is_some());
        Ok(lost_attributes == 0 && !has_links && !has_named_stream(target))
    }

    /// A download has one, which says where it came from.
    fn has_named_stream(path: &Path) -> bool {
        let Ok(path) = real_path::for_windows(path) else { return false };
        let mut stream = WIN32_FIND_STREAM_DATA::default();
        let stream = (&raw mut stream).cast();
        // SAFETY: the path ends in a zero, `stream` is of the type that this level fills, and the search is closed once.
        unsafe {
            // The first stream holds the file's own bytes.
            let search = FindFirstStreamW(path.as_ptr(), FindStreamInfoStandard, stream, 0);
            if search == INVALID_HANDLE_VALUE {
                return false;
            }
            let has_second = FindNextStreamW(search, stream) != 0;
            FindClose(search);
            has_second
        }
    }
}
