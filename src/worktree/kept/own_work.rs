//! The work that only one git folder holds: git's record of a worktree, or a whole repository inside a worktree.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use crate::git::command::{GitCommand, RunsGit};
use crate::git::folder::{GitFolder, is_git_folder};
use crate::git::{commits, head, reflog, worktrees};

/// Below this are the refs of each kept folder.
pub const KEPT_REFS: &str = "refs/pi-cwd/kept";
/// Each worktree has its own refs of these kinds.
const OWN_REFS: [&str; 3] = ["refs/worktree/*", "refs/bisect/*", "refs/rewritten/*"];
/// Where a rebase names the changes that it has stashed.
const AUTOSTASHES: [&str; 2] = ["rebase-merge/autostash", "rebase-apply/autostash"];

/// Nothing records whether a tag was fetched or made here.
#[derive(Clone, Copy, PartialEq)]
pub enum Tags {
    Fetched,
    MadeHere,
}

impl GitFolder<'_> {
    /// For a worktree's record: the latest commits that no shared ref holds. `doomed_branch` is about to be deleted.
    pub fn unshared_commits(self, doomed_branch: Option<&str>) -> Result<Vec<String>> {
        let autostashes = AUTOSTASHES.iter().filter_map(|name| std::fs::read_to_string(self.0.join(name)).ok());
        let mut own: Vec<_> = autostashes.map(|commit| commit.trim().to_owned()).collect();
        own.extend(["MERGE_HEAD", "MERGE_AUTOSTASH"].map(str::to_owned));
        own.extend(OWN_REFS.map(|refs| format!("--glob={refs}")));
        let mut not_shared = Vec::from(OWN_REFS.map(str::to_owned));
        not_shared.push(format!("{KEPT_REFS}/*"));
        if let Some(branch) = doomed_branch {
            own.push(format!("refs/heads/{branch}"));
            // A remote's copy of it is likely to go next.
            not_shared.extend([format!("refs/heads/{branch}"), format!("refs/remotes/*/{branch}")]);
        }
        let list = self.list_from_head()?.args(own).arg("--not");
        tips(list.args(not_shared.iter().map(|refs| format!("--exclude={refs}"))).arg("--glob=refs/*"))
    }

    /// For a whole repository: a commit that neither one of its remotes has nor `twin`, a git folder that stays.
    pub fn unique_commit(self, twin: Option<&Path>, tags: Tags) -> Result<Option<String>> {
        let stashes = self.git(&["rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"]).text()?;
        let own = self.list_from_head()?.args(stashes.lines()).arg("--glob=refs/*");
        let unpushed = own.arg("--not").arg("--remotes");
        for tip in tips(if tags == Tags::Fetched { unpushed.arg("--tags") } else { unpushed })? {
            let ask = |twin| GitFolder(twin).git(&["rev-list", "--max-count=1", &tip, "--not", "--all", "--"]).line();
            let unheld = twin.filter(|twin| is_git_folder(twin)).map(ask).transpose()?.flatten();
            if unheld.is_none_or(|commit| !commit.is_empty()) {
                return Ok(Some(tip));
            }
        }
        Ok(None)
    }

    /// For a whole repository: whether anything would be lost with it, or with those of its submodules.
    pub fn has_own_work(self, twin: Option<&Path>) -> Result<bool> {
        for name in self.submodules()? {
            if GitFolder(&self.0.join(&name)).has_own_work(twin.map(|twin| twin.join(&name)).as_deref())? {
                return Ok(true);
            }
        }
        Ok(head::unfinished_command(self.0)?.is_some()
            || !worktrees::linked(self.0).is_empty()
            || commits::of_ref(self, "refs/stash")?.is_some()
            || self.has_staged_changes()?
            || self.unique_commit(twin, Tags::MadeHere)?.is_some())
    }

    /// Starts a `rev-list` of `HEAD`, and of the commits that were made on a detached `HEAD` and then left.
    fn list_from_head(self) -> Result<GitCommand> {
        let mut list = self.git(&["rev-list", "--parents", "--ignore-missing"]);
        let Some(head) = commits::head(self)? else { return Ok(list) };
        let mut has_committed = false;
        for entry in reflog::read(self, "HEAD")? {
            match entry.action.strip_prefix("checkout: moving from ").and_then(|rest| rest.split(' ').next()) {
                None => has_committed |= entry.is_own_work(),
                // It was given a branch.
                Some(from) if from == entry.commit => {}
                Some(from) => {
                    let was_detached = from.len() == head.len() && from.bytes().all(|byte| byte.is_ascii_hexdigit());
                    if std::mem::take(&mut has_committed) && was_detached {
                        list = list.arg(from);
                    }
                }
            }
        }
        Ok(list.arg(head))
    }
}

/// Of the commits that a `rev-list --parents` prints, those that no other one includes.
fn tips(list: GitCommand) -> Result<Vec<String>> {
    let lines = list.arg("--").text()?;
    let parents: HashSet<_> = lines.lines().flat_map(|line| line.split(' ').skip(1)).collect();
    let commits = lines.lines().filter_map(|line| line.split(' ').next());
    Ok(commits.filter(|commit| !parents.contains(commit)).map(str::to_owned).collect())
}
