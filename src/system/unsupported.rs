//! Recognizing the error by which a file system says that it lacks an operation.

use std::io::{self, ErrorKind};

/// Rust knows Linux's answer. macOS has another number for `ENOTSUP`, which is what its SMB and exFAT volumes say.
pub fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    if matches!(error.raw_os_error(), Some(libc::ENOTSUP | libc::ENOTTY)) {
        return true;
    }
    error.kind() == ErrorKind::Unsupported
}
