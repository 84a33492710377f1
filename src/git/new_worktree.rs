//! The worktree for a branch: first a plan, which changes nothing, and then carrying it out.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::branches::{self, Branch};
use super::checkout::Checkout;
use super::worktrees::{self, ListedWorktree};
use super::{missing, run};
use crate::product::system::error::Code;
use crate::product::system::notice::Notice;
use crate::product::system::paths;
use crate::product::system::text::show;

pub(crate) struct WorktreePlan {
    pub(crate) dir: PathBuf,
    /// It holds a pull request: no hook runs for it, and no ignored file is copied into it.
    pub(crate) is_strangers: bool,
    pub(crate) action: WorktreeAction,
}

pub(crate) enum WorktreeAction {
    /// It is there already.
    Enter,
    /// It was deleted, and gets back what git's record has, which may include staged changes.
    Restore(ListedWorktree),
    Add(NewWorktree),
}

pub(crate) struct NewWorktree {
    branch: String,
    /// The commit that it will have checked out.
    pub(crate) commit: String,
    /// Where the branch starts, if it has to be made.
    start: Option<String>,
    origin: String,
}

impl WorktreePlan {
    /// `template` is the setting `worktreeDir`.
    pub(crate) fn for_branch(checkout: &Checkout, typed: &str, base: Option<&str>, template: &str) -> Result<Self> {
        let branches = branches::all(checkout, run::SLOW)?;
        let known = choose(&branches, typed)?;
        if known.is_some() && base.is_some() {
            bail!(Code::Conflict.because("--base is for a new branch, and that one exists"));
        }
        let name = known.map_or(typed, |branch| &branch.name);
        if let Some(tree) = worktrees::listed(checkout).into_iter().find(|tree| tree.branch().as_deref() == Some(name))
        {
            return Ok(Self::for_listed(tree));
        }

        let git_dir = checkout.place_for_git();
        run::git(git_dir, &["check-ref-format", "--branch", name])?;
        let (start, origin) = match known {
            Some(Branch { remote: None, .. }) => (None, String::new()),
            Some(Branch { remote: Some(remote), .. }) => {
                (Some(format!("refs/remotes/{remote}/{name}")), format!(", from {remote}/{name}"))
            }
            None => {
                let base = base.unwrap_or("HEAD");
                (Some(format!("{base}^{{commit}}")), format!(", which is new and starts from {base}"))
            }
        };
        let revision = start.clone().unwrap_or_else(|| format!("refs/heads/{name}"));
        let commit = run::git(git_dir, &["rev-parse", "--verify", &revision])?.trim().to_owned();
        let action = WorktreeAction::Add(NewWorktree { branch: name.to_owned(), commit, start, origin });
        let dir = place_for(checkout, name, template)?;
        // git would make the branch first, and only then refuse.
        if paths::is_taken(&dir) && !dir.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let failure = Code::Conflict.because(format!("{} already exists", show(&dir)));
            bail!(failure.hint("take another name for the branch, or change the setting worktreeDir"));
        }
        Ok(Self { dir, is_strangers: false, action })
    }

    pub(crate) fn for_listed(tree: ListedWorktree) -> Self {
        let dir = tree.dir.clone();
        let action = if dir.exists() { WorktreeAction::Enter } else { WorktreeAction::Restore(tree) };
        Self { dir, is_strangers: false, action }
    }

    /// Whether the worktree starts without any ignored file or submodule.
    pub(crate) fn is_new(&self) -> bool {
        !matches!(self.action, WorktreeAction::Enter)
    }

    /// Afterwards the worktree exists. Returns what to tell the user.
    pub(crate) fn carry_out(&self, checkout: &Checkout) -> Result<Vec<Notice>> {
        Ok(match &self.action {
            WorktreeAction::Enter => Vec::new(),
            WorktreeAction::Restore(deleted) => {
                missing::restore(deleted)?;
                vec![Notice::info("Restored the worktree, with all that was committed or staged.")]
            }
            WorktreeAction::Add(NewWorktree { branch, start, origin, .. }) => {
                let path = self.dir.to_string_lossy();
                let args = match start {
                    Some(start) => vec!["-b", branch, "--", &path, start],
                    None => vec!["--", &path, branch],
                };
                run::git(checkout.place_for_git(), &[&["worktree", "add", "--quiet"], &args[..]].concat())?;
                vec![Notice::info(format!("Made a worktree for the branch {branch}{origin}."))]
            }
        })
    }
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
