//! A repository's remotes, and which of them a name or an address means.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::git::checkout::Checkout;
use crate::git::command::{QUERY, git};
use crate::git::config::{self, GitConfig};
use crate::system::error::Code;
use crate::system::program;
use crate::system::text::show;

pub struct Remotes {
    dir: PathBuf,
    config: GitConfig,
}

impl Remotes {
    pub fn read(checkout: &Checkout) -> Result<Self> {
        Ok(Self { dir: checkout.git_cwd().to_owned(), config: checkout.config()? })
    }

    pub fn preferred(&self) -> Option<&str> {
        self.config.get("checkout.defaultRemote")
    }

    /// The preferred one, `origin`, `upstream`, and then the others.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(self.config.remotes());
        names.sort_by_key(|name| (Some(*name) != self.preferred(), *name != "origin", *name != "upstream", *name));
        names
    }

    /// The remote and the branch in `REMOTE/BRANCH`. A remote's name may have a slash in it.
    pub fn split<'a>(&'a self, typed: &'a str) -> Option<(&'a str, &'a str)> {
        let split = |remote: &'a str| Some((remote, typed.strip_prefix(remote)?.strip_prefix('/')?));
        self.names().into_iter().filter_map(split).max_by_key(|(remote, _)| remote.len())
    }

    /// Those that may have `branch` without our knowing, because `git fetch` would not bring it.
    pub fn not_fetching(&self, branch: &str) -> Vec<&str> {
        let theirs = format!("refs/heads/{branch}");
        let brings = |refspec: &String| {
            let from = refspec.trim_start_matches('+').split(':').next();
            from.is_some_and(|from| config::wildcard_match(from, &theirs).is_some())
        };
        self.names()
            .into_iter()
            .filter(|remote| !self.config.all(&format!("remote.{remote}.fetch")).iter().any(brings))
            .collect()
    }

    /// Those that `#12` is looked for in, in order. In a clone of one's own fork, the pull requests are upstream.
    pub fn with_pull_requests(&self) -> Result<Vec<&str>> {
        let mut names = self.names();
        if names.len() > 1 {
            names.retain(|name| ["origin", "upstream"].contains(name) || Some(*name) == self.preferred());
            if names.is_empty() {
                let failure =
                    Code::Ambiguous.because("there are several remotes, and none is called origin or upstream");
                bail!(failure.hint("give the pull request's address, or set git's checkout.defaultRemote"));
            }
        }
        Ok(names)
    }

    /// The remote and the number, if `typed` is the address of a pull request's page.
    pub fn of_address(&self, typed: &str) -> Result<Option<(&str, u64)>> {
        let Some((repository, number)) = pull_request_at(typed) else {
            if typed.contains("://") {
                let failure =
                    Code::InvalidInput.because(format!("{} is not the address of a pull request", show(typed)));
                bail!(failure.hint("give one such as https://github.com/owner/project/pull/12, or a branch's name"));
            }
            return Ok(None);
        };
        let mut addresses = Vec::new();
        for remote in self.names() {
            // With `insteadOf`, either the address in the settings or the one that git makes of it can be the real one.
            let used = git(&self.dir, &["remote", "get-url", "--", remote]).line()?;
            let all = self.config.all(&format!("remote.{remote}.url")).iter().cloned().chain(used);
            addresses.extend(all.map(|address| (remote, address)));
        }
        let (host, path) = repository.split_once('/').unwrap_or_default();
        addresses.retain(|(_, address)| normalized(address).split_once('/').is_some_and(|(_, own)| own == path));
        let named = addresses.iter().find(|(_, address)| normalized(address) == repository);
        let has_alias = |(_, address): &&(&str, String)| host_behind_alias(address).is_some_and(|real| real == host);
        if let Some((remote, _)) = named.or_else(|| addresses.iter().find(has_alias)) {
            return Ok(Some((remote, number)));
        }
        let failure = Code::NotFound.because(format!("{} is not a remote of this repository", show(&repository)));
        bail!(failure.hint("add it with `git remote add`, or go to a clone of it"))
    }
}

/// The host, in its [`normalized`] form, that ssh would connect to for a remote's address. ssh only reads its settings.
fn host_behind_alias(address: &str) -> Option<String> {
    let login = match address.split_once("://") {
        Some((scheme, rest)) => rest.split([':', '/']).next().filter(|_| scheme.contains("ssh"))?,
        None => address.split_once(':')?.0,
    };
    let settings = program::run(program::command("ssh").args(["-G", "--", login]), QUERY).ok()?.stdout;
    let host = settings.lines().find_map(|line| line.strip_prefix("hostname "))?;
    Some(normalized(&format!("{host}/")).trim_end_matches('/').to_owned())
}

/// The repository, in its [`normalized`] form, and the number in an address of GitHub, Gitea or GitLab.
fn pull_request_at(address: &str) -> Option<(String, u64)> {
    let page = normalized(address.split(['?', '#']).next()?);
    let names: Vec<_> = page.split('/').collect();
    // Without a scheme, only a host's name sets an address apart from a branch such as `fix/api/pull/2`.
    if !address.contains("://") && !names[0].contains('.') {
        return None;
    }
    (2..names.len()).rev().find_map(|at| {
        let number = names.get(at + 1)?.parse().ok()?;
        let repository = names[..at].join("/").trim_end_matches("/-").to_owned();
        ["pull", "pulls", "merge_requests"].contains(&names[at]).then_some((repository, number))
    })
}

/// `host/owner/project`, however the address of a repository is written.
fn normalized(address: &str) -> String {
    let address = address.to_lowercase();
    let (host, path) = match address.split_once("://") {
        Some((_, rest)) => rest.split_once('/'),
        None => address.split_once([':', '/']),
    }
    .unwrap_or_default();
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    let host = host.trim_start_matches("www.").trim_start_matches("ssh.");
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_as_people_copy_them() {
        for page in [
            "https://example.com/Own/app/pull/12",
            "https://www.example.com/own/app/pull/12/files?w=1#diff-3",
            "http://example.com:3000/own/app/pulls/12/",
            "https://example.com/own/app/-/merge_requests/12#note_5",
            "example.com/own/app/pull/12",
        ] {
            assert_eq!(pull_request_at(page), Some(("example.com/own/app".into(), 12)), "{page}");
        }
        for other in
            ["https://example.com/own/app/issues/12", "https://example.com/pull/12", "fix/api/pull/2", "", "#1"]
        {
            assert_eq!(pull_request_at(other), None, "{other}");
        }
        for remote in [
            "git@example.com:own/app.git",
            "ssh://git@ssh.example.com:443/own/app.git/",
            "https://me:secret@example.com/own/App",
        ] {
            assert_eq!(normalized(remote), "example.com/own/app", "{remote}");
        }
    }
}
