//! The branch that the word after `--worktree` means. Nothing here changes the repository.

use std::path::Path;

use anyhow::{Result, bail};

use super::fetch::{PULL_REQUESTS, RemoteRef};
use crate::git::branches::{self, Branch};
use crate::git::checkout::Checkout;
use crate::git::worktrees::{self, ListedWorktree};
use crate::git::{pull_request_mark, run};
use crate::system::error::{Code, Failure};
use crate::system::text::show;

pub struct ChosenBranch {
    /// The name that it has here, or will have.
    pub name: String,
    pub is_local: bool,
    pub source: BranchSource,
    /// The pull request whose code it holds.
    pub pull_request: Option<u64>,
}

pub enum BranchSource {
    /// Only this repository has it, as far as we know.
    Local,
    /// We have a copy of a remote's branch of that name.
    Copy(RemoteRef),
    /// The first of these that exists, once it is fetched.
    ToFetch(Vec<RemoteRef>),
    New {
        base: String,
        commit: String,
    },
}

pub fn choose(checkout: &Checkout, typed: &str, base: Option<&str>) -> Result<ChosenBranch> {
    let dir = checkout.place_for_git();
    let branches = branches::all(checkout, run::SLOW)?;
    // A branch without a commit is known only to the worktree that holds it.
    let held: Vec<_> = worktrees::listed(checkout).iter().filter_map(ListedWorktree::branch).collect();
    let local = branches.iter().filter(|branch| branch.remote.is_none()).map(|branch| &branch.name).chain(&held);
    let is_local = |name: &str| local.clone().any(|own| own == name);
    let named_remotely = if is_local(typed) { None } else { on_a_remote(dir, typed)? };
    let (name, source, number) = match named_remotely {
        Some(named) => (named.local_name, Some(BranchSource::ToFetch(named.candidates)), named.pull_request),
        None => match copy_of(&branches, typed, is_local(typed))? {
            Some((name, copy)) => (name, Some(BranchSource::Copy(copy)), None),
            None if typed.starts_with("origin/") && !is_local(typed) => {
                bail!(Code::NotFound.because("this repository has no remote called origin"))
            }
            None => (typed.to_owned(), is_local(typed).then_some(BranchSource::Local), None),
        },
    };
    let is_local = is_local(&name);
    if !is_local {
        ensure_name_is_free(checkout, &name, &branches)?;
    }
    let mut pull_request =
        number.or_else(|| pull_request_mark::marked_branches(&checkout.common_dir).get(&name).copied());
    let source = match (source, base) {
        (Some(source), None) => source,
        (Some(source), Some(_)) => {
            let fact = if matches!(source, BranchSource::ToFetch(_)) { "is on a remote" } else { "exists" };
            let failure = Code::Conflict.because(format!("--base is for a new branch, and {} {fact}", show(typed)));
            bail!(failure.hint("leave out --base, or take another name"));
        }
        (None, base) => {
            let base = base.unwrap_or("HEAD").to_owned();
            let commit = commit_of(dir, &base)?.ok_or_else(|| no_commit(&base))?;
            pull_request = pull_request.or(inherited(checkout, &base, &commit)?);
            BranchSource::New { base, commit }
        }
    };
    Ok(ChosenBranch { name, is_local, source, pull_request })
}

/// What `#12` or `REMOTE/BRANCH` asks for.
struct NamedRemotely {
    local_name: String,
    candidates: Vec<RemoteRef>,
    pull_request: Option<u64>,
}

fn on_a_remote(dir: &Path, typed: &str) -> Result<Option<NamedRemotely>> {
    let number = typed.strip_prefix('#').and_then(|digits| digits.parse::<u64>().ok());
    if number.is_none() && !typed.contains('/') {
        return Ok(None);
    }
    let listing = run::git(dir, &["remote"])?;
    let Some(number) = number else {
        // A remote's name may have a slash in it.
        let splits =
            listing.lines().filter_map(|remote| Some((remote, typed.strip_prefix(remote)?.strip_prefix('/')?)));
        let split = splits.max_by_key(|(remote, _)| remote.len());
        return Ok(split.map(|(remote, name)| NamedRemotely {
            local_name: name.to_owned(),
            candidates: vec![RemoteRef::branch(remote, name)],
            pull_request: None,
        }));
    };
    // In a clone of one's own fork, the pull requests are upstream.
    let mut remotes: Vec<_> = listing.lines().collect();
    remotes.sort_by_key(|remote| (*remote != "origin", *remote != "upstream"));
    remotes.truncate(if remotes.starts_with(&["origin", "upstream"]) { 2 } else { 1 });
    if listing.lines().count() > 1 && !["origin", "upstream"].contains(&remotes[0]) {
        let failure = Code::Ambiguous.because("there are several remotes, and none is called origin or upstream");
        bail!(failure.hint("give the one with the pull requests such a name, with `git remote rename`"));
    }
    let candidates =
        remotes.iter().flat_map(|remote| RemoteRef::pull_request(remote, number, &number.to_string())).collect();
    Ok(Some(NamedRemotely { local_name: format!("pr-{number}"), candidates, pull_request: Some(number) }))
}

