//! The branches of a repository.

use std::time::Duration;

use anyhow::Result;

use super::checkout::Checkout;
use super::run;

pub(crate) struct Branch {
    pub(crate) name: String,
    /// The remote that has it, for one that is not a local branch.
    pub(crate) remote: Option<String>,
}

/// Local and remote branches, those with the latest commits first.
pub(crate) fn all(checkout: &Checkout, deadline: Duration) -> Result<Vec<Branch>> {
    let args = ["for-each-ref", "--sort=-committerdate", "--format=%(refname)", "refs/heads", "refs/remotes"];
    let parse = |line: &str| match line.strip_prefix("refs/heads/") {
        Some(name) => Some(Branch { name: name.to_owned(), remote: None }),
        None => {
            let (remote, name) =
                line.strip_prefix("refs/remotes/")?.split_once('/').filter(|(_, name)| *name != "HEAD")?;
            Some(Branch { name: name.to_owned(), remote: Some(remote.to_owned()) })
        }
    };
    Ok(run::run_within(checkout.place_for_git(), &args, deadline)?.lines().filter_map(parse).collect())
}
