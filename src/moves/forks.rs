//! Updates the parent's path in the headers of forks and subagents' sessions when that parent moves.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::session::nested::Nested;
use crate::session::open::OpenSessions;
use crate::session::{Header, Session, Store, scan};
use crate::system::paths::{self, folder_of};
use crate::transaction::plan::{Move, Plan};
use crate::transaction::{Settled, ensure_closed};

/// The forks in the store, by their parent's file name: the part of the path that no move changes.
#[derive(Debug, Default)]
pub struct Forks {
    by_parent: HashMap<String, Vec<PathBuf>>,
    /// Where forks went that were themselves moved after the scan.
    moved: HashMap<PathBuf, PathBuf>,
}

impl Forks {
    /// Reads every header in the store, and beside the files of `moves`.
    pub fn scan<'a>(store: &Store, moves: impl IntoIterator<Item = &'a Move>) -> Self {
        let beside = moves.into_iter().flat_map(|mv| [&mv.source, &mv.dest]).map(|file| folder_of(file).to_owned());
        let mut beside: Vec<_> = beside.collect();
        beside.sort();
        beside.dedup();
        let mut forks = Self::default();
        scan::sessions(store.folders(beside)).for_each(|session| forks.note(&session));
        forks
    }

    /// [`Self::scan`] for the moves of `settled` that took effect. Nothing is read if none did.
    pub fn scan_if_moved(store: &Store, settled: &Settled) -> Self {
        if settled.moved().next().is_some() { Self::scan(store, settled.moved()) } else { Self::default() }
    }

    pub fn note(&mut self, session: &Session) {
        if let Some(parent) = &session.header.parent {
            self.by_parent.entry(paths::last_component(parent).to_owned()).or_default().push(session.path.clone());
        }
    }

    /// Leaves alone the files that `skip` picks.
    pub fn forget(&mut self, skip: impl Fn(&Path) -> bool) {
        self.by_parent.values_mut().for_each(|forks| forks.retain(|fork| !skip(fork)));
    }

    /// Leaves alone the forks of the session in `file`.
    pub fn forget_parent(&mut self, file: &Path) {
        self.by_parent.remove(paths::last_component(&file.to_string_lossy()));
    }

    /// Whether any fork may name the session of `mv` as its parent.
    pub fn any_of(&self, mv: &Move) -> bool {
        let has_subagents =
            |file: &Path| Nested::of(file, &mv.id).iter().any(|own| own.session.header.parent.is_some());
        !self.of(mv).is_empty() || (!mv.in_place() && (has_subagents(&mv.source) || has_subagents(&mv.dest)))
    }

    fn of(&self, mv: &Move) -> &[PathBuf] {
        self.by_parent.get(paths::last_component(&mv.dest.to_string_lossy())).map_or(&[], Vec::as_slice)
    }

    /// Each fork that names an old path of the `moved` sessions, with the plan that repoints it.
    pub fn plans(&mut self, store: &Store, moved: &[&Move]) -> Result<Vec<(PathBuf, Result<Plan>)>> {
        let nested = moved.iter().filter(|mv| !mv.in_place()).flat_map(|mv| Nested::of(&mv.dest, &mv.id));
        let subagents: Vec<_> = nested.filter_map(|nested| Some((nested.moved_parent()?, nested.session))).collect();
        if self.by_parent.is_empty() && subagents.is_empty() {
            return Ok(Vec::new());
        }
        let is_fork = |mv: &&&Move| Header::parse(&mv.new_header).is_some_and(|header| header.parent.is_some());
        self.moved.extend(moved.iter().filter(is_fork).map(|mv| (mv.source.clone(), mv.dest.clone())));

        let open = OpenSessions::read(store)?;
        let mut plans = Vec::new();
        for (parent, subagent) in subagents {
            let plan = Plan::repoint(&subagent, &parent);
            plans.push((subagent.path, plan.and_then(|plan| ensure_closed(&open, &plan.mv, None).map(|()| plan))));
        }
        for mv in moved.iter().filter(|mv| !self.of(mv).is_empty() && mv.dest.exists()) {
            for path in self.of(mv).iter().map(|path| self.moved.get(path).unwrap_or(path)) {
                let plan = || -> Result<Option<Plan>> {
                    let Some(fork) = Session::read_if_any(path)? else { return Ok(None) };
                    if !has_stale_parent_path(&fork, &mv.id, Some(&mv.source), &mv.dest) {
                        return Ok(None);
                    }
                    let plan = Plan::repoint(&fork, &mv.dest)?;
                    ensure_closed(&open, &plan.mv, None)?;
                    Ok(Some(plan))
                };
                plans.extend(plan().transpose().map(|plan| (path.clone(), plan)));
            }
        }
        Ok(plans)
    }
}

/// Whether `fork` names an earlier path of the session `id`, whose file is `now` and perhaps was `before`.
/// A name with the id in it is taken as proof, which also covers a renamed project and another
/// machine; `notes.jsonl` could be anything.
pub fn has_stale_parent_path(fork: &Session, id: &str, before: Option<&Path>, now: &Path) -> bool {
    let Some(named) = &fork.header.parent else { return false };
    let parent = Path::new(named);
    if paths::same_name(parent, now) {
        return false;
    }
    before.is_some_and(|before| paths::same_name(parent, before))
        || (paths::last_component(named).contains(id) && !parent.exists())
}
