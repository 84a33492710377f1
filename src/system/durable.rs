//! Syncing an open file or folder, as thoroughly as its file system allows.

use std::io;

#[cfg(target_os = "macos")]
pub use self::macos::{send_to_drive, sync};

#[cfg(not(target_os = "macos"))]
pub fn sync(file: &fs_err::File) -> io::Result<()> {
    file.sync_all()
}

/// Only on macOS is this less than a [`sync`].
#[cfg(not(target_os = "macos"))]
pub use self::sync as send_to_drive;

#[cfg(target_os = "macos")]
mod macos {
    use std::io::{self, ErrorKind};

    use crate::system::text::show;
    use crate::system::unsupported::is_unsupported;

    /// `sync_all` is `F_FULLFSYNC`. It empties the whole drive's cache, which is slow, and saves all that was sent there.
    pub fn sync(file: &fs_err::File) -> io::Result<()> {
        super::full_or_plain(file.file().sync_all().map_err(|error| sync_error(file, &error)), || send_to_drive(file))
    }

    /// A plain `fsync`. The data may then wait in the drive's cache until the next [`sync`] on that drive.
    pub fn send_to_drive(file: &fs_err::File) -> io::Result<()> {
        rustix::fs::fsync(file.file()).map_err(|error| sync_error(file, &error.into()))
    }

    fn sync_error(file: &fs_err::File, error: &io::Error) -> io::Error {
        let kind = if is_unsupported(error) { ErrorKind::Unsupported } else { error.kind() };
        io::Error::new(kind, format!("cannot sync {}: {error}", show(file.path())))
    }
}

/// SMB and some other file systems have no full sync. One that is offered and fails stays a failure.
#[cfg(any(target_os = "macos", all(test, unix)))]
fn full_or_plain(full: io::Result<()>, plain: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    match full {
        Err(error) if super::unsupported::is_unsupported(&error) => plain(),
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
            assert!(crate::system::unsupported::is_unsupported(&neither.unwrap_err()));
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
