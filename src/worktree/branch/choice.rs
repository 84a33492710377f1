//! The branch that the word after `--worktree` means. Nothing here changes the repository or asks a remote.

use anyhow::{Result, bail};

use super::base::{BranchBase, BranchStart};
use super::fetch::RemoteRef;
use super::remotes::Remotes;
use super::spelling;
use crate::git::branches::{self, Branch};
use crate::git::checkout::Checkout;
use crate::git::command::{SLOW, git};
use crate::git::commits;
use crate::git::worktrees::{self, ListedWorktree};
use crate::pull_request::refs::{self, PullRequestRefs};
use crate::system::error::{Code, Failure};
use crate::system::text::{quote, show};

/// git shortens an id to no fewer digits. A shorter number is more likely that of an issue.
const SHORTEST_ID: usize = 7;

pub struct ChosenBranch {
    /// The name that it has here, or will have.
    pub name: String,
    pub is_local: bool,
    pub source: BranchSource,
    /// The pull request whose code it holds, as far as we can tell before fetching.
    pub pull_request: Option<u64>,
}

pub enum BranchSource {
    /// Only this repository has it, as far as we know.
    Local,
    /// We have a copy of a remote's branch of that name.
    Copy(RemoteRef),
    /// The first of these that exists, once it is fetched.
    ToFetch(Vec<RemoteRef>),
    New(NewBranch),
}

pub struct NewBranch {
    pub base: BranchBase,
    /// `None` until the base is fetched.
    pub start: Option<BranchStart>,
    /// A single-branch or bare clone cannot know that the name is new before it has asked for these.
    pub unseen: Vec<RemoteRef>,
}

pub fn choose(checkout: &Checkout, typed: &str, base: Option<&str>) -> Result<ChosenBranch> {
    let typed = &*spelling::normalize(checkout, typed);
    let (branches, remotes) = (branches::all(checkout, SLOW)?, Remotes::read(checkout)?);
    let refs = PullRequestRefs::read(&checkout.common_dir)?;
    // A branch without a commit is known only to the worktree that holds it.
    let held: Vec<_> = worktrees::listed(checkout).iter().filter_map(ListedWorktree::branch).collect();
    let local = branches.iter().filter(|branch| branch.remote.is_none()).map(|branch| &branch.name).chain(&held);
    let is_local = |name: &str| local.clone().any(|own| own == name);
    let named_remotely = if is_local(typed) { None } else { on_a_remote(&remotes, &refs, typed)? };
    let (name, source) = match named_remotely {
        Some((name, candidates)) => (name, Some(BranchSource::ToFetch(candidates))),
        None => match copy_of(&branches, &remotes, typed, is_local(typed))? {
            Some((remote, name)) => (name.into(), Some(BranchSource::Copy(RemoteRef::seen_as(&refs, remote, name)))),
            None if typed.starts_with("origin/") && !is_local(typed) => {
                bail!(Code::NotFound.because("this repository has no remote called origin"))
            }
            None => (typed.to_owned(), is_local(typed).then_some(BranchSource::Local)),
        },
    };
    let is_local = is_local(&name);
    if !is_local {
        ensure_valid(checkout, &name)?;
        spelling::ensure_distinct(checkout, &name, local)?;
    }
    let source = match source {
        Some(source) if base.is_some() => bail!(not_new(typed, matches!(source, BranchSource::ToFetch(_)))),
        Some(source) => source,
        None => BranchSource::New(NewBranch::read(checkout, &remotes, &name, base)?),
    };
    let brought = match &source {
        BranchSource::ToFetch(candidates) => candidates.first().and_then(RemoteRef::number),
        BranchSource::Copy(theirs) => theirs.number(),
        BranchSource::New(NewBranch { start: Some(start), .. }) => start.pull_request,
        BranchSource::New(new) => new.base.to_fetch.as_ref().and_then(RemoteRef::number),
        BranchSource::Local => None,
    };
    let known = if is_local { refs.of_branch(&name)? } else { refs.by_settings(&format!("refs/heads/{name}")) };
    Ok(ChosenBranch { pull_request: brought.or(known), name, is_local, source })
}

impl NewBranch {
    fn read(checkout: &Checkout, remotes: &Remotes, name: &str, base: Option<&str>) -> Result<Self> {
        ensure_names_no_commit(checkout, name)?;
        let base = BranchBase::read(checkout, remotes, base)?;
        let start = base.to_fetch.is_none().then(|| base.start(checkout)).transpose()?;
        let unseen = remotes.not_fetching(name).into_iter().map(|remote| RemoteRef::branch(remote, name)).collect();
        Ok(Self { base, start, unseen })
    }
}

