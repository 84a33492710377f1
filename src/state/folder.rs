//! Our own folder in the agent dir. It holds copies of conversations, so only its owner may look into it.

use std::io;
use std::path::{Path, PathBuf};

use crate::system::{owner, readers};

pub fn path(agent_dir: &Path) -> PathBuf {
    agent_dir.join("pi-cwd")
}

/// Makes `dir`, which is our folder or lies in it. Call this before writing there.
pub fn create(agent_dir: &Path, dir: &Path) -> io::Result<()> {
    owner::create_dirs(dir)?;
    make_private(&path(agent_dir));
    Ok(())
}

/// Removes the access of group and others, which earlier releases allowed. Some file systems have no modes.
fn make_private(dir: &Path) {
    if let Ok(mode) = dir.metadata().map(|found| found.permissions())
        && readers::for_owner_only(mode.clone()) != mode
    {
        let _ = std::fs::set_permissions(dir, readers::for_owner_only(mode));
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_new_folder_and_an_existing_one_become_private() {
        let temp = tempfile::tempdir().unwrap();
        let ours = path(temp.path());
        for _ in ["new", "existing"] {
            create(temp.path(), &ours.join("undo")).unwrap();
            assert_eq!(ours.metadata().unwrap().permissions().mode() & 0o777, 0o700);
            std::fs::set_permissions(&ours, PermissionsExt::from_mode(0o755)).unwrap();
        }
    }
}
