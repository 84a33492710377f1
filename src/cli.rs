//! Every command and flag. `docs/commands.md` is checked against this.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Move a session of the pi coding agent to another working directory
#[derive(Debug, Parser)]
#[command(name = "pi-cwd", bin_name = "pi-cwd", version, max_term_width = 100)]
#[command(after_help = "Inside pi, type /cwd PATH.\n\nExample:\n  pi-cwd mv --from ~/code/app ~/projects/app")]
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

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Move one session, or all the sessions of a project
    #[command(override_usage = "pi-cwd mv [OPTIONS] <SESSION> <DIR>\n       pi-cwd mv [OPTIONS] --from <OLD> <NEW>")]
    #[command(after_help = "Examples:\n  pi-cwd mv 019e742e ~/code/api\n  pi-cwd mv --from ~/code/app ~/projects/app")]
    Mv(Mv),
    /// List sessions, newest first
    #[command(after_help = "Example:\n  pi-cwd ls --orphans")]
    Ls(Ls),
    /// Take back the last move made from the shell, keeping what was said since
    #[command(after_help = "Example:\n  pi-cwd undo --dry-run")]
    Undo(Change),
    /// Find problems in the session store, each with the command that mends it
    #[command(after_help = "Example:\n  pi-cwd doctor --fix")]
    Doctor(Doctor),
    /// Print the calling session's directory
    #[command(after_help = "Example:\n  cd \"$(pi-cwd root)\"")]
    Root(Caller),
    /// Read, write, list or remove a file under the calling session's root, within a policy
    #[command(after_help = "Example:\n  pi-cwd fs read docs/plan.md --policy policy.json")]
    Fs(Fs),
    /// Print the directories that Tab offers in /cwd, one a line
    #[command(after_help = "Example:\n  pi-cwd complete --cwd ~/code/app sr")]
    Complete(Complete),
    /// Print a completion script for a shell
    #[command(
        after_help = "Examples:\n  source <(pi-cwd completions bash)\n  source <(pi-cwd completions zsh)\n  pi-cwd completions fish | source"
    )]
    Completions { shell: Shell },
    /// Put the extension into pi's agent dir, or upgrade it there
    #[command(after_help = "Example:\n  pi-cwd install")]
    Install,
    /// Remove what `install` wrote
    #[command(after_help = "Example:\n  pi-cwd uninstall")]
    Uninstall,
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

#[derive(Debug, Args)]
pub struct Change {
    /// Say what would happen, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Debug, Args)]
pub struct Mv {
    /// A session file, an id, or the start of an id. With --from: NEW, which must exist
    #[arg(value_name = "SESSION")]
    pub first: PathBuf,
    /// The directory to move it to; created if missing
    #[arg(required_unless_present = "from", conflicts_with = "from")]
    pub dir: Option<PathBuf>,
    /// Move every session of OLD and of the directories below it; OLD need not exist
    #[arg(long, value_name = "OLD")]
    pub from: Option<String>,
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
}

#[derive(Debug, Args)]
pub struct Doctor {
    /// Mend what provably can be mended without loss
    #[arg(long)]
    pub fix: bool,
    #[command(flatten)]
    pub change: Change,
}

#[derive(Debug, Args)]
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

#[derive(Debug, Args)]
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

#[derive(Debug, Args)]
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
