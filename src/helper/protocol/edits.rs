//! The model's edits, which may be meant for a checkout that the session has left.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

messages! {
    /// The model is about to edit or write a file.
    pub struct FileEdit {
        /// As the model gave it.
        pub path: String,
        pub cwd: PathBuf,
        /// The entry of the model's message that has the call.
        pub message: String,
        /// From the first move on this branch of the conversation, the newest first.
        pub past: Vec<Happening>,
    }

    pub enum Happening {
        Left { entry: String, dir: PathBuf },
        UserSaid(String),
    }
}
