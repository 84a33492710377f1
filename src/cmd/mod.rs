//! One file for each subcommand: from arguments, through a library call, to output.

mod complete;
mod completions;
mod doctor;
mod fs;
mod install;
mod ls;
mod mv;
mod output;
mod report;
mod root;
mod table;
mod undo;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};

pub use self::output::Output;
use crate::cli::{Cli, Command};
use crate::error::Code;
use crate::session::Store;
use crate::{host, paths};

pub fn run(cli: Cli, out: Output) -> Result<ExitCode> {
    // A shell whose directory was deleted can still give absolute paths.
    let store = || {
        Store::locate(cli.agent_dir.as_deref(), cli.session_dir.as_deref(), std::env::current_dir().unwrap_or_default())
    };
    match &cli.command {
        Command::Mv(args) => return mv::run(&store()?, args, out),
        Command::Undo(args) => return undo::run(&store()?, args, out),
        Command::Doctor(args) => return doctor::run(&store()?, args, out),
        Command::Ls(args) => ls::run(&store()?, args, out),
        Command::Root(args) => root::run(&store()?, args, out),
        Command::Fs(args) => fs::run(&store()?, args, out),
        Command::Complete(args) => complete::run(&store()?, args, out),
        Command::Completions { shell } => completions::script(*shell, out),
        Command::Candidates { words } => completions::candidates(words, out),
        Command::Install => install::install(&store()?, out),
        Command::Uninstall => install::uninstall(&store()?, out),
        Command::Serve => host::serve(),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// A directory named on the command line. The shell has read it already, unless `~` was quoted.
fn directory(store: &Store, given: &Path) -> Result<PathBuf> {
    let literal = paths::absolute(given, &store.launch_dir);
    let dir = if literal.is_dir() { literal } else { paths::absolute(paths::expand_home(given), &store.launch_dir) };
    if dir.is_relative() {
        bail!(Code::NotFound.because("the current directory no longer exists").hint("give an absolute path"));
    }
    Ok(dir)
}
