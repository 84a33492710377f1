//! Tab on a `/cwd` line.

use anyhow::Result;

use super::completion::Completion;
use super::options::{self, LineOption, OPTIONS, OptionValue, WITH_DONE, WORKTREE};
use super::words::{LineEnd, Words};
use crate::destination::complete::{self, Candidate};
use crate::destination::places::{self, Origin};
use crate::git::{branches, worktrees};
use crate::helper::notices::whereabouts;
use crate::helper::protocol::History;
use crate::helper::state::Helper;

pub fn complete(helper: &Helper, seat: u32, line: &str, history: &History) -> Result<Completion> {
    let origin = whereabouts::origin(helper, helper.seats.get(seat)?, history);
    let words = Words::read(line, &origin.cwd, options::named);
    Ok(match words.end {
        LineEnd::Value(OptionValue::Branch, start) => {
            Completion::new(start, candidates(places::branches_matching(&origin, start)))
        }
        LineEnd::Value(OptionValue::WorktreeBranch, start) => Completion::new(start, worktree_branches(&origin, start)),
        LineEnd::Value(OptionValue::Ref, start) => Completion::new(start, candidates(refs_matching(&origin, start))),
        LineEnd::PathOrOption(start) if words.given(LineOption::Done).is_some_and(|given| given.name != start) => {
            let start = start.rsplit(char::is_whitespace).next().unwrap_or_default();
            let is_chosen =
                WITH_DONE.iter().any(|&option| words.given(option).is_some_and(|given| given.name != start));
            let mut items =
                if start.is_empty() || start.starts_with('-') { Vec::new() } else { worktree_branches(&origin, start) };
            items.extend(options_from(start, |option| WITH_DONE.contains(&option) && !is_chosen));
            Completion::new(start, items)
        }
        // The branch says where to go, so only options can follow.
        LineEnd::PathOrOption(start)
            if words.given(LineOption::Worktree).is_some_and(|given| given.value.is_some()) =>
        {
            let fits = |option| {
                !matches!(option, LineOption::Adopt | LineOption::Done | LineOption::Abandon | LineOption::Merged)
                    && words.given(option).is_none_or(|given| given.name == start)
            };
            Completion::new(start, options_from(start, fits).collect())
        }
        LineEnd::PathOrOption(start) => {
            let mut items = complete::with_places(&helper.store, &origin, start, Some(WORKTREE));
            items.extend(options_from(start, |_| start.starts_with("--")));
            Completion::new(start, items)
        }
    })
}

/// Those that have `text` in their name, and first those that start with it.
fn refs_matching(origin: &Origin, text: &str) -> Vec<(String, &'static str)> {
    let text = text.to_lowercase();
    let mut refs = Vec::from_iter(origin.checkout.iter().flat_map(branches::with_tags));
    refs.retain(|(name, _)| name.to_lowercase().contains(&text));
    refs.sort_by_cached_key(|(name, _)| !name.to_lowercase().starts_with(&text));
    refs.truncate(Completion::MAX_ITEMS);
    refs
}

/// Those of the linked worktrees that have `text` in their name.
fn worktree_branches(origin: &Origin, text: &str) -> Vec<Candidate> {
    let trees = origin.checkout.iter().flat_map(|checkout| worktrees::linked(&checkout.common_dir));
    let names =
        trees.filter_map(|tree| tree.branch()).filter(|name| name.to_lowercase().contains(&text.to_lowercase()));
    candidates(names.map(|name| (name, "worktree")).collect())
}

fn candidates(names: Vec<(String, &str)>) -> Vec<Candidate> {
    let candidate = |(name, what): (String, &str)| Candidate {
        value: name.clone(),
        label: name,
        description: Some(what.to_owned()),
    };
    names.into_iter().map(candidate).collect()
}

fn options_from(start: &str, fits: impl Fn(LineOption) -> bool) -> impl Iterator<Item = Candidate> {
    let offered = OPTIONS.iter().filter(move |known| known.option != LineOption::Help && fits(known.option));
    let names = offered.map(|known| known.names[0]).filter(move |name| name.starts_with(start));
    names.map(|name| Candidate { value: format!("{name} "), label: name.into(), description: None })
}
