use std::collections::{BTreeSet, HashSet};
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
use crate::moves::report::{Moved, Report, Status};
use crate::rename::project;
use crate::session::Store;
use crate::system::error::Failure;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::trust::carry::Grants;

pub fn run(store: &Store, args: &Mv, out: Output) -> Result<ExitCode> {
    let mut mover = report::start(store, &args.change, out)?;
    let (dir, words) = args.words.split_last().context("no directory was given")?;
    if words.is_empty() {
        let new = Target::existing(&target_directory(store, dir)?).map_err(|error| {
            Failure::of(&error).hint("NEW must be a directory: move the project first, then its sessions")
        })?;
        let (old, grants) = (args.from.as_deref().unwrap_or_default(), Grants::from_flag(args.trust));
        let report = project::move_renamed(mover, old, &new, grants, records::record_arrivals)?;
        let status = report::print(&report, Ending::WithUndo, out);
        report::print_trust_changes(store, &report, &args.change, out);
        return status;
    }

    let mut sessions = mv_words::sessions(store, &mover.open, words, dir)?;
    let target = Target::typed(&target_directory(store, dir)?)?;
    let cwds: BTreeSet<_> = sessions.iter().filter_map(|found| found.cwd.as_deref()).collect();
    if let Some(deleted) = worktrees::deleted_near(&target.dir, cwds.into_iter().chain([&*store.launch_dir])) {
        bail!(deleted.refusal());
    }
    let typo = suggest::near_match(&target, &store.launch_dir)
        .map(|near| Notice::warning(format!("{} did not exist; did you mean {}?", show(&target.dir), show(near))));
    let (is_one, mut seen) = (sessions.len() == 1, HashSet::new());
    sessions.retain(|found| seen.insert((found.id.clone(), found.file.clone())));
    let sessions = mover.check_targets(sessions.into_iter().map(|found| (found, target.clone())).collect())?;
    if is_one {
        mover.move_all(sessions, |_, _| false)?;
        return print_one(store, mover.finish(), &target, typo, out).map(|()| ExitCode::SUCCESS);
    }
    let mut report = mover.report_on(|mover| mover.move_all(sessions, |_, _| false))?;
    report.warnings.extend(typo);
    records::record_arrivals(store, &report);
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

fn print_one(store: &Store, mut report: Report, target: &Target, typo: Option<Notice>, out: Output) -> Result<()> {
    records::record_arrivals(store, &report);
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
    typo.iter().for_each(|warning| out.tell(warning));
    out.result(&OneMoved { session, created, repointed: report.repointed, resume: &resume }, || {
        let made = match session.status {
            _ if !created => "",
            Status::Moved => " (created)",
            _ => " (to be created)",
        };
        let mut lines = vec![report::line(session) + made];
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
