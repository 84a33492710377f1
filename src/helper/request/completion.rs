//! The answer to Tab.

use serde::Serialize;

use crate::destination::complete::Candidate;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Completion {
    /// The end of the line, which a candidate replaces.
    prefix: String,
    items: Vec<Candidate>,
}

impl Completion {
    /// The editor shows a few rows at a time, and one more letter narrows the list.
    pub const MAX_ITEMS: usize = 500;

    /// Leaves out the directories beyond [`Self::MAX_ITEMS`], but none of the places that follow them.
    pub fn new(prefix: &str, items: Vec<Candidate>) -> Self {
        let shown = items
            .into_iter()
            .enumerate()
            .filter(|(index, item)| *index < Self::MAX_ITEMS || item.description.is_some());
        Self { prefix: prefix.to_owned(), items: shown.map(|(_, item)| item).collect() }
    }
}
