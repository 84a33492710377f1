//! The default branch, and the other branches that work is merged into, as far as we can tell without the network.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::checkout::{self, Checkout};
use super::command::git;
use super::config::{self, GitConfig};
use super::{head, worktrees};

/// The setting that says that we made a branch. Like the next two, it follows a rename and goes when the branch does.
pub const OUR_BRANCH_MARK: &str = "piCwdMade";
/// The setting in which we keep what a new branch started from.
pub const START_MARK: &str = "piCwdStart";
/// The setting in which we keep the commit that a remote had for a branch when we last asked.
pub const PUSHED_MARK: &str = "piCwdPushed";
const USUAL_NAMES: [&str; 3] = ["main", "master", "trunk"];
/// Any other remote is somebody else's copy, unless the default branch tracks it.
pub const OWN_REMOTES: [&str; 2] = ["origin", "upstream"];
/// The setting of a remote in which we keep its default branch. `origin/HEAD` is left alone: the user may have set it.
const REMOTE_DEFAULT: &str = "piCwdDefault";

pub struct KnownBranches {
    pub default: Option<String>,
    /// The default branch as the refs have it, if a remote has named another since.
    former_default: Option<String>,
    config: GitConfig,
    /// By their full names.
    refs: HashMap<String, KnownRef>,
}

struct KnownRef {
    commit: String,
    /// The full name of the ref that it stands for or tracks, if any.
    follows: String,
}

/// A branch, here or on a remote.
pub struct BranchCopy<'a> {
    pub label: &'a str,
    pub commit: &'a str,
}

impl KnownBranches {
    pub fn read(checkout: &Checkout) -> Result<Self> {
        let format = "--format=%(refname) %(objectname) %(symref)%(upstream)";
        let listing = git(checkout.git_cwd(), &["for-each-ref", format, "refs/heads", "refs/remotes"]).text()?;
        let parse = |line: &str| {
            let mut words = line.split(' ').map(str::to_owned);
            Some((words.next()?, KnownRef { commit: words.next()?, follows: words.next()? }))
        };
        let (config, refs) = (GitConfig::of(&checkout.common_dir)?, listing.lines().filter_map(parse).collect());
        let known = Self { default: None, former_default: None, config, refs };

        let of_remote = |remote: &str| {
            let folder = format!("refs/remotes/{remote}/");
            Some(known.refs.get(&format!("{folder}HEAD"))?.follows.strip_prefix(&folder)?.to_owned())
        };
        // A bare repository's `HEAD` is its default. A checkout's is whatever the user is working on.
        let current = head::branch(&checkout.common_dir);
        let of_bare = current.clone().filter(|_| checkout::is_bare(&checkout.common_dir));
        let names = OWN_REMOTES.into_iter().filter_map(of_remote).chain(of_bare);
        let exists = |name: &String| !known.copies(name).is_empty();
        let of_refs = names.chain(USUAL_NAMES.map(str::to_owned)).chain(current).find(exists);
        let remembered =
            OWN_REMOTES.into_iter().filter_map(|remote| known.config.get(&format!("remote.{remote}.{REMOTE_DEFAULT}")));
        let default = remembered.map(str::to_owned).find(exists).or(of_refs.clone());
        Ok(Self { former_default: of_refs.filter(|name| Some(name) != default.as_ref()), default, ..known })
    }

    /// The commit of the ref with this full name.
    pub fn commit_of(&self, name: &str) -> Option<&str> {
        self.refs.get(name).map(|known| &*known.commit)
    }

    /// The commit of the local branch with exactly this name.
    pub fn tip(&self, branch: &str) -> Option<&str> {
        self.commit_of(&format!("refs/heads/{branch}"))
    }

    pub fn is_made_by_us(&self, branch: &str) -> bool {
        self.config.of_branch(branch, OUR_BRANCH_MARK).is_some()
    }

    /// What a branch that we made started from.
    pub fn start_of(&self, branch: &str) -> Option<&str> {
        self.config.of_branch(branch, START_MARK)
    }

    /// The commits that `branch` is known to be at, here or on a remote. `git gc` may have deleted the last of them.
    pub fn pushed_tips(&self, branch: &str) -> Vec<&str> {
        self.copies(branch).iter().map(|copy| copy.commit).chain(self.config.of_branch(branch, PUSHED_MARK)).collect()
    }

