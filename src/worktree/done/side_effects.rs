//! What removing a worktree would break: programs that run in it, and git hooks that lead into it. We cannot undo
//! that, so the user is told first.

use std::collections::BTreeSet;
use std::path::Path;

use super::task::Task;
use crate::git::config::GitConfig;
use crate::system::text::show;
use crate::system::{paths, processes, whole_file};
use crate::worktree::file_names::FileNames;

/// Windows uses a dead parent's id again, so a line of parents can be a circle.
const MAX_GENERATIONS: usize = 64;
/// A larger hook is a compiled program.
const MAX_HOOK_MIB: u64 = 1;

/// One sentence for the programs that run in the worktree, and one for the shared hooks that lead into it.
pub fn warnings(task: &Task, pi: u32) -> Vec<String> {
    let (dir, programs, hooks) = (show(&task.tree.dir), programs_in(&task.tree.dir, pi), hooks_into(task));
    let programs = (!programs.is_empty()).then(|| format!("Still running in {dir}: {programs}."));
    let hooks = (!hooks.is_empty()).then(|| format!("These git hooks of all checkouts lead into {dir}: {hooks}."));
    programs.into_iter().chain(hooks).collect()
}

/// Without the parents and children of the process `pi`.
fn programs_in(dir: &Path, pi: u32) -> FileNames<10> {
    let with_parents = |pid| std::iter::successors(Some(pid), |&pid| processes::parent_of(pid)).take(MAX_GENERATIONS);
    let is_inside = |cwd: &Path| paths::below(&dir.to_string_lossy(), &cwd.to_string_lossy()).is_some();
    let inside = processes::all().into_iter().filter(|process| is_inside(&process.cwd)).map(|process| process.pid);
    let others = inside.filter(|&pid| !with_parents(pid).any(|up| up == pi) && !with_parents(pi).any(|up| up == pid));
    // Its other arguments may be secrets.
    let name =
        |pid| Some(paths::last_component(processes::command_of(pid)?.args.first()?.split(' ').next()?).to_owned());
    others.filter_map(|pid| Some(format!("{} (process {pid})", name(pid)?))).collect()
}

/// Tools such as pre-commit write the path of their own program into the hook, or link to it.
fn hooks_into(task: &Task) -> FileNames<10> {
    let Ok(config) = GitConfig::of(&task.tree.common_dir) else { return FileNames::default() };
    let start = format!("{}/", task.tree.dir.to_string_lossy().replace('\\', "/"));
    let names_it = |text: &str| text.replace('\\', "/").contains(&start);
    let leads_in = |hook: &Path| {
        let script = || whole_file::bytes(MAX_HOOK_MIB, hook).ok().flatten().unwrap_or_default();
        hook.is_file() && (task.contains(hook) || names_it(&String::from_utf8_lossy(&script())))
    };
    // Our own git commands add a value, below a file.
    let set = config.all("core.hooksPath").iter().map(|path| paths::expand_home(path.as_ref()));
    let folder = set.map(|path| task.main_checkout.root.join(path)).rfind(|folder| folder.is_dir());
    let files = paths::entries(&folder.unwrap_or_else(|| task.tree.common_dir.join("hooks")));
    let files: BTreeSet<_> =
        files.map(|entry| entry.path()).filter(|hook| hook.extension().is_none() && leads_in(hook)).collect();
    let settings = config.names_in("hook").map(|(name, key)| format!("hook.{name}.{key}"));
    files.into_iter().chain(settings.filter(|name| config.get(name).is_some_and(names_it)).map(Into::into)).collect()
}
