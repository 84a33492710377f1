//! Whether a directory exists, is gone, or cannot be checked. Every command decides that here.

use std::io::ErrorKind;
use std::path::Path;

use super::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    There,
    /// It does not exist, is a file, or is a path of another operating system.
    Gone,
    /// We may not look, the disk gives no answer, or the path is relative to nothing that we know.
    CannotTell,
}

impl Presence {
    pub fn of(dir: impl AsRef<Path>) -> Self {
        let dir = dir.as_ref();
        if !dir.is_absolute() {
            let text = dir.to_string_lossy();
            return if paths::is_windows(&text) || text.starts_with('/') { Self::Gone } else { Self::CannotTell };
        }
        match dir.metadata() {
            Ok(metadata) if metadata.is_dir() => Self::There,
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Self::CannotTell,
            _ => Self::Gone,
        }
    }
}

pub fn is_there(dir: impl AsRef<Path>) -> bool {
    Presence::of(dir) == Presence::There
}

pub fn is_gone(dir: impl AsRef<Path>) -> bool {
    Presence::of(dir) == Presence::Gone
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_directory_that_cannot_be_looked_at_is_neither_there_nor_gone() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| temp.path().join(name);
        std::fs::write(path("file"), "").unwrap();
        std::os::unix::fs::symlink("loop", path("loop")).unwrap();
        assert_eq!(Presence::of(path("")), Presence::There);
        for gone in [path("missing"), path("file"), path("file/below"), r"C:\code".into()] {
            assert_eq!(Presence::of(&gone), Presence::Gone, "{gone:?}");
        }
        assert_eq!([path("loop/below"), "relative".into()].map(Presence::of), [Presence::CannotTell; 2]);
    }
}
