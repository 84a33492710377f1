//! Running the user's `post-checkout` hooks for a new worktree, as `git worktree add` does.
//!
//! `git hook run` would leave `GIT_DIR` set, so that a git which the hook runs in another folder, as npm does for a
//! dependency, would change this worktree.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};

use super::sources::Sources;
use crate::git::command::git;
use crate::git::commits;
use crate::git::config::GitConfig;
use crate::pull_request;
use crate::system::error::{Code, Failure};

/// git runs an alias as it runs a hook, with its own shell on Windows. It adds the arguments at the end.
const ALIAS: &str = "alias.pi-cwd-hook=!unset GIT_DIR GIT_WORK_TREE GIT_PREFIX GIT_CONFIG_PARAMETERS; exec >&2;";
const RUN_FILE: &str = r#"test ! -x "$1" || exec"#;

/// Returns what the first hook that fails has printed. A relative `core.hooksPath` starts from the first source
/// that has the hook, so a branch cannot bring its own.
pub fn run(dir: &Path, sources: &Sources) -> Result<Option<String>> {
    let mut places = Vec::from_iter(sources.own.iter().map(|own| own.root.clone()));
    places.extend(places.is_empty().then(|| pull_request::checkout::safe_git_cwd(&sources.left)));
    let mut hooks: Vec<(String, Option<OsString>)> =
        settings(dir, &sources.left.common_dir)?.into_iter().map(|command| (command, None)).collect();
    for place in &places {
        let named = git(place, &["rev-parse", "--git-path", "hooks/post-checkout"]).with_hooks().text()?;
        let file = place.join(named.trim_end_matches('\n'));
        if file.is_file() {
            hooks.push((RUN_FILE.to_owned(), Some(file.into())));
            break;
        }
    }
    for (command, file) in hooks {
        let commit = commits::head(dir)?.context("the worktree has no commit")?;
        let arguments = file.into_iter().chain(["0".repeat(commit.len()), commit, "1".to_owned()].map(OsString::from));
        let hook = git(dir, &["-c", &format!("{ALIAS} {command}"), "pi-cwd-hook"]).with_hooks();
        match hook.args(arguments).each_ignoring_status(|_| Ok(())) {
            Ok(finished) if finished.succeeded => {}
            Ok(finished) => return Ok(Some(finished.stderr.trim().to_owned())),
            Err(error) if Failure::of(&error).code == Code::Interrupted => return Err(error),
            Err(error) => return Ok(Some(error.to_string())),
        }
    }
    Ok(None)
}

/// The commands of the hooks that are settings. Before version 2.54, git lists none, and runs none.
fn settings(dir: &Path, common_dir: &Path) -> Result<Vec<String>> {
    let config = GitConfig::in_checkout(dir, common_dir)?;
    if !config.names_in("hook").any(|(_, key)| key == "command") {
        return Ok(Vec::new());
    }
    let names = git(dir, &["-c", "help.autocorrect=never", "hook", "list", "post-checkout"]).with_hooks().line()?;
    let command_of = |name: &str| config.get(&format!("hook.{name}.command")).map(str::to_owned);
    Ok(names.unwrap_or_default().lines().filter_map(command_of).collect())
}
