//! The worktree for a branch, in three steps: find its place, fetch and plan, and carry the plan out.
//! The first changes nothing, and the second only our copy of a remote's ref.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::branch::chosen::{self, BranchSource, ChosenBranch, commit_of};
use super::branch::fetch::{self, RemoteRef};
use super::missing;
use crate::git::checkout::{self, Checkout};
use crate::git::worktrees::{self, ListedWorktree};
use crate::git::{pull_request_mark, run};
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::text::{count, quote, show};
use crate::system::{interrupt, paths};

/// Where a branch's worktree is, or will be.
pub struct WorktreePlace {
    pub dir: PathBuf,
    branch: ChosenBranch,
    listed: Option<ListedWorktree>,
}

pub struct WorktreePlan {
    pub dir: PathBuf,
    /// It holds a pull request: no hook runs for it, and no ignored file is copied into it.
    pub is_strangers: bool,
    pub action: WorktreeAction,
    branch: Option<BranchPlan>,
    /// What planning has found out.
    notices: Vec<Notice>,
}

pub enum WorktreeAction {
    /// It is there already.
    Enter,
    /// It was deleted, and gets back what git's record has, which may include staged changes.
    Restore(ListedWorktree),
    Add(NewWorktree),
}

pub struct NewWorktree {
    /// The commit that it will have checked out.
    pub commit: String,
    /// Ends the sentence that says that it was made.
    origin: String,
}

struct BranchPlan {
    name: String,
    is_new: bool,
    to_track: Option<RemoteRef>,
    pull_request: Option<u64>,
}

impl WorktreePlace {
    /// `template` is the setting `worktreeDir`. A worktree that is missing is looked for in `known_places`.
    pub fn find(
        checkout: &Checkout,
        typed: &str,
        base: Option<&str>,
        template: &str,
        known_places: impl FnOnce() -> Vec<PathBuf>,
    ) -> Result<Self> {
        let mut branch = chosen::choose(checkout, typed, base)?;
        let usual = place_for(checkout, &branch.name, template);
        let holders =
            worktrees::listed(checkout).into_iter().filter(|tree| tree.branch().as_ref() == Some(&branch.name));
        let Some(tree) = holders.min_by_key(|tree| !tree.is_at(&tree.dir)) else {
            let dir = usual?;
            ensure_free(checkout, &dir)?;
            return Ok(Self { dir, branch, listed: None });
        };
        missing::ensure_usable(&tree, usual.is_ok_and(|usual| usual == tree.dir), known_places)?;
        branch.pull_request = branch.pull_request.or_else(|| pull_request_mark::of(&tree));
        Ok(Self { dir: tree.dir.clone(), branch, listed: Some(tree) })
    }

    pub fn pull_request(&self) -> Option<u64> {
        self.branch.pull_request
    }

    pub fn fetch_and_plan(self, checkout: &Checkout) -> Result<WorktreePlan> {
        let Self { dir, branch: ChosenBranch { name, is_local, source, pull_request }, listed } = self;
        let (git_dir, mut notices) = (checkout.place_for_git(), Vec::new());
        let theirs = match &source {
            BranchSource::ToFetch(candidates) => {
                let (theirs, miss) = fetch::first(git_dir, candidates)?;
                if let Some(miss) = miss {
                    notices.push(theirs.do_without(miss, is_local || commit_of(git_dir, &theirs.ours)?.is_some())?);
                }
                Some(theirs)
            }
            BranchSource::Copy(theirs) => Some(theirs),
            BranchSource::Local | BranchSource::New { .. } => None,
        };
        let was_named = matches!(source, BranchSource::ToFetch(_));
        if is_local {
            let tracked = (!was_named).then(|| fetch::upstream(git_dir, &name)).flatten();
            let compared = tracked.or_else(|| theirs.map(|theirs| theirs.ours.clone()));
            notices.extend(compared.and_then(|other| behind(git_dir, &name, &other)));
        }
        let (start, origin) = match (&source, theirs) {
            (BranchSource::New { base, commit }, _) => {
                (commit.clone(), format!(", which is new and starts from {}", show(base)))
            }
            (_, Some(theirs)) if !is_local => (theirs.ours.clone(), format!(", from {}", show(&theirs.label))),
            _ => (format!("refs/heads/{name}"), String::new()),
        };
        let action = match listed {
            Some(tree) => action_for(tree),
            None => {
                let commit = commit_of(git_dir, &start)?.with_context(|| format!("{} is no commit", show(&start)))?;
                WorktreeAction::Add(NewWorktree { commit, origin })
            }
        };
        // A bare clone has the remote's branches as its own, and none of them tracks anything.
        let is_bare_copy = || {
            let remote = format!("branch.{name}.remote");
            was_named
                && checkout::is_bare(&checkout.common_dir)
                && run::git(git_dir, &["config", "--", &remote]).is_err()
        };
        let to_track = theirs.filter(|_| !is_local || is_bare_copy()).cloned();
        let branch = Some(BranchPlan { name, is_new: !is_local, to_track, pull_request });
        Ok(WorktreePlan { dir, is_strangers: pull_request.is_some(), action, branch, notices })
    }
}

impl WorktreePlan {
    pub fn for_listed(tree: ListedWorktree) -> Self {
        let is_strangers = pull_request_mark::of(&tree).is_some();
        Self { dir: tree.dir.clone(), is_strangers, action: action_for(tree), branch: None, notices: Vec::new() }
    }

    /// Whether the worktree starts without any ignored file or submodule.
    pub fn is_new(&self) -> bool {
        !matches!(self.action, WorktreeAction::Enter)
    }

