//! Under `sudo`, what we create is given to the owner of the store, who could not use it otherwise.

use std::io;
use std::path::Path;
use std::sync::OnceLock;

use super::paths;

static OWNER: OnceLock<(u32, u32)> = OnceLock::new();

/// Notes who owns `agent_dir`, if this process is root's and the owner is somebody else.
#[cfg(unix)]
pub fn set_store_owner(agent_dir: &Path) {
    use std::os::unix::fs::MetadataExt;
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let nearest = agent_dir.ancestors().find_map(|dir| dir.metadata().ok());
    if let Some(metadata) = nearest.filter(|metadata| metadata.uid() != 0) {
        OWNER.get_or_init(|| (metadata.uid(), metadata.gid()));
    }
}

#[cfg(not(unix))]
pub fn set_store_owner(_: &Path) {}

/// Gives something that we have just created to the store's owner. Some file systems have no owners.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn give_to_store_owner(path: &Path) {
    if let Some(&(user, group)) = OWNER.get() {
        #[cfg(unix)]
        let _ = std::os::unix::fs::lchown(path, Some(user), Some(group));
    }
}

/// Makes `dir` and whatever is missing above it.
pub fn create_dirs(dir: &Path) -> io::Result<()> {
    let missing = paths::missing_ancestors(dir);
    if missing.is_empty() {
        return Ok(());
    }
    let result = fs_err::create_dir_all(dir);
    missing.iter().for_each(|made| give_to_store_owner(made));
    result
}
