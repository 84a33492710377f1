//! `/cwd TEXT` where no such directory exists: what the user may have meant.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::worktree;
use crate::destination::places::{self, Destination, Effort, Place, PlaceSource};
use crate::destination::{Target, suggest, typed};
use crate::helper::notices::whereabouts;
use crate::helper::protocol::{Choice, Decision, MoveRequest, PiState, Question};
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::system::text::show;

const MAX_OFFERS: usize = 8;

pub enum Lookup {
    Request(Box<MoveRequest>),
    Question(Decision),
}

/// `request` is for the directory that `text` names as a path.
pub fn look_up(helper: &Helper, here: &Seat, text: &str, request: MoveRequest, state: &PiState) -> Result<Lookup> {
    let base = here.base();
    // Whatever is wrong with the path is reported by the checks that follow.
    let Some(target) = Target::typed(&request.target).ok().filter(|target| !target.missing.is_empty()) else {
        return Ok(Lookup::Request(Box::new(request)));
    };
    let origin = whereabouts::origin(helper, here, &state.history);
    if worktree::deleted_among(&origin, &target.dir).is_some() {
        return Ok(Lookup::Request(Box::new(request)));
    }
    let name = typed::as_name(text, &base);
    let places =
        name.as_ref().map(|name| places::matching(&helper.store, &origin, name, Effort::Thorough)).unwrap_or_default();
    let request_for = |destination: &Destination| match destination {
        Destination::Dir(dir) => MoveRequest { target: dir.clone(), ..request.clone() },
        Destination::Branch(branch) => worktree::for_branch(request.clone(), branch),
    };

    // Nothing can be created inside a deleted directory, so there a name can only mean a known place.
    let can_create = base.is_dir() || !target.dir.starts_with(&base);
    // A repository has many directories of one name, so one of those is only ever offered.
    let mut known = places.iter().filter(|place| place.source != Some(PlaceSource::Tracked));
    if let Some(best) =
        known.next().filter(|best| !can_create && best.is_exact && matches!(best.destination, Destination::Dir(_)))
    {
        return Ok(Lookup::Request(Box::new(request_for(&best.destination))));
    }

    let slip = suggest::slip_for(&target, &origin);
    let offers = offers(places, typed::before_words(text, &base), slip.clone());
    // Scripts expect a question only about a slip. The others are for the terminal.
    let asked: Vec<_> = match (state.is_terminal, slip) {
        (true, _) => offers.iter().collect(),
        (false, Some(slip)) if state.can_ask => offers.iter().filter(|offer| offer.destination.is_dir(&slip)).collect(),
        _ => Vec::new(),
    };
    if asked.is_empty() {
        let near_match = offers.first().map(|best| match &best.destination {
            Destination::Dir(dir) => show(dir),
            Destination::Branch(branch) => format!("`/cwd --worktree {}`", show(branch)),
        });
        return Ok(Lookup::Request(Box::new(MoveRequest { near_match, ..request })));
    }
    let choice = |offer: &Place| Choice::new(label(offer, state), request_for(&offer.destination));
    let mut choices: Vec<_> = asked.into_iter().map(choice).collect();
    if can_create {
        let label = format!("Create {}", show(&target.dir));
        choices.push(Choice::new(label, request.agreeing(Question::Spelling)));
    }
    let title = if state.is_terminal {
        "There is no such directory here. Where do you want to go?"
    } else {
        "No such directory, but one that is close"
    };
    Ok(Lookup::Question(Decision::ask(title, choices)))
}

/// The best first: a place of exactly that name, a directory that the line starts with, a slip of the finger, the rest.
fn offers(places: Vec<Place>, before_words: Option<PathBuf>, slip: Option<PathBuf>) -> Vec<Place> {
    let (mut offers, others): (Vec<_>, Vec<_>) = places.into_iter().partition(|place| place.is_exact);
    let nearby = before_words.into_iter().chain(slip).map(|dir| Place {
        destination: Destination::Dir(dir),
        source: None,
        is_exact: false,
    });
    for place in nearby.chain(others) {
        match offers.iter_mut().find(|offer| offer.destination == place.destination) {
            Some(offer) => offer.source = offer.source.take().or(place.source),
            None => offers.push(place),
        }
    }
    offers.truncate(MAX_OFFERS);
    offers
}

fn label(offer: &Place, state: &PiState) -> String {
    let go_to = |dir: &Path| format!("Go to {}", show(dir));
    match (&offer.destination, &offer.source) {
        (Destination::Branch(branch), _) => format!("Make a worktree for the branch {}", show(branch)),
        (Destination::Dir(dir), Some(source)) if state.is_terminal => format!("{} ({source})", go_to(dir)),
        (Destination::Dir(dir), _) => go_to(dir),
    }
}