    /// The worktree, if carrying out the plan has made it. That may have failed all the same, in a hook.
    pub fn made(&self) -> Option<PathBuf> {
        (self.is_new() && self.dir.join(".git").exists()).then(|| self.dir.clone())
    }

    /// Afterwards the worktree exists. Returns what to tell the user.
    pub fn carry_out(&self, checkout: &Checkout) -> Result<Vec<Notice>> {
        // git finds a hook with a relative path from where it runs, so a stranger's worktree is no place for it.
        let git_dir = match pull_request_mark::around(&checkout.root) {
            Some(_) => checkout.main_root().unwrap_or_else(|| checkout.common_dir.clone()),
            None => checkout.place_for_git().to_owned(),
        };
        if let Some(branch) = &self.branch {
            branch.mark(&git_dir, &checkout.common_dir)?;
        }
        let done = match (&self.action, &self.branch) {
            (WorktreeAction::Add(new), Some(branch)) => {
                branch.add_worktree(&git_dir, &self.dir, &new.commit)?;
                Some(format!("Made a worktree for the branch {}{}.", show(&branch.name), new.origin))
            }
            (WorktreeAction::Restore(deleted), _) => {
                missing::restore(deleted)?;
                Some("Restored the worktree, with all that was committed or staged.".to_owned())
            }
            _ => None,
        };
        self.branch.iter().filter(|branch| !branch.is_new).try_for_each(|branch| branch.track(&git_dir))?;
        Ok(done.map(Notice::info).into_iter().chain(self.notices.iter().cloned()).collect())
    }
}

impl BranchPlan {
    /// This comes first, so that a stranger's branch never exists without its mark.
    fn mark(&self, git_dir: &Path, common_dir: &Path) -> Result<()> {
        let is_unmarked = || !pull_request_mark::marked_branches(common_dir).contains_key(&self.name);
        if let Some(number) = self.pull_request.filter(|_| is_unmarked()) {
            let key = format!("branch.{}.{}", self.name, pull_request_mark::BRANCH_MARK);
            run::git(git_dir, &["config", "--", &key, &number.to_string()])?;
        }
        Ok(())
    }

    fn track(&self, git_dir: &Path) -> Result<()> {
        self.to_track.iter().try_for_each(|theirs| theirs.track(git_dir, &self.name))
    }

    fn add_worktree(&self, git_dir: &Path, dir: &Path, commit: &str) -> Result<()> {
        let git = |args: &[&str]| {
            let mut git = run::command(git_dir);
            if self.pull_request.is_some() {
                pull_request_mark::without_hooks(&mut git);
            }
            run::output(git.args(args), run::SLOW)
        };
        if self.is_new {
            git(&["branch", "--no-track", "--", &self.name, commit])?;
            interrupt::ignored(|| self.track(git_dir))?;
        }
        let added = git(&["worktree", "add", "--quiet", "--", &dir.to_string_lossy(), &self.name]);
        // git fails after it has made the worktree, if a hook does.
        match (checkout::git_dir_of(dir), self.pull_request) {
            (Some(record), Some(number)) => pull_request_mark::mark_record(&record, number)?,
            (None, _) if self.is_new => {
                return added
                    .map(drop)
                    .with_context(|| format!("the new branch {} stays, with no worktree", show(&self.name)));
            }
            _ => {}
        }
        added.map(drop)
    }
}

fn action_for(tree: ListedWorktree) -> WorktreeAction {
    if tree.dir.exists() { WorktreeAction::Enter } else { WorktreeAction::Restore(tree) }
}

/// `other` is the full name of a ref.
fn behind(git_dir: &Path, branch: &str, other: &str) -> Option<Notice> {
    let missed = run::ask(git_dir, &["rev-list", "--count", &format!("refs/heads/{branch}..{other}"), "--"])?;
    let missed = count(missed.trim().parse().ok().filter(|missed| *missed > 0)?, "commit");
    let short = other.strip_prefix("refs/remotes/").or(other.strip_prefix("refs/heads/")).unwrap_or(other);
    let label =
        other.strip_prefix(fetch::PULL_REQUESTS).map_or(show(short), |number| format!("pull request #{number}"));
    let notice = Notice::warning(format!("The branch {} is {missed} behind {label}.", show(branch)));
    Some(notice.hint(format!("to catch up, run `git merge {}`", quote(short))))
}

/// git would refuse too, but the branch has been made by then.
fn ensure_free(checkout: &Checkout, dir: &Path) -> Result<()> {
    let is_taken = paths::is_taken(dir) && !dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    let fact = match worktrees::linked(&checkout.common_dir).iter().find(|tree| tree.dir == dir) {
        _ if is_taken => format!("{} already exists", show(dir)),
        Some(_) => format!("git lists another worktree at {}", show(dir)),
        None => return Ok(()),
    };
    bail!(Code::Conflict.because(fact).hint("take another name for the branch, or change the setting worktreeDir"))
}

/// A relative template starts from the main checkout, or from the folder of a bare repository.
fn place_for(checkout: &Checkout, branch: &str, template: &str) -> Result<PathBuf> {
    let base = checkout.main_root().unwrap_or_else(|| checkout.common_dir.clone());
    // A bare repository is called `NAME.git`, or is a hidden folder in `NAME`.
    let names = base.iter().rev().map(|name| name.to_string_lossy());
    let name = names.into_iter().find(|name| base != checkout.common_dir || !name.starts_with('.')).unwrap_or_default();
    let filled =
        template.replace("{repo}", name.trim_end_matches(".git")).replace("{branch}", &branch.replace('/', "-"));
    paths::real(&paths::absolute(paths::expand_home(Path::new(&filled)), &base))
}