    /// Whether `branch` tracks a pull request, or a remote's branch of the same name.
    pub fn is_from_remote(&self, branch: &str) -> bool {
        let tracked = self.config.of_branch(branch, "merge");
        tracked.is_some_and(|name| name.strip_prefix("refs/heads/").is_none_or(|name| name == branch))
    }

    fn defaults(&self) -> impl Iterator<Item = &str> {
        self.default.iter().chain(&self.former_default).map(String::as_str)
    }

    pub fn is_default(&self, branch: &str) -> bool {
        self.defaults().any(|name| name == branch)
    }

    /// The branches that `branch` may be merged into: the default one, and the one that it started from.
    pub fn target_names(&self, branch: Option<&str>) -> impl Iterator<Item = &str> {
        let start = branch.and_then(|branch| self.start_of(branch).filter(|start| *start != branch));
        self.defaults().chain(start.filter(|start| !self.is_default(start)))
    }

    /// Whether `branch` is the default one, or may be. On some disks, `Main` is another name for `main`.
    pub fn may_be_default(&self, branch: &str) -> bool {
        USUAL_NAMES.into_iter().chain(self.defaults()).any(|name| name.to_lowercase() == branch.to_lowercase())
    }

    /// The remotes that work is merged on. See [`OWN_REMOTES`].
    pub fn own_remotes(&self) -> Vec<&str> {
        self.config.remotes().filter(|remote| self.is_own_remote(remote)).collect()
    }

    fn is_own_remote(&self, remote: &str) -> bool {
        let tracks_it = |name: &String| {
            let local = self.refs.get(&format!("refs/heads/{name}"));
            local.is_some_and(|local| local.follows == format!("refs/remotes/{remote}/{name}"))
        };
        OWN_REMOTES.contains(&remote) || self.default.as_ref().is_some_and(tracks_it)
    }

    /// The local one comes first, and no two are at the same commit.
    pub fn copies(&self, branch: &str) -> Vec<BranchCopy<'_>> {
        let local = format!("refs/heads/{branch}");
        let tracked = self.refs.get(&local).map(|known| known.follows.clone());
        let tracked = tracked.filter(|name| name.starts_with("refs/remotes/") && name.ends_with(&format!("/{branch}")));
        let remote = OWN_REMOTES.map(|remote| format!("refs/remotes/{remote}/{branch}"));
        let mut copies: Vec<BranchCopy> = Vec::new();
        for (name, known) in
            [local].iter().chain(&tracked).chain(&remote).filter_map(|name| self.refs.get_key_value(name))
        {
            if copies.iter().all(|copy| copy.commit != known.commit) {
                copies.push(BranchCopy { label: name.splitn(3, '/').last().unwrap_or(name), commit: &known.commit });
            }
        }
        copies
    }

    /// Where the sessions of a finished task go: the main checkout, or in a bare repository the default branch's.
    pub fn main_checkout(&self, checkout: &Checkout) -> Option<PathBuf> {
        let is_main = |tree: &worktrees::ListedWorktree| {
            tree.record == tree.common_dir
                || (tree.branch().is_some_and(|branch| self.is_default(&branch)) && tree.is_at(&tree.dir))
        };
        worktrees::listed(checkout).into_iter().find(is_main).map(|tree| tree.dir)
    }
}

/// Whether the history of the default branch, here or on a remote, has `commit`.
pub fn contains(common_dir: &Path, commit: &str) -> Result<bool> {
    let dir = config::git_cwd_of(common_dir);
    let known = KnownBranches::read(&Checkout::around(dir).context("the repository is gone")?)?;
    let copies = known.defaults().flat_map(|name| known.copies(name));
    let list = git(dir, &["rev-list", "--max-count=1", commit, "--not"]);
    Ok(list.args(copies.map(|copy| copy.commit)).arg("--").text()?.is_empty())
}

/// Records what `remote` has named as its default branch, for the commands that use no network.
pub fn remember(dir: &Path, remote: &str, default: &str) -> Result<()> {
    git(dir, &["config", "--", &format!("remote.{remote}.{REMOTE_DEFAULT}"), default]).run()
}
