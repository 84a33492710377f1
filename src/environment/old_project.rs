//! Which project a session leaves, and which paths lie in it.

use std::path::{Path, PathBuf};

use crate::git::checkout::Checkout;
use crate::system::paths::{self, folder_of};

/// A project that the session has left for another.
pub struct OldProject {
    pub root: PathBuf,
    pub new_root: PathBuf,
}

impl OldProject {
    /// `None` if the move stays in one project, or starts in none.
    pub fn between(from: &Path, to: &Path) -> Option<Self> {
        let (old, new) = (project_root(from), project_root(to));
        let is_checkout = |dir: &Path| dir.join(".git").exists();
        // Without git we cannot tell a project from a folder in it. A worktree may lie inside another checkout, though.
        let is_within_one = (new.starts_with(&old) && !(is_checkout(&old) && is_checkout(&new)))
            || (old.starts_with(&new) && old.is_dir() && !is_checkout(&old) && !is_home_or_above(&new));
        (old != new && !is_within_one && !is_home_or_above(&old)).then_some(Self { root: old, new_root: new })
    }

    /// Whether `path` lies in the old project as it is written, without following links.
    pub fn contains(&self, path: &Path) -> bool {
        let is_in_new = self.new_root.starts_with(&self.root) && path.starts_with(&self.new_root);
        // The extension puts our own folder on `PATH`, wherever that is.
        let is_ours = || std::env::current_exe().is_ok_and(|own| folder_of(&own) == path);
        path.starts_with(&self.root) && !is_in_new && !is_ours()
    }

    /// Whether the new project is another checkout of the same repository.
    pub fn is_same_repository(&self) -> bool {
        let repository = |top: &Path| Checkout::around(top).filter(|it| it.root == top).map(|it| it.common_dir);
        let is_either_linked = [&self.root, &self.new_root].iter().any(|top| top.join(".git").is_file());
        is_either_linked && repository(&self.root).is_some_and(|own| Some(own) == repository(&self.new_root))
    }

    /// Where in the old project an absolute path leads, counted from its top.
    pub fn relative_path(&self, path: &Path) -> Option<PathBuf> {
        let real = path.is_absolute().then(|| paths::real(path))?.ok().filter(|real| self.contains(real))?;
        Some(real.strip_prefix(&self.root).ok()?.to_owned())
    }
}

/// The top of the checkout, or the directory itself. Of a worktree that was removed, the top of what is gone.
pub fn project_root(dir: &Path) -> PathBuf {
    let top = match dir.ancestors().take_while(|dir| !dir.exists()).last() {
        Some(gone) => gone.to_owned(),
        // A home directory that is a repository holds settings, and is not the project.
        None => Checkout::around(dir)
            .map(|checkout| checkout.root)
            .filter(|root| !is_home_or_above(root))
            .unwrap_or(dir.to_owned()),
    };
    paths::real(&top).unwrap_or(top)
}

/// The home directory and those above it never count as a project.
pub fn is_home_or_above(dir: &Path) -> bool {
    paths::home_dir().and_then(|home| paths::real(&home).ok()).is_some_and(|home| home.starts_with(dir))
}
