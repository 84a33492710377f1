//! What `mv` and `undo` share: the progress bar, and the account of what moved.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::output::{Output, Partial};
use crate::cli::Change;
use crate::error::{Code, Failure};
use crate::interrupt;
use crate::moves::mover::Mover;
use crate::moves::report::{Moved, Report, Status};
use crate::session::Store;
use crate::text::{count, show};

pub fn start<'a>(store: &'a Store, change: &Change, out: Output) -> Result<Mover<'a>> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let mut mover = Mover::start(store, change.dry_run, ProgressBar::no_length().with_style(style))?;
    mover.report.warnings.drain(..).for_each(|warning| out.warn(&warning));
    Ok(mover)
}

pub fn line(session: &Moved) -> String {
    let line = sentence(session.status, &show(&session.id), &place(session));
    match session.pid {
        Some(pid) if session.status == Status::Queued => format!("{line}, for its running pi (process {pid})"),
        Some(pid) => format!("{line}, in its running pi (process {pid})"),
        None => line,
    }
}

pub fn repointed(forks: usize) -> Option<String> {
    (forks > 0).then(|| format!("Repointed {}", count(forks, "fork")))
}

fn place(session: &Moved) -> String {
    session.cwd.as_ref().map_or("no directory".into(), show)
}

fn sentence(status: Status, what: &str, place: &str) -> String {
    match status {
        Status::Moved => format!("Moved {what} to {place}"),
        Status::Unchanged => format!("Already in {place}: {what}"),
        Status::Queued => format!("Queued the move of {what} to {place}"),
        Status::Planned => format!("Would move {what} to {place}"),
    }
}

/// One line for each directory, and one for each session that a pi has open.
pub fn print(report: Report, out: Output) -> Result<ExitCode> {
    report.warnings.iter().for_each(|warning| out.warn(warning));
    report
        .failed
        .iter()
        .for_each(|failed| out.note(&format!("error: {}: {}", show(&failed.path), failed.error.explained())));
    let interruption = interrupt::check().err().map(|error| Failure::of(&error));
    if let Some(interruption) = interruption.as_ref().filter(|_| !out.json) {
        out.note(&format!("error: {}", interruption.explained()));
    }
    let incomplete = Code::Incomplete.because(format!("{} could not be moved", count(report.failed.len(), "session")));
    let error = interruption.or((!report.failed.is_empty()).then_some(incomplete));
    let partial = Partial { result: &report, error };
    out.result(&partial, || {
        let mut groups: BTreeMap<_, usize> = BTreeMap::new();
        report
            .sessions
            .iter()
            .filter(|session| session.pid.is_none())
            .for_each(|session| *groups.entry((place(session), session.status)).or_default() += 1);
        let closed =
            groups.iter().map(|((place, status), sessions)| sentence(*status, &count(*sessions, "session"), place));
        let open = report.sessions.iter().filter(|session| session.pid.is_some()).map(line);
        let nothing =
            (report.sessions.is_empty() && partial.error.is_none()).then(|| "Nothing was left to move".to_owned());
        closed.chain(open).chain(repointed(report.repointed)).chain(nothing).collect()
    })?;
    Ok(partial.exit_code())
}
