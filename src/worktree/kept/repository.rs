//! The work that only one git folder holds: git's record of a worktree, or a whole repository inside a worktree.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::git::command::{GitCommand, fields, git};
use crate::git::{head, reflog, worktrees};

/// Below this are the refs of each kept folder.
pub const KEPT_REFS: &str = "refs/pi-cwd/kept";
/// Each worktree has its own refs of these kinds.
const OWN_REFS: [&str; 3] = ["refs/worktree/*", "refs/bisect/*", "refs/rewritten/*"];
/// Where a rebase names the changes that it has stashed.
const AUTOSTASHES: [&str; 2] = ["rebase-merge/autostash", "rebase-apply/autostash"];

/// The mode and the object of each path, in git's own words.
pub type GitEntries = BTreeMap<PathBuf, (String, String)>;

#[derive(Clone, Copy)]
pub struct GitFolder<'a>(pub &'a Path);

/// Nothing records whether a tag was fetched or made here.
#[derive(Clone, Copy, PartialEq)]
pub enum Tags {
    Fetched,
    MadeHere,
}

pub fn is_git_folder(dir: &Path) -> bool {
    dir.join("HEAD").is_file() && dir.join("objects").is_dir() && dir.join("refs").is_dir()
}

impl GitFolder<'_> {
    /// Needs no working tree, which a submodule or a deleted worktree may lack.
    pub fn git(self, args: &[&str]) -> GitCommand {
        self.git_in(self.0, args)
    }

    /// Takes `dir` for the working tree.
    pub fn git_in(self, dir: &Path, args: &[&str]) -> GitCommand {
        git(dir, args).env("GIT_DIR", self.0).env("GIT_WORK_TREE", dir).env("GIT_NO_REPLACE_OBJECTS", "1")
    }

    /// `None` if the revision names no commit, as `HEAD` on a branch that has none.
    pub fn commit(self, revision: &str) -> Result<Option<String>> {
        self.git(&["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")]).line()
    }

    pub fn in_commit(self, commit: Option<&str>) -> Result<GitEntries> {
        let mut entries = GitEntries::new();
        let Some(commit) = commit else { return Ok(entries) };
        self.git(&["ls-tree", "-r", "-z", "--full-tree", commit]).each(|record| {
            let ([mode, _, object], path) = fields(record)?;
            entries.insert(path, (mode.to_owned(), object.to_owned()));
            Ok(())
        })?;
        Ok(entries)
    }

    /// Of a conflict, it has our side.
    pub fn in_index(self) -> Result<GitEntries> {
        let mut entries = GitEntries::new();
        self.git(&["ls-files", "-z", "--stage"]).each(|record| {
            let ([mode, object, stage], path) = fields(record)?;
            entries.extend(matches!(stage, "0" | "2").then(|| (path, (mode.to_owned(), object.to_owned()))));
            Ok(())
        })?;
        Ok(entries)
    }

    pub fn has_staged_changes(self) -> Result<bool> {
        let compare = ["diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD", "--"];
        Ok(self.0.join("index").exists() && !self.git(&compare).succeeds()?)
    }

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
        let list = own.iter().fold(self.list_from_head()?, GitCommand::arg).arg("--not");
        tips(not_shared.iter().fold(list, |list, refs| list.arg(format!("--exclude={refs}"))).arg("--glob=refs/*"))
    }

    /// For a whole repository: a commit that neither one of its remotes has nor `twin`, a git folder that stays.
    pub fn unique_commit(self, twin: Option<&Path>, tags: Tags) -> Result<Option<String>> {
        let stashes = self.git(&["rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"]).text()?;
        let own = stashes.lines().fold(self.list_from_head()?, GitCommand::arg).arg("--glob=refs/*");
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
            || self.commit("refs/stash")?.is_some()
            || self.has_staged_changes()?
            || self.unique_commit(twin, Tags::MadeHere)?.is_some())
    }

    /// The git folders of its submodules, by their paths from this one. They stay when a submodule is no longer checked out.
    pub fn submodules(self) -> Result<Vec<PathBuf>> {
        let (modules, mut found) = (self.0.join("modules"), Vec::new());
        if !modules.exists() {
            return Ok(found);
        }
        let mut entries = WalkDir::new(modules).into_iter();
        while let Some(entry) = entries.next().transpose()? {
            if entry.file_type().is_dir() && is_git_folder(entry.path()) {
                found.push(entry.path().strip_prefix(self.0)?.to_owned());
                entries.skip_current_dir();
            }
        }
        Ok(found)
    }

    /// Starts a `rev-list` of `HEAD`, and of the commits that were made on a detached `HEAD` and then left.
    fn list_from_head(self) -> Result<GitCommand> {
        let mut list = self.git(&["rev-list", "--parents", "--ignore-missing"]);
        let Some(head) = self.commit("HEAD")? else { return Ok(list) };
        let mut has_committed = false;
        for entry in reflog::read(self.git(&[]), "HEAD")? {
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
