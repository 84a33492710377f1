//! What `mv`, `adopt` and `undo` share: the progress bar, questions, and the summary of what moved.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};

use super::args::Change;
use super::output::{Output, Partial};
use crate::moves::mover::Mover;
use crate::moves::report::{Moved, Report, Status};
use crate::session::Store;
use crate::system::error::{Code, Failure};
use crate::system::interrupt;
use crate::system::notice::{Level, Notice};
use crate::system::own_command::PI_CWD;
use crate::system::text::{count, show};

/// From so many sessions on, or so many directories, the account ends with a total.
const LARGE_MOVE_SESSIONS: usize = 10;
const LARGE_MOVE_DIRS: usize = 4;

pub fn start<'a>(store: &'a Store, change: &Change, out: Output) -> Result<Mover<'a>> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let mut mover = Mover::start(store, change.dry_run, ProgressBar::no_length().with_style(style))?;
    mover.report.warnings.drain(..).for_each(|warning| out.tell(&warning));
    mover.confirm = can_ask(out).then_some(confirm);
    Ok(mover)
}

pub fn can_ask(out: Output) -> bool {
    !out.json && io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn confirm(question: &str) -> Result<bool> {
    loop {
        write!(io::stderr(), "{question} [y/N] ")?;
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer)? == 0 {
            writeln!(io::stderr())?;
            bail!(Code::Interrupted.because("there was no answer, so nothing was moved"));
        }
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => return Ok(true),
            "" | "n" | "no" => return Ok(false),
            _ => writeln!(io::stderr(), "Please answer y or n.")?,
        }
    }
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

/// How the account of a large move ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    TotalOnly,
    WithUndo,
}

pub fn print(report: &Report, ending: Ending, out: Output) -> Result<ExitCode> {
    let partial = Partial { result: report, error: print_problems(report, out) };
    if let Some(refusal) = &report.refusal {
        bail!(refusal.clone());
    }
    out.result(&partial, || {
        let is_nothing = report.sessions.is_empty() && partial.error.is_none();
        let nothing = is_nothing.then(|| "Nothing was left to move".to_owned());
        lines(report, ending).into_iter().chain(nothing).collect()
    })?;
    Ok(partial.exit_code())
}

/// Says what a rename means for trust, after the account of what moved. A terminal gets advice only where it matters.
pub fn print_trust_changes(store: &Store, report: &Report, change: &Change, out: Output) {
    let (verb, remedy) = match change.dry_run {
        true => ("would carry", "to carry your trust over, add --trust"),
        false => ("carried", &*format!("to carry your trust over, run `{PI_CWD} undo`, and repeat this with --trust")),
    };
    let for_terminal = io::stderr().is_terminal().then(|| report.trust.that_matter(store, &report.arrived_in()));
    let trust = for_terminal.as_ref().unwrap_or(&report.trust);
    trust.notes(verb).chain(trust.warnings(remedy)).for_each(|notice| out.tell(&notice));
}

/// Prints the warnings and errors, and returns the failure of the command as a whole.
pub fn print_problems(report: &Report, out: Output) -> Option<Failure> {
    report.warnings.iter().for_each(|warning| out.tell(warning));
    for failed in &report.failed {
        out.tell(&Notice::of_failure(&failed.error).prefixed(&show(&failed.path)).at(Level::Error));
    }
    let interruption = interrupt::check().err().map(|error| Failure::of(&error));
    if let Some(interruption) = interruption.as_ref().filter(|_| !out.json) {
        out.tell(&Notice::of_failure(interruption).at(Level::Error));
    }
    let incomplete = Code::Incomplete.because(format!("{} could not be moved", count(report.failed.len(), "session")));
    interruption.or((!report.failed.is_empty()).then_some(incomplete))
}

/// One line for each directory, and one for each session that a pi has open.
pub fn lines(report: &Report, ending: Ending) -> Vec<String> {
    let (open, closed): (Vec<_>, Vec<_>) = report.sessions.iter().partition(|session| session.pid.is_some());
    let mut groups: BTreeMap<_, usize> = BTreeMap::new();
    closed.iter().for_each(|session| *groups.entry((place(session), session.status)).or_default() += 1);
    let closed =
        groups.iter().map(|((place, status), sessions)| sentence(*status, &count(*sessions, "session"), place));
    let lines = closed.chain(open.into_iter().map(line)).chain(repointed(report.repointed));
    lines.chain(total(report, ending)).collect()
}

fn total(report: &Report, ending: Ending) -> Option<String> {
    let moved = report.sessions.iter().filter(|session| matches!(session.status, Status::Moved | Status::Planned));
    let moved: Vec<_> = moved.collect();
    let dirs = moved.iter().map(|session| &session.cwd).collect::<BTreeSet<_>>().len();
    if moved.len() < LARGE_MOVE_SESSIONS && dirs < LARGE_MOVE_DIRS {
        return None;
    }
    let (sessions, dirs) =
        (count(moved.len(), "session"), format!("{dirs} director{}", if dirs == 1 { "y" } else { "ies" }));
    Some(match ending {
        _ if moved[0].status == Status::Planned => format!("In all, {sessions} would move to {dirs}."),
        Ending::TotalOnly => format!("In all, {sessions} moved to {dirs}."),
        Ending::WithUndo => format!("In all, {sessions} moved to {dirs}. To reverse this: {PI_CWD} undo"),
    })
}
