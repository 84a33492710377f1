//! Where a new branch starts.

use anyhow::Result;

use super::fetch::RemoteRef;
use super::remotes::Remotes;
use crate::git::checkout::Checkout;
use crate::git::commits;
use crate::pull_request;
use crate::pull_request::refs::PullRequestRefs;
use crate::system::error::{Code, Failure};
use crate::system::text::show;

pub struct BranchBase {
    /// What `--base` says, or `HEAD`.
    pub typed: String,
    /// The remote's branch that it names, which is fetched first.
    pub to_fetch: Option<RemoteRef>,
}

pub struct BranchStart {
    pub commit: String,
    /// What to call it in a notice.
    pub label: String,
    /// A branch that starts from a pull request's code is a stranger's too.
    pub pull_request: Option<u64>,
}

impl BranchBase {
    pub fn read(checkout: &Checkout, remotes: &Remotes, typed: Option<&str>) -> Result<Self> {
        let Some(typed) = typed else { return Ok(Self { typed: "HEAD".into(), to_fetch: None }) };
        // In `origin/main~2`, the ref is `origin/main`.
        let name = typed.split(['~', '^']).next().unwrap_or(typed);
        let full_name = commits::full_name(checkout.place_for_git(), name)?;
        let on_remote = match &full_name {
            Some(full_name) => full_name.strip_prefix("refs/remotes/"),
            None => Some(name).filter(|name| !name.contains([':', '{', '*'])),
        };
        let refs = PullRequestRefs::read(&checkout.common_dir)?;
        let split = on_remote.and_then(|name| remotes.split(name));
        Ok(Self { typed: typed.into(), to_fetch: split.map(|(remote, name)| RemoteRef::seen_as(&refs, remote, name)) })
    }

    /// What it means now.
    pub fn start(&self, checkout: &Checkout) -> Result<BranchStart> {
        let (dir, typed) = (checkout.place_for_git(), &self.typed);
        let commit = commits::named(dir, typed)?.ok_or_else(|| self.no_commit())?;
        let full_name = commits::full_name(dir, typed)?;
        let here = pull_request::checkout::around(&checkout.root)?.map(|here| here.number);
        let refs = PullRequestRefs::read(&checkout.common_dir)?;
        let is_head = typed == "HEAD" || typed == "@";
        let pull_request = match &full_name {
            _ if is_head && here.is_some() => here,
            Some(name) if !name.starts_with("refs/tags/") => refs.of_ref(name)?,
            _ => pull_request::commit::of(&checkout.common_dir, &commit, here)?,
        };
        let label = match &full_name {
            _ if !is_head => typed,
            Some(branch) => branch.trim_start_matches("refs/heads/"),
            None => commits::short(&commit),
        };
        Ok(BranchStart { label: label.to_owned(), commit, pull_request })
    }

    fn no_commit(&self) -> Failure {
        match &*self.typed {
            "HEAD" => Code::NotFound
                .because("HEAD has no commit for a new branch to start from")
                .hint("make a commit first, or name one with --base"),
            typed => Code::NotFound.because(format!("this repository has no branch, tag or commit {}", show(typed))),
        }
    }
}
