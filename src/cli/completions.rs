//! The shell scripts are thin: each asks `pi-cwd candidates`, which reads the clap definitions. Paths
//! are left to the shell, which knows its own quoting; the lines `:directories` and `:files` ask for them.

use std::path::Path;

use anyhow::Result;
use clap::{Arg, ArgAction, Command, CommandFactory};
use serde_json::json;

use super::args::{Cli, Shell};
use super::output::Output;
use crate::git::worktrees;
use crate::session::Store;
use crate::session::listing::{self, Filter};
use crate::system::text::show;

pub fn script(shell: Shell, out: Output) -> Result<()> {
    let script = match shell {
        Shell::Bash => include_str!("shells/pi-cwd.bash"),
        Shell::Zsh => include_str!("shells/pi-cwd.zsh"),
        Shell::Fish => include_str!("shells/pi-cwd.fish"),
    };
    out.result(&json!({ "script": script }), || vec![script.trim_end().to_owned()])
}

/// What has been typed before the word at the cursor.
struct ShellLine<'a> {
    command: &'a Command,
    options: Vec<(&'a str, &'a str)>,
    positionals: usize,
    /// An option that still needs its value.
    pending: Option<&'a Arg>,
}

impl<'a> ShellLine<'a> {
    fn read(root: &'a Command, words: &'a [String]) -> Self {
        let mut line = Self { command: root, options: Vec::new(), positionals: 0, pending: None };
        for word in words.iter().filter(|word| *word != "=") {
            if let Some(option) = line.pending.take() {
                line.options.push((option.get_long().unwrap_or_default(), word));
            } else if let Some(long) = word.strip_prefix("--") {
                line.options.extend(long.split_once('='));
                line.pending = line
                    .command
                    .get_arguments()
                    .find(|arg| arg.get_long() == Some(long) && arg.get_action().takes_values());
            } else if let Some(subcommand) = line.command.find_subcommand(word) {
                line.command = subcommand;
            } else {
                line.positionals += 1;
            }
        }
        line
    }

    /// The argument that the next word is for. The last one may take many.
    fn positional(&self) -> Option<&'a Arg> {
        let takes_many = |arg: &&Arg| matches!(arg.get_action(), ArgAction::Append);
        let all = || self.command.get_positionals();
        all().nth(self.positionals).or(all().last().filter(takes_many))
    }

    fn option(&self, long: &str) -> Option<&'a Path> {
        self.options.iter().rfind(|(name, _)| *name == long).map(|(_, value)| Path::new(*value))
    }
}

/// Prints `value<TAB>description` for each candidate for the last of `words`.
pub fn candidates(words: &[String], out: Output) -> Result<()> {
    let mut root = Cli::command();
    root.build();
    let Some((current, before)) = words.split_last() else { return Ok(()) };
    let line = ShellLine::read(&root, before);
    let store = Store::locate(line.option("agent-dir"), line.option("session-dir"), std::env::current_dir()?)?;
    let help = |text: Option<&clap::builder::StyledStr>| text.map(ToString::to_string).unwrap_or_default();

    let (mut found, mut paths): (Vec<(String, String)>, _) = (Vec::new(), None);
    if before.iter().any(|word| word == "--") && line.command.get_positionals().any(Arg::is_last_set) {
        // These words are for pi.
        paths = Some(":files");
    } else if line.pending.is_none() && current.starts_with('-') {
        found.extend(
            line.command
                .get_arguments()
                .filter(|arg| !arg.is_hide_set())
                .filter_map(|arg| Some((format!("--{}", arg.get_long()?), help(arg.get_help())))),
        );
    } else if let Some(arg) = line.pending.or(line.positional()) {
        found.extend(arg.get_possible_values().iter().map(|value| (value.get_name().to_owned(), String::new())));
        match arg.get_value_names().and_then(|names| names.first()).map(|name| name.as_str()) {
            Some("SESSION|DIR") if line.option("from").is_some() => paths = Some(":directories"),
            // After the first session comes another, or the directory. An id is offered once it is begun.
            Some("SESSION|DIR") if line.positionals > 0 => {
                found = if is_id_start(current) { sessions(&store, current)? } else { Vec::new() };
                paths = Some(":directories");
            }
            Some("SESSION" | "SESSION|DIR") => (found, paths) = (sessions(&store, current)?, Some(":files")),
            Some("SESSION|BRANCH") => {
                let trees = worktrees::existing(&store.launch_dir).into_iter();
                found.extend(trees.filter_map(|tree| Some((tree.branch()?, tree.dir.display().to_string()))));
                found.extend(sessions(&store, current)?);
                paths = Some(":files");
            }
            Some("OLD") => {
                (found, paths) = (
                    listing::gone_directories(&store).into_iter().map(|dir| (dir, "gone".into())).collect(),
                    Some(":directories"),
                )
            }
            Some("DIR") => paths = Some(":directories"),
            Some("FILE" | "PATH") => paths = Some(":files"),
            _ => {}
        }
    } else {
        let mut commands: Vec<_> = line.command.get_subcommands().filter(|sub| !sub.is_hide_set()).collect();
        commands.sort_by_key(|sub| sub.get_display_order());
        found.extend(commands.iter().map(|sub| (sub.get_name().to_owned(), help(sub.get_about()))));
    }
    found.retain(|(value, _)| value.starts_with(current) && !value.contains(char::is_control));
    let lines = found.iter().map(|(value, description)| format!("{value}\t{}", show(description)));
    out.result(&found, || lines.chain(paths.map(str::to_owned)).collect())
}

/// pi's ids start with the time in hexadecimal, and so with a digit.
fn is_id_start(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

fn sessions(store: &Store, prefix: &str) -> Result<Vec<(String, String)>> {
    let listed = listing::list(store, &Filter::IdPrefix(prefix))?.into_iter();
    Ok(listed
        .map(|row| (row.id, [row.cwd, row.name.or(row.first_message)].map(Option::unwrap_or_default).join("  ")))
        .collect())
}
