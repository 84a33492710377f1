//! From the parsed command line to the subcommand that does the work.

use std::process::ExitCode;

use anyhow::Result;

use super::output::Output;
use super::{complete, completions, doctor, fs, install, ls, mv, root, undo};
use crate::cli::{Cli, Command};
use crate::session::Store;
use crate::{host, owner};

pub fn run(cli: Cli, out: Output) -> Result<ExitCode> {
    // A shell whose directory was deleted can still give absolute paths.
    let store = || {
        let here = std::env::current_dir().unwrap_or_default();
        let store = Store::locate(cli.agent_dir.as_deref(), cli.session_dir.as_deref(), here);
        store.inspect(|store| owner::work_for_owner_of(&store.agent_dir))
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
