//! Telling the path on a `/cwd` line from the options around it.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::error::Code;
use crate::session::Store;
use crate::target::complete::{self, Candidate};
use crate::target::typed;
use crate::text::show;

pub const KEEP_CACHE: &str = "--keep-cache";

pub const HELP: &str = "\
/cwd                    show the directory, and where the session has been
/cwd PATH               move the session there; a missing directory is created
/cwd NAME               go to a known place, worktree or branch with that name
/cwd -                  move back
/cwd --worktree BRANCH  enter that branch's worktree, and make it if need be (short: -w)
/cwd --adopt            bring here the sessions that this project left behind
/cwd --keep-cache PATH  move, and keep the provider's prompt cache
PATH may have spaces, quotes, ~, $VAR, @ or file:// in it. Tab completes it.";

#[derive(Debug, PartialEq, Eq)]
pub enum Command<'a> {
    Show,
    Help,
    /// No path means back.
    Go {
        path: Option<&'a str>,
        keep_cache: bool,
    },
}

pub fn parse<'a>(line: &'a str, cwd: &Path) -> Result<Command<'a>> {
    let (mut rest, mut keep_cache) = (line.trim(), false);
    while let Some((at, option)) = first_option(rest) {
        let is_ours = at == 0 && matches!(option, KEEP_CACHE | "--help" | "-h" | "--");
        if !is_ours && typed::resolve(rest, cwd).is_ok_and(|dir| dir.is_dir()) {
            break;
        }
        let (before, after) = (rest[..at].trim(), rest[at + option.len()..].trim());
        match option {
            "--help" | "-h" => return Ok(Command::Help),
            "--" if at == 0 && !after.is_empty() => return Ok(Command::Go { path: Some(after), keep_cache }),
            KEEP_CACHE if before.is_empty() || after.is_empty() => {
                (rest, keep_cache) = (if at == 0 { after } else { before }, true)
            }
            _ => bail!(
                Code::Usage
                    .because(format!("unknown option {}", show(option)))
                    .hint("see /cwd --help; to make a directory of that name, quote it")
            ),
        }
    }
    match rest {
        "" if keep_cache => bail!(Code::Usage.because(format!("{KEEP_CACHE} needs a path"))),
        "" => Ok(Command::Show),
        path => Ok(Command::Go { path: Some(path).filter(|path| *path != "-"), keep_cache }),
    }
}

/// The first word, outside quotes and not after an escaped space, that looks like an option.
fn first_option(text: &str) -> Option<(usize, &str)> {
    let quoted = text.find(['"', '\'']).filter(|&at| at == 0 || text[..at].ends_with(['/', '@'])).map(|at| {
        let closing = text[at + 1..].rfind(&text[at..=at]).map_or(text.len(), |length| at + 1 + length);
        at..closing
    });
    let starts_word =
        |at: usize| at == 0 || (text[..at].ends_with(char::is_whitespace) && !text[..at].ends_with("\\ "));
    let dashes = text
        .match_indices('-')
        .map(|(at, _)| at)
        .filter(|&at| starts_word(at) && !quoted.as_ref().is_some_and(|range| range.contains(&at)));
    dashes.filter_map(|at| Some((at, text[at..].split_whitespace().next()?))).find(|(_, word)| *word != "-")
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Completion {
    /// The end of the line, which a candidate replaces.
    prefix: String,
    items: Vec<Candidate>,
}

/// The editor shows a few rows at a time, and one more letter narrows the list.
const MAX_ITEMS: usize = 500;

impl Completion {
    /// Leaves out the directories beyond [`MAX_ITEMS`], but none of the places that follow them.
    pub(super) fn new(prefix: &str, items: Vec<Candidate>) -> Self {
        let shown =
            items.into_iter().enumerate().filter(|(index, item)| *index < MAX_ITEMS || item.description.is_some());
        Self { prefix: prefix.to_owned(), items: shown.map(|(_, item)| item).collect() }
    }
}

/// What Tab offers where there is no session to know more about.
pub fn complete(store: &Store, cwd: &Path, line: &str) -> Completion {
    let line = line.trim_start();
    let prefix = line.strip_prefix(KEEP_CACHE).filter(|rest| rest.starts_with(' ')).map_or(line, str::trim_start);
    let mut items = complete::complete(store, cwd, prefix);
    if prefix == line && line.starts_with("--") && KEEP_CACHE.starts_with(line) {
        items.push(Candidate { value: format!("{KEEP_CACHE} "), label: KEEP_CACHE.into(), description: None });
    }
    Completion::new(prefix, items)
}
