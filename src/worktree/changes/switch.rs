//! Giving a checkout the files and the index of another commit, as `git checkout` would, but by way of
//! [`super::replace`]. git writes only to a draft and to a copy of the index, so a git that fails has changed nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::replace::{self, LockedCheckout, SeenFile};
use crate::git::checkout::Checkout;
use crate::git::command::{GitCommand, RunsGit, WorkTree, git};
use crate::git::commits;
use crate::git::listing::{self, FileMode, GitStatus, Tracked, TrackedFiles};
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{busy, interrupt};
use crate::worktree::draft::Draft;

pub struct Switch {
    files: Draft,
    index: Draft,
    /// What the real index had when it was copied.
    entries: TrackedFiles,
    /// The commit that has the old files, and those files.
    from: String,
    old: Vec<SeenFile>,
    /// It comes last, so that the drafts go while it is held.
    locked: LockedCheckout,
}

impl Switch {
    pub fn start(checkout: &Checkout) -> Result<Self> {
        let (locked, git_dir) = (LockedCheckout::lock(checkout)?, checkout.git_dir());
        let (files, index) = (Draft::inside(&checkout.root)?, Draft::inside(&git_dir)?);
        let entries = listing::in_index(&checkout.root)?;
        listing::copy_index(&git_dir, &index.top.join("index"))?;
        let from = commits::head(&checkout.root)?.context("there is no commit yet")?;
        Ok(Self { files, index, entries, from, old: Vec::new(), locked })
    }

    /// Has the files of the commit `to` ready. A file with uncommitted changes is never replaced. The index has to
    /// be replaced after the files, so that this can take up what a kill has left.
    pub fn to_commit(checkout: &Checkout, to: &str) -> Result<Self> {
        let (mut switch, root) = (Self::start(checkout)?, &checkout.root);
        let mut old = replace::stamp_files(root, &replaced_paths(root, &switch.from, to)?);
        let uncommitted = GitStatus::of(root)?.uncommitted;
        old.retain(|(path, _)| !uncommitted.contains_key(path));
        switch.prepare(&switch.from.clone(), old, to)?;
        Ok(switch)
    }

    /// Runs in the checkout, with the copy of the index.
    pub fn git(&self, args: &[&str]) -> GitCommand {
        self.git_in(&self.locked.checkout.root, args)
    }

    fn git_in(&self, top: &Path, args: &[&str]) -> GitCommand {
        // On Windows, the draft may take a path past the length that git allows by default.
        let git =
            WorkTree { git_dir: &self.locked.checkout.git_dir(), dir: top }.git(args).setting("core.longpaths=true");
        git.online().env("GIT_INDEX_FILE", self.index.top.join("index"))
    }

    /// Has git write the files in which `to` differs from `from`. They are to take the place of `old`.
    pub fn prepare(&mut self, from: &str, old: Vec<SeenFile>, to: &str) -> Result<()> {
        // git runs a filter such as `sh filter.sh` in the draft, which therefore needs that script.
        let filters = self.git(&["config", "--get-regexp", r"^filter\..*\.(smudge|process)$"]).line()?;
        let words = filters.iter().flat_map(|filters| filters.split([' ', '\n', '"', '\'']));
        let scripts = words.map(|word| Path::new(word.trim_start_matches("./")));
        let scripts = scripts.filter(|word| self.entries.contains_key(*word)).map(|script| ("", script));
        self.git_in(&self.files.top, &["checkout-index", "--index", "-z", "--stdin"]).reading(scripts).succeeds()?;
        self.git_in(&self.files.top, &["read-tree", "-m", "-u", from, to]).run()?;
        (self.from, self.old) = (from.to_owned(), old);
        Ok(())
    }

    /// If this fails, or [`Self::replace_files`] does not follow, the checkout is as it was.
    /// The `other` checkout may have copies of the old files.
    pub fn set_aside(&mut self, other: Option<&Path>) -> Result<()> {
        let checkout = &self.locked.checkout;
        if listing::in_index(&checkout.root)? != self.entries || checkout.git_dir().join("index.lock").exists() {
            bail!(Code::Conflict.because(format!("a git command is at work in {}", show(&checkout.root))));
        }
        self.locked.set_aside(&self.old, &self.files, &self.from, other)
    }

    pub fn replace_files(&self) -> Result<()> {
        self.locked.put_in_place(&self.old, &self.files).map(drop)
    }

    pub fn replace_index(&self) -> Result<()> {
        let (new, real) = (self.index.top.join("index"), self.locked.checkout.git_dir().join("index"));
        Ok(busy::retry(|| fs_err::rename(&new, &real))?)
    }

    /// Runs `move_head`, sorts the old files, and returns what to tell the user.
    pub fn finish(self, move_head: impl FnOnce() -> Result<()>) -> Result<Vec<Notice>> {
        drop((self.files, self.index));
        interrupt::ignored(move_head)?;
        let _ = git(&self.locked.checkout.root, &["update-index", "-q", "--refresh"]).succeeds();
        Ok(self.locked.unlock())
    }
}

/// The paths of the commit `from` that `to` lacks, or has in another version. A submodule that stays one is not among them.
pub fn replaced_paths(root: &Path, from: &str, to: &str) -> Result<BTreeSet<PathBuf>> {
    let (before, after) = (listing::in_commit(root, from, |_| true)?, listing::in_commit(root, to, |_| true)?);
    let stays = |old: &Tracked, new: &Tracked| old == new || [old.mode, new.mode] == [FileMode::Submodule; 2];
    let replaced = before.into_iter().filter(|(path, old)| !after.get(path).is_some_and(|new| stays(old, new)));
    Ok(replaced.map(|(path, _)| path).collect())
}

/// Detaches a submodule at a commit that it has. Returns what to tell the user.
pub fn detach_at(submodule: &Checkout, commit: &str) -> Result<Vec<Notice>> {
    let mut switch = Switch::to_commit(submodule, commit)?;
    let reason = format!("checkout: moving from {} to {commit}", switch.from);
    switch.set_aside(None)?;
    switch.replace_files().and_then(|()| switch.replace_index())?;
    switch.finish(|| git(&submodule.root, &["update-ref", "--no-deref", "-m", &reason, "HEAD", commit]).run())
}
