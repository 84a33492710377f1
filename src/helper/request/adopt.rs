//! Sessions that were left behind, inside pi: the notice at its start, and `/cwd --adopt`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use crate::adopt::LeftBehind;
use crate::adopt::adoption::{self, AdoptAnswer, Decided, Guesses};
use crate::adopt::{Pair, Search, summary};
use crate::destination::{Target, typed};
use crate::helper::pipe::{self, Input};
use crate::helper::protocol::{AdoptRequest, Choice, Decision, Guess, LikelyLocation, PiState, Request};
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::moves::mover::Mover;
use crate::session::Session;
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::text::{count, show};
use crate::system::{paths, presence};
use crate::trust::carry::Grants;

/// Looks on another thread, once for each directory, so that a large store delays nothing.
pub fn look_in_background(helper: &mut Helper, seat: u32, dir: PathBuf) {
    if !helper.looked_in.insert(dir.clone()) {
        return;
    }
    let (store, inputs) = (helper.store.clone(), helper.inputs.clone());
    let look = move || {
        if let Some(found) = LeftBehind::find(&store, &dir).filter(|found| !found.was_told()) {
            let _ = inputs.send(Input::LeftBehind(seat, found));
        }
    };
    // Without a thread there is no notice. `pi-cwd ls` says the same.
    let _ = std::thread::Builder::new().spawn(look);
}

pub fn tell(helper: &Helper, seat: u32, found: &LeftBehind) {
    if helper.seats.get(seat).is_ok() {
        pipe::tell(
            seat,
            vec![Notice::info(format!("{} To bring {} here, run `/cwd --adopt`", found.sentence, found.pronoun))],
        );
        // If this fails, the notice comes once more.
        let _ = found.remember_told();
    }
}

/// Starts `/cwd --adopt PATH`.
pub fn begin(helper: &Helper, seat: u32, path: &str, state: &PiState) -> Result<Decision> {
    let here = helper.seats.get(seat)?;
    let dir = match path {
        "" => own_directory(here)?,
        path => Target::existing(&typed::resolve_local(path, &here.base())?)?.dir,
    };
    let pairs = Search::run(&helper.store, &dir).pairs;
    ensure_none_is_open_here(helper, pairs.iter().filter(|pair| pair.proven))?;
    let guesses_left = if state.can_ask { questions(&pairs) } else { Vec::new() };
    advance(helper, AdoptRequest { dir, guesses_left, accepted: Vec::new() }, state)
}

/// Asks about the next guess or, after the last, moves the sessions.
pub fn advance(helper: &Helper, mut request: AdoptRequest, state: &PiState) -> Result<Decision> {
    if request.guesses_left.is_empty() {
        let guesses = if state.can_ask { Guesses::Only(request.accepted) } else { Guesses::Undecided };
        return Ok(Decision::Say { notices: run(helper, &request.dir, &guesses)? });
    }
    let Guess { title, locations } = request.guesses_left.remove(0);
    let choice = |LikelyLocation { label, pair }| {
        let accepted = [&request.accepted[..], &[pair]].concat();
        Choice::new(label, Request::Adopt(AdoptRequest { accepted, ..request.clone() }))
    };
    let choices = locations.into_iter().map(choice).collect();
    Ok(Decision::Ask { title, choices, otherwise: Some(Request::Adopt(request)) })
}

/// Rivals for the same sessions make one question.
fn questions(pairs: &[Pair]) -> Vec<Guess> {
    let mut groups: Vec<Vec<&Pair>> = Vec::new();
    for pair in pairs.iter().filter(|pair| !pair.proven) {
        match groups.iter_mut().find(|group| group.iter().any(|other| other.competes_with(pair))) {
            Some(group) => group.push(pair),
            None => groups.push(vec![pair]),
        }
    }
    let location = |pair: &&Pair| LikelyLocation {
        label: format!("{}. {}", show(&pair.new), show(pair.evidence.join(" "))),
        pair: (pair.old.clone(), pair.new.clone()),
    };
    let guess = |group: Vec<&Pair>| {
        let what = format!("{} of {}", count(group[0].sessions, "session"), show(&group[0].old));
        let title = if group.len() > 1 {
            format!("Where should {what} go?")
        } else {
            format!("Move {what} to this directory?")
        };
        Guess { title, locations: group.iter().map(location).collect() }
    };
    groups.into_iter().map(guess).collect()
}

fn run(helper: &Helper, dir: &Path, guesses: &Guesses) -> Result<Vec<Notice>> {
    let review =
        |pairs: &mut [Decided]| ensure_none_is_open_here(helper, adoption::pairs_with(AdoptAnswer::Accepted, pairs));
    let mover = Mover::start(&helper.store, false, ProgressBar::hidden())?;
    let result = adoption::adopt(mover, dir, guesses, Grants::Leave, review)?;
    Ok(summary::notices(&helper.store, dir, &result))
}

/// An open session is moved by asking its pi, and this one is waiting for us.
fn ensure_none_is_open_here<'a>(helper: &Helper, pairs: impl Iterator<Item = &'a Pair>) -> Result<()> {
    let pairs: Vec<_> = pairs.collect();
    for seat in helper.seats.numbers() {
        let here = helper.seats.get(seat)?;
        let Some(file) = here.file() else { continue };
        let stored = Session::read(&file).ok();
        let cwd = stored.as_ref().and_then(Session::cwd).unwrap_or(&here.session.cwd);
        if let Some(place) = pairs.iter().find_map(|pair| pair.destination_of(cwd, &file)) {
            bail!(has_not_followed(place));
        }
    }
    Ok(())
}

fn has_not_followed(place: &Path) -> Failure {
    let hint = format!("run `/cwd {}` first, and then `/cwd --adopt`", show(place));
    Code::Refused.because("this session has not followed the rename yet").hint(hint)
}

fn own_directory(here: &Seat) -> Result<PathBuf> {
    let base = here.base();
    if !paths::same_dir(&base, &here.session.cwd) {
        bail!(has_not_followed(&base));
    }
    let stored = here.file().and_then(|file| Session::read(&file).ok());
    if stored.as_ref().and_then(Session::cwd).is_some_and(presence::is_gone) {
        let hint = "run `/cwd .` first, and then `/cwd --adopt`";
        bail!(Code::Refused.because("this session still belongs to a directory that is gone").hint(hint));
    }
    Ok(Target::existing(&base)?.dir)
}
