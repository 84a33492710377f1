//! What is still to be done before a worktree is ready. It is recorded before the first change, and cleared last.
//!
//! It lies in git's record of the worktree, so it follows `git worktree move` and goes with `git worktree remove`.
//! Until git has made that record, it lies in the repository's git folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::branch::plan::BranchPlan;
use super::branch::update::BranchUpdate;
use super::{discard, lock};
use crate::git::checkout::Checkout;
use crate::git::worktrees::{self, ListedWorktree};
use crate::state::record;
use crate::system::error::{Code, Failure};
use crate::system::text::show;

const FILE: &str = "pi-cwd-unfinished";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    version: u32,
    /// The top of the checkout in which the worktree was asked for.
    pub source: Option<PathBuf>,
    /// The branch and its `--base`, for a worktree that we began.
    pub branch: Option<BranchPlan>,
    pub base: Option<String>,
    pub with_changes: bool,
    pub update: Option<BranchUpdate>,
    /// Those that are left, in their order. Each is safe to repeat.
    pub steps: Vec<MakingStep>,
    #[serde(skip)]
    file: PathBuf,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MakingStep {
    /// Check out what the index of a deleted worktree has.
    Restore,
    /// Make the branch and git's record, and check out the files.
    CheckOut,
    /// Bring the branch, its files and its submodules up to date.
    Update,
    /// Copy the uncommitted changes to these paths.
    Changes(Vec<String>),
    Submodules,
    /// Release 0.3 wrote each included file under its final name, and may have left half of one.
    DropHalfCopies,
    IncludedFiles,
    Hook,
    /// The worktree is complete, and the next to enter it is told what the hook printed.
    SayHookFailed(String),
}

impl Intent {
    /// One with no steps, which is not recorded yet.
    pub fn new(source: &Checkout, dir: &Path) -> Self {
        let common_dir = &source.common_dir;
        let file = worktrees::listed_at(common_dir, dir)
            .map_or_else(|| file_before_record(common_dir, dir), |tree| tree.record.join(FILE));
        Self { source: Some(source.root.clone()), ..Self::empty(file) }
    }

    fn empty(file: PathBuf) -> Self {
        Self { version: record::VERSION, file, ..Self::default() }
    }

    /// What is recorded for the worktree at the real path `dir`, which need not exist.
    pub fn of(common_dir: &Path, dir: &Path) -> Result<Option<Self>> {
        let tree = worktrees::listed_at(common_dir, dir);
        let in_record = tree.as_ref().map(|tree| Self::read(tree.record.join(FILE))).transpose()?.flatten();
        // A worktree that got its files without our record in its own was made by somebody else.
        if in_record.is_some() || tree.is_some_and(|tree| tree.has_index()) {
            return Ok(in_record);
        }
        Self::read(file_before_record(common_dir, dir))
    }

    fn read(file: PathBuf) -> Result<Option<Self>> {
        // Release 0.3 left an empty file, once the checkout and the hook were done.
        if file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let steps = vec![MakingStep::Submodules, MakingStep::DropHalfCopies, MakingStep::IncludedFiles];
            return Ok(Some(Self { steps, ..Self::empty(file) }));
        }
        Ok(record::read::<Self>(&file)?.map(|intent| Self { file, ..intent }))
    }

    /// Adds a step in its place among the others, instead of any of its kind.
    pub fn add(&mut self, step: MakingStep) {
        self.steps.retain(|other| std::mem::discriminant(other) != std::mem::discriminant(&step));
        self.steps.push(step);
        self.steps.sort();
    }

    pub fn awaits_checkout(&self) -> bool {
        self.steps.contains(&MakingStep::CheckOut)
    }

    /// Whether the worktree lacks anything.
    pub fn has_work(&self) -> bool {
        self.steps.iter().any(|step| !matches!(step, MakingStep::SayHookFailed(_)))
    }

    pub fn begin(&self) -> Result<()> {
        record::write_durably(&self.file, self)
    }

    /// Records which steps are left. Once there are none, the record goes.
    pub fn save(&self) -> Result<()> {
        if self.steps.is_empty() { Ok(discard::own_file(&self.file)?) } else { record::write(&self.file, self) }
    }

    pub fn move_into(&mut self, tree: &ListedWorktree) -> Result<()> {
        self.move_to(tree.record.join(FILE))
    }

    /// For when git's record is about to go.
    pub fn move_out_of(&mut self, tree: &ListedWorktree) -> Result<()> {
        self.move_to(file_before_record(&tree.common_dir, &tree.dir))
    }

    fn move_to(&mut self, file: PathBuf) -> Result<()> {
        fs_err::rename(&self.file, &file)?;
        self.file = file;
        Ok(())
    }

    /// What to tell the user when a step has failed.
    pub fn failure(&self, dir: &Path, error: &anyhow::Error) -> Failure {
        let Failure { code, message, .. } = Failure::of(error);
        let hint = match code {
            Code::Interrupted => "enter it again to finish it".to_owned(),
            _ => format!("mend that and enter it again; to take it as it is, delete {}", show(&self.file)),
        };
        code.because(format!("the worktree {} is not finished: {message}", show(dir))).hint(hint)
    }
}

fn file_before_record(common_dir: &Path, dir: &Path) -> PathBuf {
    lock::own_file_for(common_dir, dir, "unfinished")
}

/// The checkout around the real path `dir`, if anything is recorded for it.
pub fn unfinished_around(dir: &Path) -> Option<Checkout> {
    // The directory may lie in a submodule.
    let tops = dir.ancestors().filter(|top| top.join(".git").exists());
    tops.filter_map(Checkout::around).find(|checkout| {
        let (record, first) = (checkout.git_dir(), file_before_record(&checkout.common_dir, &checkout.root));
        record.join(FILE).exists() || (first.exists() && !record.join("index").exists())
    })
}

/// For a move that does not finish worktrees: the agent's, and that of a closed session.
pub fn ensure_finished(dir: &Path) -> Result<()> {
    let Some(Checkout { root, common_dir, .. }) = unfinished_around(dir) else { return Ok(()) };
    if Intent::of(&common_dir, &root)?.is_some_and(|intent| intent.has_work()) {
        let failure = Code::Incomplete.because(format!("the worktree {} is not finished", show(&root)));
        bail!(failure.hint(format!("to finish it, run `/cwd {}` in pi", show(&root))));
    }
    Ok(())
}

/// Whether anything is recorded in `record`, which is git's folder for a worktree.
pub fn is_unfinished(record: &Path) -> bool {
    Intent::read(record.join(FILE)).map_or(true, |intent| intent.is_some_and(|intent| intent.has_work()))
}
