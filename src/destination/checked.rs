//! A directory that has passed the checks for being a target.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::lookalike;
use crate::product::system::error::Code;
use crate::product::system::paths;
use crate::product::system::text::show;

/// The longest name that common file systems take.
const MAX_NAME_LENGTH: usize = 255;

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
        if let Some(link) = paths::missing(path).iter().find(|dir| dir.is_symlink()) {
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

    /// [`Self::check`] for a name that somebody typed, where a control character is a slip in pasting,
    /// and a name that looks the same as an existing one means that one.
    pub fn typed(path: &Path) -> Result<Self> {
        let target = Self::check(&lookalike::existing_twin(path))?;
        let names = target.missing.iter().filter_map(|dir| dir.file_name()?.to_str());
        if names.flat_map(str::chars).any(char::is_control) {
            bail!(
                Code::InvalidInput.because(format!("{} does not exist, and has a control character in it", show(path)))
            );
        }
        Ok(target)
    }
}

/// The directories to make for `dir` to exist, or the reason why that cannot work.
pub fn creatable(dir: &Path) -> Result<Vec<PathBuf>> {
    let missing = paths::missing(dir);
    let existing = missing.first().map_or(dir, |first| paths::folder_of(first));
    if !existing.is_dir() {
        bail!(Code::NotADirectory.because(format!("{} is not a directory", show(existing))));
    }
    for name in missing.iter().filter_map(|dir| dir.file_name()) {
        let length = if cfg!(target_os = "linux") { name.len() } else { name.to_string_lossy().encode_utf16().count() };
        if length > MAX_NAME_LENGTH {
            let start: String = show(name).chars().take(40).collect();
            let cause = format!("the folder name {start}… is too long ({length}; the limit is {MAX_NAME_LENGTH})");
            bail!(Code::NameTooLong.because(cause));
        }
    }
    Ok(missing)
}
