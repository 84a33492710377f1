//! A worktree that git lists, and that is not there. Its record has its index and `HEAD`, so it is never replaced.

use std::path::Path;

use anyhow::Result;

use super::run;
use super::worktrees::ListedWorktree;
use crate::product::system::error::{Code, Failure};
use crate::product::system::paths;
use crate::product::system::text::{quote, show};

impl ListedWorktree {
    pub(crate) fn description(&self) -> String {
        let branch = self.branch().map(|branch| format!(" of the branch {}", show(branch))).unwrap_or_default();
        format!("{} is a git worktree{branch} that was deleted", show(&self.dir))
    }

    /// For when nobody can be asked whether to restore it.
    pub(crate) fn refusal(&self) -> Failure {
        let git = format!("git -C {} --git-dir", quote(&self.common_dir));
        let (record, prefix) = (quote(&self.record), quote(self.dir.join("")));
        let command = format!("{git} {record} checkout-index --all --prefix {prefix} && {git} . worktree repair");
        Code::NotFound.because(self.description()).hint(format!("to restore it, run `{command}`"))
    }
}

/// Checks out what the record's index holds. The worktree appears whole, or not at all.
pub(super) fn restore(deleted: &ListedWorktree) -> Result<()> {
    let parent: &Path = paths::folder_of(&deleted.dir);
    fs_err::create_dir_all(parent)?;
    let mut draft = tempfile::Builder::new().prefix(".pi-cwd-").tempdir_in(parent)?;
    fs_err::write(draft.path().join(".git"), format!("gitdir: {}\n", deleted.record.display()))?;
    run::git(draft.path(), &["checkout-index", "--all", "--index"])?;
    fs_err::rename(draft.path(), &deleted.dir)?;
    draft.disable_cleanup(true);
    Ok(())
}
