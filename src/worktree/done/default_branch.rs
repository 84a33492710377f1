//! The branch in which a repository's work ends up, as far as the refs that are here tell.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::git::checkout::{self, Checkout};
use crate::git::command::git;
use crate::git::{head, worktrees};

const USUAL_NAMES: [&str; 3] = ["main", "master", "trunk"];
/// Any other remote is somebody else's copy, unless the default branch tracks it.
const OWN_REMOTES: [&str; 2] = ["origin", "upstream"];

pub struct KnownBranches {
    pub default: Option<String>,
    /// By their full names.
    refs: HashMap<String, KnownRef>,
}

struct KnownRef {
    commit: String,
    /// The full name of the ref that it stands for or tracks, if any.
    follows: String,
}

/// The default branch, here or on a remote.
pub struct DefaultCopy<'a> {
    pub label: &'a str,
    pub commit: &'a str,
}

impl KnownBranches {
    pub fn read(checkout: &Checkout) -> Result<Self> {
        let format = "--format=%(refname) %(objectname) %(symref)%(upstream)";
        let listing = git(checkout.place_for_git(), &["for-each-ref", format, "refs/heads", "refs/remotes"]).text()?;
        let parse = |line: &str| {
            let mut words = line.split(' ').map(str::to_owned);
            Some((words.next()?, KnownRef { commit: words.next()?, follows: words.next()? }))
        };
        let known = Self { default: None, refs: listing.lines().filter_map(parse).collect() };

        let of_remote = |remote: &str| {
            let folder = format!("refs/remotes/{remote}/");
            Some(known.refs.get(&format!("{folder}HEAD"))?.follows.strip_prefix(&folder)?.to_owned())
        };
        // A bare repository's `HEAD` is its default. A checkout's is whatever the user is working on.
        let current = head::branch(&checkout.common_dir);
        let of_bare = current.clone().filter(|_| checkout::is_bare(&checkout.common_dir));
        let names = OWN_REMOTES.into_iter().filter_map(of_remote).chain(of_bare);
        let default =
            names.chain(USUAL_NAMES.map(str::to_owned)).chain(current).find(|name| !known.copies(name).is_empty());
        Ok(Self { default, ..known })
    }

    /// The commit of the local branch with exactly this name.
    pub fn tip(&self, branch: &str) -> Option<&str> {
        self.refs.get(&format!("refs/heads/{branch}")).map(|known| &*known.commit)
    }

    /// Whether `branch` is the default one, or may be. On some disks, `Main` is another name for `main`.
    pub fn may_be_default(&self, branch: &str) -> bool {
        USUAL_NAMES.into_iter().chain(self.default.as_deref()).any(|name| name.to_lowercase() == branch.to_lowercase())
    }

    pub fn is_own_remote(&self, remote: &str) -> bool {
        let tracks_it = |name: &String| {
            let local = self.refs.get(&format!("refs/heads/{name}"));
            local.is_some_and(|local| local.follows == format!("refs/remotes/{remote}/{name}"))
        };
        OWN_REMOTES.contains(&remote) || self.default.as_ref().is_some_and(tracks_it)
    }

    /// The local one comes first, and no two are at the same commit.
    pub fn default_copies(&self) -> Vec<DefaultCopy<'_>> {
        self.default.as_ref().map(|name| self.copies(name)).unwrap_or_default()
    }

    fn copies(&self, branch: &str) -> Vec<DefaultCopy<'_>> {
        let local = format!("refs/heads/{branch}");
        let tracked = self.refs.get(&local).map(|known| known.follows.clone());
        let tracked = tracked.filter(|name| name.starts_with("refs/remotes/") && name.ends_with(&format!("/{branch}")));
        let remote = OWN_REMOTES.map(|remote| format!("refs/remotes/{remote}/{branch}"));
        let mut copies: Vec<DefaultCopy> = Vec::new();
        for (name, known) in
            [local].iter().chain(&tracked).chain(&remote).filter_map(|name| self.refs.get_key_value(name))
        {
            if copies.iter().all(|copy| copy.commit != known.commit) {
                copies.push(DefaultCopy { label: name.splitn(3, '/').last().unwrap_or(name), commit: &known.commit });
            }
        }
        copies
    }

    /// Where the sessions of a finished task go: the main checkout, or in a bare repository the default branch's.
    pub fn home(&self, checkout: &Checkout) -> Option<PathBuf> {
        let is_home = |tree: &worktrees::ListedWorktree| {
            tree.record == tree.common_dir
                || (self.default.is_some() && tree.branch() == self.default && tree.is_at(&tree.dir))
        };
        worktrees::listed(checkout).into_iter().find(is_home).map(|tree| tree.dir)
    }
}
