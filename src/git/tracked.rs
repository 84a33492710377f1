//! The directories of a checkout that hold tracked files.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;

use super::{checkout, run};
use crate::system::program;

const SUBMODULE_MODE: &[u8] = b"160000";

pub struct TrackedDirectories {
    /// From the top of the checkout, with `/` between the names. In a sparse checkout, not all of them exist.
    pub paths: BTreeSet<String>,
    /// How many files git had to list.
    pub files: usize,
}

/// A submodule is one directory. A file that is tracked although it is ignored counts for nothing.
pub fn directories(root: &Path) -> Result<TrackedDirectories> {
    let mut ignored = HashSet::new();
    list_files(root, &["--cached", "--ignored", "--exclude-standard"], |path| {
        ignored.insert(path.to_owned());
    })?;
    let mut tracked = TrackedDirectories { paths: BTreeSet::new(), files: 0 };
    list_files(root, &["--stage"], |entry| {
        tracked.files += 1;
        let path = entry.splitn(2, |&byte| byte == b'\t').last().filter(|path| !ignored.contains(*path));
        let Some(path) = path.map(String::from_utf8_lossy) else { return };
        let mut dir = if entry.starts_with(SUBMODULE_MODE) { Some(&*path) } else { parent(&path) };
        while let Some(new) = dir.filter(|dir| !tracked.paths.contains(*dir)) {
            tracked.paths.insert(new.to_owned());
            dir = parent(new);
        }
    })?;
    Ok(tracked)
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

fn list_files(root: &Path, options: &[&str], mut take: impl FnMut(&[u8])) -> Result<()> {
    let mut git = run::command(root);
    // Pressing Tab must not run a program that the repository's settings name.
    git.args(["-c", "core.fsmonitor=", "ls-files", "-z"]).args(options);
    let mut rest = Vec::new();
    let finished = program::stream(&mut git, run::QUICK, |chunk| {
        rest.extend_from_slice(chunk);
        if let Some(end) = memchr::memrchr(0, &rest) {
            rest[..end].split(|&byte| byte == 0).for_each(&mut take);
            rest.drain(..=end);
        }
        Ok(())
    })?;
    run::ensure_success(&finished)
}
