//! What the user and the model are told about a move.

use std::path::Path;

use anyhow::Result;

use super::advice;
use crate::destination::Target;
use crate::git::checkout::Checkout;
use crate::helper::protocol::{Arrival, MoveRequest, Note, Question};
use crate::helper::request::options::KEEP_CACHE;
use crate::helper::request::{project_trust, pull_request, worktree};
use crate::helper::state::Helper;
use crate::pull_request::trust::untrusted_code_at;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::text::show;
use crate::system::{paths, presence};
use crate::trust::saved;
use crate::worktree::compare;
use crate::worktree::done::finished;

/// Below this many tokens, reading the conversation again is not worth a word.
const LARGE_CONTEXT: u64 = 10_000;

/// What can be said before the switch, to be shown once it has succeeded.
pub fn announcement(helper: &Helper, seat: u32, request: &MoveRequest, target: &Target) -> Result<Vec<Notice>> {
    let here = helper.seats.get(seat)?;
    let created = if target.missing.is_empty() { "" } else { " (created)" };
    let near = request.near_match.as_ref().map(|near| format!("; did you mean {near}?")).unwrap_or_default();
    let mut notices = vec![Notice::info(format!("Moved to {}{created}{near}", show(&target.dir)))];
    notices.extend(worktree::notices(here, request));
    notices.extend(worktree::other_pis(helper, seat, request, &target.dir));
    notices.extend(config_not_loaded_notice(helper, &here.session.cwd, &target.dir));
    let left = here.checkout().filter(|_| request.after_arrival.is_none());
    notices.extend(left.and_then(|left| finished::on_leaving(&left, &target.dir)));
    let was_not_asked = !request.agreed.contains(&Question::Trust) && !paths::same_dir(&target.dir, &here.session.cwd);
    if let Some(notice) = pull_request::notice(helper, Some(&here.session.cwd), &target.dir) {
        notices.push(notice);
    } else if was_not_asked && project_trust::is_widened_by_flag(helper, &target.dir) {
        let dir = show(&target.dir);
        notices.push(Notice::warning(format!(
            "Because of --approve, pi runs the extensions and uses the settings of {dir}, which you have not trusted."
        )));
    }
    advice::add_if_new(&helper.store, &target.dir, &mut notices);
    Ok(notices)
}

/// pi looks for a project's config folder in the session's directory only, and not above it.
fn config_not_loaded_notice(helper: &Helper, from: &Path, to: &Path) -> Option<Notice> {
    let names = saved::in_config_folder(&helper.store, from);
    if names.is_empty() || (!helper.launch.approves() && saved::decision(&helper.store, from) == Some(false)) {
        return None;
    }
    let above = match Checkout::around(from).zip(Checkout::around(to)) {
        Some((old, new)) if old.common_dir == new.common_dir => new.root.join(from.strip_prefix(&old.root).ok()?),
        _ => from.to_owned(),
    };
    let folder = show(from.join(&helper.store.brand.config_dir));
    (to != above && to.starts_with(&above))
        .then(|| Notice::info(format!("pi does not load {folder} ({}) in a subdirectory.", names.join(", "))))
}

/// The note that tells the model of the new directory, since its history still speaks of the old one.
pub fn note_for_model(Note { known, now, told }: &Note) -> Option<String> {
    if paths::same_dir(known, now) {
        return None;
    }
    let are_worktrees = |(old, new): &(Checkout, Checkout)| old.common_dir == new.common_dir && old.root != new.root;
    let about_old = if presence::is_gone(known) {
        Some("no longer exists, so do not read or write there.".to_owned())
    } else {
        let worktrees = Checkout::around(known).zip(Checkout::around(now)).filter(are_worktrees);
        worktrees.map(|(old, new)| {
            format!("is in another worktree of this git repository, and {}", compare::describe(&old, &new))
        })
    };
    let (known, now) = (show(known), show(now));
    if let Some(told) = told {
        let news = about_old.filter(|about_old| !told.ends_with(about_old))?;
        return Some(format!("[pi-cwd] The working directory is still {now}. The old directory, {known}, {news}"));
    }
    let about_old = about_old.map(|fact| format!(" The old directory {fact}")).unwrap_or_default();
    Some(format!(
        "[pi-cwd] The working directory has changed from {known} to {now}. Relative paths before this point meant the old directory.{about_old}"
    ))
}

/// What can be said only after the switch.
pub fn notices(helper: &Helper, cwd: &Path, arrival: &Arrival) -> Vec<Notice> {
    let mut notices = Vec::from_iter(prompt_cache_notice(arrival));
    advice::add_if_new(&helper.store, cwd, &mut notices);
    if !arrival.extension_loaded {
        notices.push(Notice::warning(
            "pi-cwd is installed for the old project only: there is no /cwd here, and the model and tools could not be carried over.",
        ).hint(format!("`{PI_CWD} install` installs it for every project")));
    }
    // A pull request has had a notice of its own.
    if !arrival.trusted && untrusted_code_at(&helper.store, cwd).is_none() {
        notices.push(Notice::warning(format!(
            "{} is not trusted, so its own settings, extensions and skills are not loaded.",
            show(cwd)
        )));
    }
    notices
}

fn prompt_cache_notice(arrival: &Arrival) -> Option<Notice> {
    let tokens = arrival.tokens;
    let about = if tokens < 1000 {
        format!("about {tokens} tokens")
    } else {
        format!("about {}k tokens", (tokens + 500) / 1000)
    };
    match (arrival.keeps_cache, arrival.tools_changed) {
        _ if tokens == 0 => None,
        (true, true) => {
            let verb = if arrival.model_keeps_prefix { "may not" } else { "cannot" };
            Some(Notice::warning(format!(
                "The tools are different here, so the prompt cache {verb} be kept: the next request reads {about} again."
            )))
        }
        _ if arrival.model_keeps_prefix => None,
        (true, false) => Some(Notice::info(
            "The prompt's prefix is kept; the old project's instructions stay in view, marked as replaced.",
        )),
        _ if tokens < LARGE_CONTEXT => None,
        (false, true) => Some(Notice::info(format!(
            "The next request reads {about} again, uncached. {KEEP_CACHE} would not help, because the tools are different here."
        ))),
        (false, false) => Some(
            Notice::info(format!("The next request reads {about} again, uncached."))
                .advice(format!("To avoid that, run `/cwd {KEEP_CACHE} .` first.")),
        ),
    }
}
