//! What can be wrong in a store. Reads only.

use std::collections::{BTreeMap, HashMap};
use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Kind, Problem, Repair};
use crate::paths::{self, folder_of};
use crate::relocate::journal::{self, Record};
use crate::relocate::plan::{Move, Plan, in_folder};
use crate::session::header::{CWD, with_field};
use crate::session::open::OpenSessions;
use crate::session::summary::parse_entry;
use crate::session::{Session, Store, compare, store};
use crate::text::{count, quote, show};

const FIX: &str = "pi-cwd doctor --fix";

/// Everything that the checks look at.
pub(super) struct Survey<'a> {
    store: &'a Store,
    open: OpenSessions,
    pub sessions: Vec<Session>,
    headerless: Vec<PathBuf>,
}

type Check = fn(&Survey) -> Result<Vec<Problem>>;

/// In this order, because each repair can change what the later checks find.
pub(super) const CHECKS: [Check; 6] = [unfinished, fragments, duplicates, misfiled, moved_parents, gone_directories];

impl<'a> Survey<'a> {
    pub fn take(store: &'a Store) -> Result<Self> {
        let (mut sessions, mut headerless) = (Vec::new(), Vec::new());
        for file in
            store.folders([]).iter().flat_map(|folder| store::files_in(folder)).filter(|file| !file.is_symlink())
        {
            match Session::read(&file) {
                Ok(session) => sessions.push(session),
                Err(_) => headerless.extend(file.is_file().then_some(file)),
            }
        }
        Ok(Self { store, open: OpenSessions::read(store)?, sessions, headerless })
    }

    /// A problem that `--fix` mends, as soon as no pi has `session` open.
    fn fixable(&self, kind: Kind, path: &Path, message: String, session: &Session, repair: Repair) -> Problem {
        match self.open.holders(&session.path, &session.header.id).next() {
            Some(held) => Problem::new(
                kind,
                path,
                format!("{message}; it is {}, so quit that first", held.describe()),
                FIX.into(),
            ),
            None => Problem { repair: Some(repair), ..Problem::new(kind, path, message, FIX.into()) },
        }
    }

    fn by_name(&self) -> HashMap<&str, Vec<&Session>> {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for session in &self.sessions {
            by_name.entry(paths::last_component(session.path.to_str().unwrap_or_default())).or_default().push(session);
        }
        by_name
    }

    /// The real directory and the right folder of a session that is in another default folder.
    fn right_place(&self, session: &Session) -> Option<(PathBuf, PathBuf)> {
        let folder = folder_of(&session.path);
        let cwd = paths::real(session.cwd().filter(|cwd| cwd.is_absolute() && cwd.is_dir())?).ok()?;
        let right = self.store.default_folder(&cwd);
        let is_chosen = || paths::same_file(folder, &right) || paths::same_file(folder, &self.store.home(&cwd).dir);
        (folder != right && self.store.is_default_folder(folder) && !is_chosen()).then_some((cwd, right))
    }
}

fn unfinished(survey: &Survey) -> Result<Vec<Problem>> {
    let problem = |name: String| {
        let path = journal::record_path(survey.store, &name);
        let record = std::fs::read(&path).ok().and_then(|bytes| Record::parse(&bytes, &path).ok()?);
        let what = match record.as_ref().map(|record| &record.moves[..]) {
            Some([mv]) => format!("session {}", show(&mv.id)),
            Some(moves) => count(moves.len(), "session"),
            None => "some session".to_owned(),
        };
        Problem {
            repair: Some(Repair::Recover),
            ..Problem::new(Kind::UnfinishedMove, &path, format!("a move of {what} is unfinished"), FIX.into())
        }
    };
    Ok(journal::abandoned(survey.store).into_iter().map(problem).collect())
}

/// pi appends by path: when a file is moved from under it, it starts a new one without a header.
fn fragments(survey: &Survey) -> Result<Vec<Problem>> {
    let by_name = survey.by_name();
    let mut problems = Vec::new();
    for path in &survey.headerless {
        let Some(parent_id) = first_parent_id(path) else { continue };
        let twins = by_name.get(paths::last_component(&path.to_string_lossy())).map_or(&[][..], Vec::as_slice);
        let mut owners = Vec::new();
        for twin in twins {
            owners.extend(has_entry(&twin.path, &parent_id)?.then_some(*twin));
        }
        problems.push(match owners[..] {
            [session] => {
                let message = format!("{} has no header: it continues {}", show(path), show(&session.path));
                survey.fixable(
                    Kind::Fragment,
                    path,
                    message,
                    session,
                    Repair::Rejoin { survivor: session.path.clone() },
                )
            }
            _ => {
                let message = format!("{} has no header, and it is not certain which session it continues", show(path));
                Problem::new(Kind::Fragment, path, message, format!("cat {} >> SESSION_FILE", quote(path)))
            }
        });
    }
    Ok(problems)
}

