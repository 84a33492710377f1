//! Making, restoring and finishing a worktree. All three are the steps of an [`Intent`], taken under a lock.
//!
//! Whoever enters next takes the steps that are left. No step replaces what the user has changed there meanwhile.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::branch::catch_up;
use super::branch::plan::BranchPlan;
use super::changes::{self, Applied, ChangePlan};
use super::check_out::DraftCheckout;
use super::draft::Draft;
use super::file_names::FileNames;
use super::intent::{Intent, MakingStep};
use super::lock::WorktreeLock;
use super::sources::Sources;
use super::{hook, included, missing, register, submodules};
use crate::git::checkout::Checkout;
use crate::git::commits;
use crate::git::folder::GitFolder;
use crate::git::worktrees::{self, ListedWorktree};
use crate::pull_request;
use crate::session::Store;
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::readers::Readers;
use crate::system::text::{count, show};
use crate::system::{interrupt, paths, waiting};

pub struct Making {
    store: Store,
    /// The checkout that the session is in, or any other of the repository.
    here: Checkout,
    pub dir: PathBuf,
    pub lock: WorktreeLock,
    /// Its folder was not there before.
    pub is_new: bool,
    /// What to tell the user.
    pub notices: Vec<Notice>,
    /// The changes that this command asks for, from when they are planned until they are copied.
    planned: Option<ChangePlan>,
    /// The changes of the session's checkout have been seen to.
    pub has_changes: bool,
}

impl Making {
    /// Waits until no other pi is working on the worktree at the real path `dir`.
    pub fn start(store: &Store, here: &Checkout, dir: &Path) -> Result<Self> {
        let lock = WorktreeLock::take(&here.common_dir, dir)?;
        let (is_new, notices) = (!dir.join(".git").exists(), Vec::new());
        let (store, here, dir) = (store.clone(), here.clone(), dir.to_owned());
        Ok(Self { store, here, dir, lock, is_new, notices, planned: None, has_changes: false })
    }

    /// Makes the worktree for the branch, unless it is there and complete. If the changes cannot apply, nothing is made.
    pub fn make(&mut self, plan: &BranchPlan, base: Option<&str>, with_changes: bool) -> Result<()> {
        let is_listed = self.listed().is_some();
        let earlier = Intent::of(&self.here.common_dir, &self.dir)?;
        // With no worktree to show for it, an earlier try counts only while its branch is as it left it.
        let is_same = |other: &BranchPlan| other.name == plan.name && other.commit().ok() == plan.commit().ok();
        let is_valid = |earlier: &Intent| is_listed || (!plan.is_new() && earlier.branch.as_ref().is_some_and(is_same));
        match earlier.filter(is_valid) {
            None if !is_listed => {
                let mut intent = Intent::new(&self.here, &self.dir);
                (intent.branch, intent.base) = (Some(plan.clone()), base.map(str::to_owned));
                intent.steps =
                    vec![MakingStep::CheckOut, MakingStep::Submodules, MakingStep::IncludedFiles, MakingStep::Hook];
                if with_changes {
                    self.ask_for_changes(&mut intent, |here| ChangePlan::new(here, plan.commit()?))?;
                }
                self.take_steps(intent, false)
            }
            earlier => {
                self.resume(earlier, with_changes)?;
                plan.create_branch(&self.here)
            }
        }
    }

    /// Restores the worktree if it was deleted, and does what an earlier try has left undone.
    pub fn finish(&mut self) -> Result<()> {
        self.resume(Intent::of(&self.here.common_dir, &self.dir)?, false)
    }

    fn resume(&mut self, earlier: Option<Intent>, with_changes: bool) -> Result<()> {
        let is_resumed = earlier.is_some();
        let mut intent = earlier.unwrap_or_else(|| Intent::new(&self.here, &self.dir));
        if is_resumed && intent.has_work() && !intent.awaits_checkout() && intent.update.is_none() {
            self.notices.push(Notice::info("Finished the worktree, which had been left half made."));
        }
        let has_had_files = |tree: &ListedWorktree| tree.has_index() || !intent.awaits_checkout();
        if self.listed().is_some_and(|tree| !tree.dir.exists() && has_had_files(&tree)) {
            for step in [MakingStep::Restore, MakingStep::Submodules, MakingStep::IncludedFiles] {
                intent.add(step);
            }
        }
        if with_changes && (intent.with_changes || intent.has_work()) && self.here.root != self.dir {
            let commit = self.commit(&intent)?;
            self.ask_for_changes(&mut intent, |here| ChangePlan::new(here, &commit))?;
        }
        self.take_steps(intent, is_resumed)
    }

