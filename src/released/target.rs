//! From typed text to a directory.

pub use crate::product::destination::{Target, creatable};

pub mod complete {
    pub use crate::product::destination::complete::{Candidate, abbreviate, complete, directories, subdirectories};
}

pub mod suggest {
    pub use crate::product::destination::suggest::{near_match, nearest};
}

pub mod typed {
    pub use crate::product::destination::typed::{decode, literal_dir, resolve, unquote};
    pub use crate::product::system::paths::from_url;
}

pub mod worktrees {
    use std::path::{Path, PathBuf};

    use crate::product::git::worktrees;

    #[derive(Clone, Debug)]
    pub struct Worktree {
        pub dir: PathBuf,
        pub branch: Option<String>,
    }

    /// The worktrees that exist. Empty outside a repository.
    pub fn list(cwd: &Path) -> Vec<Worktree> {
        worktrees::existing(cwd).into_iter().map(|tree| Worktree { branch: tree.branch(), dir: tree.dir }).collect()
    }
}
