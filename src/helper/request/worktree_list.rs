//! `/cwd --worktree` without a branch: what is under way in the repository, to choose from.

use anyhow::Result;
use console::{Alignment, measure_text_width, pad_str, truncate_str};

use super::done::ask;
use super::worktree;
use crate::git::worktrees;
use crate::helper::notices::whereabouts;
use crate::helper::protocol::{Asker, Choice, Decision, MoveRequest, PiState};
use crate::helper::state::Helper;
use crate::lease::working::RunningPis;
use crate::session::latest;
use crate::system::notice::Notice;
use crate::system::parallel;
use crate::system::text::show;
use crate::worktree::list::{self, CheckoutState};
use crate::worktree::missing;

const TITLE_WIDTH: usize = 40;

pub fn choose(helper: &Helper, seat: u32, keep_cache: bool, state: &PiState) -> Result<Decision> {
    let (store, here) = (&helper.store, helper.seats.get(seat)?);
    let own = ask::own_checkout(here)?;
    let dirs = Vec::from_iter(worktrees::listed(&own).into_iter().map(|tree| tree.dir));
    let (checkouts, (conversations, pis)) =
        parallel::join(|| list::all(&own), || (latest::in_each(store, &dirs), RunningPis::find(store)));
    let (checkouts, pis, held) = (checkouts?, pis?, helper.seats.held(seat).ok());

    let cells = |CheckoutState { tree, branch, facts, .. }: &CheckoutState| {
        let mut facts = facts.clone();
        facts.extend((tree.dir == own.root).then(|| "you are here".to_owned()));
        facts.extend((!pis.others_in_checkout(&tree.dir, held.as_ref()).is_empty()).then(|| "another pi".to_owned()));
        let title =
            conversations.get(&tree.dir).map(|one| truncate_str(&show(&one.title), TITLE_WIDTH, "…").into_owned());
        [
            branch.as_ref().map_or("(no branch)".to_owned(), show),
            facts.join(", "),
            title.unwrap_or_default(),
            show(&tree.dir),
        ]
    };
    let lines = in_columns(checkouts.iter().map(cells).collect());
    let to_repair = Vec::from_iter(checkouts.iter().filter_map(|checkout| checkout.to_repair_at.clone()));
    let repair = (!to_repair.is_empty())
        .then(|| format!("to repair what was renamed, run `{}`", missing::repair_command(&own.common_dir, &to_repair)));
    if !state.can_ask || lines.len() < 2 {
        let list = if lines.is_empty() { "This repository has no checkout.".to_owned() } else { lines.join("\n") };
        let notice = Notice::info(list).hint("`/cwd -w BRANCH` enters or makes a worktree");
        return Ok(Decision::Say { notices: vec![repair.into_iter().fold(notice, Notice::hint)] });
    }
    let origin = whereabouts::origin(helper, here, &state.history);
    let choice = |(line, checkout): (String, &CheckoutState)| {
        let request = MoveRequest::new(origin.same_subdirectory_in(&checkout.tree.dir), Asker::User);
        let request = MoveRequest { keep_cache, ..request };
        match &checkout.branch {
            // That is refused, with the command that repairs it.
            Some(branch) if checkout.to_repair_at.is_some() => Choice::new(line, worktree::for_branch(request, branch)),
            _ => Choice::new(line, request),
        }
    };
    let title = repair.into_iter().fold(Notice::info("Go to which worktree?"), Notice::hint).to_string();
    Ok(Decision::ask(title, lines.into_iter().zip(&checkouts).map(choice).collect()))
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
