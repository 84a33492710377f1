//! `mv SESSION... DIR`: several sessions as one command, which one `undo` reverses.

use std::collections::HashSet;

use anyhow::Result;

use super::mover::Mover;
use super::report::Report;
use crate::destination::Target;
use crate::session::Session;
use crate::session::find::Found;
use crate::transaction::plan::Plan;

pub fn move_several(mover: Mover, mut sessions: Vec<Found>, target: &Target) -> Result<Report> {
    let mut seen = HashSet::new();
    sessions.retain(|found| seen.insert((found.id.clone(), found.file.clone())));
    let is_closed = |found: &Found| found.file.as_ref().is_some_and(|file| !mover.open.has(file, &found.id));
    let (closed, running): (Vec<_>, Vec<_>) = sessions.into_iter().partition(is_closed);
    let files: Vec<_> = closed.into_iter().filter_map(|found| found.file).collect();

    mover.report_on(|mover| {
        mover.expect(files.len(), files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum());
        for file in &files {
            let plan = Session::read(file).and_then(|session| Plan::to_target(mover.store, &session, target, &[]));
            mover.add(file, plan)?;
        }
        mover.flush()?;
        for found in running {
            if let Err(error) = mover.move_one(&found, target) {
                mover.fail_unless_interrupted(&found.file.unwrap_or_default(), error)?;
            }
        }
        Ok(())
    })
}
