//! `/cwd TEXT` where no such directory exists: what the user may have meant.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::worktree;
use crate::destination::places::{self, Destination, Effort, Origin, Place, PlaceSource};
use crate::destination::{Target, suggest, typed};
use crate::git::checkout::Checkout;
use crate::git::worktrees;
use crate::helper::notices::whereabouts;
use crate::helper::protocol::{Choice, Decision, MoveRequest, PiState};
use crate::helper::seats::Seat;
use crate::helper::state::Helper;
use crate::system::error::{Code, Failure};
use crate::system::text::{quote, show};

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
    if worktrees::deleted_at(&target.dir, origin.checkout.as_ref()).is_some() {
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
    // A repository has many directories of one name, so one of those is not taken here.
    let mut known = places.iter().filter(|place| place.source != Some(PlaceSource::Tracked));
    if let Some(best) =
        known.next().filter(|best| !can_create && best.is_exact && matches!(best.destination, Destination::Dir(_)))
    {
        return Ok(Lookup::Request(Box::new(request_for(&best.destination))));
    }

    if state.is_terminal
        && let Some(only) = only_match_here(&places, &origin).or_else(|| worktree_of(&places, name.as_deref()?))
    {
        return Ok(Lookup::Request(Box::new(request_for(&only.destination))));
    }
    let create = format!("Create {}", show(&target.dir));
    let slip = suggest::typo_of(&target, &origin);
    let offers = offers(places, typed::before_words(text, &base), slip.clone());
    // Scripts expect a question only about a slip. The others are for the terminal.
    let asked: Vec<_> = match (state.is_terminal, slip) {
        (true, _) => offers.iter().collect(),
        (false, Some(slip)) if state.can_ask => offers.iter().filter(|offer| offer.destination.is_dir(&slip)).collect(),
        _ => Vec::new(),
    };
    if let Some(exact) = offers.first().filter(|best| best.is_exact && !asked.iter().any(|offer| offer.is_exact)) {
        bail!(exists_elsewhere(&name.unwrap_or_default(), &exact.destination));
    }
    if asked.is_empty() && state.is_terminal && name.is_some() && can_create {
        return Ok(Lookup::Question(Decision::confirm("Nothing has that name. Create a directory?", create, request)));
    }
    if asked.is_empty() {
        let near_match = offers.first().map(|best| as_typed(&best.destination));
        return Ok(Lookup::Request(Box::new(MoveRequest { near_match, ..request })));
    }
    let choice = |offer: &Place| Choice::new(label(offer, state), request_for(&offer.destination));
    let mut choices: Vec<_> = asked.into_iter().map(choice).collect();
    if can_create {
        choices.push(Choice::new(create, request.clone()));
    }
    let title = if state.is_terminal {
        "There is no such directory here. Where do you want to go?"
    } else {
        "No such directory, but one that is close"
    };
    Ok(Lookup::Question(Decision::ask(title, choices)))
}

/// The directory of this checkout that has the whole name, if no other place does. Another project that the session
/// has never been in is no rival.
fn only_match_here<'a>(places: &'a [Place], origin: &Origin) -> Option<&'a Place> {
    let root = &origin.checkout.as_ref()?.root;
    let is_here = |place: &Place| match &place.destination {
        Destination::Dir(dir) => Checkout::around(dir).is_some_and(|own| own.root == *root) && dir != root,
        Destination::Branch(_) => false,
    };
    let counts = |place: &&Place| place.is_exact && (place.source != Some(PlaceSource::Recent) || is_here(place));
    match places.iter().filter(counts).collect::<Vec<_>>()[..] {
        [only] if is_here(only) => Some(only),
        _ => None,
    }
}

/// The worktree whose branch is `name`, unless a directory of this checkout is called that too.
fn worktree_of<'a>(places: &'a [Place], name: &str) -> Option<&'a Place> {
    let has_rival = places.iter().any(|place| place.is_exact && place.source == Some(PlaceSource::Tracked));
    let source = Some(PlaceSource::Worktree(Some(name.to_owned())));
    places.iter().find(|place| place.source == source).filter(|_| !has_rival)
}

/// A script that names a place which exists means that one, or else a new directory. It has to say which.
fn exists_elsewhere(name: &str, found: &Destination) -> Failure {
    let cause = format!("there is no {} here; did you mean {}?", show(name), as_typed(found));
    Code::Ambiguous.because(cause).hint(format!("to create it here, run `/cwd {}`", quote(format!("./{name}"))))
}

fn as_typed(destination: &Destination) -> String {
    match destination {
        Destination::Dir(dir) => show(dir),
        Destination::Branch(branch) => format!("`/cwd --worktree {}`", show(branch)),
    }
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
