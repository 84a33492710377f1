//! Turning off the programs that git starts by the user's settings. git starts them in the checkout, so one such as
//! `sh filter.sh` or `npm test` is the checkout's own code.

use std::process::Command;

use anyhow::Result;

/// The hooks that our commands can set off.
const EVENTS: [&str; 5] = ["post-checkout", "post-index-change", "post-merge", "pre-auto-gc", "reference-transaction"];
/// What git does for a file that has no merge driver.
const PLAIN_MERGE: &str = "git merge-file --marker-size=%L %A %O %B";

/// Turns off the file monitor and the hooks that are files, and from git 2.56 on the hooks that are settings.
pub fn turn_off_hooks(git: &mut Command) -> Result<()> {
    // Nothing can lie below our own executable. On Windows, git-lfs would make `/dev/null` a folder in the checkout.
    let mut hooks_path = std::ffi::OsString::from("core.hooksPath=");
    hooks_path.push(std::env::current_exe()?.join("no-hooks"));
    git.arg("-c").arg(hooks_path).args(["-c", "core.fsmonitor="]);
    for event in EVENTS {
        git.arg("-c").arg(format!("hook.{event}.enabled=false"));
    }
    Ok(())
}

/// Turns off, by name, each hook, filter and merge driver in `settings`, which is what `git config --list -z` prints.
/// Only git-lfs still runs.
pub fn turn_off_all_in(settings: &str, git: &mut Command) {
    // Unlike `-c`, this takes a name with `=` in it.
    git.envs([("PI_CWD_FALSE", "false"), ("PI_CWD_EMPTY", ""), ("PI_CWD_MERGE", PLAIN_MERGE)]);
    let mut set = |name: &str, key: &str, variable: &str| {
        git.arg(format!("--config-env={name}.{key}={variable}"));
    };
    for (key, value) in settings.split('\0').filter_map(|setting| setting.split_once('\n')) {
        let Some((name, key)) = key.rsplit_once('.') else { continue };
        match (name.split_once('.').map(|(section, _)| section), key) {
            (Some("hook"), "command" | "event") => set(name, "enabled", "PI_CWD_FALSE"),
            (Some("filter"), "clean" | "smudge" | "process") if !is_git_lfs(value) => {
                set(name, key, "PI_CWD_EMPTY");
                set(name, "required", "PI_CWD_FALSE");
            }
            (Some("merge"), "driver") => set(name, key, "PI_CWD_MERGE"),
            _ => {}
        }
    }
}

/// Whether `command` is one of those that `git lfs install` writes.
fn is_git_lfs(command: &str) -> bool {
    const WORDS: [&str; 6] = ["clean", "smudge", "filter-process", "--skip", "--", "%f"];
    let arguments = command.strip_prefix("git-lfs ").or_else(|| command.strip_prefix("git lfs "));
    arguments.is_some_and(|arguments| arguments.split(' ').all(|word| WORDS.contains(&word)))
}
