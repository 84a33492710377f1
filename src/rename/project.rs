//! Moving the sessions of whole directories, for `mv --from OLD NEW` and for `adopt`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::attempt::Attempt;
use super::followers::{self, RenameCommand};
use super::members::Members;
use super::renaming::Renaming;
use super::trust_decisions::Grants;
use crate::destination::{Target, suggest};
use crate::moves::last_command;
use crate::moves::mover::Mover;
use crate::moves::report::Report;
use crate::session::scan::Scan;
use crate::session::store;
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::old_path;
use crate::system::own_command::PI_CWD;
use crate::system::text::{count, quote, show};

/// What one command is to move.
pub struct Job {
    /// Tells a repetition of this command from another command.
    pub name: (String, PathBuf),
    /// For each directory as headers spell it, the directory that its sessions go to.
    pub places: BTreeMap<String, PathBuf>,
    /// The same for single sessions, by their file, where those of one directory part ways.
    pub files: BTreeMap<PathBuf, PathBuf>,
    /// The directories that were renamed, whose trust decisions go along.
    pub renamings: Vec<Renaming>,
    pub grants: Grants,
}

impl Job {
    /// Reports what could not be read, if it may belong to the directories that move.
    fn report_unreadable(&self, mover: &mut Mover, scan: &Scan) {
        let olds = self.renamings.iter().flat_map(|renaming| &renaming.old).chain(self.places.keys());
        // The names end in two dashes. Below OLD, the first of them stands for a separator.
        let names: Vec<_> = olds.map(|old| store::folder_name(old)).collect();
        for unreadable in &scan.unreadable {
            let name = unreadable.folder.file_name().unwrap_or_default().to_string_lossy();
            let may_be_ours = names.iter().any(|own| name.starts_with(&own[..own.len() - 1]))
                || scan.own_folders.contains(&unreadable.folder);
            match unreadable.failure.code {
                _ if !may_be_ours => {}
                // Without a header it belongs to no project, but the user would expect it to come along.
                Code::NotASession => mover.report.warnings.push(Notice::of_failure(&unreadable.failure)),
                _ => mover.fail(&unreadable.path, unreadable.failure.clone()),
            }
        }
        mover.report.warnings.extend(scan.warnings.iter().cloned());
    }
}

/// `mv --from OLD NEW`.
pub fn move_renamed(mut mover: Mover, old: &str, new: &Target, grants: Grants) -> Result<Report> {
    let store = mover.store;
    let mut renaming = Renaming::typed(store, old, new)?;
    let scan = Scan::take(store, renaming.old.iter().map(Path::new).chain([&*new.dir]));
    let stored: BTreeSet<_> = scan.all().filter_map(|session| session.header.cwd.as_ref()).collect();
    let running = mover.open.iter().map(|held| held.session.cwd.to_string_lossy().into_owned());
    let cwds: BTreeSet<_> = stored.into_iter().cloned().chain(running).collect();
    mover.report.warnings.extend(renaming.learn_spellings(&cwds));

    let places: BTreeMap<_, _> = cwds.iter().filter_map(|cwd| Some((cwd.clone(), renaming.place_of(cwd)?))).collect();
    let old = renaming.old[0].clone();
    let job =
        Job { name: (old.clone(), new.dir.clone()), places, files: BTreeMap::new(), renamings: vec![renaming], grants };
    run(mover, scan, &job, || Some(no_match(&old, cwds.iter().filter(|cwd| !job.places.contains_key(*cwd)))))
}

/// `if_none` gives the failure, if it is one, that there is no session to move.
pub fn run(mut mover: Mover, scan: Scan, job: &Job, if_none: impl FnOnce() -> Option<Failure>) -> Result<Report> {
    let store = mover.store;
    let earlier = Attempt::last(store, &job.name);
    job.report_unreadable(&mut mover, &scan);
    let members = Members::find(&mover, scan, &job.places, &job.files, earlier.as_ref().map_or(&[], Attempt::moves));
    let resumed = earlier.and_then(|earlier| earlier.continued_by(&members));
    let is_resumed = resumed.is_some();
    if members.is_empty() && !is_resumed {
        mover.report.refusal = if_none().filter(|_| mover.report.failed.is_empty());
        return mover.finish();
    }

    let run = resumed.unwrap_or_else(|| last_command::new_run(store, Some(job.name.clone())));
    mover.run = Some(run.clone());
    let (renamings, grants) = (&job.renamings[..], job.grants);
    let mut command = RenameCommand { run, is_resumed, renamings, grants, subagents: Vec::new(), copies: Vec::new() };
    mover.report_on(|mover| {
        if is_resumed && !mover.dry_run {
            last_command::unmark_end(store, &command.run)?;
        }
        followers::ALL.iter().for_each(|follower| follower.before_moves(mover, &command));
        let mut result = members.move_all(mover, &mut command);
        for follower in followers::ALL {
            result = result.and(follower.after_moves(mover, &command));
        }
        if result.is_ok() && !mover.dry_run && !last_command::last_is_unfinished(store) {
            let failed: Vec<_> = mover.report.failed.iter().map(|failed| &*failed.path).collect();
            last_command::mark_end(store, &command.run, &failed);
        }
        result
    })
}

fn no_match<'a>(old: &str, others: impl Iterator<Item = &'a String>) -> Failure {
    let others: Vec<_> = others.map(String::as_str).collect();
    let failure = Code::NotFound.because(format!("no session belongs to {} or a directory below it", show(old)));
    let is_old = |dir: &&str| old_path::loose_form(dir) == old_path::loose_form(old);
    let respelled = others.iter().find_map(|cwd| old_path::ancestors(cwd).find(is_old));
    let nearest = respelled.map_or_else(|| suggest::nearest(old, others.iter().copied(), 3), |dir| vec![dir]);
    if nearest.is_empty() {
        return failure;
    }
    let list: String = nearest.iter().map(|dir| format!("\n  {}", quote(dir))).collect();
    Failure { message: format!("{failure}; the nearest that have sessions:{list}"), ..failure }
        .hint(format!("`{PI_CWD} ls --all` lists the sessions of {}", count(others.len(), "project")))
}
