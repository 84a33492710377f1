//! Stops the model's first edit of each file in a checkout that the session has left, and the first run of each command
//! that names that checkout by its full path. Models tend to go on using the old path.
//!
//! This is a reminder and no sandbox: the model's next try goes through, and confirms that it means the old checkout.
//! A program there that it has confirmed may run again with other arguments.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::protocol::{CallSubject, Happening, ToolCall};
use crate::destination::complete::abbreviate;
use crate::destination::typed;
use crate::git::checkout::Checkout;
use crate::session::store::as_pi_reads;
use crate::system::paths;
use crate::system::text::show;
use crate::worktree::changes;

/// Words that may stand before the program of a shell command.
const BEFORE_PROGRAM: [&str; 14] =
    ["!", "{", "if", "then", "else", "while", "until", "do", "time", "env", "exec", "nice", "nohup", "timeout"];

#[derive(Default)]
pub struct EditGuard {
    /// By the move's entry and the file or command, the message whose call was stopped.
    stopped: HashMap<(String, OsString), String>,
    /// Each with the entry of the move that left its checkout.
    confirmed_programs: HashSet<(String, PathBuf)>,
}

/// A path in the checkout that the session has left.
struct OldPath<'a> {
    real: PathBuf,
    left: PathBuf,
    /// The same path in the present checkout.
    here: PathBuf,
    /// The entry of the move that left it.
    entry: &'a str,
    /// A command runs this file, and does not pass it as an argument.
    is_program: bool,
}

impl OldPath<'_> {
    fn program(&self) -> Option<(String, PathBuf)> {
        self.is_program.then(|| (self.entry.to_owned(), self.real.clone()))
    }
}

impl EditGuard {
    /// What the model is told if the call is stopped.
    pub fn stop(&mut self, call: &ToolCall) -> Option<String> {
        let (old_paths, subject, what) = match &call.subject {
            CallSubject::File(path) => {
                let old = old_path(&tool_path(path, &call.cwd), call)?;
                let file = old.real.clone().into_os_string();
                (vec![old], file, "file")
            }
            CallSubject::Command(command) => (old_paths_in(command, call), command.into(), "path"),
        };
        let is_confirmed = |old: &OldPath| old.program().is_some_and(|own| self.confirmed_programs.contains(&own));
        let old = old_paths.iter().find(|old| !is_confirmed(old))?;
        // The other calls of the same message were written before the model was told.
        let first = self.stopped.entry((old.entry.to_owned(), subject)).or_insert_with(|| call.message.clone());
        if *first != call.message {
            self.confirmed_programs.extend(old_paths.iter().filter_map(OldPath::program));
            return None;
        }
        Some(format!(
            "[pi-cwd] Not done: {} is in {}, the checkout that this session has left. The same {what} here is {}. \
             If you do mean the other checkout, make the same call again.",
            show(&old.real),
            show(&old.left),
            show(&old.here)
        ))
    }
}

fn old_path<'a>(given: &Path, call: &'a ToolCall) -> Option<OldPath<'a>> {
    let real = paths::real(given).ok()?;
    let (left, present) = checkouts_for(&real, &call.cwd)?;
    // A link in the present worktree may lead to a file of the other on purpose.
    let is_by_a_link_here =
        given.ancestors().any(|step| step.is_symlink() && lies_in(paths::folder_of(step), &present));
    if left.root == present.root
        || is_by_a_link_here
        || real.starts_with(&left.common_dir)
        || !changes::has_files(&present)
    {
        return None;
    }
    let here = paths::absolute(real.strip_prefix(&left.root).ok()?, &present.root);
    Some(OldPath { entry: last_move_from(&left, call)?, real, left: left.root, here, is_program: false })
}

/// The full paths in `command` that lead into a checkout which the session has left.
fn old_paths_in<'a>(command: &str, call: &'a ToolCall) -> Vec<OldPath<'a>> {
    let text = command.replace("\\\n", " ").replace("\\ ", " ").replace(['"', '\''], "");
    let text = text.replace("${HOME}", "~").replace("$HOME", "~");
    let dirs_left = call.past.iter().filter_map(|happening| match happening {
        Happening::Left { dir, .. } => Some(dir),
        Happening::UserSaid(_) => None,
    });
    let dirs_left: BTreeSet<_> = dirs_left.collect();
    let roots: BTreeSet<_> =
        dirs_left.into_iter().flat_map(|dir| checkouts_around(dir)).map(|left| left.root).collect();
    let words = roots.iter().flat_map(|root| paths_in(&text, root, &call.cwd));
    let is_full = |word: &&str| word.starts_with(['/', '~']) || Path::new(word).is_absolute();
    let check = |word: &str| {
        let old = old_path(&typed::resolve(word, &call.cwd).ok()?, call)?;
        let before = &text[..word.as_ptr().addr() - text.as_ptr().addr()];
        Some(OldPath { is_program: is_program_next(before) && old.real.is_file(), ..old })
    };
    words.filter(is_full).filter_map(check).collect()
}

