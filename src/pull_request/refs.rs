//! Which refs hold pull requests. We mark a pull request's branch in git's settings, so that the mark follows a rename
//! and goes when the branch does. A branch that the user fetched with git has no mark, and is known by its origin.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::checkout::text_of;
use crate::git::command::{QUERY, git};
use crate::git::config::{self, GitConfig};
use crate::git::{answers, commits, default_branch, reflog, worktrees};

/// In a branch's section. Its value is the pull request's number.
pub const BRANCH_MARK: &str = "piCwdPullRequest";
/// Where we keep pull requests. Under `refs/remotes` they would pass for the remote's own branches, and be pruned.
pub const OUR_COPIES: &str = "refs/pi-cwd/pull/";

pub struct PullRequestRefs {
    common_dir: PathBuf,
    pub config: GitConfig,
    refspecs: Vec<Refspec>,
}

struct Refspec {
    remote: String,
    theirs: String,
    ours: String,
}

impl PullRequestRefs {
    pub fn read(common_dir: &Path) -> Result<Self> {
        let (config, mut refspecs) = (GitConfig::of(common_dir)?, Vec::new());
        for (remote, _) in config.names_in("remote").filter(|(_, key)| *key == "fetch") {
            let all = config.all(&format!("remote.{remote}.fetch")).iter();
            for (theirs, ours) in all.filter_map(|refspec| refspec.trim_start_matches('+').split_once(':')) {
                refspecs.push(Refspec { remote: remote.into(), theirs: theirs.into(), ours: ours.into() });
            }
        }
        Ok(Self { common_dir: common_dir.to_owned(), config, refspecs })
    }

    /// The number of the pull request that the ref with this full name holds.
    pub fn of_ref(&self, name: &str) -> Result<Option<u64>> {
        name.strip_prefix("refs/heads/").map_or(Ok(self.by_name(name)), |branch| self.of_branch(branch))
    }

    pub fn of_branch(&self, branch: &str) -> Result<Option<u64>> {
        if let Some(number) = self.by_settings(&format!("refs/heads/{branch}")) {
            return Ok(Some(number));
        }
        let ask = || Ok(self.by_origin(branch)?.map(|number| number.to_string()).unwrap_or_default());
        Ok(answers::once(("origin", &self.common_dir, branch), &[], ask)?.parse().ok())
    }

    /// [`Self::of_ref`], as far as the name and the settings tell. It starts no program.
    pub fn by_settings(&self, name: &str) -> Option<u64> {
        let setting = |key: &str| self.config.of_branch(name.strip_prefix("refs/heads/")?, key);
        let tracked = || {
            let (remote, theirs) = (setting("remote")?, setting("merge")?);
            // Where a refspec keeps pull requests among the remote's branches, git takes them for such.
            let copy = || format!("refs/remotes/{remote}/{}", theirs.trim_start_matches("refs/heads/"));
            number_in(theirs).or_else(|| self.by_name(&copy()))
        };
        let marked = setting(BRANCH_MARK).map(|number| number.parse().unwrap_or_default());
        marked.or_else(tracked).or_else(|| self.by_name(name))
    }

    /// The remote, and the name there, of the pull request that a refspec fetches into the ref `name`.
    pub fn source_of(&self, name: &str) -> Option<(&str, String)> {
        let mut sources = self.refspecs.iter().filter_map(|Refspec { remote, theirs, ours }| {
            Some((&**remote, theirs.replace('*', config::wildcard_match(ours, name)?)))
        });
        sources.find(|(_, theirs)| number_in(theirs).is_some())
    }

    /// The full names of the branches, local or remote, and of the pull requests whose history has `commit`.
    pub fn containing(&self, commit: &str) -> Result<Vec<String>> {
        let usual = ["refs/heads", "refs/remotes", "refs/pull", "refs/merge-requests", OUR_COPIES];
        let fetched = self.refspecs.iter().filter(|refspec| !refspec.theirs.starts_with("refs/tags/"));
        let folders = Vec::from_iter(fetched.filter_map(|refspec| refspec.ours.split('*').next()));
        let args = [&["for-each-ref", "--format=%(refname)", "--contains", commit, "--"], &usual[..], &folders];
        let names = git(config::git_cwd_of(&self.common_dir), &args.concat()).timeout(QUERY).text()?;
        Ok(names.lines().map(str::to_owned).collect())
    }

    fn by_name(&self, name: &str) -> Option<u64> {
        number_in(name).or_else(|| number_in(&self.source_of(name)?.1))
    }

    /// The first entry of a branch's reflog usually says where it came from. A bare repository keeps none, and an old
    /// one expires, so that only the last fetch can tell.
    fn by_origin(&self, branch: &str) -> Result<Option<u64>> {
        let (dir, name) = (config::git_cwd_of(&self.common_dir), format!("refs/heads/{branch}"));
        let first = reflog::read(dir, &name)?.into_iter().next();
        let action = first.as_ref().map_or("", |entry| &entry.action);
        let start = action.strip_prefix("branch: Created from ");
        let named = match start {
            Some(start) => self.by_name(start).or_else(|| self.by_name(&format!("refs/remotes/{start}"))),
            None => fetched_into(branch, action),
        };
        let fetched = last_fetched(&self.common_dir);
        if named.is_some() || fetched.is_empty() {
            return Ok(named);
        }
        let oldest = match &first {
            Some(entry) if entry.is_own_work() => format!("{}^", entry.commit),
            Some(entry) => entry.commit.clone(),
            None => name,
        };
        let oldest = commits::of_ref(dir, &oldest)?;
        let Some((commit, number)) = fetched.iter().find(|(commit, _)| Some(commit) == oldest.as_ref()) else {
            return Ok(None);
        };
        let is_remotes_own = |name: &String| name.starts_with("refs/remotes/") && self.by_name(name).is_none();
        if start != Some("FETCH_HEAD")
            && (self.containing(commit)?.iter().any(is_remotes_own)
                || default_branch::contains(&self.common_dir, commit)?)
        {
            return Ok(None);
        }
        // The next fetch takes the evidence away. The answer is the same in a repository that we cannot write to.
        let _ = config::set_for_branch(dir, branch, BRANCH_MARK, &number.to_string());
        Ok(Some(*number))
    }
}

/// The pull request that a reflog's `fetch origin pull/12/head:x: storing ref` has brought into `branch`.
fn fetched_into(branch: &str, action: &str) -> Option<u64> {
    action.strip_prefix("fetch ")?.split(' ').find_map(|word| {
        let (theirs, ours) = word.trim_start_matches('+').trim_end_matches(':').split_once(':')?;
        number_in(&theirs.replace('*', config::wildcard_match(ours.trim_start_matches("refs/heads/"), branch)?))
    })
}

/// The commit and the number of each pull request that the last `git fetch` in any checkout has brought.
/// `FETCH_HEAD` is a file in every layout, and git has no command that shows where its commits came from.
pub fn last_fetched(common_dir: &Path) -> Vec<(String, u64)> {
    let git_dirs = worktrees::linked(common_dir).into_iter().map(|tree| tree.record).chain([common_dir.to_owned()]);
    let text: String = git_dirs.filter_map(|git_dir| text_of(&git_dir.join("FETCH_HEAD"))).collect();
    let parse = |line: &str| Some((line.split('\t').next()?.to_owned(), number_in(line.split('\'').nth(1)?)?));
    text.lines().filter_map(parse).collect()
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