    /// For a worktree that is complete. It has to be clean in the files that the changes touch.
    pub fn copy_changes(&mut self) -> Result<()> {
        if self.has_changes || paths::same_dir(&self.here.root, &self.dir) {
            return Ok(());
        }
        let (mut intent, worktree) = (Intent::new(&self.here, &self.dir), self.worktree()?);
        self.ask_for_changes(&mut intent, |here| ChangePlan::for_checkout(here, &worktree))?;
        self.take_steps(intent, false)
    }

    fn ask_for_changes(
        &mut self,
        intent: &mut Intent,
        plan: impl FnOnce(&Checkout) -> Result<ChangePlan>,
    ) -> Result<()> {
        let plan = || changes::has_files(&self.here).then(|| plan(&self.here)).transpose();
        let mut plan = waiting::doing("Looking at your changes", plan)?;
        for folder in plan.iter_mut().flat_map(ChangePlan::leave_out_virtualenvs) {
            self.notices.push(included::virtualenv_stays(&<FileNames>::from_iter([folder])));
        }
        let paths = plan.iter().flat_map(|plan| plan.changes.keys()).map(|path| path.to_string_lossy().into_owned());
        intent.add(MakingStep::Changes(paths.collect()));
        (intent.source, intent.with_changes) = (Some(self.here.root.clone()), true);
        (self.planned, self.has_changes) = (plan, true);
        Ok(())
    }

    fn take_steps(&mut self, mut intent: Intent, is_resumed: bool) -> Result<()> {
        if intent.steps.is_empty() {
            return Ok(());
        }
        let sources = Sources::find(intent.source.as_deref(), &self.here, &self.dir)?;
        intent.begin()?;
        while let Some(step) = intent.steps.first().cloned() {
            let taken = interrupt::check().and_then(|()| self.take_step(&step, &mut intent, &sources, is_resumed));
            let hook_output = taken.map_err(|error| self.failure(&intent, error))?;
            intent.steps.remove(0);
            intent.steps.extend(hook_output.clone().map(MakingStep::SayHookFailed));
            intent.save()?;
            if let Some(output) = hook_output {
                let failure = Code::Refused.because(format!("the post-checkout hook failed{}", as_detail(&output)));
                bail!(failure.hint("the worktree is complete otherwise, and the same command now enters it"));
            }
        }
        Ok(())
    }

    fn failure(&self, intent: &Intent, error: anyhow::Error) -> anyhow::Error {
        if self.dir.join(".git").exists() {
            return intent.failure(&self.dir, &error).into();
        }
        let exists = |plan: &&BranchPlan| {
            let tip = || commits::of_branch(self.here.git_cwd(), &plan.name);
            plan.is_new() && matches!(interrupt::ignored(tip), Ok(Some(_)))
        };
        match intent.branch.as_ref().filter(exists) {
            Some(plan) => error.context(format!("the new branch {} stays, with no worktree", show(&plan.name))),
            None => error,
        }
    }

    /// Returns what a hook that failed has printed.
    fn take_step(
        &mut self,
        step: &MakingStep,
        intent: &mut Intent,
        from: &Sources,
        is_resumed: bool,
    ) -> Result<Option<String>> {
        use MakingStep::{Changes, CheckOut, DropHalfCopies, Hook, IncludedFiles, Restore, SayHookFailed, Submodules};
        let notices = match step {
            Restore => waiting::doing("Checking out the worktree", || self.restore(&from.left))?,
            CheckOut => waiting::doing("Checking out the worktree", || self.check_out(&from.left, intent))?,
            MakingStep::Update => {
                let update = intent.update.as_ref().context("the record names no update")?;
                waiting::doing("Updating the worktree", || catch_up::resume(&self.worktree()?, update))?
            }
            Changes(paths) => waiting::doing("Copying your changes", || self.apply_changes(intent, from, paths))?,
            Submodules => {
                let copy = |original| submodules::check_out_all(original, &self.worktree()?);
                waiting::doing("Checking out submodules", || from.all.first().map(copy))
                    .transpose()?
                    .unwrap_or_default()
            }
            DropHalfCopies | IncludedFiles | Hook if pull_request::checkout::around(&self.dir)?.is_some() => Vec::new(),
            DropHalfCopies => included::drop_half_copies(from, &self.dir).map(|()| Vec::new())?,
            IncludedFiles => {
                waiting::doing("Looking for files to copy", || included::copy(from, &self.dir, is_resumed))?
            }
            Hook => return waiting::doing("Running the post-checkout hook", || hook::run(&self.dir, from)),
            SayHookFailed(output) => {
                vec![Notice::warning(format!("Its post-checkout hook failed when it was made{}", as_detail(output)))]
            }
        };
        self.notices.extend(notices);
        Ok(None)
    }

