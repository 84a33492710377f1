use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::args::Mv;
use super::directory::target_directory;
use super::mv_words;
use super::output::Output;
use super::report::{self, Ending};
use crate::adopt::records;
use crate::destination::{Target, suggest};
use crate::git::worktrees;
use crate::moves::mover::Mover;
use crate::moves::report::{Moved, Status};
use crate::moves::several;
use crate::rename::project;
use crate::rename::trust_decisions::Grants;
use crate::session::Store;
use crate::session::find::Found;
use crate::system::error::Failure;
use crate::system::notice::Notice;
use crate::system::text::show;

pub fn run(store: &Store, args: &Mv, out: Output) -> Result<ExitCode> {
    let mover = report::start(store, &args.change, out)?;
    let (dir, words) = args.words.split_last().context("no directory was given")?;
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
        records::record_arrivals_at_used_paths(store, &report);
        let status = report::print(&report, Ending::WithUndo, out);
        report::tell_trust(store, &report, &args.change, out);
        return status;
    }

    let sessions = mv_words::sessions(store, &mover.open, words, dir)?;
    let target = Target::typed(&target_directory(store, dir)?)?;
    let cwds: BTreeSet<_> = sessions.iter().filter_map(|found| found.cwd.as_deref()).collect();
    if let Some(deleted) = worktrees::deleted_near(&target.dir, cwds.into_iter().chain([&*store.launch_dir])) {
        bail!(deleted.refusal());
    }
    let slip = suggest::near_match(&target, &store.launch_dir)
        .map(|near| Notice::warning(format!("{} did not exist; did you mean {}?", show(&target.dir), show(near))));
    if let [found] = &sessions[..] {
        return one(mover, found, &target, slip, out).map(|()| ExitCode::SUCCESS);
    }
    let mut report = several::move_several(mover, sessions, &target)?;
    report.warnings.extend(slip);
    records::record_arrivals_at_used_paths(store, &report);
    report::print(&report, Ending::WithUndo, out)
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
    records::record_arrivals_at_used_paths(store, &report);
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
