//! The branches of a repository.

use std::time::Duration;

use anyhow::Result;

use super::checkout::Checkout;
use super::command::{QUICK, git};

pub struct Branch {
    pub name: String,
    /// The remote that has it, for one that is not a local branch.
    pub remote: Option<String>,
}

/// Local and remote branches, those with the latest commits first.
pub fn all(checkout: &Checkout, deadline: Duration) -> Result<Vec<Branch>> {
    let args = ["for-each-ref", "--sort=-committerdate", "--format=%(refname)", "refs/heads", "refs/remotes"];
    let parse = |line: &str| match line.strip_prefix("refs/heads/") {
        Some(name) => Some(Branch { name: name.to_owned(), remote: None }),
        None => {
            let (remote, name) =
                line.strip_prefix("refs/remotes/")?.split_once('/').filter(|(_, name)| *name != "HEAD")?;
            Some(Branch { name: name.to_owned(), remote: Some(remote.to_owned()) })
        }
    };
    Ok(git(checkout.git_cwd(), &args).timeout(deadline).text()?.lines().filter_map(parse).collect())
}

pub const REMOTE: &str = "remote branch";

/// Branches and tags as people name them, each with what it is, the latest first. Empty if git is slow.
pub fn with_tags(checkout: &Checkout) -> Vec<(String, &'static str)> {
    const KINDS: [(&str, &str); 3] = [("refs/heads/", "branch"), ("refs/remotes/", REMOTE), ("refs/tags/", "tag")];
    let args = [&["for-each-ref", "--sort=-creatordate", "--format=%(refname)"][..], &KINDS.map(|(folder, _)| folder)];
    let listing = git(checkout.git_cwd(), &args.concat()).timeout(QUICK).text().unwrap_or_default();
    let named =
        |line: &str| KINDS.iter().find_map(|(folder, what)| Some((line.strip_prefix(folder)?.to_owned(), *what)));
    listing.lines().filter(|line| !line.ends_with("/HEAD")).filter_map(named).collect()
}
