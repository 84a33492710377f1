//! The files that delete, checked against the code.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Each source file's path below `src`, and its text.
fn sources() -> impl Iterator<Item = (String, String)> {
    let files = WalkDir::new(repo("src")).into_iter().flatten().map(|entry| entry.into_path());
    let files = files.filter(|path| path.extension().is_some_and(|end| end == "rs"));
    files.map(|path| (path.strip_prefix(repo("src")).unwrap().display().to_string(), fs::read_to_string(path).unwrap()))
}

#[test]
fn each_kind_of_deletion_has_one_file() {
    let deleting: BTreeSet<_> = sources()
        .filter(|(_, text)| text.contains("remove_file") || text.contains("remove_dir"))
        .map(|(path, _)| path)
        .collect();
    // `pi-cwd fs remove` deletes what it is asked to. The second file is for the store, and the third for worktrees.
    assert_eq!(deleting, ["roots/files.rs", "transaction/erase.rs", "worktree/discard.rs"].map(String::from).into());
}