/// The refusal of `--base` for a branch that exists.
pub fn not_new(typed: &str, is_on_a_remote: bool) -> Failure {
    let fact = if is_on_a_remote { "is on a remote" } else { "exists" };
    let failure = Code::Conflict.because(format!("--base is for a new branch, and {} {fact}", show(typed)));
    failure.hint("leave out --base, or take another name")
}

/// For `#12`, a pull request's address or `REMOTE/BRANCH`: the name that it gets here, and where to look for it.
fn on_a_remote(remotes: &Remotes, refs: &PullRequestRefs, typed: &str) -> Result<Option<(String, Vec<RemoteRef>)>> {
    let number = typed.strip_prefix('#').and_then(|digits| digits.parse().ok());
    let (named_remote, number) = match (number.or(refs::number_in(typed)), remotes.of_address(typed)?) {
        (Some(number), _) => (None, number),
        (None, Some((remote, number))) => (Some(remote), number),
        (None, None) => {
            let found = |(remote, name): (&str, &str)| (name.to_owned(), vec![RemoteRef::seen_as(refs, remote, name)]);
            return Ok(remotes.split(typed).map(found));
        }
    };
    // Each remote counts its pull requests for itself, and a branch stays with the one that it was made for.
    let followed =
        refs.config.of_branch(&format!("pr-{number}"), "remote").filter(|remote| remotes.names().contains(remote));
    let is_usual = |remote| match followed {
        Some(followed) => followed == remote,
        None => remotes.with_pull_requests().is_ok_and(|usual| usual.contains(&remote)),
    };
    let (id, asked) = match (named_remote, followed) {
        (Some(remote), _) if !is_usual(remote) => (format!("{number}-{}", remote.replace('/', "-")), vec![remote]),
        (Some(remote), _) | (None, Some(remote)) => (number.to_string(), vec![remote]),
        (None, None) => (number.to_string(), remotes.with_pull_requests()?),
    };
    let candidates = asked.iter().flat_map(|remote| RemoteRef::pull_request(remote, number, &id)).collect();
    Ok(Some((format!("pr-{id}"), candidates)))
}

/// The remote whose branch of that name we have a copy of, and the name that it gets here.
fn copy_of<'a>(
    branches: &'a [Branch],
    remotes: &Remotes,
    typed: &str,
    is_local: bool,
) -> Result<Option<(&'a str, &'a str)>> {
    let copies = branches.iter().filter_map(|branch| Some((branch.remote.as_deref()?, &*branch.name)));
    // A remote may have been removed from the settings, and its branches left.
    let is_meant = |(remote, name): &(&str, &str)| *name == typed || (!is_local && typed == format!("{remote}/{name}"));
    let copies: Vec<_> = copies.filter(is_meant).collect();
    let preferred = copies.iter().find(|(remote, _)| Some(*remote) == remotes.preferred());
    if copies.len() > 1 && preferred.is_none() && !is_local {
        let labels: Vec<_> = copies.iter().map(|(remote, name)| show(format!("{remote}/{name}"))).collect();
        let cause = format!("several remotes have that branch: {}", labels.join(", "));
        bail!(Code::Ambiguous.because(cause).hint(format!("say which, as in `/cwd --worktree {}`", labels[0])));
    }
    Ok(preferred.or(copies.first().filter(|_| copies.len() == 1)).copied())
}

fn ensure_valid(checkout: &Checkout, name: &str) -> Result<()> {
    if git(checkout.git_cwd(), &["check-ref-format", "--branch", name]).text()?.trim_end() != name {
        bail!(Code::InvalidInput.because(format!("{} is not a valid branch name", show(name))));
    }
    Ok(())
}

/// Refuses a new branch with the name of a tag or a commit, which would hold other code than its name says.
fn ensure_names_no_commit(checkout: &Checkout, name: &str) -> Result<()> {
    let dir = checkout.git_cwd();
    let kind = match commits::named(dir, name)? {
        Some(_) if commits::of_ref(dir, &format!("refs/tags/{name}"))?.is_some() => "a tag",
        Some(commit) if commit.starts_with(name) && name.len() < SHORTEST_ID => return Ok(()),
        Some(_) => "a commit",
        None => return Ok(()),
    };
    let failure = Code::InvalidInput.because(format!("{} names {kind}, not a branch", show(name)));
    bail!(failure.hint(format!("to start a branch there, run `/cwd --worktree NAME --base {}`", quote(name))))
}
