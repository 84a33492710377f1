//! The answer to Tab.

use console::{measure_text_width, truncate_str};
use serde::Serialize;

use crate::destination::complete::Candidate;

/// The cells that pi gives a label with a description beside it.
const LABEL_WIDTH: usize = 30;
/// Those of them that a long label's start keeps, with the `…`.
const START_WIDTH: usize = 10;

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
        let fitted = |(_, item): (usize, Candidate)| match item.description {
            Some(_) => Candidate { label: cut_in_the_middle(&item.label, prefix), ..item },
            None => item,
        };
        Self { prefix: prefix.to_owned(), items: shown.map(fitted).collect() }
    }
}

/// pi would cut a long label at its end, which is where a path has the name that was typed.
fn cut_in_the_middle(label: &str, typed: &str) -> String {
    if measure_text_width(label) <= LABEL_WIDTH {
        return label.to_owned();
    }
    let starts = || label.char_indices().map(|(at, _)| at).rev();
    let fits = |at: &usize| measure_text_width(&label[*at..]) <= LABEL_WIDTH - START_WIDTH;
    let end = starts().take_while(fits).last().unwrap_or(0);
    // If the last name is long too, the part that was typed matters more than its end.
    let typed = typed.to_lowercase();
    let matched = starts().find(|&at| label[at..].to_lowercase().starts_with(&typed)).unwrap_or(end);
    let rest = &label[end.min(matched)..];
    let start = truncate_str(&label[..label.len() - rest.len()], START_WIDTH, "…");
    truncate_str(&format!("{start}{rest}"), LABEL_WIDTH, "…").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_label_keeps_its_start_and_what_was_typed() {
        let cases = [
            ("~/code/billing", "bill", "~/code/billing"),
            ("~/code/clients/acme/services/billing", "BILL", "~/code/cl…cme/services/billing"),
            ("~/code/clients/acme/services/billing", "", "~/code/cl…cme/services/billing"),
            ("~/code/clients/billing-service-of-the-old-shop", "bill", "~/code/cl…billing-service-of-…"),
            ("~/代码/客户/某某公司/服务/账单系统/后端", "账单", "~/代码/客…/服务/账单系统/后端"),
        ];
        for (label, typed, shown) in cases {
            assert_eq!(cut_in_the_middle(label, typed), shown);
        }
    }
}
