//! The notices that say where a session is and has been, or that its directory is gone.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::destination::complete::abbreviate;
use crate::destination::places::Origin;
use crate::helper::protocol::{History, PiState, Visit};
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::rename::renames;
use crate::session::Store;
use crate::system::notice::Notice;
use crate::system::text::{quote, show};
use crate::system::{paths, presence};

const MAX_TRAIL_SHOWN: usize = 10;

/// Every directory that the session has been in, in order, ending with `cwd`. A rename is not a visit, so
/// a renamed directory stands under its present name. A move from the shell leaves no entry.
pub fn trail(store: &Store, cwd: &Path, history: &History) -> Vec<PathBuf> {
    let history = history.visits();
    let mut present_names = HashMap::new();
    let mut trail = Vec::new();
    for (index, visit) in history.iter().enumerate() {
        for dir in [&visit.from, &visit.to] {
            let present = || follow_renames(dir, &history[index..]).or_else(|| renames::renamed_to(store, dir));
            trail.push(present_names.entry(dir).or_insert_with(present).clone().unwrap_or_else(|| dir.clone()));
        }
    }
    trail.push(cwd.to_owned());
    trail.dedup();
    trail
}

/// What `dir` became when the session itself followed a rename, if it did.
fn follow_renames(dir: &Path, later: &[Visit]) -> Option<PathBuf> {
    let renames = later.iter().filter(|visit| visit.renamed == Some(true));
    let now = renames.fold(dir.to_owned(), |dir, rename| match dir.strip_prefix(&rename.from) {
        Ok(below) => paths::absolute(below, &rename.to),
        Err(_) => dir,
    });
    (now != dir && now.is_dir()).then_some(now)
}

pub fn origin(helper: &Helper, here: &Seat, history: &History) -> Origin {
    Origin::new(here.base(), here.checkout(), trail(&helper.store, &here.session.cwd, history))
}

/// Bare `/cwd`.
pub fn show_all(helper: &Helper, here: &Seat, state: &PiState) -> Vec<Notice> {
    let cwd = &here.session.cwd;
    let mut notices = vanished(helper, here, &state.history);
    if notices.is_empty() {
        notices.push(Notice::info(show(cwd)));
    }
    // Each place stands where it was visited last.
    let mut seen = HashSet::new();
    let mut trail: Vec<_> = trail(&helper.store, cwd, &state.history).into_iter().rev().collect();
    trail.retain(|dir| seen.insert(dir.clone()));
    trail.reverse();
    if trail.len() > 1 {
        let skipped = trail.len().saturating_sub(MAX_TRAIL_SHOWN);
        let mut names: Vec<_> = trail[skipped..].iter().map(|dir| show(abbreviate(dir))).collect();
        if skipped > 0 {
            names.insert(0, "…".to_owned());
        }
        notices.push(Notice::info(format!("Been in: {}", names.join(" → "))));
    }
    if state.keeps_cache {
        notices.push(Notice::info("The prompt cache is being kept, until the next compaction."));
    }
    notices
}

/// Empty if the session's directory is where it was.
pub fn vanished(helper: &Helper, here: &Seat, history: &History) -> Vec<Notice> {
    let cwd = show(&here.session.cwd);
    let warning = match here.renamed_to() {
        Some(now) => Notice::warning(format!("{cwd} was renamed to {}", show(&now)))
            .hint(format!("to follow it, run `/cwd {}`", show(now))),
        None if !presence::is_gone(&here.session.cwd) => return Vec::new(),
        None => Notice::warning(format!("{cwd} no longer exists")).hint(way_out(helper, here, history)),
    };
    vec![warning]
}

/// Where to go from a directory that was deleted.
pub fn way_out(helper: &Helper, here: &Seat, history: &History) -> String {
    if let Some(main) = here.main_checkout() {
        return format!("to go to the main checkout, run `/cwd {}`", show(abbreviate(&main)));
    }
    let trail = trail(&helper.store, &here.session.cwd, history);
    match trail.iter().rfind(|dir| dir.is_dir() && !paths::same_dir(dir, &here.session.cwd)) {
        Some(previous) => format!("to go back to the previous directory, run `/cwd {}`", show(abbreviate(previous))),
        None => "to take the session elsewhere, run /cwd with a path outside it".to_owned(),
    }
}

/// The shell is still where pi was started. If that is gone, as after `--done`, this says how to follow the session.
pub fn for_shell(helper: &Helper, here: &Seat) -> Option<String> {
    if !helper.launch.is_cli() || !presence::is_gone(&helper.launch.dir) {
        return None;
    }
    let base = here.base();
    let mut places = [base.clone()].into_iter().chain(here.main_checkout()).chain(base.ancestors().map(Path::to_owned));
    let dir = places.find(|dir| dir.is_dir())?;
    Some(format!("Your shell is in a directory that is gone. To leave it:\ncd {}", quote(dir)))
}
