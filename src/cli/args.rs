//! Every command and flag. `docs/commands.md` is checked against this.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

/// Move a session of the pi coding agent to another working directory
#[derive(Debug, Parser)]
#[command(name = "pi-cwd", bin_name = "pi-cwd", version, max_term_width = 100)]
#[command(after_help = "Inside pi, type /cwd PATH.\n\nAfter renaming a project, run this in it:\n  pi-cwd adopt")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON value
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    /// pi's agent dir [default: $PI_CODING_AGENT_DIR, else ~/.pi/agent]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub agent_dir: Option<PathBuf>,
    /// pi's custom session dir [default: $PI_CODING_AGENT_SESSION_DIR, else pi's settings]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub session_dir: Option<PathBuf>,
}

impl Cli {
    /// The command line. What `mv` takes depends on `--from`, which clap has no way to say.
    pub fn read() -> Result<Self, clap::Error> {
        let cli = Self::try_parse()?;
        let Command::Mv(Mv { words, from, trust, .. }) = &cli.command else { return Ok(cli) };
        let cause = match (from, words.len()) {
            (None, 1) => "the directory to move to is missing",
            (None, _) if *trust => "--trust goes only with --from",
            (Some(_), 2..) => "--from OLD is followed by NEW alone",
            _ => return Ok(cli),
        };
        let mut mv = Self::command().find_subcommand("mv").cloned().unwrap_or_default();
        Err(mv.error(ErrorKind::ArgumentConflict, cause))
    }
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Move sessions to a directory, or all the sessions of a project to its new path
    #[command(override_usage = "pi-cwd mv [OPTIONS] <SESSION>... <DIR>\n       pi-cwd mv [OPTIONS] --from <OLD> <NEW>")]
    #[command(after_help = "Examples:\n  pi-cwd mv 019e742e ~/code/api\n  pi-cwd mv --from ~/code/app ~/projects/app")]
    Mv(Mv),
    /// Find the sessions that a renamed or moved project left behind, and bring them to it
    #[command(after_help = "Examples:\n  pi-cwd adopt\n  pi-cwd adopt ~/projects --dry-run")]
    Adopt(Adopt),
    /// List sessions, newest first
    #[command(after_help = "Example:\n  pi-cwd ls --orphans")]
    Ls(Ls),
    /// Start pi on a session, in that session's directory
    #[command(after_help = "Examples:\n  pi-cwd resume\n  pi-cwd resume 019e742e -- --model sonnet")]
    Resume(Resume),
    /// Undo the last mv or adopt, and keep what was said since
    #[command(after_help = "Example:\n  pi-cwd undo --dry-run")]
    Undo(Change),
    /// Find problems in the session store, each with the command that fixes it
    #[command(after_help = "Example:\n  pi-cwd doctor --fix")]
    Doctor(Doctor),
    /// Add the /cwd command to pi, or upgrade it
    #[command(after_help = "Example:\n  pi-cwd install")]
    Install,
    /// Remove the /cwd command from pi
    #[command(after_help = "Example:\n  pi-cwd uninstall")]
    Uninstall,
    /// Print the script that lets your shell complete these commands
    #[command(
        after_help = "Examples:\n  eval \"$(pi-cwd completions bash)\"\n  source <(pi-cwd completions zsh)\n  pi-cwd completions fish | source"
    )]
    Completions { shell: Shell },
    /// For scripts: print the directory of the session that runs the script
    #[command(after_help = "Example:\n  cd \"$(pi-cwd root)\"")]
    Root(Caller),
    /// For scripts: read, write, list or remove a file in that directory, if a policy allows it
    #[command(after_help = "Example:\n  pi-cwd fs read docs/plan.md --policy policy.json")]
    Fs(Fs),
    /// For scripts: print the directories that Tab offers in /cwd, one on each line
    #[command(after_help = "Example:\n  pi-cwd complete --cwd ~/code/app sr")]
    Complete(Complete),
    /// The helper that the extension starts
    #[command(hide = true)]
    Serve,
    /// What the completion scripts call, with the words up to the cursor
    #[command(hide = true)]
    Candidates {
        #[arg(last = true)]
        words: Vec<String>,
    },
}

