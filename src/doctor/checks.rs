//! The checks that find the problems in a store. They change nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::problem::{Problem, ProblemKind, Repair};
use super::survey::Survey;
use super::{fragments, unreadable};
use crate::moves::forks;
use crate::session::{Session, Store, compare, summary};
use crate::system::own_command::PI_CWD;
use crate::system::text::{count, quote, show};
use crate::system::{paths, presence};
use crate::transaction::plan::{Move, Plan, in_folder};
use crate::transaction::waiting_sidecars::WaitingSidecars;
use crate::transaction::{journal, sidecars};

type Check = fn(&Survey) -> Result<Vec<Problem>>;

/// In this order, because each repair can change what the later checks find.
pub const CHECKS: [Check; 8] = [
    unfinished,
    unreadable::check,
    fragments::check,
    duplicates,
    misfiled,
    waiting_sidecars,
    moved_parents,
    gone_directories,
];

pub fn examine(store: &Store) -> Result<Vec<Problem>> {
    let survey = Survey::take(store)?;
    let mut problems = Vec::new();
    for check in CHECKS {
        problems.extend(check(&survey)?);
    }
    Ok(problems)
}

fn unfinished(survey: &Survey) -> Result<Vec<Problem>> {
    let problem = |name: String| {
        let path = journal::record_path(survey.store, &name);
        let record = journal::peek(survey.store, &name);
        let what = match record.as_ref().map(|record| &record.moves[..]) {
            Some([mv]) => format!("session {}", show(&mv.id)),
            Some(moves) => count(moves.len(), "session"),
            None => "some session".to_owned(),
        };
        Problem::fixable(
            ProblemKind::UnfinishedMove,
            &path,
            format!("a move of {what} is unfinished"),
            Repair::Recover,
            None,
        )
    };
    Ok(journal::abandoned(survey.store).into_iter().map(problem).collect())
}

fn duplicates(survey: &Survey) -> Result<Vec<Problem>> {
    let mut by_id: BTreeMap<&str, Vec<&Session>> = BTreeMap::new();
    survey.sessions.iter().for_each(|session| by_id.entry(&session.header.id).or_default().push(session));
    let mut problems = Vec::new();
    for mut copies in by_id.into_values().filter(|copies| copies.len() > 1) {
        // The best to keep comes last: the longest, then one that pi finds, then the newest.
        copies.sort_by_cached_key(|copy| {
            let findable = copy.cwd().is_some_and(Path::is_dir) && survey.correct_location(copy).is_none();
            (copy.size - copy.header.end(), findable, summary::modified_time(&copy.path))
        });
        for (index, copy) in copies.iter().enumerate() {
            // `--session-id` lets different sessions share an id.
            let is_same_session = |other: &&&Session| {
                other.path.file_name() == copy.path.file_name() || other.header.is_same_session(&copy.header)
            };
            let Some(best) = copies[index + 1..].iter().rfind(is_same_session) else { continue };
            let both = format!(
                "session {} is in two files, {} and {}",
                show(&copy.header.id),
                show(&copy.path),
                show(&best.path)
            );
            problems.push(if compare::covers(best, copy)? {
                let mv = Plan::rewrite(copy, copy.path.clone(), best.header.line.clone())?.mv;
                let exists = |dir: &&Path| presence::is_there(dir);
                let survivor_dir = copy.cwd().filter(exists).filter(|_| best.cwd().filter(exists).is_none());
                let destination = survivor_dir.map(|dir| format!(", and belongs in {}", show(dir))).unwrap_or_default();
                let mv = Move { dest: best.path.clone(), ..mv };
                let repair = Repair::Merge { mv, survivor_dir: survivor_dir.map(Path::to_owned) };
                let is_open = survey.open.has(&copy.path, &copy.header.id);
                survey.fixable(
                    ProblemKind::Duplicate,
                    &copy.path,
                    format!("{both}; the second holds all of the first{destination}"),
                    if is_open { copy } else { best },
                    repair,
                )
            } else {
                let remedy = format!(
                    "pi --fork {0} && mv {0} {1}",
                    quote(&copy.path),
                    quote(copy.path.with_extension("jsonl.bak"))
                );
                Problem::new(
                    ProblemKind::Duplicate,
                    &copy.path,
                    format!("{both}; they differ, so make the first a session of its own"),
                    remedy,
                )
            });
        }
    }
    Ok(problems)
}

