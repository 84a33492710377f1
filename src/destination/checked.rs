//! A directory that has passed the checks for being a target.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::lookalike;
use crate::system::error::Code;
use crate::system::paths;
use crate::system::text::show;

/// The longest name that common file systems take.
const MAX_NAME_LENGTH: usize = 255;
/// Linux takes no longer path, and other systems start no program in one.
const MAX_PATH_BYTES: usize = 4095;

/// A directory that a session can work in, named as pi would name it there. It exists, or can be made.
#[derive(Clone, Debug)]
pub struct Target {
    pub dir: PathBuf,
    /// What must be made first, outermost first.
    pub missing: Vec<PathBuf>,
}

impl Target {
    /// `path` is absolute.
    pub fn check(path: &Path) -> Result<Self> {
        ensure_not_too_long(path)?;
        if let Some(link) = paths::missing_ancestors(path).iter().find(|dir| dir.is_symlink()) {
            bail!(Code::NotFound.because(format!("{} is a symbolic link that leads nowhere", show(link))));
        }
        let dir = paths::as_cwd(path)?;
        let missing = creatable(&dir)?;
        if missing.is_empty() {
            // A directory that cannot be entered would fail only after the move, in pi.
            std::fs::metadata(dir.join("."))
                .map_err(|cause| Code::Io.because(format!("cannot enter {}: {cause}", show(&dir))))?;
        }
        Ok(Self { dir, missing })
    }

    pub fn existing(path: &Path) -> Result<Self> {
        let target = Self::check(path)?;
        if !target.missing.is_empty() {
            bail!(Code::NotFound.because(format!("{} does not exist", show(&target.dir))));
        }
        Ok(target)
    }

    /// [`Self::check`] for a name that somebody typed. A control character counts as a mistake in pasting, and a name
    /// that looks the same as an existing one means that one.
    pub fn typed(path: &Path) -> Result<Self> {
        ensure_not_too_long(path)?;
        let target = Self::check(&lookalike::resolve_lookalikes(path))?;
        let names = target.missing.iter().filter_map(|dir| dir.file_name()?.to_str());
        if names.flat_map(str::chars).any(char::is_control) {
            bail!(
                Code::InvalidInput.because(format!("{} does not exist, and has a control character in it", show(path)))
            );
        }
        Ok(target)
    }

    /// Whether `dir` is one of the directories that must be made.
    pub fn would_make(&self, dir: &Path) -> bool {
        // Only one of them is as deep, and comparing each would take long in a long path.
        let Ok(dir) = paths::as_cwd(dir) else { return false };
        let depth = |dir: &Path| dir.components().count();
        let levels_up = depth(&self.dir).checked_sub(depth(&dir));
        levels_up.and_then(|levels| self.missing.iter().rev().nth(levels)).is_some_and(|own| paths::same_dir(own, &dir))
    }
}

fn ensure_not_too_long(path: &Path) -> Result<()> {
    let length = path.as_os_str().len();
    if length > MAX_PATH_BYTES {
        let cause = format!("the path {}… is too long ({length}; the limit is {MAX_PATH_BYTES})", start_of(path));
        bail!(Code::NameTooLong.because(cause));
    }
    Ok(())
}

fn start_of(name: impl AsRef<std::ffi::OsStr>) -> String {
    show(name).chars().take(40).collect()
}

/// The directories to make for `dir` to exist, or the reason why that cannot work.
pub fn creatable(dir: &Path) -> Result<Vec<PathBuf>> {
    let missing = paths::missing_ancestors(dir);
    let existing = missing.first().map_or(dir, |first| paths::folder_of(first));
    if !existing.is_dir() {
        bail!(Code::NotADirectory.because(format!("{} is not a directory", show(existing))));
    }
    for name in missing.iter().filter_map(|dir| dir.file_name()) {
        let length = if cfg!(target_os = "linux") { name.len() } else { name.to_string_lossy().encode_utf16().count() };
        if length > MAX_NAME_LENGTH {
            let start = start_of(name);
            let cause = format!("the folder name {start}… is too long ({length}; the limit is {MAX_NAME_LENGTH})");
            bail!(Code::NameTooLong.because(cause));
        }
    }
    Ok(missing)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::error::Failure;

    #[test]
    fn a_deep_path_is_resolved_on_a_small_stack() {
        let temp = tempfile::tempdir().unwrap();
        let deep = (0..1000).fold(paths::real(temp.path()).unwrap(), |dir, _| dir.join("ab"));
        let resolve = move || assert_eq!(paths::as_trust_key(&Target::typed(&deep).unwrap().dir).unwrap(), deep);
        std::thread::Builder::new().stack_size(128 * 1024).spawn(resolve).unwrap().join().unwrap();
    }

    #[test]
    fn long_paths() {
        let temp = tempfile::tempdir().unwrap();
        let path = |components: usize| (0..components).fold(temp.path().to_owned(), |dir, _| dir.join("ab"));
        let target = Target::typed(&path(1000)).unwrap();
        assert_eq!(
            [0, 1, 500, 1000, 1001].map(|depth| target.would_make(&path(depth))),
            [false, true, true, true, false]
        );
        assert!(!target.would_make(&temp.path().join("other")));
        let endless = temp.path().join("ab/".repeat(100_000));
        for result in [Target::typed(&endless), Target::check(&endless)] {
            assert_eq!(Failure::of(&result.unwrap_err()).code, Code::NameTooLong);
        }
    }
}
