//! Whether a checkout's code may run. A pull request's may only by a decision that the user saved for that checkout.
//! Where git cannot tell us what a checkout holds, it may not either.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::checkout::{self, FOUND_MARK, MADE_MARK, PullRequestCheckout};
use super::refusal;
use crate::session::Store;
use crate::state::settings::Settings;
use crate::system::error::Failure;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{paths, variables};
use crate::trust::{saved, worktree};

pub struct UntrustedCheckout {
    pub root: PathBuf,
    pub cause: Distrust,
}

pub enum Distrust {
    PullRequest(u64),
    /// In git's words.
    GitFailed(String),
}

impl UntrustedCheckout {
    /// To follow words such as "the extensions of".
    pub fn description(&self) -> String {
        match &self.cause {
            Distrust::PullRequest(number) => format!("pull request #{number}, a stranger's code"),
            Distrust::GitFailed(why) => format!("what may be a pull request ({})", show(why)),
        }
    }

    /// Says why pi does not load it.
    pub fn notice(&self) -> Notice {
        Notice::warning(match &self.cause {
            Distrust::PullRequest(_) => format!("This is {}, so it is untrusted.", self.description()),
            Distrust::GitFailed(why) => {
                let (root, why) = (show(&self.root), show(why));
                format!("git cannot tell whether {root} holds a pull request, so it is untrusted for this run ({why}).")
            }
        })
    }
}

/// The checkout around `dir`, if it holds a pull request that the user has not trusted, or may do. This asks git.
pub fn untrusted_at(store: &Store, dir: &Path) -> Option<UntrustedCheckout> {
    let dir = real(dir);
    let enclosing = checkout::enclosing(&dir);
    let innermost = &enclosing.first()?.root;
    if enclosing.iter().all(|checkout| !checkout.is_linked) && has_own_trust(store, innermost, &dir) {
        return None;
    }
    let (root, cause) = match checkout::around(&dir) {
        Ok(found) => {
            let found = found.filter(|found| !is_trusted(store, found, &dir))?;
            (found.checkout.root, Distrust::PullRequest(found.number))
        }
        Err(error) => (enclosing.last()?.root.clone(), Distrust::GitFailed(Failure::of(&error).message)),
    };
    Some(UntrustedCheckout { root, cause })
}

/// [`untrusted_at`] for what is about to load the code in `dir`. It starts no git where there is nothing to load.
pub fn untrusted_code_at(store: &Store, dir: &Path) -> Option<UntrustedCheckout> {
    has_code_or_mark(store, &real(dir)).then(|| untrusted_at(store, dir))?
}

/// [`untrusted_code_at`] for a move. In a linked worktree it asks git even if there is nothing to load yet.
pub fn untrusted_on_move(store: &Store, dir: &Path) -> Option<UntrustedCheckout> {
    if is_in_linked_worktree(&real(dir)) { untrusted_at(store, dir) } else { untrusted_code_at(store, dir) }
}

/// Whether pi trusts `dir`, with our answer and without a flag. `None` if it would ask.
pub fn decision(store: &Store, settings: &Settings, dir: &Path) -> Option<bool> {
    if untrusted_at(store, dir).is_some() {
        return Some(false);
    }
    worktree::inherited(store, settings, dir).or_else(|| saved::decision(store, dir))
}

/// Whether the user has trusted the pull request at `root`, or any directory in it.
pub fn is_any_part_trusted(store: &Store, root: &Path) -> Result<bool> {
    let is_for_it =
        |(dir, trusted): (&String, &Option<bool>)| *trusted == Some(true) && refusal::is_key_below(root, dir);
    Ok(saved::read(store)?.iter().any(is_for_it)
        && checkout::around(root)?.is_some_and(|it| saved_trust_applies(store, &it)))
}

/// Saves or withdraws our refusal, so that pi's file fits the code that `dir` holds now. If git fails, nothing changes.
/// It starts no git where there is nothing to load.
pub fn update_refusal(store: &Store, dir: &Path) -> Result<()> {
    if has_code_or_mark(store, &real(dir)) { save_or_withdraw(store, &real(dir)) } else { Ok(()) }
}

/// [`update_refusal`] for a move. In a linked worktree it asks git even if there is nothing to load yet.
pub fn update_refusal_on_move(store: &Store, dir: &Path) -> Result<()> {
    if is_in_linked_worktree(&real(dir)) { save_or_withdraw(store, &real(dir)) } else { update_refusal(store, dir) }
}

fn save_or_withdraw(store: &Store, dir: &Path) -> Result<()> {
    let refused = dir.ancestors().find(|dir| refusal::is_recorded(store, dir));
    match (is_in_linked_worktree(dir) || refused.is_some()).then(|| checkout::around(dir)) {
        Some(Ok(Some(found))) => refusal::ensure_saved(store, &found),
        Some(Ok(None)) => refused.map_or(Ok(()), |root| refusal::withdraw(store, root)),
        Some(Err(_)) | None => Ok(()),
    }
}

fn is_in_linked_worktree(dir: &Path) -> bool {
    checkout::enclosing(dir).iter().any(|checkout| checkout.is_linked)
}

fn is_trusted(store: &Store, found: &PullRequestCheckout, dir: &Path) -> bool {
    has_own_trust(store, &found.checkout.root, dir) && saved_trust_applies(store, found)
}

/// Whether a decision for the checkout's path counts for the pull request in it.
fn saved_trust_applies(store: &Store, found: &PullRequestCheckout) -> bool {
    !found.checkout.is_linked || refusal::was_saved(store, found)
}

/// Whether `dir` is trusted by a decision for the checkout at `root`, and not for a folder above that.
fn has_own_trust(store: &Store, root: &Path, dir: &Path) -> bool {
    saved::saved(store, dir).is_some_and(|(saved_for, trusted)| trusted && saved_for.starts_with(root))
}

/// Whether the checkout around `dir` has one of our marks, or anything that pi, direnv or mise would load.
fn has_code_or_mark(store: &Store, dir: &Path) -> bool {
    let Some(outermost) = checkout::enclosing(dir).pop() else { return saved::is_needed(store, dir) };
    let is_loaded = |entry: std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().trim_start_matches('.').to_lowercase();
        name.starts_with("mise") || name == "envrc" || name == "tool-versions"
    };
    let folders = dir.ancestors().take_while(|dir| dir.starts_with(&outermost.root));
    // A shim loads the `mise.toml` of any subdirectory that it runs in, with the trust of the main checkout.
    let has_shims =
        || std::env::split_paths(&variables::get("PATH").unwrap_or_default()).any(|dir| dir.ends_with("mise/shims"));
    [MADE_MARK, FOUND_MARK].iter().any(|mark| outermost.git_dir().join(mark).exists())
        || saved::is_needed(store, dir)
        || folders.flat_map(|dir| paths::entries(dir).chain(paths::entries(&dir.join(".config")))).any(is_loaded)
        || (outermost.is_linked && has_shims())
}

fn real(dir: &Path) -> PathBuf {
    paths::real_on_drive(dir).unwrap_or_else(|_| dir.to_owned())
}
