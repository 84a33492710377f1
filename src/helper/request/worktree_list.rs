//! `/cwd --worktree` without a branch: what is under way in the repository, to choose from.

use std::path::PathBuf;

use anyhow::Result;
use console::{Alignment, measure_text_width, pad_str, truncate_str};

use super::done::ask;
use super::kept::KeptList;
use super::worktree;
use crate::git::worktrees;
use crate::helper::notices::whereabouts;
use crate::helper::pipe;
use crate::helper::protocol::{Asker, Choice, Decision, MoveRequest, PiState, Request};
use crate::helper::state::Helper;
use crate::lease::working::RunningPis;
use crate::session::open::OpenSessions;
use crate::session::{Session, find, latest, summary};
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{parallel, paths};
use crate::worktree::kept::sorting;
use crate::worktree::list::{self, CheckoutState};
use crate::worktree::missing;

const TITLE_WIDTH: usize = 40;

pub fn choose(helper: &Helper, seat: u32, keep_cache: bool, state: &PiState) -> Result<Decision> {
    let (store, here) = (&helper.store, helper.seats.get(seat)?);
    let own = ask::own_checkout(here)?;
    pipe::tell(seat, sorting::finish_all_now(&own.common_dir));
    let kept = KeptList::read(&own.common_dir);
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
    if !state.can_ask || (lines.len() < 2 && kept.choice().is_none()) {
        let lines = [lines, kept.lines()].concat();
        let list = if lines.is_empty() { "This repository has no checkout.".to_owned() } else { lines.join("\n") };
        let notice = Notice::info(list).hint("`/cwd -w BRANCH` enters or makes a worktree");
        return Ok(Decision::Say { notices: vec![repair.into_iter().fold(notice, Notice::hint)] });
    }
    let origin = whereabouts::origin(helper, here, &state.history);
    let has_message = here.file().is_some_and(|file| file.exists() && summary::has_conversation(&file).unwrap_or(true));
    let choice = |(line, CheckoutState { tree, branch, to_repair_at, .. }): (String, &CheckoutState)| {
        let move_to = |dir| MoveRequest { keep_cache, ..MoveRequest::new(dir, Asker::User) };
        let plain = move_to(origin.same_subdirectory_in(&tree.dir));
        // That is refused, with the command that repairs it.
        if let Some(branch) = branch.as_ref().filter(|_| to_repair_at.is_some()) {
            return Choice::new(line, worktree::for_branch(plain, branch));
        }
        // The empty session moves first, so that the questions, the environment and the finishing are a move's.
        let latest = conversations.get(&tree.dir).filter(|_| !has_message).map(|one| &one.session);
        match latest.and_then(|session| Some((session.cwd()?, Request::Open(session.path.clone())))) {
            Some((dir, open)) if paths::same_dir(dir, &here.session.cwd) => Choice::new(line, open),
            Some((dir, open)) if dir.is_dir() || !tree.dir.exists() => {
                Choice::new(line, MoveRequest { after_arrival: Some(open), ..move_to(dir.to_owned()) })
            }
            _ => Choice::new(line, plain),
        }
    };
    let title = repair.into_iter().fold(Notice::info("Go to which worktree?"), Notice::hint).to_string();
    Ok(Decision::ask(title, lines.into_iter().zip(&checkouts).map(choice).chain(kept.choice()).collect()))
}

/// Has pi open the conversation in `file`, if it is still in the session's directory and no other pi has it.
pub fn open(helper: &Helper, seat: u32, file: PathBuf) -> Result<Decision> {
    let (here, session) = (&helper.seats.get(seat)?.session, Session::read(&file)?);
    let title = show(find::title(&file).unwrap_or_default());
    let obstacle = match session.cwd().is_some_and(|cwd| paths::same_dir(cwd, &here.cwd)) {
        _ if session.header.id == here.id => return Ok(Decision::Say { notices: Vec::new() }),
        true => OpenSessions::read(&helper.store)?.obstacle(&file, &session.header.id, None),
        false => Some("in another directory".to_owned()),
    };
    let say = |text: String| vec![Notice::info(text)];
    Ok(match obstacle {
        Some(obstacle) => {
            Decision::Say { notices: say(format!("This is a new session, as \"{title}\" is {obstacle}.")) }
        }
        None => Decision::Open { file, notices: say(format!("Opened the conversation \"{title}\".")) },
    })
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
