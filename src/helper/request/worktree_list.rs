//! `/cwd --worktree` without a branch: what is under way in the repository, to choose from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use console::{Alignment, measure_text_width, pad_str, truncate_str};

use super::done::ask;
use crate::git::worktrees;
use crate::helper::notices::whereabouts;
use crate::helper::protocol::{Asker, Choice, Decision, MoveRequest, PiState};
use crate::helper::state::Helper;
use crate::lease::working::RunningPis;
use crate::session::{Store, find, scan};
use crate::system::notice::Notice;
use crate::system::parallel;
use crate::system::text::show;
use crate::worktree::list::{self, CheckoutState};

const TITLE_WIDTH: usize = 40;

pub fn choose(helper: &Helper, seat: u32, keep_cache: bool, state: &PiState) -> Result<Decision> {
    let (store, here) = (&helper.store, helper.seats.get(seat)?);
    let own = ask::own_checkout(here)?;
    let dirs = Vec::from_iter(worktrees::listed(&own).into_iter().map(|tree| tree.dir));
    let (checkouts, (titles, pis)) =
        parallel::join(|| list::all(&own), || (latest_titles(store, &dirs), RunningPis::find(store)));
    let (checkouts, pis, held) = (checkouts?, pis?, helper.seats.held(seat).ok());

    let cells = |CheckoutState { tree, branch, facts }: &CheckoutState| {
        let mut facts = facts.clone();
        facts.extend((tree.dir == own.root).then(|| "you are here".to_owned()));
        facts.extend((!pis.others_in_checkout(&tree.dir, held.as_ref()).is_empty()).then(|| "another pi".to_owned()));
        let title = titles.get(&tree.dir).map(|title| truncate_str(&show(title), TITLE_WIDTH, "…").into_owned());
        [
            branch.as_ref().map_or("(no branch)".to_owned(), show),
            facts.join(", "),
            title.unwrap_or_default(),
            show(&tree.dir),
        ]
    };
    let lines = in_columns(checkouts.iter().map(cells).collect());
    if !state.can_ask || lines.len() < 2 {
        let list = if lines.is_empty() { "This repository has no checkout.".to_owned() } else { lines.join("\n") };
        return Ok(Decision::Say {
            notices: vec![Notice::info(list).hint("`/cwd -w BRANCH` enters or makes a worktree")],
        });
    }
    let origin = whereabouts::origin(helper, here, &state.history);
    let choice = |(line, checkout): (String, &CheckoutState)| {
        let request = MoveRequest::new(origin.same_subdirectory_in(&checkout.tree.dir), Asker::User);
        Choice::new(line, MoveRequest { keep_cache, ..request })
    };
    Ok(Decision::ask("Go to which worktree?", lines.into_iter().zip(&checkouts).map(choice).collect()))
}

/// What the latest conversation in each of the checkouts `dirs`, or below it, is called.
fn latest_titles(store: &Store, dirs: &[PathBuf]) -> HashMap<PathBuf, String> {
    let mut files: HashMap<&Path, Vec<PathBuf>> = dirs.iter().map(|dir| (&**dir, Vec::new())).collect();
    for session in scan::sessions(store.folders(dirs.iter().map(|dir| store.home(dir).dir))) {
        let nearest = session.cwd().and_then(|cwd| cwd.ancestors().find(|dir| files.contains_key(dir)));
        if let Some(own) = nearest.and_then(|dir| files.get_key_value(dir)).map(|(dir, _)| *dir) {
            files.entry(own).or_default().push(session.path.clone());
        }
    }
    let title = |(dir, mut files): (&Path, Vec<PathBuf>)| {
        files.sort_by_cached_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok());
        Some((dir.to_owned(), files.iter().rev().find_map(|file| find::title(file))?))
    };
    files.into_iter().filter_map(title).collect()
}

/// A column that is empty in every row takes no room.
fn in_columns<const N: usize>(rows: Vec<[String; N]>) -> Vec<String> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).filter(|(_, width)| *width > 0);
        let padded: Vec<_> = cells.map(|(cell, width)| pad_str(cell, width, Alignment::Left, None)).collect();
        padded.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
