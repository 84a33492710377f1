//! The worktree that a request needs.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::system::notice::Notice;

messages! {
    #[derive(Clone)]
    pub enum WorktreeStage {
        ToMake(WantedWorktree),
        /// At this path, which git still lists.
        ToRestore(PathBuf),
        There(ReachedWorktree),
    }

    /// `--worktree`, and the options that go with it.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct WantedWorktree {
        pub branch: String,
        pub base: Option<String>,
        pub with_changes: bool,
    }

    /// A worktree that was found or made, and is ready for the session.
    #[derive(Clone)]
    pub struct ReachedWorktree {
        pub dir: PathBuf,
        pub is_new: bool,
        pub with_changes: bool,
        /// What was done, to be said once the session is there.
        pub notices: Vec<Notice>,
    }
}
