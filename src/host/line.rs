//! What may follow `/cwd`. [`super::command`] tells a path from the options around it.

use std::path::Path;

use anyhow::{Result, bail};

use super::command::{self, Command, KEEP_CACHE};
use crate::error::Code;
use crate::target::typed;

pub(super) const ADOPT: &str = "--adopt";
pub(super) const WORKTREE: [&str; 2] = ["--worktree", "-w"];

pub(super) enum Line<'a> {
    Show,
    Help,
    Adopt,
    Back { keep_cache: bool },
    Go { path: &'a str, keep_cache: bool },
    Worktree { branch: &'a str, keep_cache: bool },
}

pub(super) fn parse<'a>(line: &'a str, cwd: &Path) -> Result<Line<'a>> {
    let (options, words): (Vec<_>, Vec<_>) = line.split_whitespace().partition(|word| *word == KEEP_CACHE);
    let keep_cache = !options.is_empty();
    if typed::literal_dir(line.trim(), cwd).is_none() {
        match words[..] {
            ["help"] if !keep_cache => return Ok(Line::Help),
            [ADOPT] if !keep_cache => return Ok(Line::Adopt),
            [option, branch] if WORKTREE.contains(&option) && !branch.starts_with('-') => {
                return Ok(Line::Worktree { branch: branch.trim_matches(['"', '\'']), keep_cache });
            }
            [option, ..] if WORKTREE.contains(&option) && !words.contains(&"--help") => {
                bail!(
                    Code::Usage
                        .because(format!("{option} needs one branch name"))
                        .hint("for example: /cwd --worktree fix-login")
                );
            }
            _ => {}
        }
    }
    Ok(match command::parse(line, cwd)? {
        Command::Show => Line::Show,
        Command::Help => Line::Help,
        Command::Go { path: Some(path), keep_cache } => Line::Go { path, keep_cache },
        Command::Go { path: None, keep_cache } => Line::Back { keep_cache },
    })
}
