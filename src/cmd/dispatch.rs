//! From the parsed command line to the subcommand that does the work.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::output::Output;
use super::{adopt, complete, completions, doctor, fs, install, ls, mv, root, undo};
use crate::cli::{ADOPT, Adopt, Cli, Command, MvArgs, RECURSIVE};
use crate::session::Store;
use crate::{host, own_command, owner};

/// The whole program. Unlike [`run`], it also knows the arguments that [`Cli`] has no field for.
#[doc(hidden)]
pub fn main() -> ExitCode {
    let matches = match Cli::command().try_get_matches() {
        Ok(matches) => matches,
        Err(usage) => return Output { json: std::env::args_os().any(|arg| arg == "--json") }.usage(&usage),
    };
    let out = Output { json: matches.get_flag("json") };
    run_matches(&matches, out).unwrap_or_else(|error| out.fail(&error))
}

fn run_matches(matches: &ArgMatches, out: Output) -> Result<ExitCode> {
    let dir = |id| matches.get_one::<PathBuf>(id).map(PathBuf::as_path);
    let store = || locate(dir("agent_dir"), dir("session_dir"));
    match matches.subcommand() {
        Some((ADOPT, args)) => adopt::run(&store()?, &Adopt::from_arg_matches(args)?, out),
        Some(("mv", args)) => mv::run(&store()?, &MvArgs::from_arg_matches(args)?, out),
        Some(("ls", args)) if args.get_flag(RECURSIVE) => {
            ls::run(&store()?, &FromArgMatches::from_arg_matches(args)?, ls::Reach::Below, out)?;
            Ok(ExitCode::SUCCESS)
        }
        _ => run(Cli::from_arg_matches(matches)?, out),
    }
}

fn locate(agent_dir: Option<&Path>, session_dir: Option<&Path>) -> Result<Store> {
    // A shell whose directory was deleted can still give absolute paths.
    let here = std::env::current_dir().unwrap_or_default();
    let store = Store::locate(agent_dir, session_dir, here)?;
    owner::work_for_owner_of(&store.agent_dir);
    own_command::work_on(&store.agent_dir, &store.flags);
    Ok(store)
}

pub fn run(cli: Cli, out: Output) -> Result<ExitCode> {
    let store = || locate(cli.agent_dir.as_deref(), cli.session_dir.as_deref());
    match &cli.command {
        Command::Mv(args) => return mv::run(&store()?, &args.into(), out),
        Command::Undo(args) => return undo::run(&store()?, args, out),
        Command::Doctor(args) => return doctor::run(&store()?, args, out),
        Command::Ls(args) => ls::run(&store()?, args, ls::Reach::Directory, out),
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
