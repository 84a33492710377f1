//! The end of a task, and what `--move-changes` leaves to do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::worktree::done::check::IfChanged;

messages! {
    /// What the user was shown about one task or several, and has agreed to.
    #[derive(Clone)]
    pub struct TaskEnd {
        /// The top of the checkout that stays.
        pub main_checkout: PathBuf,
        pub if_changed: IfChanged,
        pub worktrees: Vec<WorktreeEnd>,
    }

    #[derive(Clone)]
    pub struct WorktreeEnd {
        pub dir: PathBuf,
        /// Its name and its tip. If either changes, the worktree stays.
        pub branch: Option<(String, String)>,
        pub deletes_branch: bool,
        /// How many files have uncommitted changes to be copied.
        pub changes: usize,
        /// The session files inside it, which have to be moved out first.
        pub sessions: Vec<PathBuf>,
    }

    #[derive(Clone)]
    pub struct KeptDeletion {
        pub common_dir: PathBuf,
        /// The kept folders that the user was shown.
        pub names: Vec<String>,
        pub is_agreed: bool,
    }

    /// The top of the checkout whose changes have been copied to the session's.
    #[derive(Clone)]
    pub struct ChangesLeft {
        pub source: PathBuf,
    }
}
