//! Which code is a stranger's, as git's files tell. We mark a pull request's branch in git's settings, so that the mark
//! follows a rename and goes when the branch does. We mark its worktree too, since the code stays when `HEAD` leaves the
//! branch. A branch that the user fetched with git has no mark, and is known by where it came from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::checkout::{self, Checkout};
use super::config::{self, GitSetting};
use super::head;
use super::worktrees::ListedWorktree;
use crate::system::paths;

/// In a branch's section. Its value is the pull request's number.
pub const BRANCH_MARK: &str = "piCwdPullRequest";
/// A file in a worktree's record. The extension looks for it too, when the helper gives no answer.
const RECORD_MARK: &str = "pi-cwd-pull-request";
/// Where we keep pull requests. Under `refs/remotes` they would pass for the remote's own branches, and be pruned.
pub const OUR_COPIES: &str = "refs/pi-cwd/pull/";

pub struct PullRequestCheckout {
    pub root: PathBuf,
    pub pull_request: u64,
}

/// The pull request's checkout that the real path `dir` lies in, if only by way of a submodule.
pub fn around(dir: &Path) -> Option<PullRequestCheckout> {
    // A branch can hold what looks like a bare repository, but nothing that is called `.git`.
    for root in dir.ancestors().filter(|dir| dir.join(".git").exists()) {
        let Some((git_dir, checkout)) = checkout::git_dir_of(root).zip(Checkout::around(root)) else { continue };
        match of_record(&git_dir, &checkout.common_dir) {
            Some(pull_request) => return Some(PullRequestCheckout { root: root.to_owned(), pull_request }),
            None if checkout.is_linked => break,
            None => {}
        }
    }
    None
}

/// The pull request that a worktree holds. It need not be there.
pub fn of(tree: &ListedWorktree) -> Option<u64> {
    of_record(&tree.record, &tree.common_dir)
}

fn of_record(record: &Path, common_dir: &Path) -> Option<u64> {
    in_record(record).or_else(|| {
        let branch = head::branch(record)?;
        PullRequestRefs::read(common_dir).of_branch(&branch)
    })
}

pub fn in_record(record: &Path) -> Option<u64> {
    Some(config::text_of(&record.join(RECORD_MARK))?.trim().parse().unwrap_or_default())
}

pub fn mark_record(record: &Path, pull_request: u64) -> Result<()> {
    Ok(fs_err::write(record.join(RECORD_MARK), format!("{pull_request}\n"))?)
}

/// Where to run git for the repository as a whole. A program that the settings name by a relative path, such as one
/// for ssh, is found from there, so a pull request's worktree is no place for it.
pub fn place_outside(checkout: &Checkout) -> PathBuf {
    match around(&checkout.root) {
        Some(_) => checkout.main_root().filter(|main| around(main).is_none()).unwrap_or(checkout.common_dir.clone()),
        None => checkout.place_for_git().to_owned(),
    }
}

/// Tells which refs of a repository hold pull requests.
pub struct PullRequestRefs {
    common_dir: PathBuf,
    refspecs: Vec<GitSetting>,
    /// By the branch's name and the key.
    branch_settings: HashMap<(String, String), String>,
}

impl PullRequestRefs {
    pub fn read(common_dir: &Path) -> Self {
        // People put the refspec for pull requests into their own settings, so that every clone has it.
        let own = paths::home().into_iter().flat_map(|home| [home.join(".config/git/config"), home.join(".gitconfig")]);
        let (mut refspecs, mut branch_settings) = (Vec::new(), HashMap::new());
        for setting in own.chain([common_dir.join("config")]).flat_map(|file| config::read(&file)) {
            if setting.section == "branch" {
                branch_settings.insert((setting.subsection, setting.key), setting.value);
            } else if setting.section == "remote" && setting.key == "fetch" {
                refspecs.push(setting);
            }
        }
        Self { common_dir: common_dir.to_owned(), refspecs, branch_settings }
    }

    /// The number of the pull request that the ref with this full name holds.
    pub fn of_ref(&self, name: &str) -> Option<u64> {
        match name.strip_prefix("refs/heads/") {
            Some(branch) => self.of_branch(branch),
            None => self.by_name(name),
        }
    }

    pub fn of_branch(&self, branch: &str) -> Option<u64> {
        let tracked = || {
            let (remote, theirs) = (self.setting_of(branch, "remote")?, self.setting_of(branch, "merge")?);
            // Where a refspec keeps pull requests among the remote's branches, git takes them for such.
            let copy = || format!("refs/remotes/{remote}/{}", theirs.trim_start_matches("refs/heads/"));
            number_in(theirs).or_else(|| self.by_name(&copy()))
        };
        let marked = self.setting_of(branch, BRANCH_MARK).map(|number| number.parse().unwrap_or_default());
        marked
            .or_else(tracked)
            .or_else(|| self.by_name(&format!("refs/heads/{branch}")))
            .or_else(|| self.by_log(branch))
    }

    /// The remote, and the name there, of the pull request that a refspec fetches into the ref `ours`.
    pub fn source_of(&self, ours: &str) -> Option<(&str, String)> {
        let mut sources = self.refspecs.iter().filter_map(|refspec| {
            let (from, to) = refspec.value.trim_start_matches('+').split_once(':')?;
            Some((&*refspec.subsection, from.replace('*', config::star_in(to, ours)?)))
        });
        sources.find(|(_, theirs)| number_in(theirs).is_some())
    }

    pub fn setting_of(&self, branch: &str, key: &str) -> Option<&str> {
        self.branch_settings.get(&(branch.to_owned(), key.to_lowercase())).map(String::as_str)
    }

    fn by_name(&self, name: &str) -> Option<u64> {
        number_in(name).or_else(|| number_in(&self.source_of(name)?.1))
    }

    /// The first line of a branch's log says how it was made.
    fn by_log(&self, branch: &str) -> Option<u64> {
        let log = config::text_of(&self.common_dir.join("logs/refs/heads").join(branch))?;
        let (commits, action) = log.lines().next()?.split_once('\t')?;
        match action.strip_prefix("branch: Created from ") {
            Some("FETCH_HEAD") => last_fetched(&self.common_dir, commits.split(' ').nth(1)?),
            Some(start) => self.by_name(start).or_else(|| self.by_name(&format!("refs/remotes/{start}"))),
            None => action.strip_prefix("fetch ")?.split(' ').find_map(|word| {
                let (theirs, ours) = word.trim_start_matches('+').trim_end_matches(':').split_once(':')?;
                number_in(&theirs.replace('*', config::star_in(ours.trim_start_matches("refs/heads/"), branch)?))
            }),
        }
    }
}

/// The pull request whose head is `commit`, if the last `git fetch` in the checkout of `git_dir` brought it.
pub fn last_fetched(git_dir: &Path, commit: &str) -> Option<u64> {
    let fetched = config::text_of(&git_dir.join("FETCH_HEAD"))?;
    fetched.lines().filter(|line| line.starts_with(commit)).find_map(|line| number_in(line.split('\'').nth(1)?))
}

/// The number in the name that GitHub, Gitea, GitLab or we give to a pull request's ref.
pub fn number_in(name: &str) -> Option<u64> {
    if let Some(ours) = name.strip_prefix(OUR_COPIES) {
        return ours.split('-').next()?.parse().ok();
    }
    match name.trim_start_matches("refs/").split('/').collect::<Vec<_>>()[..] {
        ["pull" | "merge-requests", number, "head" | "merge"] => number.parse().ok(),
        _ => None,
    }
}
