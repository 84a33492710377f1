//! git's settings, as git lists them: from all its files, and from those that they include.
//! The few that we set for each command, such as `core.hooksPath`, have our values here.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::command::{QUERY, git};
use crate::system::paths;

/// The values of each setting, by a name such as `branch.Fix.remote`. Only the middle of a name can have capitals.
pub struct GitConfig(BTreeMap<String, Vec<String>>);

impl GitConfig {
    /// The settings of the repository as a whole. Call it freely: git runs again only when they have changed.
    pub fn of(common_dir: &Path) -> Result<Self> {
        Self::in_checkout(git_cwd_of(common_dir), common_dir)
    }

    /// The same with those that hold only in the checkout at `root`.
    pub fn in_checkout(root: &Path, common_dir: &Path) -> Result<Self> {
        let list = git(root, &["config", "--list", "-z"]).timeout(QUERY);
        Ok(Self::parse(&list.cached(&[common_dir.join("config")])?))
    }

    /// Only those in the git folder's own file. This needs no working tree.
    pub fn own_of(git_dir: &Path) -> Result<Self> {
        let list = git(paths::folder_of(git_dir), &["config", "--list", "-z", "--file"]);
        Ok(Self::parse(&list.arg(git_dir.join("config")).text()?))
    }

    fn parse(listing: &str) -> Self {
        let mut settings = BTreeMap::<_, Vec<_>>::new();
        for setting in listing.split_terminator('\0') {
            let (name, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            settings.entry(name.to_owned()).or_default().push(value.to_owned());
        }
        Self(settings)
    }

    /// Every value of a setting that can have several.
    pub fn all(&self, name: &str) -> &[String] {
        let (section, key) = name.rsplit_once('.').unwrap_or_default();
        self.0.get(&format!("{section}.{}", key.to_lowercase())).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last().map(String::as_str)
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| ["true", "yes", "on", "1"].contains(&&*value.to_lowercase()))
    }

    pub fn of_branch(&self, branch: &str, key: &str) -> Option<&str> {
        self.get(&format!("branch.{branch}.{key}"))
    }

    pub fn remotes(&self) -> impl Iterator<Item = &str> {
        self.names_in("remote").filter(|(_, key)| *key == "url").map(|(name, _)| name)
    }

    /// The subsection and the key of each setting in a section such as `remote`.
    pub fn names_in<'a>(&'a self, section: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.keys().filter_map(move |name| name.strip_prefix(section)?.strip_prefix('.')?.rsplit_once('.'))
    }
}

pub fn set_for_branch(dir: &Path, branch: &str, key: &str, value: &str) -> Result<()> {
    git(dir, &["config", "--", &format!("branch.{branch}.{key}"), value]).run()
}

/// The directory to run git in for the repository as a whole. `safe.directory` names the folder above a `.git`.
pub fn git_cwd_of(common_dir: &Path) -> &Path {
    if common_dir.ends_with(".git") { paths::folder_of(common_dir) } else { common_dir }
}

/// If `name` fits one side of a refspec, the part of it that the star stands for.
pub fn wildcard_match<'a>(side: &str, name: &'a str) -> Option<&'a str> {
    match side.split_once('*') {
        Some((before, after)) => name.strip_prefix(before)?.strip_suffix(after),
        None => (side == name).then_some(""),
    }
}