/// The remote branch of that name, and the name that it gets here.
fn copy_of(branches: &[Branch], typed: &str, is_local: bool) -> Result<Option<(String, RemoteRef)>> {
    let copies = branches.iter().filter_map(|branch| Some((&branch.name, branch.remote.as_ref()?)));
    // A remote may have been removed from the settings, and its branches left.
    let is_meant =
        |(name, remote): &(&String, &String)| *name == typed || (!is_local && typed == format!("{remote}/{name}"));
    let mut copies: Vec<_> =
        copies.filter(is_meant).map(|(name, remote)| (name.clone(), RemoteRef::branch(remote, name))).collect();
    if copies.len() > 1 && !is_local {
        let labels: Vec<_> = copies.iter().map(|(_, copy)| show(&copy.label)).collect();
        let cause = format!("several remotes have that branch: {}", labels.join(", "));
        bail!(Code::Ambiguous.because(cause).hint(format!("say which, as in `/cwd --worktree {}`", labels[0])));
    }
    Ok(copies.pop().filter(|_| copies.is_empty()))
}

fn ensure_name_is_free(checkout: &Checkout, name: &str, branches: &[Branch]) -> Result<()> {
    let dir = checkout.place_for_git();
    let is_read_as_typed = run::git(dir, &["check-ref-format", "--branch", name])?.trim_end() == name;
    let mut local = branches.iter().filter(|branch| branch.remote.is_none());
    if let Some(twin) = local.find(|branch| branch.name.to_lowercase() == name.to_lowercase()) {
        // A branch that git has packed is not found by the other name, but a new one of that name would hide it.
        let ignores_case = checkout.common_dir.join("head").exists();
        if ignores_case || !is_read_as_typed || commit_of(dir, &format!("refs/heads/{name}"))?.is_some() {
            let (name, twin) = (show(name), show(&twin.name));
            let cause = format!("{name} and the branch {twin} differ only in case, which this disk ignores");
            bail!(Code::Conflict.because(cause).hint(format!("run `/cwd --worktree {twin}`, or take another name")));
        }
    }
    if !is_read_as_typed {
        bail!(Code::InvalidInput.because(format!("{} is not a valid branch name", show(name))));
    }
    Ok(())
}

/// `None` if `revision` names no commit.
pub fn commit_of(dir: &Path, revision: &str) -> Result<Option<String>> {
    let resolve =
        |revision: &str| match run::git(dir, &["rev-parse", "--verify", "--quiet", "--end-of-options", revision]) {
            Err(error) if Failure::of(&error).code == Code::Refused => Ok(None),
            answer => answer.map(|id| Some(id.trim().to_owned())),
        };
    // In two steps, because `:/text` would take the suffix for a part of its text. `^main` is an id with a caret.
    let object = resolve(revision)?.filter(|id| !id.starts_with('^'));
    object.map_or(Ok(None), |id| resolve(&format!("{id}^{{commit}}")))
}

fn no_commit(base: &str) -> Failure {
    match base {
        "HEAD" => Code::NotFound
            .because("HEAD has no commit for a new branch to start from")
            .hint("make a commit first, or name one with --base"),
        _ => Code::NotFound.because(format!("this repository has no branch, tag or commit {}", show(base))),
    }
}

/// A branch that starts from a pull request's code is a stranger's too, unless one of the user's has that code already.
fn inherited(checkout: &Checkout, base: &str, commit: &str) -> Result<Option<u64>> {
    let (dir, marked) = (checkout.place_for_git(), pull_request_mark::marked_branches(&checkout.common_dir));
    let here = pull_request_mark::around(&checkout.root).map(|here| here.pull_request);
    if (here.is_some() && base == "HEAD") || (here.is_none() && marked.is_empty()) {
        return Ok(here);
    }
    let holders = run::git(dir, &["for-each-ref", "--format=%(refname)", "--contains", commit])?;
    let number_of = |name: &str| match name.strip_prefix(PULL_REQUESTS) {
        Some(number) => number.parse().ok(),
        None => marked.get(name.strip_prefix("refs/heads/")?).copied(),
    };
    let is_own = |name: &str| {
        number_of(name).is_none() && (name.starts_with("refs/heads/") || name.starts_with("refs/remotes/"))
    };
    let named = number_of(base).or_else(|| marked.get(base).copied());
    Ok(named.or_else(|| holders.lines().find_map(number_of).or(here).filter(|_| !holders.lines().any(is_own))))
}