/// Whether the shell would run the word that follows `before`, as after `cd x &&` or `CI=1 timeout 60`.
fn is_program_next(before: &str) -> bool {
    let prefix = before.rsplit([';', '&', '|', '(', '`', '\n']).next().unwrap_or_default();
    let is_assignment = |word: &str| word.split_once('=').is_some_and(|(name, _)| !name.starts_with('-'));
    let is_duration = |word: &str| word.trim_end_matches(['s', 'm', 'h']).parse::<f64>().is_ok();
    (prefix.is_empty() || prefix.ends_with(' '))
        && prefix
            .split_whitespace()
            .all(|word| BEFORE_PROGRAM.contains(&word) || is_assignment(word) || is_duration(word))
}

/// Resolves `path` as pi's tools do, which drop an `@`, and know `~` and `file://`.
fn tool_path(path: &str, cwd: &Path) -> PathBuf {
    paths::absolute(as_pi_reads(path.strip_prefix('@').unwrap_or(path).as_ref()), cwd)
}

/// From the innermost outwards, since a path may lie in a submodule, or in a worktree inside another.
fn checkouts_around(path: &Path) -> impl Iterator<Item = Checkout> {
    let innermost = paths::real(path).ok().and_then(|path| Checkout::around(&path));
    std::iter::successors(innermost, |inner| Checkout::around(inner.root.parent()?))
}

fn same_repository_around(path: &Path, checkout: &Checkout) -> Option<Checkout> {
    checkouts_around(path).find(|other| other.common_dir == checkout.common_dir)
}

/// The checkouts that `file` and `cwd` lie in, if they are of one repository.
fn checkouts_for(file: &Path, cwd: &Path) -> Option<(Checkout, Checkout)> {
    checkouts_around(file).find_map(|own| same_repository_around(cwd, &own).map(|present| (own, present)))
}

fn lies_in(path: &Path, checkout: &Checkout) -> bool {
    same_repository_around(path, checkout).is_some_and(|around| around.root == checkout.root)
}

/// The entry of the last move from `left`, unless the user has named that checkout since.
fn last_move_from<'a>(left: &Checkout, call: &'a ToolCall) -> Option<&'a str> {
    for happening in &call.past {
        match happening {
            Happening::Left { entry, dir } if lies_in(dir, left) => return Some(entry),
            Happening::UserSaid(text) if mentions_checkout(text, left, &call.cwd) => return None,
            _ => {}
        }
    }
    None
}

/// Whether `text` has a path that leads into `checkout`. Its bare name does not count: "api" may mean anything.
fn mentions_checkout(text: &str, checkout: &Checkout, cwd: &Path) -> bool {
    paths_in(text, &checkout.root, cwd).into_iter().any(|word| {
        let path = typed::resolve(word.trim_end_matches(['.', ',', ':', '!', '?']), cwd).ok();
        path.is_some_and(|path| lies_in(&path, checkout))
    })
}

/// The words of `text` that could be paths in `root`. A pasted log has many others, which need no look at the disk.
fn paths_in<'a>(text: &'a str, root: &Path, cwd: &Path) -> Vec<&'a str> {
    let ends_word = |c: char| c.is_whitespace() || "\"'`()[]<>;&|=".contains(c);
    let spellings = [root.to_owned(), abbreviate(root), paths::relative(root, cwd)];
    // The root is found as a whole too, since it may have a space in it, or follow an option without one.
    let whole = spellings.iter().filter_map(|spelling| spelling.to_str()).flat_map(|spelling| {
        let word_at = move |at: usize| {
            let rest = &text[at + spelling.len()..];
            &text[at..text.len() - rest.trim_start_matches(|c| !ends_word(c) && c != ':').len()]
        };
        let starts_path =
            |at: &usize| !text[..*at].rsplit([' ', ':', '=', '\n']).next().is_some_and(|s| s.contains('/'));
        text.match_indices(spelling).map(|(at, _)| at).filter(starts_path).map(word_at)
    });
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let words = text.split(ends_word).chain(whole).filter(|word| word.contains(std::path::is_separator));
    words.filter(|word| word.contains(&*name) || word.starts_with("../")).collect()
}
