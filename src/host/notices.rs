//! What the user is told.

use std::path::Path;

use super::command::KEEP_CACHE;
use super::protocol::{Arrival, Notice, Situation};
use super::seats::Seat;
use super::{Host, decide};
use crate::paths;
use crate::target::Target;
use crate::target::complete::abbreviate;
use crate::text::show;

/// Below this many tokens, reading the conversation again is not worth a word.
const LARGE_CONTEXT: u64 = 10_000;
const MAX_TRAIL_SHOWN: usize = 10;

/// Bare `/cwd`.
pub(super) fn whereabouts(here: &Seat, situation: &Situation) -> Vec<Notice> {
    let cwd = &here.session.cwd;
    let mut notices = vec![match here.renamed_to() {
        Some(now) => Notice::warning(format!(
            "{} was renamed to {}\nhint: /cwd {} follows it",
            show(cwd),
            show(&now),
            show(&now)
        )),
        None if cwd.is_dir() => Notice::info(show(cwd)),
        None => Notice::warning(format!("{} no longer exists\nhint: /cwd PATH takes the session elsewhere", show(cwd))),
    }];
    let mut trail = decide::trail(situation);
    trail.push(cwd.clone());
    trail.dedup();
    if trail.len() > 1 {
        let skipped = trail.len().saturating_sub(MAX_TRAIL_SHOWN);
        let names: Vec<_> = (skipped > 0)
            .then(|| "…".to_owned())
            .into_iter()
            .chain(trail[skipped..].iter().map(|dir| show(abbreviate(dir))))
            .collect();
        notices.push(Notice::info(format!("Been in: {}", names.join(" → "))));
    }
    notices
}

/// `near` is a near match that the user was not asked about.
pub(super) fn moved(target: &Target, near: Option<&Path>) -> Notice {
    let created = if target.missing.is_empty() { "" } else { " (created)" };
    let near = near.map(|near| format!("; did you mean {}?", show(near))).unwrap_or_default();
    Notice::info(format!("Moved to {}{created}{near}", show(&target.dir)))
}

pub(super) fn process_stays(dir: &Path, cause: &str) -> Notice {
    Notice::warning(format!(
        "pi's process stays in {}, because {cause} is relative to it. pi's tools have moved; extensions that use process.cwd() have not.",
        show(dir)
    ))
}

pub(super) fn arrived(host: &Host, cwd: &Path, arrival: &Arrival) -> Vec<Notice> {
    let mut notices = Vec::from_iter(cache(arrival));
    if !arrival.extension_loaded {
        notices.push(Notice::warning(
            "pi-cwd is installed for the old project only: there is no /cwd here, and the model and tools could not be carried over.\n\
             hint: `pi-cwd install` installs it for every project",
        ));
    }
    if !arrival.trusted {
        notices.push(Notice::warning(format!(
            "{} is not trusted, so its own settings, extensions and skills are not loaded.",
            show(cwd)
        )));
    }
    let home = host.store.home(cwd).dir;
    if host.launch.is_cli() && home != arrival.session_dir && !paths::same_file(&home, &arrival.session_dir) {
        let place = show(&arrival.session_dir);
        notices.push(Notice::warning(format!(
            "Until pi is restarted, /new keeps sessions in {place}, where a pi started here does not look."
        )));
    }
    notices
}

fn cache(arrival: &Arrival) -> Option<Notice> {
    let tokens = arrival.tokens;
    let about = if tokens < 1000 {
        format!("about {tokens} tokens")
    } else {
        format!("about {}k tokens", (tokens + 500) / 1000)
    };
    if tokens == 0 || (arrival.model_keeps_prefix && !(arrival.keeps_cache && arrival.tools_changed)) {
        None
    } else if arrival.keeps_cache && arrival.tools_changed {
        let verb = if arrival.model_keeps_prefix { "may not" } else { "cannot" };
        Some(Notice::warning(format!(
            "The tools are different here, so the prompt cache {verb} be kept: the next request reads {about} again."
        )))
    } else if arrival.keeps_cache {
        Some(Notice::info(
            "The prompt's prefix is kept; the old project's instructions stay in view, marked as replaced.",
        ))
    } else {
        let remedy =
            if arrival.tools_changed { "would not help, as the tools differ" } else { "before it avoids that" };
        (tokens >= LARGE_CONTEXT).then(|| {
            Notice::info(format!("The next request reads {about} again, uncached; `/cwd {KEEP_CACHE} .` {remedy}."))
        })
    }
}
