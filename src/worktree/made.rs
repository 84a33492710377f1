//! Which branches we made. The mark is in git's settings, so it follows a rename and goes when the branch does.

use std::path::Path;

use anyhow::Result;

use crate::git::config::{self, GitConfig};

const MARK: &str = "piCwdMade";

/// `place` is where git can be run for the repository.
pub fn mark_branch(place: &Path, name: &str) -> Result<()> {
    config::set_for_branch(place, name, MARK, "true")
}

pub fn is_our_branch(common_dir: &Path, name: &str) -> bool {
    GitConfig::of(common_dir).is_ok_and(|config| config.of_branch(name, MARK).is_some())
}
