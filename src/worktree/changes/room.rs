//! Whether a worktree can take the changes without losing anything of its own. Changes nothing.

use std::path::Path;

use anyhow::{Result, bail};

use super::plan::{ChangePlan, NewFile, refusal};
use crate::git::checkout::Checkout;
use crate::git::listing::{self, FileMode, GitStatus};
use crate::git::{nested, plumbing};
use crate::system::error::Failure;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::worktree::file_names::FileNames;
use crate::worktree::{copy, submodules};

pub fn not_clean(worktree: &Path) -> Failure {
    let cause = format!("{} is not clean: it has uncommitted changes of its own", show(worktree));
    refusal(&cause).hint("commit those first, or leave out --with-changes")
}

impl ChangePlan {
    /// For a worktree that the user already has.
    pub fn ensure_clean(&self, worktree: &Checkout) -> Result<()> {
        let status = GitStatus::of(&worktree.root)?;
        let is_clean = nested::without_worktrees(worktree, status.uncommitted).is_empty();
        if !is_clean || plumbing::git_dir(worktree).join("MERGE_HEAD").exists() {
            bail!(not_clean(&worktree.root));
        }
        self.ensure_room(worktree)
    }

    /// Fails if a path that we would change holds anything but what the commit has. Even a clean worktree can have
    /// ignored files and edits that git does not look for, and in a new one a hook has run.
    pub fn ensure_room(&self, worktree: &Checkout) -> Result<()> {
        let root = &worktree.root;
        let status = GitStatus::of(root)?;
        let mut unwatched = listing::unwatched(root)?;
        unwatched.retain(|path| paths::is_taken(&root.join(path)));
        let own = status.uncommitted.keys().chain(&status.ignored).chain(&unwatched);
        let mut in_the_way: Vec<&Path> =
            own.map(|path| &**path).filter(|path| self.would_replace(root, path)).collect();
        for (path, change) in &self.changes {
            let present = submodules::checked_out_at(root, path);
            let was_submodule = change.before.as_ref().is_some_and(|before| before.mode == FileMode::Submodule);
            match (&change.disk, present) {
                (NewFile::Submodule(plan), Some(submodule)) => plan.ensure_room(&submodule)?,
                (NewFile::EmptySubmodule, _) => {}
                _ if was_submodule && paths::entries(&root.join(path)).next().is_some() => in_the_way.push(path),
                _ => {}
            }
        }
        if !in_the_way.is_empty() {
            let cause = format!("they would replace {} in {}", <FileNames>::from_iter(in_the_way), show(root));
            bail!(refusal(&cause).hint("move what is there aside, or leave out --with-changes"));
        }
        Ok(())
    }

    /// `own` is a file or folder of the worktree that no commit holds.
    fn would_replace(&self, root: &Path, own: &Path) -> bool {
        let changes_it = |path: &Path| {
            self.changes
                .get(path)
                .is_some_and(|change| change.before.is_some() || !matches!(change.disk, NewFile::Nothing))
        };
        let below = self.changes.range(own.to_owned()..).map(|(path, _)| path).take_while(|path| path.starts_with(own));
        // An ignored folder has room for more files.
        let has_no_room = |path: &Path| {
            let is_repository = root.join(own).join(".git").exists();
            is_repository || paths::is_taken(&root.join(path)) || !copy::is_plain_way(root, folder_of(path))
        };
        own.ancestors().any(changes_it) || below.filter(|path| changes_it(path)).any(|path| has_no_room(path))
    }
}
