//! The git worktrees of the repository around a directory.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::paths;

#[derive(Clone, Debug)]
pub struct Worktree {
    pub dir: PathBuf,
    pub branch: Option<String>,
}

/// Empty outside a repository, and where git is not installed.
pub fn list(cwd: &Path) -> Vec<Worktree> {
    if !cwd.ancestors().any(|dir| dir.join(".git").exists()) {
        return Vec::new();
    }
    let mut git = Command::new("git");
    git.args(["worktree", "list", "--porcelain", "-z"])
        .current_dir(cwd)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE");
    let listing = git.output().map(|output| output.stdout).unwrap_or_default();
    let parse = |record: &str| {
        let field = |name: &str| record.split('\0').find_map(|line| line.strip_prefix(name));
        let dir = paths::real(Path::new(field("worktree ")?)).ok()?;
        let branch = field("branch refs/heads/").map(str::to_owned);
        (field("bare").is_none() && dir.is_dir()).then_some(Worktree { dir, branch })
    };
    String::from_utf8_lossy(&listing).split("\0\0").filter_map(parse).collect()
}
