//! Retries for Windows, which refuses to rename or delete a file while it is being read, and to read one while it is
//! being replaced.

use std::io::{self, ErrorKind};
use std::time::Duration;

const PAUSES_MS: [u64; 10] = [1, 1, 2, 4, 8, 15, 30, 60, 120, 240];
const ERROR_SHARING_VIOLATION: i32 = 32;

/// Tries `act` again for up to half a second while its file may be busy. Other systems try once.
pub fn retry<T>(mut act: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for pause in PAUSES_MS {
        match act() {
            Err(error) if cfg!(windows) && may_be_busy(&error) => std::thread::sleep(Duration::from_millis(pause)),
            result => return result,
        }
    }
    act()
}

/// Whether `error` may mean only that the file is open somewhere.
pub fn may_be_busy(error: &io::Error) -> bool {
    // An error that has been given its file's name keeps its kind, but not its number.
    let is_shared = || error.kind() == io::Error::from_raw_os_error(ERROR_SHARING_VIOLATION).kind();
    error.kind() == ErrorKind::PermissionDenied || (cfg!(windows) && is_shared())
}
