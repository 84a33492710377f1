//! Tab on a `/cwd` line.

use anyhow::Result;

use super::command::{Completion, KEEP_CACHE};
use super::line::{ADOPT, WORKTREE};
use super::protocol::Visit;
use super::state::Host;
use super::whereabouts;
use crate::target::complete::{self, Candidate};
use crate::target::places;

pub(super) fn complete(host: &Host, seat: u32, line: &str, history: &[Visit]) -> Result<Completion> {
    let origin = whereabouts::origin(host, host.seats.get(seat)?, history);
    let line = line.trim_start();
    let rest = after_option(line, KEEP_CACHE).unwrap_or(line);
    if let Some(start) = WORKTREE.iter().find_map(|option| after_option(rest, option)) {
        let candidate = |(branch, what): (String, &str)| Candidate {
            value: branch.clone(),
            label: branch,
            description: Some(what.to_owned()),
        };
        return Ok(Completion::new(
            start,
            places::branches_matching(&origin, start).into_iter().map(candidate).collect(),
        ));
    }
    let mut items = complete::with_places(&host.store, &origin, rest, Some(WORKTREE[0]));
    if rest.starts_with("--") {
        let options = [ADOPT, KEEP_CACHE, WORKTREE[0]].into_iter().filter(|option| option.starts_with(rest));
        items.extend(options.map(|option| Candidate {
            value: format!("{option} "),
            label: option.into(),
            description: None,
        }));
    }
    Ok(Completion::new(rest, items))
}

fn after_option<'a>(line: &'a str, option: &str) -> Option<&'a str> {
    line.strip_prefix(option).filter(|rest| rest.starts_with(' ')).map(str::trim_start)
}
