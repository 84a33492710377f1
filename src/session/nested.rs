//! Subagents' sessions, which extensions keep in the sidecar folders of the session that started them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Session, store};
use crate::system::paths::{self, folder_of};

pub const ARTIFACTS: &str = "artifacts";
/// These belong to all the sessions in a folder, whatever a session file is called.
const SHARED: [&str; 2] = [ARTIFACTS, "subagent-artifacts"];

/// `<file stem>` and `artifacts/<id>`, relative to the folder of `file`.
pub fn sidecars(file: &Path, id: &str) -> impl Iterator<Item = PathBuf> + use<> {
    // Both names come from outside, and `..` must not lead anywhere.
    let is_name = |name: &&OsStr| Path::new(name).file_name() == Some(name);
    let own = file.file_stem().filter(is_name).filter(|stem| !SHARED.iter().any(|shared| shared == stem));
    let artifacts = Some(OsStr::new(id)).filter(is_name).map(|id| Path::new(ARTIFACTS).join(id));
    own.map(PathBuf::from).into_iter().chain(artifacts)
}

/// The regular files in the sidecars of the session in `file`. Links are not followed.
pub fn sidecar_files(file: &Path, id: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = folder_of(file).to_owned();
    let walk = move |sidecar| WalkDir::new(folder.join(sidecar)).follow_root_links(false).min_depth(1);
    let entries = sidecars(file, id).flat_map(walk).flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path())
}

/// Whether `file` lies in a sidecar folder, as far as its path shows.
pub fn is_in_sidecar(file: &Path) -> bool {
    let is_named_after_a_session = |dir: &Path| {
        let mut owner = dir.as_os_str().to_owned();
        owner.push(".jsonl");
        Path::new(&owner).is_file()
    };
    let is_shared = |dir: &Path| SHARED.iter().any(|name| dir.ends_with(name));
    file.ancestors().skip(1).any(|dir| is_shared(dir) || is_named_after_a_session(dir))
}

/// A session in a sidecar folder.
#[derive(Clone, Debug)]
pub struct Nested {
    pub session: Session,
    /// The session file that the sidecar belongs to.
    pub owner: PathBuf,
}

impl Nested {
    pub fn of(owner: &Path, id: &str) -> Vec<Self> {
        let files = sidecar_files(owner, id).filter(|file| store::is_session_name(file));
        let sessions = files.filter_map(|file| Session::read(&file).ok());
        sessions.map(|session| Self { session, owner: owner.to_owned() }).collect()
    }

    /// Those of `owners`, which are the sessions of one folder. Most folders have no sidecar, and cost one listing.
    pub fn of_folder(owners: &[Session]) -> Vec<Self> {
        let Some(first) = owners.first() else { return Vec::new() };
        let is_dir = |entry: std::fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        if !paths::entries(folder_of(&first.path)).any(is_dir) {
            return Vec::new();
        }
        owners.iter().flat_map(|owner| Self::of(&owner.path, &owner.header.id)).collect()
    }

    /// Where this file is once the sidecars lie beside `owner`.
    pub fn path_beside(&self, owner: &Path) -> PathBuf {
        let path = &self.session.path;
        folder_of(owner).join(path.strip_prefix(folder_of(&self.owner)).unwrap_or(path))
    }

    /// Where its parent is now, if the header names an earlier path of the owner or of a file in its sidecar.
    pub fn moved_parent(&self) -> Option<PathBuf> {
        let named = self.session.header.parent.as_deref().filter(|named| !Path::new(named).exists())?;
        let (name, stem) = (self.owner.file_name()?, self.owner.file_stem()?);
        let rest = named.split(['/', '\\']).skip_while(|part| name != *part && stem != *part && *part != ARTIFACTS);
        Some(rest.fold(folder_of(&self.owner).to_owned(), |path, part| path.join(part))).filter(|now| now.is_file())
    }
}
