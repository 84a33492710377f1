//! The model's edits and commands, which may be meant for a checkout that the session has left.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

messages! {
    /// The model is about to edit or write a file, or to run a command.
    pub struct ToolCall {
        pub subject: CallSubject,
        pub cwd: PathBuf,
        /// The entry of the model's message that has the call.
        pub message: String,
        /// From the first move on this branch of the conversation, the newest first.
        pub past: Vec<Happening>,
    }

    /// As the model gave it.
    pub enum CallSubject {
        File(String),
        Command(String),
    }

    pub enum Happening {
        Left { entry: String, dir: PathBuf },
        UserSaid(String),
    }
}
