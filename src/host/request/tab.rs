//! Tab on a `/cwd` line.

use anyhow::Result;

use super::completion::Completion;
use super::options::{self, LineOption, OPTIONS, OptionValue, WORKTREE};
use super::words::{LineEnd, Words};
use crate::product::destination::complete::{self, Candidate};
use crate::product::destination::places;
use crate::product::host::notices::whereabouts;
use crate::product::host::state::Host;
use crate::product::host::wire::protocol::Visit;

pub(crate) fn complete(host: &Host, seat: u32, line: &str, history: &[Visit]) -> Result<Completion> {
    let origin = whereabouts::origin(host, host.seats.get(seat)?, history);
    Ok(match Words::read(line, &origin.cwd, options::named).end {
        LineEnd::Value(OptionValue::Branch | OptionValue::Ref, start) => {
            let candidate = |(branch, what): (String, &str)| Candidate {
                value: branch.clone(),
                label: branch,
                description: Some(what.to_owned()),
            };
            Completion::new(start, places::branches_matching(&origin, start).into_iter().map(candidate).collect())
        }
        LineEnd::PathOrOption(start) => {
            let mut items = complete::with_places(&host.store, &origin, start, Some(WORKTREE));
            items.extend(options_from(start));
            Completion::new(start, items)
        }
    })
}

fn options_from(start: &str) -> impl Iterator<Item = Candidate> {
    let names = OPTIONS.iter().filter(|known| known.option != LineOption::Help).map(|known| known.names[0]);
    let names = names.filter(move |name| start.starts_with("--") && name.starts_with(start));
    names.map(|name| Candidate { value: format!("{name} "), label: name.into(), description: None })
}
