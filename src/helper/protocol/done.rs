//! The end of a task, and what `--move-changes` leaves to do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

messages! {
    /// What the user was shown about a worktree, and has agreed to. If the facts change, nothing is removed.
    #[derive(Clone)]
    pub struct TaskEnd {
        pub dir: PathBuf,
        /// The top of the checkout that stays.
        pub home: PathBuf,
        pub branch: Option<String>,
        pub branch_tip: Option<String>,
        pub deletes_branch: bool,
        /// How many files have uncommitted changes to be copied.
        pub changes: usize,
        /// The ignored files and folders that the checkout which stays lacks, or has with other content.
        pub unique: Vec<String>,
        /// The other ignored folders.
        pub folders: Vec<String>,
    }

    /// The top of the checkout whose changes have been copied to the session's.
    #[derive(Clone)]
    pub struct ChangesLeft {
        pub source: PathBuf,
    }
}
