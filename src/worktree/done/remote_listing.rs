//! The branches that a remote has now, and which is its default. A fetch does not tell that it was renamed.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::git::command::git;
use crate::system::text::show;
use crate::system::{interrupt, waiting};

pub struct RemoteListing {
    pub default: Option<String>,
    /// The commit of each branch.
    pub tips: HashMap<String, String>,
}

impl RemoteListing {
    /// `None` if the remote does not answer.
    pub fn ask(dir: &Path, remote: &str, deadline: Duration) -> Result<Option<Self>> {
        let list =
            git(dir, &["ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*"]).online().timeout(deadline);
        let Ok(listing) = waiting::doing(format!("Fetching from {}", show(remote)), || list.text()) else {
            return interrupt::check().map(|()| None);
        };
        let default = listing.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        let tips = listing.lines().filter_map(|line| line.split_once("\trefs/heads/"));
        let tips = tips.map(|(commit, name)| (name.to_owned(), commit.to_owned())).collect();
        Ok(Some(Self { default: default.map(str::to_owned), tips }))
    }
}
