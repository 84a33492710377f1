//! The command line in the shapes of the first release. Today's definitions parse it, and these keep what they have room for.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::product::cli::args as today;
pub use crate::product::cli::args::{Caller, Change, Complete, Doctor, Fs, FsAction, Shell};

#[derive(Debug)]
pub struct Cli {
    pub command: Command,
    pub json: bool,
    pub agent_dir: Option<PathBuf>,
    pub session_dir: Option<PathBuf>,
}

#[derive(Debug)]
pub enum Command {
    Mv(Mv),
    Ls(Ls),
    Undo(Change),
    Doctor(Doctor),
    Root(Caller),
    Fs(Fs),
    Complete(Complete),
    Completions { shell: Shell },
    Install,
    Uninstall,
    Serve,
    Candidates { words: Vec<String> },
}

/// `mv` with one session, or with `--from`.
#[derive(Debug)]
pub struct Mv {
    pub first: PathBuf,
    pub dir: Option<PathBuf>,
    pub from: Option<String>,
    pub change: Change,
}

#[derive(Debug)]
pub struct Ls {
    pub dir: Option<PathBuf>,
    pub all: bool,
    pub orphans: bool,
}

impl TryFrom<today::Cli> for Cli {
    type Error = clap::Error;

    fn try_from(today::Cli { command, json, agent_dir, session_dir }: today::Cli) -> Result<Self, clap::Error> {
        Ok(Self { command: command.try_into()?, json, agent_dir, session_dir })
    }
}

impl From<&Cli> for today::Cli {
    fn from(Cli { command, json, agent_dir, session_dir }: &Cli) -> Self {
        Self { command: command.into(), json: *json, agent_dir: agent_dir.clone(), session_dir: session_dir.clone() }
    }
}

impl TryFrom<today::Command> for Command {
    type Error = clap::Error;

    fn try_from(command: today::Command) -> Result<Self, clap::Error> {
        Ok(match command {
            today::Command::Mv(args) => Self::Mv(args.try_into()?),
            today::Command::Ls(args) => Self::Ls(args.try_into()?),
            today::Command::Undo(args) => Self::Undo(args),
            today::Command::Doctor(args) => Self::Doctor(args),
            today::Command::Root(args) => Self::Root(args),
            today::Command::Fs(args) => Self::Fs(args),
            today::Command::Complete(args) => Self::Complete(args),
            today::Command::Completions { shell } => Self::Completions { shell },
            today::Command::Install => Self::Install,
            today::Command::Uninstall => Self::Uninstall,
            today::Command::Serve => Self::Serve,
            today::Command::Candidates { words } => Self::Candidates { words },
            _ => return Err(clap::Error::raw(ErrorKind::InvalidSubcommand, "`Command` cannot hold this subcommand")),
        })
    }
}

impl From<&Command> for today::Command {
    fn from(command: &Command) -> Self {
        match command {
            Command::Mv(args) => Self::Mv(args.into()),
            Command::Ls(args) => Self::Ls(args.into()),
            Command::Undo(args) => Self::Undo(args.clone()),
            Command::Doctor(args) => Self::Doctor(args.clone()),
            Command::Root(args) => Self::Root(args.clone()),
            Command::Fs(args) => Self::Fs(args.clone()),
            Command::Complete(args) => Self::Complete(args.clone()),
            Command::Completions { shell } => Self::Completions { shell: *shell },
            Command::Install => Self::Install,
            Command::Uninstall => Self::Uninstall,
            Command::Serve => Self::Serve,
            Command::Candidates { words } => Self::Candidates { words: words.clone() },
        }
    }
}

impl TryFrom<today::Mv> for Mv {
    type Error = clap::Error;

    /// Refuses what it has no room for. Dropping that would take the second session for the directory.
    fn try_from(args: today::Mv) -> Result<Self, clap::Error> {
        if !args.more.is_empty() || args.trust {
            return Err(clap::Error::raw(ErrorKind::UnknownArgument, "`Mv` holds one session, and no --trust"));
        }
        Ok(Self { first: args.first, dir: args.dir, from: args.from, change: args.change })
    }
}

impl From<&Mv> for today::Mv {
    fn from(Mv { first, dir, from, change }: &Mv) -> Self {
        Self { first: first.clone(), dir: dir.clone(), from: from.clone(), change: change.clone(), ..Self::default() }
    }
}

impl TryFrom<today::Ls> for Ls {
    type Error = clap::Error;

    fn try_from(today::Ls { dir, all, orphans, .. }: today::Ls) -> Result<Self, clap::Error> {
        Ok(Self { dir, all, orphans })
    }
}

impl From<&Ls> for today::Ls {
    fn from(Ls { dir, all, orphans }: &Ls) -> Self {
        Self { dir: dir.clone(), all: *all, orphans: *orphans, ..Self::default() }
    }
}

/// Has today's type of the same name read the matches, and build the command through the methods of one of clap's traits.
macro_rules! parsed_as_today {
    ($name:ident: $builder:ident { $(fn $method:ident($($argument:ident: $kind:ty)?) -> $result:ty;)* }) => {
        impl FromArgMatches for $name {
            fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
                today::$name::from_arg_matches(matches)?.try_into()
            }

            fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
                let mut updated = today::$name::from(&*self);
                updated.update_from_arg_matches(matches)?;
                *self = updated.try_into()?;
                Ok(())
            }
        }

        impl $builder for $name {
            $(fn $method($($argument: $kind)?) -> $result {
                today::$name::$method($($argument)?)
            })*
        }
    };
    ($name:ident: Args) => {
        parsed_as_today!($name: Args {
            fn group_id() -> Option<clap::Id>;
            fn augment_args(command: clap::Command) -> clap::Command;
            fn augment_args_for_update(command: clap::Command) -> clap::Command;
        });
    };
}

parsed_as_today!(Mv: Args);
parsed_as_today!(Ls: Args);
parsed_as_today!(Cli: Args);
parsed_as_today!(Command: Subcommand {
    fn augment_subcommands(command: clap::Command) -> clap::Command;
    fn augment_subcommands_for_update(command: clap::Command) -> clap::Command;
    fn has_subcommand(name: &str) -> bool;
});

impl CommandFactory for Cli {
    fn command() -> clap::Command {
        today::Cli::command()
    }

    fn command_for_update() -> clap::Command {
        today::Cli::command_for_update()
    }
}

impl Parser for Cli {}