/// The `parentId` of a file's first entry, which is null at the root of the tree.
fn first_parent_id(path: &Path) -> Option<serde_json::Value> {
    let mut lines = compare::from(path, 0).ok()?.split(b'\n').map_while(Result::ok).take(16);
    lines.find_map(|line| parse_entry(&line))?.get("parentId").cloned()
}

fn has_entry(session: &Path, id: &serde_json::Value) -> Result<bool> {
    let needle = id.to_string();
    for line in compare::from(session, 0)?.split(b'\n') {
        let line = line?;
        if id.is_null()
            || (memchr::memmem::find(&line, needle.as_bytes()).is_some()
                && parse_entry(&line).is_some_and(|entry| entry["id"] == *id))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn duplicates(survey: &Survey) -> Result<Vec<Problem>> {
    let mut by_id: BTreeMap<&str, Vec<&Session>> = BTreeMap::new();
    survey.sessions.iter().for_each(|session| by_id.entry(&session.header.id).or_default().push(session));
    let mut problems = Vec::new();
    for mut copies in by_id.into_values().filter(|copies| copies.len() > 1) {
        // The best to keep comes last: the longest, then one that pi finds, then the newest.
        copies.sort_by_cached_key(|copy| {
            let findable = copy.cwd().is_some_and(Path::is_dir) && survey.right_place(copy).is_none();
            (
                copy.size - copy.header.end(),
                findable,
                copy.path.metadata().and_then(|metadata| metadata.modified()).ok(),
            )
        });
        for (index, copy) in copies.iter().enumerate() {
            // `--session-id` lets different sessions share an id.
            let is_twin = |other: &&&Session| {
                other.path.file_name() == copy.path.file_name() || other.header.is_same_session(&copy.header)
            };
            let Some(best) = copies[index + 1..].iter().rfind(is_twin) else { continue };
            let both = format!(
                "session {} is in two files, {} and {}",
                show(&copy.header.id),
                show(&copy.path),
                show(&best.path)
            );
            problems.push(if compare::covers(best, copy)? {
                let mv = Plan::rewrite(copy, copy.path.clone(), best.header.line.clone())?.mv;
                let repair = Repair::Merge(Move { dest: best.path.clone(), ..mv });
                let is_open = survey.open.holders(&copy.path, &copy.header.id).next().is_some();
                survey.fixable(
                    Kind::Duplicate,
                    &copy.path,
                    format!("{both}; the second holds all of the first"),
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
                    Kind::Duplicate,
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
        let Some((cwd, folder)) = survey.right_place(session) else { continue };
        let message =
            format!("{} belongs to {}, but is in another directory's folder", show(&session.path), show(&cwd));
        let header = with_field(&session.header.line, CWD, &cwd.to_string_lossy());
        problems.push(match Plan::rewrite(session, in_folder(&folder, &session.path), header) {
            Ok(plan) => survey.fixable(Kind::Misfiled, &session.path, message, session, Repair::Rewrite(plan)),
            Err(error) => Problem::new(
                Kind::Misfiled,
                &session.path,
                format!("{message}, and {error}"),
                format!("pi-cwd mv {} DIR", quote(&session.path)),
            ),
        });
    }
    Ok(problems)
}

/// A parent that was deleted is no problem: there is nothing to mend.
fn moved_parents(survey: &Survey) -> Result<Vec<Problem>> {
    let by_name = survey.by_name();
    let mut problems = Vec::new();
    for fork in &survey.sessions {
        let Some(named) = fork.header.parent.as_ref().filter(|parent| !Path::new(parent).exists()) else { continue };
        let name = paths::last_component(named);
        if let Some([parent]) = by_name.get(name).map(Vec::as_slice).filter(|found| name.contains(&found[0].header.id))
        {
            let message = format!("the parent of the fork {} is now {}", show(&fork.path), show(&parent.path));
            problems.push(survey.fixable(
                Kind::ParentMoved,
                &fork.path,
                message,
                fork,
                Repair::Rewrite(Plan::repoint(fork, &parent.path)?),
            ));
        }
    }
    Ok(problems)
}

fn gone_directories(survey: &Survey) -> Result<Vec<Problem>> {
    let mut by_dir: BTreeMap<&Path, usize> = BTreeMap::new();
    survey.sessions.iter().filter_map(Session::cwd).for_each(|cwd| *by_dir.entry(cwd).or_default() += 1);
    let problem = |(dir, sessions): (&Path, usize)| {
        let message = format!("{} is gone, and has {}", show(dir), count(sessions, "session"));
        Problem::new(Kind::DirectoryGone, dir, message, format!("pi-cwd mv --from {} NEW", quote(dir)))
    };
    Ok(by_dir.into_iter().filter(|(dir, _)| !dir.is_dir()).map(problem).collect())
}
