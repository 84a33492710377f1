//! Ranking how well a typed name matches a known one.

use std::path::Path;

use super::lookalike;

/// A name in the form in which it is compared.
pub fn fold(name: &str) -> String {
    lookalike::appearance(name).to_lowercase()
}

/// How well a name matches, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Whole,
    Start,
    StartOfAWord,
    Inside,
}

pub fn fit(typed: &str, name: &str) -> Option<Fit> {
    let name = fold(name);
    let starts_a_word = |(at, _): (usize, &str)| !name[..at].ends_with(char::is_alphanumeric);
    match name.find(typed)? {
        0 if name.len() == typed.len() => Some(Fit::Whole),
        0 => Some(Fit::Start),
        _ if name.match_indices(typed).any(starts_a_word) => Some(Fit::StartOfAWord),
        _ => Some(Fit::Inside),
    }
}

/// A directory's name has as many components as were typed, so that `code/api` matches too.
pub fn fit_of_dir(typed: &str, dir: &Path) -> Option<Fit> {
    let mut names: Vec<_> =
        dir.iter().rev().take(typed.split('/').count()).map(|name| name.to_string_lossy()).collect();
    names.reverse();
    fit(typed, &names.join("/"))
}
