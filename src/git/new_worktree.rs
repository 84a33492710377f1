//! Making a worktree with git, and removing one that we made and that was not needed after all.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::run;
use super::worktrees::{self, Branch, ListedWorktree};
use crate::product::system::error::Code;
use crate::product::system::text::{quote, show};
use crate::product::system::{interrupt, paths};

/// Only [`find_or_make`] and [`restore`] make one, so removing it never touches a worktree or branch of the user's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct MadeWorktree {
    pub(crate) dir: PathBuf,
    /// The directories above it that git had to make, outermost first.
    pub(crate) new_parents: Vec<PathBuf>,
    /// A sentence for the user.
    pub(crate) summary: String,
    common_dir: PathBuf,
    /// The branch that was made along with it, and its commit.
    new_branch: Option<(String, String)>,
}

/// The directory of the branch's worktree, and what had to be made for it. `template` is the setting `worktreeDir`.
pub(crate) fn find_or_make(
    checkout: &Checkout,
    typed: &str,
    template: &str,
) -> Result<(PathBuf, Option<MadeWorktree>)> {
    let branches = worktrees::branches(checkout, run::SLOW)?;
    let known = choose(&branches, typed)?;
    let name = known.map_or(typed, |branch| &branch.name);
    match worktrees::listed(checkout, run::SLOW)?.into_iter().find(|tree| tree.branch.as_deref() == Some(name)) {
        Some(tree) if tree.dir.exists() => return Ok((tree.dir, None)),
        Some(tree) => return Ok((tree.dir.clone(), Some(restore(&tree)?))),
        None => {}
    }

    let git_dir = checkout.place_for_git();
    run::git(git_dir, &["check-ref-format", "--branch", name])?;
    let dir = place_for(checkout, name, template)?;
    let (start, origin) = match known {
        Some(Branch { remote: None, .. }) => (None, String::new()),
        Some(Branch { remote: Some(remote), .. }) => {
            (Some(format!("refs/remotes/{remote}/{name}")), format!(", from {remote}/{name}"))
        }
        None => (Some("HEAD".to_owned()), ", which is new and starts from HEAD".to_owned()),
    };
    let commit_of =
        |start: &String| run::git(git_dir, &["rev-parse", "--verify", start]).map(|commit| commit.trim().to_owned());
    let new_branch = start.as_ref().map(commit_of).transpose()?.map(|commit| (name.to_owned(), commit));
    let summary = format!("Made a worktree for the branch {name}{origin}.");
    let made = MadeWorktree::planned(dir.clone(), &checkout.common_dir, new_branch, summary);
    let path = dir.to_string_lossy();
    match &start {
        Some(start) => made.add(git_dir, &["-b", name, "--", &path, start])?,
        None => made.add(git_dir, &["--", &path, name])?,
    }
    Ok((dir, Some(made)))
}

/// Checks out a deleted worktree again, where it was.
pub(crate) fn restore(deleted: &ListedWorktree) -> Result<MadeWorktree> {
    let summary = "Restored the worktree from its last commit.".to_owned();
    let made = MadeWorktree::planned(deleted.dir.clone(), &deleted.common_dir, None, summary);
    let start = deleted.branch.as_ref().unwrap_or(&deleted.commit);
    made.add(&deleted.common_dir, &["--force", "--", &deleted.dir.to_string_lossy(), start])?;
    Ok(made)
}

/// The local branch of that name, else the remote one. `REMOTE/NAME` says which remote.
fn choose<'a>(branches: &'a [Branch], typed: &str) -> Result<Option<&'a Branch>> {
    let local = |name: &str| branches.iter().find(|branch| branch.remote.is_none() && branch.name == name);
    let is_spelled_out =
        |branch: &&Branch| branch.remote.as_ref().is_some_and(|remote| typed == format!("{remote}/{}", branch.name));
    if let Some(branch) = local(typed).or_else(|| branches.iter().find(is_spelled_out)) {
        return Ok(local(&branch.name).or(Some(branch)));
    }
    let remote: Vec<_> = branches.iter().filter(|branch| branch.name == typed).collect();
    if remote.len() > 1 {
        let names: Vec<_> =
            remote.iter().filter_map(|branch| Some(format!("{}/{typed}", branch.remote.as_ref()?))).collect();
        let cause = format!("several remotes have that branch: {}", names.join(", "));
        bail!(Code::Ambiguous.because(cause).hint(format!("say which, as in `/cwd --worktree {}`", names[0])));
    }
    Ok(remote.first().copied())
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

impl MadeWorktree {
    fn planned(dir: PathBuf, common_dir: &Path, new_branch: Option<(String, String)>, summary: String) -> Self {
        let new_parents = paths::missing(paths::folder_of(&dir));
        Self { dir, new_parents, summary, common_dir: common_dir.to_owned(), new_branch }
    }

    /// Runs `git worktree add`. git can fail after it has made the branch, or the worktree too.
    fn add(&self, git_dir: &Path, args: &[&str]) -> Result<()> {
        let was_a_checkout = self.dir.join(".git").exists();
        let added = run::git(git_dir, &[&["worktree", "add", "--quiet"], args].concat());
        if added.is_err() {
            let _ = if was_a_checkout { interrupt::ignored(|| self.remove_branch()) } else { self.remove() };
        }
        added.map(drop)
    }

    /// git refuses if anything was changed in the worktree, and the branch stays if it has gained a commit.
    pub(crate) fn remove(&self) -> Result<()> {
        interrupt::ignored(|| {
            if self.dir.join(".git").exists() {
                run::git(&self.common_dir, &["worktree", "remove", "--", &self.dir.to_string_lossy()])
                    .with_context(|| format!("the new worktree {} stays", show(&self.dir)))?;
            }
            self.remove_branch()
        })
    }

    fn remove_branch(&self) -> Result<()> {
        let Some((name, commit)) = &self.new_branch else { return Ok(()) };
        let now = run::git(&self.common_dir, &["rev-parse", "--verify", &format!("refs/heads/{name}")]);
        if now.is_ok_and(|now| now.trim() == commit) {
            run::git(&self.common_dir, &["branch", "-D", "--", name])
                .with_context(|| format!("the new branch {} stays", quote(name)))?;
        }
        Ok(())
    }
}
