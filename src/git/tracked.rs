//! The directories of a checkout that hold tracked files.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;

use super::checkout;
use super::command::{QUICK, git};

const SUBMODULE_MODE: &[u8] = b"160000";

/// From the top of the checkout, with `/` between the names. In a sparse checkout, not all of them exist.
/// A submodule is one directory. A file that is tracked although it is ignored counts for nothing.
pub fn directories(root: &Path) -> Result<BTreeSet<String>> {
    let mut ignored = HashSet::new();
    git(root, &["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]).timeout(QUICK).each(|path| {
        ignored.insert(path.to_owned());
        Ok(())
    })?;
    let mut dirs = BTreeSet::new();
    git(root, &["ls-files", "-z", "--stage"]).timeout(QUICK).each(|entry| {
        let path = entry.splitn(2, |&byte| byte == b'\t').last().filter(|path| !ignored.contains(*path));
        let Some(path) = path.map(String::from_utf8_lossy) else { return Ok(()) };
        let mut dir = if entry.starts_with(SUBMODULE_MODE) { Some(&*path) } else { parent(&path) };
        while let Some(new) = dir.filter(|dir| !dirs.contains(*dir)) {
            dirs.insert(new.to_owned());
            dir = parent(new);
        }
        Ok(())
    })?;
    Ok(dirs)
}

/// A text that changes when the index does, or the main lists of what is ignored. It starts no program.
pub fn stamp(root: &Path) -> Option<String> {
    let git_dir = checkout::git_dir_of(root)?;
    let of = |file: &Path| file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    let index = of(&git_dir.join("index"))?;
    Some(format!("{:?}", (root, index, of(&root.join(".gitignore")), of(&git_dir.join("info/exclude")))))
}

fn parent(path: &str) -> Option<&str> {
    Some(path.rsplit_once('/')?.0)
}
