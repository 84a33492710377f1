use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;

use super::args::Mv;
use super::directory::{directory, target_directory};
use super::output::Output;
use super::report::{self, Ending};
use crate::product::destination::{Target, suggest};
use crate::product::git::worktrees;
use crate::product::moves::mover::Mover;
use crate::product::moves::rename::project;
use crate::product::moves::rename::trust_decisions::Grants;
use crate::product::moves::report::{Moved, Status};
use crate::product::moves::several;
use crate::product::session::find::{self, Found};
use crate::product::session::{Store, listing, scan};
use crate::product::system::error::{Code, Failure};
use crate::product::system::notice::Notice;
use crate::product::system::paths;
use crate::product::system::text::{quote, show};

pub(super) fn run(store: &Store, args: &Mv, out: Output) -> Result<ExitCode> {
    let mover = report::start(store, &args.change, out)?;
    let mut words: Vec<&PathBuf> = [&args.first].into_iter().chain(&args.dir).chain(&args.more).collect();
    let dir = words.pop().unwrap_or(&args.first);
    if words.is_empty() {
        let new = Target::existing(&target_directory(store, dir)?).map_err(|error| {
            Failure::of(&error).hint("NEW must be a directory: move the project first, then its sessions")
        })?;
        let report = project::move_renamed(
            mover,
            args.from.as_deref().unwrap_or_default(),
            &new,
            Grants::from_flag(args.trust),
        )?;
        return report::print(report, Ending::WithUndo, out);
    }

    let sessions: Vec<_> = words.iter().map(|typed| session(&mover, typed, dir)).collect::<Result<_>>()?;
    let target = Target::typed(&target_directory(store, dir)?)?;
    if let Some(deleted) = worktrees::deleted_near(
        &target.dir,
        sessions.iter().filter_map(|found| found.cwd.as_deref()).chain([&*store.launch_dir]),
    ) {
        bail!(deleted.refusal());
    }
    let slip = suggest::near_match(&target, &store.launch_dir)
        .map(|near| Notice::warning(format!("{} did not exist; did you mean {}?", show(&target.dir), show(near))));
    if let [found] = &sessions[..] {
        return one(mover, found, &target, slip, out).map(|()| ExitCode::SUCCESS);
    }
    let mut report = several::move_several(mover, sessions, &target)?;
    report.warnings.extend(slip);
    report::print(report, Ending::WithUndo, out)
}

/// The session that `typed` means: a file or an id, or else a name. `dir` is where it is to go.
fn session(mover: &Mover, typed: &Path, dir: &Path) -> Result<Found> {
    let (store, text) = (mover.store, typed.to_string_lossy());
    let failure = match find::find(store, &mover.open, &text) {
        Ok(found) => return Ok(found),
        Err(error) => Failure::of(&error),
    };
    let local = directory(store, typed).unwrap_or_default();
    if failure.code != Code::NotFound && !(failure.code == Code::NotASession && local.is_dir()) {
        bail!(failure);
    }
    let old = if paths::is_windows(&text) { text.clone() } else { local.to_string_lossy() };
    let cwds = || scan::sessions(store.folders([])).filter_map(|session| session.header.cwd);
    let is_project = !old.is_empty() && cwds().any(|cwd| paths::below(&old, &cwd).is_some());
    if !is_project && let Some(found) = find::only(&text, listing::named(store, &text)?, "give the id")? {
        return Ok(found);
    }
    if !is_project && !local.is_dir() {
        bail!(failure);
    }
    let message =
        if local.is_dir() { failure.message } else { format!("{} was a directory, not a session", show(&*old)) };
    let make =
        if target_directory(store, dir)?.is_dir() { String::new() } else { format!("mkdir -p {} && ", quote(dir)) };
    let command = format!("{make}pi-cwd mv --from {} {}", quote(typed), quote(dir));
    let hint = format!("to move all its sessions: {command}");
    bail!(failure.code.because(message).hint(hint))
}

#[derive(Serialize)]
struct OneMoved<'a> {
    #[serde(flatten)]
    session: &'a Moved,
    created: bool,
    repointed: usize,
    resume: &'a str,
}

fn one(mut mover: Mover, found: &Found, target: &Target, slip: Option<Notice>, out: Output) -> Result<()> {
    let store = mover.store;
    mover.move_one(found, target)?;
    let mut report = mover.finish()?;
    report.warnings.iter().for_each(|warning| out.tell(warning));
    if let Some(failed) = report.failed.pop() {
        bail!(failed.error);
    }

    let (session, created) = (&report.sessions[0], !target.missing.is_empty());
    let file = if session.pid.is_some() && session.status != Status::Moved {
        store.place_for(&session.path, &target.dir, session.old_cwd.as_deref())
    } else {
        session.path.clone()
    };
    let resume = store.resume_command(&target.dir, &file, &session.id);
    slip.iter().for_each(|warning| out.tell(warning));
    out.result(&OneMoved { session, created, repointed: report.repointed, resume: &resume }, || {
        let mut lines = vec![
            report::line(session)
                + if !created {
                    ""
                } else if session.status == Status::Moved {
                    " (created)"
                } else {
                    " (to be created)"
                },
        ];
        lines.extend(report::repointed(report.repointed));
        match session.status {
            Status::Planned => {
                lines.extend([format!("  from {}", show(&session.old_path)), format!("  to   {}", show(&file))])
            }
            _ => lines.push(resume.clone()),
        }
        lines
    })
}