    /// If this fails, it leaves no folder.
    fn check_out(&self, source: &Checkout, intent: &mut Intent) -> Result<Vec<Notice>> {
        let plan = intent.branch.clone().context("the record names no branch")?;
        let checked_out = register::register(source, &plan, &self.dir, intent).and_then(|tree| {
            plan.mark_worktree(&self.store, &tree.record, &self.dir)?;
            Readers::of(&source.root, &self.dir).restrict(&self.dir, &source.root);
            let (draft, is_pull_request) = (&Draft::inside(&self.dir)?, plan.pull_request.is_some());
            DraftCheckout { draft, git_dir: &tree.record, is_pull_request }.files_of_head()?;
            Readers::of(&source.root, &self.dir).restrict_all(&draft.top, &source.root);
            Ok(draft.put_in_place(&self.dir)?)
        });
        checked_out.inspect_err(|_| drop(register::roll_back(&source.common_dir, &self.dir, intent)))?;
        Ok(vec![plan.made()])
    }

    fn restore(&self, source: &Checkout) -> Result<Vec<Notice>> {
        if let Some(deleted) = self.listed().filter(|tree| !tree.dir.exists()) {
            missing::restore(&deleted, &source.root)?;
        }
        Ok(vec![Notice::info("Restored the worktree, with all that was committed or staged.")])
    }

    fn apply_changes(&mut self, intent: &Intent, from: &Sources, paths: &[String]) -> Result<Vec<Notice>> {
        let worktree = self.worktree()?;
        let source = Some(&from.left).filter(|left| Some(&left.root) == intent.source.as_ref());
        self.has_changes |= source == Some(&self.here);
        let plan = match self.planned.take() {
            _ if paths.is_empty() => return Ok(vec![Notice::info("There were no uncommitted changes to copy.")]),
            Some(plan) => plan,
            None => match plan_again(source, &worktree, paths) {
                Err(error) if Failure::of(&error).code == Code::Conflict => {
                    return Ok(vec![Notice::warning(error.to_string()).prefixed("Some of your changes stay behind")]);
                }
                plan => plan?,
            },
        };
        let Applied { left, notices: kept } = plan.apply(&worktree)?;
        let copied = plan.len().saturating_sub(left.len());
        let mut notices = vec![Notice::info(format!("Copied your uncommitted changes to {}.", count(copied, "file")))];
        if !left.is_empty() {
            let left = <FileNames>::from_iter(left);
            notices
                .push(Notice::warning(format!("Your changes to {left} stay behind: this worktree has its own there.")));
        }
        Ok([notices, kept].concat())
    }

    /// The commit that the worktree has checked out, or will have.
    fn commit(&self, intent: &Intent) -> Result<String> {
        if let Some(plan) = intent.branch.as_ref().filter(|_| intent.awaits_checkout()) {
            return plan.commit().map(str::to_owned);
        }
        let tree = self.listed().context("git no longer lists that worktree")?;
        commits::head(GitFolder(&tree.record))?.context("the worktree has no commit")
    }

    fn listed(&self) -> Option<ListedWorktree> {
        worktrees::listed_at(&self.here.common_dir, &self.dir)
    }

    fn worktree(&self) -> Result<Checkout> {
        Checkout::at(&self.dir).with_context(|| format!("{} is not a git checkout", show(&self.dir)))
    }
}

/// The changes to `paths` that an earlier command asked for, as they are now.
fn plan_again(source: Option<&Checkout>, worktree: &Checkout, paths: &[String]) -> Result<ChangePlan> {
    let source = source.ok_or_else(|| Code::Conflict.because("the checkout that had them is gone"))?;
    let mut plan = ChangePlan::new(source, &commits::head(&worktree.root)?.context("the worktree has no commit")?)?;
    let paths: HashSet<&str> = paths.iter().map(String::as_str).collect();
    plan.changes.retain(|path, _| paths.contains(&*path.to_string_lossy()));
    Ok(plan)
}

fn as_detail(output: &str) -> String {
    if output.is_empty() { String::new() } else { format!(": {output}") }
}
