//! Syncing an open file or folder, as thoroughly as its file system allows.

use std::io;

#[cfg(not(target_os = "macos"))]
pub fn sync(file: &fs_err::File) -> io::Result<()> {
    file.sync_all()
}

/// Here `sync_all` is `F_FULLFSYNC`, which SMB and some other file systems do not have.
#[cfg(target_os = "macos")]
pub fn sync(file: &fs_err::File) -> io::Result<()> {
    full_or_plain(file.file().sync_all(), || Ok(rustix::fs::fsync(file.file())?)).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot sync {}: {error}", crate::system::text::show(file.path())))
    })
}

/// Only a full sync that is not offered gives way to a plain one. One that failed stays a failure.
#[cfg(any(target_os = "macos", all(test, unix)))]
fn full_or_plain(full: io::Result<()>, plain: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    use super::unsupported::is_unsupported;
    match full {
        Err(error) if is_unsupported(&error) => plain().map_err(|error| {
            if is_unsupported(&error) { io::Error::new(io::ErrorKind::Unsupported, error) } else { error }
        }),
        result => result,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn failure(code: i32) -> io::Result<()> {
        Err(io::Error::from_raw_os_error(code))
    }

    #[test]
    fn a_full_sync_that_is_not_offered_gives_way_to_a_plain_one() {
        for code in [libc::ENOTSUP, libc::ENOTTY] {
            assert!(full_or_plain(failure(code), || Ok(())).is_ok());
            let failed = full_or_plain(failure(code), || failure(libc::EIO));
            assert_eq!(failed.unwrap_err().raw_os_error(), Some(libc::EIO));
            let neither = full_or_plain(failure(code), || failure(code));
            assert_eq!(neither.unwrap_err().kind(), io::ErrorKind::Unsupported);
        }
    }

    #[test]
    fn any_other_answer_of_the_full_sync_stands() {
        assert!(full_or_plain(Ok(()), || failure(libc::EIO)).is_ok());
        for code in [libc::EIO, libc::ENOSPC] {
            assert_eq!(full_or_plain(failure(code), || Ok(())).unwrap_err().raw_os_error(), Some(code));
        }
    }
}
