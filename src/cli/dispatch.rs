//! From the command line to the subcommand that does the work.

use std::process::ExitCode;

use anyhow::Result;

use super::args::{Cli, Command};
use super::output::Output;
use super::{adopt, complete, completions, doctor, fs, install, ls, mv, resume, root, tips, undo};
use crate::helper;
use crate::session::Store;
use crate::system::interrupt;

/// The whole program.
pub fn main() -> ExitCode {
    match Cli::read() {
        Ok(cli) => {
            let out = Output { json: cli.json };
            run(&cli, out).unwrap_or_else(|error| out.fail(&error))
        }
        Err(usage) => {
            Output { json: std::env::args_os().any(|arg| arg == "--json") }.usage(&tips::without_hidden(usage))
        }
    }
}

fn run(cli: &Cli, out: Output) -> Result<ExitCode> {
    interrupt::catch_file_size_signal()?;
    let store = || locate(cli);
    match &cli.command {
        Command::Mv(args) => return mv::run(&store()?, args, out),
        Command::Adopt(args) => return adopt::run(&store()?, args, out),
        Command::Undo(args) => return undo::run(&store()?, args, out),
        Command::Doctor(args) => return doctor::run(&store()?, args, out),
        Command::Ls(args) => ls::run(&store()?, args, out),
        Command::Resume(args) => resume::run(&store()?, args, out),
        Command::Root(args) => root::run(&store()?, args, out),
        Command::Fs(args) => fs::run(&store()?, args, out),
        Command::Complete(args) => complete::run(&store()?, args, out),
        Command::Completions { shell } => completions::script(*shell, out),
        Command::Candidates { words } => completions::candidates(words, out),
        Command::Install => install::install(&store()?, out),
        Command::Uninstall => install::uninstall(&store()?, out),
        Command::Serve => helper::serve(),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn locate(cli: &Cli) -> Result<Store> {
    // A shell whose directory was deleted can still give absolute paths.
    let here = std::env::current_dir().unwrap_or_default();
    let store = Store::locate(cli.agent_dir.as_deref(), cli.session_dir.as_deref(), here)?;
    store.set_for_process();
    Ok(store)
}
