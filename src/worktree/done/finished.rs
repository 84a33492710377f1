//! A worktree that has done its job: it is clean, and the commits that were made on its branch are merged.
//! We only ever print the command that removes it, and say nothing where we are not certain.

use std::path::Path;

use anyhow::Result;

use crate::git::checkout::Checkout;
use crate::git::listing::{self, GitStatus};
use crate::git::plumbing::{self, git};
use crate::git::{head, run, worktrees};
use crate::system::notice::Notice;
use crate::system::paths;
use crate::system::text::{quote, show};
use crate::worktree::file_names::FileNames;

/// Beside these, work ends up in the main checkout's branch, and in the one that a remote calls its default.
const USUAL_TRUNKS: [&str; 2] = ["main", "master"];
/// How git's log of a branch starts the line for a commit that was made on it.
const OWN_WORK: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];

/// What to say when the session goes from the checkout `left` to `target`. Runs no program unless `left` is a linked
/// worktree with commits of its own.
pub fn on_leaving(left: &Checkout, target: &Path) -> Option<Notice> {
    if !left.is_linked
        || plumbing::git_dir(left).join("locked").exists()
        || paths::real(target).ok()?.starts_with(&left.root)
    {
        return None;
    }
    let branch = head::branch(&plumbing::git_dir(left))?;
    let own_commit = last_own_commit(left, &branch)?;
    let trunk = merged_into(left, &branch)?;
    let status = GitStatus::within(&left.root, run::QUICK).ok()?;
    if !status.uncommitted.is_empty() || !is_safe_to_remove(left, &own_commit).ok()? {
        return None;
    }
    let merged = format!("The branch {} is merged into {}", show(branch), show(trunk));
    if plumbing::git_dir(left).join("modules").exists() {
        return Some(Notice::info(format!("{merged}. Its worktree has submodules, so git will not remove it.")));
    }
    let place = left.main_root().unwrap_or_else(|| left.common_dir.clone());
    let command = format!("git -C {} worktree remove {}", quote(place), quote(&left.root));
    let ignored: FileNames<10> = FileNames::most_missed(status.ignored);
    let loss = if ignored.is_empty() { String::new() } else { format!(", which also deletes the ignored {ignored}") };
    Some(Notice::info(format!("{merged}. To remove its worktree, run `{command}`{loss}.")))
}

/// The newest commit that was made on the branch, or what a rebase has since made of it.
fn last_own_commit(checkout: &Checkout, branch: &str) -> Option<String> {
    let log = std::fs::read(checkout.common_dir.join("logs/refs/heads").join(branch)).ok()?;
    let mut own = None;
    for line in String::from_utf8_lossy(&log).lines() {
        let Some((commits, action)) = line.split_once('\t') else { continue };
        let is_rebase = own.is_some() && action.contains("(finish)");
        if is_rebase || OWN_WORK.iter().any(|work| action.starts_with(work)) {
            own = commits.split(' ').nth(1).map(str::to_owned);
        }
    }
    own
}

/// The trunk that has all of `branch`. A trunk itself is never done.
fn merged_into(checkout: &Checkout, branch: &str) -> Option<String> {
    let mut trunks = USUAL_TRUNKS.map(str::to_owned).to_vec();
    trunks.extend(head::branch(&checkout.common_dir));
    if trunks.iter().any(|trunk| trunk == branch) {
        return None;
    }
    let mut list = git(&checkout.root, &["for-each-ref", "--contains=HEAD", "--format=%(refname) %(symref)"]);
    for trunk in trunks {
        // The brackets make it a pattern, and so keep `main` from matching `main/topic`.
        list = list.arg(format!("refs/head[s]/{trunk}")).arg(format!("refs/remotes/*/{trunk}"));
    }
    let listing = list.arg("refs/remotes/*/HEAD").within(run::QUICK).line().ok()??;
    let refs = listing.lines().filter_map(|line| line.split_whitespace().next_back());
    let names: Vec<_> = refs.filter_map(|name| name.splitn(3, '/').nth(2)).collect();
    let is_own_copy = |name: &&str| name.split_once('/').is_some_and(|(_, name)| name == branch);
    names.first().filter(|_| !names.iter().any(is_own_copy)).map(|name| (*name).to_owned())
}

/// git would remove, without a word, other worktrees in an ignored folder and edits that it was told not to look for.
fn is_safe_to_remove(worktree: &Checkout, own_commit: &str) -> Result<bool> {
    let root = &worktree.root;
    Ok(plumbing::descends_from(root, own_commit)?
        && !worktrees::listed(worktree).iter().any(|other| other.dir != *root && other.dir.starts_with(root))
        && !listing::unwatched(root)?.iter().any(|path| paths::is_taken(&root.join(path))))
}