fn misfiled(survey: &Survey) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for session in &survey.sessions {
        let Some((cwd, folder)) = survey.correct_location(session) else { continue };
        let message =
            format!("{} belongs to {}, but is in another directory's folder", show(&session.path), show(&cwd));
        problems.push(match Plan::with_cwd(session, in_folder(&folder, &session.path), &cwd) {
            Ok(plan) => survey.fixable(ProblemKind::Misfiled, &session.path, message, session, Repair::Rewrite(plan)),
            Err(error) => Problem::new(
                ProblemKind::Misfiled,
                &session.path,
                format!("{message}, and {error:#}"),
                format!("{PI_CWD} mv {} DIR", quote(&session.path)),
            ),
        });
    }
    Ok(problems)
}

fn waiting_sidecars(survey: &Survey) -> Result<Vec<Problem>> {
    let problem = |waiting: WaitingSidecars| {
        let sidecar = waiting.sidecars().next().filter(|_| waiting.to.exists())?;
        let message = format!("{} stayed behind when its session moved to {}", show(&sidecar), show(&waiting.to));
        let obstacle =
            waiting.sidecars().find_map(|own| sidecars::obstacle(&survey.open, &own, &waiting.from, &waiting.id));
        let in_use = obstacle.map(|obstacle| format!("a session in it is {obstacle}"));
        Some(Problem::fixable(ProblemKind::Misfiled, &sidecar, message, Repair::BringSidecars(waiting), in_use))
    };
    Ok(WaitingSidecars::all(survey.store).filter_map(problem).collect())
}

/// A parent that was deleted is no problem: there is nothing to fix.
fn moved_parents(survey: &Survey) -> Result<Vec<Problem>> {
    let by_name = survey.by_name();
    let forks = survey.sessions.iter().filter_map(|fork| {
        let [parent] = by_name.get(paths::last_component(fork.header.parent.as_ref()?))?[..] else { return None };
        forks::has_stale_parent_path(fork, &parent.header.id, None, &parent.path)
            .then(|| ("fork", fork, parent.path.clone()))
    });
    let subagents =
        survey.nested.iter().filter_map(|nested| Some(("subagent's session", &nested.session, nested.moved_parent()?)));
    let problem = |(what, child, parent): (&str, &Session, PathBuf)| {
        let message = format!("the parent of the {what} {} is now {}", show(&child.path), show(&parent));
        let repair = Repair::Rewrite(Plan::repoint(child, &parent)?);
        Ok(survey.fixable(ProblemKind::ParentMoved, &child.path, message, child, repair))
    };
    forks.chain(subagents).map(problem).collect()
}

fn gone_directories(survey: &Survey) -> Result<Vec<Problem>> {
    let mut by_dir: BTreeMap<&Path, usize> = BTreeMap::new();
    let all = survey.sessions.iter().chain(survey.nested.iter().map(|nested| &nested.session));
    all.filter_map(Session::cwd).for_each(|cwd| *by_dir.entry(cwd).or_default() += 1);
    let problem = |(dir, sessions): (&Path, usize)| {
        let message = format!("{} is gone, and has {}", show(dir), count(sessions, "session"));
        let remedy = format!("{PI_CWD} mv --from {} NEW", quote(dir));
        Problem { sessions, ..Problem::new(ProblemKind::DirectoryGone, dir, message, remedy) }
    };
    Ok(by_dir.into_iter().filter(|(dir, _)| presence::is_gone(dir)).map(problem).collect())
}
