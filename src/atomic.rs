//! Writing a file so that nobody sees half of it. Sessions need more than this: see `transaction`.

use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;

use crate::owner;
use crate::paths::{self, folder_of};

/// Replaces `path`, keeping its mode, or creates it with `mode` less the umask. The folders above
/// it are made last, so that a write that fails leaves none.
#[cfg_attr(not(unix), allow(unused_mut, unused_variables))]
pub fn write(path: &Path, mut content: impl Read, mode: u32) -> Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut temp = builder.tempfile_in(folder_of(paths::missing(path).first().map_or(path, |first| first)))?;
    if let Ok(old) = path.metadata() {
        temp.as_file().set_permissions(old.permissions())?;
    }
    io::copy(&mut content, &mut temp)?;
    temp.as_file().sync_all()?;
    owner::hand_over(temp.path());
    owner::create_dirs(folder_of(path))?;
    temp.persist(path)?;
    Ok(())
}
