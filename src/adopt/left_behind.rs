//! The quick look for sessions left behind, which pi takes when it starts, and `ls` too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::candidates::SearchDepth;
use super::occupants::PathState;
use super::search::find_pairs;
use crate::destination::complete::abbreviate;
use crate::session::scan::Scan;
use crate::session::{Session, Store, store};
use crate::state;
use crate::system::atomic::{self, Durability};
use crate::system::paths;
use crate::system::text::{count, digest, show};

/// Sessions that `adopt` would offer to bring to a directory.
pub struct LeftBehind {
    /// How many, and from where. It ends with a full stop, and does not say what to do.
    pub sentence: String,
    /// "it" or "them", for a sentence that follows.
    pub pronoun: &'static str,
    /// Exists once the user has been told of exactly these.
    mark: PathBuf,
    agent_dir: PathBuf,
}

impl LeftBehind {
    /// Reads only, and runs no program. It does not search below `dir`, so `adopt` may find more.
    pub fn find(store: &Store, dir: &Path) -> Option<Self> {
        let dir = paths::as_cwd(dir).ok().filter(|dir| dir.is_dir())?;
        let (pairs, _) = find_pairs(store, &dir, &folders_with_orphans(store, &dir), SearchDepth::Quick);
        // Rivals claim the same sessions.
        let mut by_old: BTreeMap<&str, usize> = BTreeMap::new();
        let mut counted = BTreeSet::new();
        for pair in pairs.iter().filter(|pair| counted.insert(pair.destinations.keys().collect::<Vec<_>>())) {
            *by_old.entry(&pair.old).or_default() += pair.sessions;
        }
        let first = show(abbreviate(Path::new(by_old.keys().next()?)));
        let from = match by_old.len() - 1 {
            0 => first,
            others => format!("{first} and {}", count(others, "other place")),
        };
        let sessions: usize = by_old.values().sum();
        let verb = match (pairs.iter().all(|pair| pair.proven), sessions) {
            (true, 1) => "was",
            (true, _) => "were",
            (false, _) => "may have been",
        };
        let sentence = format!("{} of this directory {verb} left behind in {from}.", count(sessions, "session"));
        let finding = serde_json::to_string(&(&dir, &by_old)).ok()?;
        let pronoun = if sessions == 1 { "it" } else { "them" };
        let mark = store.state_dir().join("told").join(format!("1-{}", digest(&finding)));
        Some(Self { sentence, pronoun, mark, agent_dir: store.agent_dir.clone() })
    }

    pub fn was_told(&self) -> bool {
        self.mark.exists()
    }

    pub fn remember_told(&self) -> Result<()> {
        state::folder::create(&self.agent_dir, paths::folder_of(&self.mark))?;
        atomic::write_private(&self.mark, b"", Durability::Crash)
    }
}

/// The sessions of the folders that may hold orphans. A default folder is one directory's, so the header of
/// its oldest session speaks for all. A custom folder is shared, and is read whole.
fn folders_with_orphans(store: &Store, dir: &Path) -> Scan {
    let has_orphans = |folder: &PathBuf| {
        let mut cwds = store::files_in(folder).into_iter().filter_map(|file| Session::read(&file).ok()?.header.cwd);
        cwds.next().is_some_and(|cwd| PathState::of(&cwd).is_vacated())
    };
    let defaults = paths::entries(&store.sessions_dir()).map(|entry| entry.path()).filter(has_orphans);
    let custom = Some(store.session_dir_for(dir).dir).filter(|folder| !store.is_default_folder(folder));
    Scan::of_folders(Vec::from_iter(defaults.chain(custom).collect::<BTreeSet<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adopt::records;

    #[test]
    fn many_pis_record_one_directory_and_each_finding_is_told_once() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| paths::real(temp.path()).unwrap().join(name);
        let store = Store::locate(Some(&path("agent")), None, path("")).unwrap();
        let add_session = |id: &str| {
            let (folder, cwd) = (store.default_folder(&path("old")), path("old"));
            std::fs::create_dir_all(&folder).unwrap();
            let header = serde_json::json!({ "type": "session", "id": id, "cwd": cwd });
            std::fs::write(folder.join(format!("{id}.jsonl")), header.to_string()).unwrap();
        };
        let record = || -> BTreeMap<_, _> {
            let files = paths::entries(&store.state_dir().join("places"));
            files.map(|file| (file.path(), std::fs::read(file.path()).unwrap())).collect()
        };
        std::fs::create_dir(path("old")).unwrap();
        std::thread::scope(|scope| {
            (0..8).for_each(|_| drop(scope.spawn(|| records::record(&store, &path("old"), &["one"]).unwrap())))
        });
        let first = record();
        assert_eq!(first.len(), path("old").ancestors().count() - 1);
        records::record(&store, &path("old"), &["one"]).unwrap();
        assert_eq!(record(), first);

        add_session("one");
        std::fs::rename(path("old"), path("new")).unwrap();
        let find = || LeftBehind::find(&store, &path("new")).unwrap();
        assert!(find().sentence.starts_with("1 session of this directory") && !find().was_told());
        find().remember_told().unwrap();
        assert!(find().was_told());
        add_session("two");
        assert!(!find().was_told());
    }
}
