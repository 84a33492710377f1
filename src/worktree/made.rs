//! Which branches we made. The mark is in git's settings, so it follows a rename and goes when the branch does.

use std::path::Path;

use anyhow::Result;

use crate::git::command::git;
use crate::git::config;

const MARK: &str = "piCwdMade";

/// `place` is where git can be run for the repository.
pub fn mark_branch(place: &Path, name: &str) -> Result<()> {
    git(place, &["config", "--", &format!("branch.{name}.{MARK}"), "true"]).run()
}

pub fn is_our_branch(common_dir: &Path, name: &str) -> bool {
    let mut settings = config::read(&common_dir.join("config")).into_iter();
    settings.any(|setting| {
        setting.section == "branch" && setting.subsection == name && setting.key.eq_ignore_ascii_case(MARK)
    })
}
