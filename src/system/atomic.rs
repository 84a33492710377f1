//! Atomic writes, by a temporary file and a rename. Sessions need more than this: see `transaction`.

use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempPath};

use super::paths::{self, folder_of};
use super::text::show;
use super::{busy, durable, owner};

/// Replaces `path`, keeping its mode, or creates it with `mode` less the umask. The folders above
/// it are made last, so that a write that fails leaves none.
pub fn write(path: &Path, content: impl Read, mode: u32) -> Result<()> {
    write_with(&mut tempfile::Builder::new(), path, content, mode)
}

/// Replaces `path` by a file that only its owner can read. Its folder must exist.
pub fn write_private(path: &Path, content: &[u8], durability: Durability) -> Result<()> {
    let mut temp = NamedTempFile::new_in(paths::without_length_limit(folder_of(path))?)?;
    temp.write_all(content).with_context(|| format!("cannot write {}", show(path)))?;
    rename(close(temp, path, durability)?, path)
}

/// What a written file is sure to survive. Waiting for the disk takes far longer than the write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    Crash,
    PowerCut,
}

/// [`write`] for the holder of a lock. The temporary file is called `temp`, so the next holder can clear it away.
pub fn write_with_temp_name(temp: &str, path: &Path, content: impl Read, mode: u32) -> Result<()> {
    write_with(tempfile::Builder::new().prefix(temp).rand_bytes(0), path, content, mode)
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn write_with(builder: &mut tempfile::Builder, path: &Path, mut content: impl Read, mode: u32) -> Result<()> {
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let folder =
        paths::without_length_limit(folder_of(paths::missing_ancestors(path).first().map_or(path, |first| first)))?;
    let mut temp = builder.tempfile_in(folder)?;
    if let Ok(old) = path.metadata() {
        temp.as_file().set_permissions(old.permissions())?;
    }
    io::copy(&mut content, &mut temp)?;
    let written = close(temp, path, Durability::PowerCut)?;
    owner::create_dirs(folder_of(path))?;
    rename(written, path)
}

fn close(temp: NamedTempFile, path: &Path, durability: Durability) -> Result<TempPath> {
    let (file, name) = temp.into_parts();
    if durability == Durability::PowerCut {
        durable::sync(&fs_err::File::from_parts(file, path))?;
    }
    owner::give_to_store_owner(&name);
    Ok(name)
}

fn rename(name: TempPath, path: &Path) -> Result<()> {
    let (mut name, long_path) = (Some(name), paths::without_length_limit(path)?);
    busy::retry(|| {
        let Some(Err(refused)) = name.take().map(|name| name.persist(&long_path)) else { return Ok(()) };
        name = Some(refused.path);
        Err(refused.error)
    })
    .with_context(|| format!("cannot write {}", show(path)))
}

#[cfg(test)]
mod tests {

    #[test]
    fn a_path_may_be_longer_than_260_characters() {
        let (dir, name) = (tempfile::tempdir().unwrap(), "x".repeat(200));
        let file = dir.path().join(&name).join(&name).join("file");
        for content in ["first", "second"] {
            super::write(&file, content.as_bytes(), 0o666).unwrap();
            assert_eq!(std::fs::read_to_string(&file).unwrap(), content);
        }
    }
}
