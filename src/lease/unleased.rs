//! The pis that hold no lease, because they run without the extension.
//!
//! Nothing says which session such a pi has open, so it may be any of the directory that it runs in. One that has
//! opened a session of another directory is not noticed, nor is a program that embeds pi.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::session::Store;
use crate::session::brand::{self, Brand};
use crate::session::open::OpenSessions;
use crate::system::paths::{self, Spelling, folder_of};
use crate::system::processes::{self, ProcessCommand, RunningProcess};
use crate::system::program;
use crate::system::text::show;

pub const HINT: &str = "quit that pi, or load pi-cwd in it with /reload, and try again";

/// How far the start of a process may be off, beside the times of files.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// One look at the running processes, which is taken at the first question.
pub struct UnleasedPis<'a> {
    store: &'a Store,
    leased: HashSet<u32>,
    processes: OnceLock<Vec<SeenProcess>>,
}

/// Only a process in a directory that is asked about is examined.
struct SeenProcess {
    process: RunningProcess,
    cwd: Spelling,
    is_unleased_pi: OnceLock<bool>,
}

impl<'a> UnleasedPis<'a> {
    pub fn new(store: &'a Store, open: &OpenSessions) -> Self {
        Self { store, leased: open.iter().map(|held| held.pid).collect(), processes: OnceLock::new() }
    }

    /// What keeps the sessions of `dir` from being changed, in words that follow "it is".
    pub fn obstacle(&self, dir: &Path) -> Option<String> {
        let real = paths::real(dir).unwrap_or_else(|_| dir.to_owned());
        let spellings = [dir, &real].map(Spelling::of);
        let pi = self.matching(|seen| spellings.contains(&seen.cwd)).min_by_key(|pi| pi.pid)?;
        Some(format!("perhaps open in {}", describe(pi)))
    }

    /// Those that run in the real path `dir` or below it, each named for a message.
    pub fn within(&self, dir: &Path) -> Vec<String> {
        self.matching(|seen| paths::is_within(dir, &seen.process.cwd)).map(describe).collect()
    }

    fn matching(&self, is_wanted: impl Fn(&SeenProcess) -> bool) -> impl Iterator<Item = &RunningProcess> {
        let is_unleased_pi = |seen: &&SeenProcess| {
            let process = &seen.process;
            *seen.is_unleased_pi.get_or_init(|| {
                !self.leased.contains(&process.pid) && may_use_store(self.store, process) && !has_helper(process)
            })
        };
        let wanted = self.processes().iter().filter(move |seen| is_wanted(seen));
        wanted.filter(is_unleased_pi).map(|seen| &seen.process)
    }

    fn processes(&self) -> &[SeenProcess] {
        let seen = |process: RunningProcess| SeenProcess {
            cwd: Spelling::of(&process.cwd),
            process,
            is_unleased_pi: OnceLock::new(),
        };
        self.processes.get_or_init(|| processes::all().into_iter().map(seen).collect())
    }
}

/// A pi with a helper has the extension, so its lease is on its way, or lies in another agent dir.
fn has_helper(pi: &RunningProcess) -> bool {
    processes::children_of(pi.pid).into_iter().filter_map(processes::command_of).any(|command| {
        name_of(&command.program).starts_with("pi-cwd") && command.args.get(1).is_some_and(|arg| arg == "serve")
    })
}

fn describe(pi: &RunningProcess) -> String {
    format!("a pi that runs without pi-cwd (process {}, in {})", pi.pid, show(&pi.cwd))
}

fn name_of(program: &Path) -> &str {
    program.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether `process` is a pi that could have a session of `store` open.
fn may_use_store(store: &Store, process: &RunningProcess) -> bool {
    let Some(command) = processes::command_of(process.pid) else { return false };
    let Some(brand) = brand_of(&command, &process.cwd, &store.brand) else { return false };
    let flags = command.args.split(|arg| arg == "--").next().unwrap_or_default();
    if flags.iter().any(|flag| flag == "--no-session") {
        return false;
    }
    let home = command.variable(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from);
    let Some(home) = home.or_else(paths::home_dir) else { return true };
    let flag = flags.windows(2).rfind(|pair| pair[0] == "--agent-dir").map(|pair| &*pair[1]);
    let given = flag.or(command.variable(&brand.agent_dir_variable())).map(Path::new);
    let agent_dir = match given {
        Some(dir) => paths::absolute(dir.strip_prefix("~").map_or(dir.into(), |rest| home.join(rest)), &process.cwd),
        None => brand.agent_dir_in(&home),
    };
    // On Node the title has overwritten the flags. But pi takes locks in its agent dir as it starts, so if the one that
    // its variables name has not changed since then, it was given `--agent-dir`.
    let may_hide_flag = is_runtime(&command.program) && command.args.len() == 1;
    let has_changed = |dir: &Path| {
        dir.metadata().and_then(|dir| dir.modified()).is_ok_and(|changed| changed + CLOCK_SLACK >= command.started)
    };
    paths::same_dir(&agent_dir, &store.agent_dir)
        || (may_hide_flag && !has_changed(&agent_dir) && has_changed(&store.agent_dir))
}

fn is_runtime(program: &Path) -> bool {
    ["node", "bun"].iter().any(|name| name_of(program).starts_with(name))
}

/// Which pi the command runs, if any. A shim or wrapper that starts pi has its name too, but not its program.
fn brand_of(command: &ProcessCommand, cwd: &Path, ours: &Brand) -> Option<Brand> {
    let title = name_of(Path::new(command.args.first()?));
    let title = title.strip_suffix("-rpc").unwrap_or(title);
    let from_variable = command.variable(brand::PACKAGE_DIR_VAR).map(|dir| Brand::of_package(&cwd.join(dir)));
    let has_title = |brand: &Brand| brand.name == title;
    if !is_runtime(&command.program) {
        // The standalone binary has its `package.json` beside it, unless it is told of another.
        return match Brand::if_package(folder_of(&command.program)) {
            Some(beside) => from_variable.or(Some(beside)),
            None => from_variable.filter(has_title),
        };
    }
    let of_script =
        |script: PathBuf| paths::real(&script).ok()?.ancestors().skip(1).take(3).find_map(Brand::if_package);
    // Where the title has not overwritten the arguments, one of them is pi's script.
    let is_entry = |script: &PathBuf| brand::SCRIPTS.iter().any(|own| script.ends_with(own));
    let scripts = command.args.iter().skip(1).filter_map(|arg| paths::real(&cwd.join(arg)).ok());
    if let Some(brand) = scripts.take(4).find(is_entry).and_then(of_script) {
        return from_variable.or(Some(brand));
    }
    let installed = program::find(title, command.variable("PATH")).and_then(of_script);
    // A shell sets `_` to the program that it starts.
    let typed = command.variable("_").and_then(|program| of_script(cwd.join(program)));
    [from_variable, installed, typed, Some(ours.clone()), Some(Brand::default())].into_iter().flatten().find(has_title)
}
