//! All that is decided about a worktree's branch before anything but our copy of a remote's ref has changed.
//! A plan is stored while the worktree is made, and each step of carrying it out is safe to repeat.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::choice::{self, BranchSource, ChosenBranch, NewBranch};
use super::fetch::{self, FetchFailure, RemoteRef};
use super::update::{BranchUpdate, Comparison};
use crate::git::checkout::{self, Checkout};
use crate::git::command::git;
use crate::git::config::{self, GitConfig};
use crate::git::{commits, worktrees};
use crate::pull_request::checkout::safe_git_cwd;
use crate::pull_request::refs::BRANCH_MARK;
use crate::pull_request::refusal;
use crate::session::Store;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::{pull_request, trust};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BranchPlan {
    pub name: String,
    pub pull_request: Option<u64>,
    state: BranchState,
    to_track: Option<RemoteRef>,
    /// The branch that a new one starts from.
    pub started_from: Option<String>,
    /// What planning has found out.
    #[serde(skip)]
    pub notices: Vec<Notice>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum BranchState {
    /// It exists, and stays where it is. Before its first commit it has none.
    Kept {
        commit: Option<String>,
    },
    /// It exists in no worktree, and moves to what the remote has before it gets one.
    Moved(BranchUpdate),
    /// It is checked out, and behind what the remote has.
    Outdated(BranchUpdate),
    FromRemote {
        commit: String,
        label: String,
    },
    New {
        commit: String,
        label: String,
        trust_mark: Option<String>,
    },
}

impl BranchPlan {
    /// `with_changes` says that uncommitted changes come along, which were made against `HEAD`.
    pub fn fetch(store: &Store, checkout: &Checkout, chosen: ChosenBranch, with_changes: bool) -> Result<Self> {
        let ChosenBranch { name, is_local, source, pull_request } = chosen;
        let dir = safe_git_cwd(checkout);
        let tip = if is_local { commits::of_branch(&dir, &name)? } else { None };
        let state = BranchState::Kept { commit: tip.clone() };
        let mut plan = Self { name, pull_request, state, to_track: None, started_from: None, notices: Vec::new() };
        match source {
            BranchSource::New(new) => plan.start_new(store, checkout, new, with_changes)?,
            BranchSource::ToFetch(candidates) => plan.plan_from_remote(checkout, &candidates, tip)?,
            BranchSource::Copy(theirs) if !is_local => plan.start_from(&dir, &theirs)?,
            BranchSource::Copy(theirs) => plan.warn_if_behind(&dir, Some(theirs.ours))?,
            BranchSource::Local => plan.warn_if_behind(&dir, None)?,
        }
        Ok(plan)
    }

    fn start_new(&mut self, store: &Store, checkout: &Checkout, new: NewBranch, with_changes: bool) -> Result<()> {
        let (dir, NewBranch { base, start, unseen }) = (safe_git_cwd(checkout), new);
        for theirs in &unseen {
            match theirs.fetch(&dir)? {
                None if base.revision() != "HEAD" => bail!(choice::not_new(&self.name, true)),
                None => {
                    self.pull_request = None;
                    return self.start_from(&dir, theirs);
                }
                Some(FetchFailure::NotThere) => {}
                Some(FetchFailure::Unreachable(cause)) => self.notices.push(Notice::warning(format!(
                    "Could not ask {} whether it has a branch of that name ({cause}).",
                    show(&theirs.remote)
                ))),
            }
        }
        if let Some(theirs) = &base.to_fetch
            && let Some(miss) = theirs.fetch(&dir)?
        {
            self.notices.push(theirs.warn_or_fail(miss, commits::of_ref(&dir, &theirs.ours)?.is_some())?);
        }
        let mut start = start.map_or_else(|| base.start(checkout), Ok)?;
        self.pull_request = self.pull_request.or(start.pull_request);
        let is_same_code = self.pull_request.is_none()
            && (base.typed.is_none() || commits::head(checkout.git_cwd())?.as_ref() == Some(&start.commit));
        // What the next `git pull` would bring is trusted as the checkout is.
        if is_same_code && base.typed.is_none() && !with_changes {
            start.fast_forward_to_upstream(checkout)?;
        }
        self.started_from = start.branch;
        let trust_mark = is_same_code.then(|| trust::worktree::mark_for(store, checkout)).flatten();
        self.state = BranchState::New { commit: start.commit, label: start.label, trust_mark };
        Ok(())
    }

    fn start_from(&mut self, dir: &Path, theirs: &RemoteRef) -> Result<()> {
        let commit =
            commits::of_ref(dir, &theirs.ours)?.with_context(|| format!("{} is no commit", show(&theirs.ours)))?;
        self.state = BranchState::FromRemote { commit, label: theirs.label.clone() };
        self.to_track = Some(theirs.clone());
        Ok(())
    }

    /// For a branch that the user named by its remote, and so means as it is there now.
    fn plan_from_remote(&mut self, checkout: &Checkout, candidates: &[RemoteRef], tip: Option<String>) -> Result<()> {
        let dir = safe_git_cwd(checkout);
        if let Some(tip) = tip.as_ref().filter(|_| self.pull_request.is_some()) {
            pull_request::branch::remember_if_from_remote(checkout, &self.name, tip)?;
        }
        let (theirs, miss) = fetch::first(&dir, candidates)?;
        let (latest, is_fetched) = (commits::of_ref(&dir, &theirs.ours)?, miss.is_none());
        if let Some(miss) = miss {
            self.notices.push(theirs.warn_or_fail(miss, tip.is_some() || latest.is_some())?);
        }
        let Some(from) = tip else { return self.start_from(&dir, theirs) };
        // A bare clone has the remote's branches as its own, and none of them tracks anything.
        if checkout::is_bare(&checkout.common_dir)
            && GitConfig::of(&checkout.common_dir)?.of_branch(&self.name, "remote").is_none()
        {
            self.to_track = Some(theirs.clone());
        }
        let Some(to) = latest.filter(|latest| *latest != from) else { return Ok(()) };
        let comparison = Comparison::of(&dir, &self.name, &theirs.ours)?;
        let update = BranchUpdate { branch: self.name.clone(), from, to, theirs: theirs.clone(), comparison };
        if !update.loses_nothing(checkout, is_fetched)? {
            self.notices.push(update.difference());
        } else if worktrees::with_branch(checkout, &self.name).is_some() {
            self.state = BranchState::Outdated(update);
        } else {
            self.notices.push(update.done());
            self.state = BranchState::Moved(update);
        }
        Ok(())
    }

    fn warn_if_behind(&mut self, dir: &Path, copy: Option<String>) -> Result<()> {
        if let Some(other) = fetch::upstream(dir, &self.name).or(copy)
            && let Ok(comparison) = Comparison::of(dir, &self.name, &other)
        {
            self.notices.extend(comparison.warning_if_behind(&self.name, &other));
        }
        Ok(())
    }

    /// The commit that a new worktree will have checked out.
    pub fn commit(&self) -> Result<&str> {
        match &self.state {
            BranchState::Kept { commit } => {
                commit.as_deref().with_context(|| format!("{} has no commit", show(&self.name)))
            }
            BranchState::Outdated(update) => Ok(&update.from),
            BranchState::Moved(update) => Ok(&update.to),
            BranchState::FromRemote { commit, .. } | BranchState::New { commit, .. } => Ok(commit),
        }
    }

    pub fn is_new(&self) -> bool {
        matches!(self.state, BranchState::FromRemote { .. } | BranchState::New { .. })
    }

    /// What would bring the branch's worktree up to date.
    pub fn update(&self) -> Option<&BranchUpdate> {
        if let BranchState::Outdated(update) = &self.state { Some(update) } else { None }
    }

    /// What to say once its worktree is made.
    pub fn made(&self) -> Notice {
        let origin = match &self.state {
            BranchState::New { label, .. } => format!(", which is new and starts from {}", show(label)),
            BranchState::FromRemote { label, .. } => format!(", from {}", show(label)),
            _ => String::new(),
        };
        Notice::info(format!("Made a worktree for the branch {}{origin}.", show(&self.name)))
    }

    /// Afterwards the branch exists, and tracks what it should.
    pub fn create_branch(&self, checkout: &Checkout) -> Result<()> {
        let (dir, name) = (safe_git_cwd(checkout), &self.name);
        // The mark comes first, so that a stranger's branch never exists without it.
        if let Some(number) = self.pull_request
            && GitConfig::of(&checkout.common_dir)?.of_branch(name, BRANCH_MARK).is_none()
        {
            config::set_for_branch(&dir, name, BRANCH_MARK, &number.to_string())?;
        }
        if self.is_new() && commits::of_branch(&dir, name)?.is_none() {
            let create = git(&dir, &["branch", "--no-track", "--", name, self.commit()?]);
            create.with_hooks().for_pull_request(self.pull_request.is_some()).run()?;
        }
        if let BranchState::Moved(update) = &self.state {
            update.move_branch(&dir)?;
        }
        self.to_track.iter().try_for_each(|theirs| theirs.track(&dir, name))
    }

    /// Settles the trust in a new worktree, which has its `record` and no files yet, and will be at `dir`.
    pub fn mark_worktree(&self, store: &Store, record: &Path, dir: &Path) -> Result<()> {
        match (self.pull_request, &self.state) {
            (Some(number), _) => refusal::save_for_new(store, record, dir, number, self.commit()?),
            (None, BranchState::New { trust_mark: Some(mark), .. }) => trust::worktree::write_mark(record, mark),
            _ => Ok(()),
        }
    }
}
