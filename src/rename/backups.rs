//! Backups of the shorter copies of sessions that a rename deleted, kept in the command's folder for `undo`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::moves::last_command::{self, NoteKind};
use crate::session::open::OpenSessions;
use crate::session::{Header, Session, Store, compare, nested, store};
use crate::system::error::Code;
use crate::system::own_command::PI_CWD;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::transaction::journal::{self, Run};
use crate::transaction::plan::Move;
use crate::transaction::{backup, erase, sidecars};

/// Which of two copies of a session is the shorter one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shorter {
    /// The one that was to move. So is one that is as long as the other.
    Source,
    Dest,
}

impl Shorter {
    /// `None` if each holds something that the other lacks.
    pub fn of(source: &Session, dest: &Session) -> Result<Option<Self>> {
        if compare::covers(dest, source)? {
            return Ok(Some(Self::Source));
        }
        Ok(compare::covers(source, dest)?.then_some(Self::Dest))
    }
}

/// What `undo` needs to bring a shorter copy back.
#[derive(Serialize, Deserialize)]
pub struct Backup {
    pub shorter: Shorter,
    /// Where the longer copy was. Release 0.2 did not say.
    longer: Option<PathBuf>,
    /// Each file, and the name of its backup in the command's folder. The session comes first, then the sidecars.
    files: Vec<(PathBuf, String)>,
}

impl Backup {
    /// The sidecars of the two are going to be merged, so both are kept as well.
    pub fn make(mv: &Move, shorter: Shorter, folder: &Path) -> Result<Self> {
        let Move { source, dest, id, .. } = mv;
        let (session, longer) = if shorter == Shorter::Source { (source, dest) } else { (dest, source) };
        let sidecars = nested::sidecar_files(source, id).chain(nested::sidecar_files(dest, id));
        let keep = |file: PathBuf| {
            let name = format!("{}.kept", journal::unique_name());
            backup::keep(&file, &folder.join(&name)).map(|()| (file, name))
        };
        let files = [session.clone()].into_iter().chain(sidecars).map(keep).collect::<Result<_>>()?;
        Ok(Self { shorter, longer: Some(longer.clone()), files })
    }

    /// Those that `run` made, latest first.
    pub fn all_of(store: &Store, run: &Run) -> Result<Vec<Self>> {
        let notes = last_command::notes::<Vec<Self>>(store, run, NoteKind::Copies)?;
        Ok(notes.into_iter().flat_map(|(_, backups)| backups).rev().collect())
    }

    /// Where the shorter copy was.
    pub fn session(&self) -> &Path {
        self.files.first().map_or(Path::new(""), |(file, _)| file)
    }

    fn sidecar_files(&self) -> &[(PathBuf, String)] {
        self.files.get(1..).unwrap_or_default()
    }

    /// Each path at which a file of the sidecars may be, now that they are merged.
    pub fn sidecar_files_on_both_sides(&self) -> impl Iterator<Item = PathBuf> {
        self.sidecar_files().iter().flat_map(|(file, _)| self.counterpart(file).into_iter().chain([file.clone()]))
    }

    /// The subagents' sessions, with the headers that they had. `folder` is the command's.
    pub fn subagents(&self, folder: &Path) -> impl Iterator<Item = (PathBuf, Header)> {
        let sessions = self.sidecar_files().iter().filter(|(file, _)| store::is_session_name(file));
        sessions.filter_map(|(file, name)| Some((file.clone(), Session::read(&folder.join(name)).ok()?.header)))
    }

    /// Makes each file again that is missing. Safe to interrupt and repeat. `folder` is the command's.
    pub fn restore(&self, store: &Store, folder: &Path) -> Result<()> {
        let restore = |(file, name): &(PathBuf, String)| backup::restore(&folder.join(name), file);
        self.files.first().map(restore).transpose()?;
        self.split_sidecars(store, folder)?;
        self.sidecar_files().iter().try_for_each(restore)
    }

    /// Takes each file that survived the merge back to the side that it came from, with what it has gained since.
    fn split_sidecars(&self, store: &Store, folder: &Path) -> Result<()> {
        let kept: HashMap<_, _> = self.sidecar_files().iter().map(|(file, name)| (file, folder.join(name))).collect();
        for (file, _) in self.sidecar_files() {
            let Some(other) = self.counterpart(file) else { continue };
            let has_survived = || kept.get(&other).is_none_or(|theirs| self.survived_merge(file, &kept[file], theirs));
            if !paths::exists_no_follow(file) && paths::exists_no_follow(&other) && has_survived() {
                self.ensure_unused(store, &other, folder)?;
                backup::take_back(&other, file, &kept[file])?;
            }
            if let Some(owner) = self.owner_of(&other).filter(|_| !kept.contains_key(&other)) {
                let mut dirs = other.ancestors().skip(1).take_while(|dir| *dir != folder_of(owner));
                dirs.try_for_each(erase::empty_dir)?;
            }
        }
        Ok(())
    }

    /// Whether the merged file counts as `file`, whose backup is `ours`, and not as the one on the other side.
    fn survived_merge(&self, file: &Path, ours: &Path, theirs: &Path) -> bool {
        let covers = |a, b| Session::read(a).and_then(|a| compare::covers(&a, &Session::read(b)?)).unwrap_or(false);
        match (covers(ours, theirs), covers(theirs, ours)) {
            (true, false) => true,
            (false, true) => false,
            _ => self.owner_of(file) == self.longer.as_deref(),
        }
    }

    fn ensure_unused(&self, store: &Store, file: &Path, folder: &Path) -> Result<()> {
        let (owner, id) =
            (self.owner_of(file).unwrap_or(file), Session::read(&folder.join(&self.files[0].1))?.header.id);
        for sidecar in sidecars::beside(owner, &id).filter(|sidecar| file.starts_with(sidecar)) {
            if let Some(obstacle) = sidecars::obstacle(&OpenSessions::read(store)?, &sidecar, owner, &id) {
                let failure = Code::SessionOpen.because(format!("a session in {} is {obstacle}", show(&sidecar)));
                bail!(failure.hint(format!("quit that pi, and run `{PI_CWD} undo` again")));
            }
        }
        Ok(())
    }

    /// The copy of the session in whose sidecars `file` lies. One copy's folder may lie inside the other's.
    fn owner_of(&self, file: &Path) -> Option<&Path> {
        let owners = [self.session(), self.longer.as_ref()?].into_iter();
        owners.filter(|owner| file.starts_with(folder_of(owner))).max_by_key(|owner| owner.components().count())
    }

    /// The same place as `file` in the sidecars of the other copy.
    fn counterpart(&self, file: &Path) -> Option<PathBuf> {
        let owner = self.owner_of(file)?;
        let other = if owner == self.session() { self.longer.as_ref()? } else { self.session() };
        Some(folder_of(other).join(file.strip_prefix(folder_of(owner)).ok()?))
    }
}
