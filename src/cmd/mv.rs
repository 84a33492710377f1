use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;

use super::directory::directory;
use super::{Output, report};
use crate::cli::Mv;
use crate::error::Failure;
use crate::moves::mover::Mover;
use crate::moves::project;
use crate::moves::report::{Moved, Status};
use crate::session::{Store, find};
use crate::target::{Target, suggest};
use crate::text::show;

pub fn run(store: &Store, args: &Mv, out: Output) -> Result<ExitCode> {
    let mover = report::start(store, &args.change, out)?;
    match (&args.from, &args.dir) {
        (_, Some(dir)) => one(mover, &args.first.to_string_lossy(), dir, out).map(|()| ExitCode::SUCCESS),
        (old, None) => {
            let new = Target::existing(&directory(store, &args.first)?);
            let new = new.map_err(|error| {
                Failure::of(&error).hint("NEW must be a directory: move the project first, then its sessions")
            })?;
            report::print(project::move_project(mover, old.as_deref().unwrap_or_default(), &new)?, out)
        }
    }
}

#[derive(Serialize)]
struct OneMoved<'a> {
    #[serde(flatten)]
    session: &'a Moved,
    created: bool,
    repointed: usize,
    resume: &'a str,
}

fn one(mut mover: Mover, session: &str, dir: &Path, out: Output) -> Result<()> {
    let store = mover.store;
    let found = find::find(store, &mover.open, session)?;
    let target = Target::typed(&directory(store, dir)?)?;
    let near = suggest::near_match(&target, &store.launch_dir);
    mover.move_one(&found, &target)?;
    let mut report = mover.finish()?;
    report.warnings.iter().for_each(|warning| out.warn(warning));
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
    if let Some(near) = near {
        out.warn(&format!("{} did not exist; did you mean {}?", show(&target.dir), show(near)));
    }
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
