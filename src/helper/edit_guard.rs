//! Models keep editing the checkout that they left, by its old path. The first such edit of each file is stopped.
//!
//! This is a reminder and no sandbox: the model's next try goes through, and other tools are not looked at.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::protocol::{FileEdit, Happening};
use crate::destination::complete::abbreviate;
use crate::destination::typed;
use crate::git::checkout::Checkout;
use crate::system::paths;
use crate::system::text::show;
use crate::worktree::outfit;

#[derive(Default)]
pub struct EditGuard {
    /// By the move's entry and the file, the message whose call was stopped.
    stopped: HashMap<(String, PathBuf), String>,
}

impl EditGuard {
    /// What the model is told if the edit is stopped.
    pub fn stop(&mut self, edit: &FileEdit) -> Option<String> {
        let given = as_pi_reads_it(&edit.path, &edit.cwd)?;
        let file = paths::real(&given).ok()?;
        let (left, present) = checkouts_for(&file, &edit.cwd)?;
        // A link in the present worktree may lead to a file of the other on purpose.
        let is_by_a_link_here =
            given.ancestors().any(|step| step.is_symlink() && lies_in(paths::folder_of(step), &present));
        if left.root == present.root
            || is_by_a_link_here
            || file.starts_with(&left.common_dir)
            || !outfit::has_files(&present)
        {
            return None;
        }
        let key = (move_from(&left, edit)?.to_owned(), file.clone());
        // The other calls of the same message were written before the model was told.
        if *self.stopped.entry(key).or_insert_with(|| edit.message.clone()) != edit.message {
            return None;
        }
        Some(format!(
            "[pi-cwd] Not done: {} is in {}, the checkout that this session has left. The same file here is {}. \
             If you do mean the other checkout, make the same call again.",
            show(&file),
            show(&left.root),
            show(present.root.join(file.strip_prefix(&left.root).ok()?))
        ))
    }
}

/// pi's tools drop an `@`, and know `~` and `file://`.
fn as_pi_reads_it(path: &str, cwd: &Path) -> Option<PathBuf> {
    let path = path.strip_prefix('@').unwrap_or(path);
    let from_url = path.strip_prefix("file://").map(|url| paths::from_url(url, cfg!(windows))).transpose().ok()?;
    Some(paths::absolute(paths::expand_home(Path::new(from_url.as_deref().unwrap_or(path))), cwd))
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
fn move_from<'a>(left: &Checkout, edit: &'a FileEdit) -> Option<&'a str> {
    for happening in &edit.past {
        match happening {
            Happening::Left { entry, dir } if lies_in(dir, left) => return Some(entry),
            Happening::UserSaid(text) if names(text, left, &edit.cwd) => return None,
            _ => {}
        }
    }
    None
}

/// Whether `text` has a path that leads into `checkout`. Its bare name does not count: "api" may mean anything.
fn names(text: &str, checkout: &Checkout, cwd: &Path) -> bool {
    let ends_word = |c: char| c.is_whitespace() || "\"'`()[]<>".contains(c);
    let root = &checkout.root;
    let spellings = [root.clone(), abbreviate(root), paths::relative(root, cwd)];
    let spellings = spellings.iter().filter_map(|spelling| spelling.to_str()).filter(|spelling| spelling.contains(' '));
    // A path with a space in it is no single word.
    let with_spaces = spellings.flat_map(|spelling| {
        let word_at = move |at: usize| {
            let rest = &text[at + spelling.len()..];
            &text[at..text.len() - rest.trim_start_matches(|c| !ends_word(c)).len()]
        };
        text.match_indices(spelling).map(move |(at, _)| word_at(at))
    });
    let words = text.split(ends_word).chain(with_spaces).filter(|word| word.contains(std::path::is_separator));
    let leads_there = |word: &str| {
        let path = typed::resolve(word.trim_end_matches(['.', ',', ';', ':', '!', '?']), cwd).ok();
        path.is_some_and(|path| lies_in(&path, checkout))
    };
    // A pasted log has many paths, and most can be ruled out without a look at the disk.
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    words.filter(|word| word.contains(&*name) || word.starts_with("../")).any(leads_there)
}