#[derive(Clone, Debug, Default, Args)]
pub struct Change {
    /// Say what would happen, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Debug, Args)]
pub struct Mv {
    /// Sessions, each by its file, id, start of an id, or name, and last the directory, which is created if missing. With
    /// --from: only NEW, which must exist
    #[arg(value_name = "SESSION|DIR", required = true)]
    pub words: Vec<PathBuf>,
    /// Move every session of OLD and of the directories below it; OLD need not exist
    #[arg(long, value_name = "OLD")]
    pub from: Option<String>,
    /// With --from: if pi trusted OLD, let it trust NEW as well
    #[arg(long)]
    pub trust: bool,
    #[command(flatten)]
    pub change: Change,
}

#[derive(Debug, Args)]
pub struct Adopt {
    /// Where the project is now, or a directory above that [default: the current one]
    pub dir: Option<PathBuf>,
    /// Accept guesses without asking, except where there are several likely places
    #[arg(long)]
    pub yes: bool,
    /// If pi trusted the old directory, let it trust the new one as well
    #[arg(long)]
    pub trust: bool,
    /// Accept only these guesses, and decline the others: a list of [OLD, NEW]
    #[arg(long, hide = true, value_name = "JSON", conflicts_with = "yes")]
    pub accept_only: Option<String>,
    #[command(flatten)]
    pub change: Change,
}

#[derive(Debug, Args)]
pub struct Ls {
    /// The directory whose sessions to list [default: the current one]
    #[arg(conflicts_with_all = ["all", "orphans"])]
    pub dir: Option<PathBuf>,
    /// The sessions of every directory
    #[arg(long)]
    pub all: bool,
    /// The sessions whose directory is gone
    #[arg(long)]
    pub orphans: bool,
    /// The sessions of the directories below DIR as well
    #[arg(long, conflicts_with_all = ["all", "orphans"])]
    pub recursive: bool,
    /// The sessions of every checkout of DIR's repository and of the directories below them, with the branch
    #[arg(long, conflicts_with_all = ["all", "orphans"])]
    pub worktrees: bool,
}

#[derive(Debug, Args)]
pub struct Resume {
    /// A session's file, id, start of an id, or name; or a worktree's branch [default: the latest that is here or has
    /// moved away from here]
    #[arg(value_name = "SESSION|BRANCH")]
    pub session: Option<String>,
    /// Print the command, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Further arguments for pi, which reads them in the session's directory
    #[arg(last = true)]
    pub pi_args: Vec<OsString>,
}

#[derive(Clone, Debug, Args)]
pub struct Doctor {
    /// Fix the problems that can be fixed without losing anything
    #[arg(long)]
    pub fix: bool,
    #[command(flatten)]
    pub change: Change,
}

#[derive(Clone, Debug, Args)]
pub struct Caller {
    /// The calling session: a file or an id [default: $PI_SESSION_FILE, else $PI_SESSION_ID]
    #[arg(long)]
    pub session: Option<String>,
    /// The root when no known session is calling [default: the current directory]
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Fail when no known session is calling
    #[arg(long, conflicts_with = "workspace")]
    pub no_workspace: bool,
}

#[derive(Clone, Debug, Args)]
pub struct Fs {
    /// `write` takes the content from standard input
    pub action: FsAction,
    /// Relative to the root
    pub path: PathBuf,
    /// A JSON file that gives each mode a root and a scope
    #[arg(long, value_name = "FILE", required_unless_present = "policy_json")]
    pub policy: Option<PathBuf>,
    /// The policy itself, in place of a file
    #[arg(long, value_name = "JSON", conflicts_with = "policy")]
    pub policy_json: Option<String>,
    /// The directory that the user picked, for the root `userSelected`
    #[arg(long, value_name = "DIR")]
    pub selected: Option<PathBuf>,
    /// The user has agreed to this call, even if it is outside the scope
    #[arg(long)]
    pub consent: bool,
    #[command(flatten)]
    pub caller: Caller,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum FsAction {
    Read,
    Write,
    List,
    Remove,
}

#[derive(Clone, Debug, Args)]
pub struct Complete {
    /// What has been typed so far
    #[arg(default_value = "", hide_default_value = true)]
    pub prefix: String,
    /// What the prefix is relative to [default: the current directory]
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn flags_in(text: &str) -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '-');
        words
            .filter_map(|word| word.strip_prefix("--"))
            .filter(|flag| flag.starts_with(char::is_alphabetic))
            .map(str::to_owned)
            .collect()
    }

    #[test]
    fn each_command_has_an_example_and_a_section_with_exactly_its_flags() {
        let (page, cli) = (include_str!("../../docs/commands.md"), Cli::command());
        let flags_of = |command: &clap::Command| {
            command.get_arguments().filter_map(|arg| arg.get_long()).map(str::to_owned).collect::<BTreeSet<_>>()
        };
        assert!(flags_of(&cli).is_subset(&flags_in(page)));
        for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
            let name = format!("pi-cwd {}", command.get_name());
            assert!(
                command.get_after_help().is_some_and(|help| help.to_string().contains(&name)),
                "{name} has no example"
            );
            let section =
                page.split("\n#").find(|section| section.lines().next().unwrap().contains(&format!("`{name}`")));
            assert_eq!(
                &flags_in(section.unwrap_or_else(|| panic!("{name} has no section"))) - &flags_of(&cli),
                flags_of(command),
                "{name}"
            );
        }
    }
}
