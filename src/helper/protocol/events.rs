//! What the helper says without being asked, and the replies to it.

use serde::{Deserialize, Serialize};

use super::requests::MoveRequest;
use crate::lease::request::Reply;
use crate::system::notice::Notice;

messages! {
    pub struct ReplyTo {
        pub name: String,
        pub reply: Reply,
    }
}

/// What the helper says without being asked.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    /// It is still working on a call.
    Alive,
    /// A call has been waiting for another program for a while.
    Waiting {
        text: String,
    },
    Notices {
        seat: u32,
        notices: Vec<Notice>,
    },
    /// `pi-cwd mv` asks for a move.
    Request {
        seat: u32,
        name: String,
        request: Box<MoveRequest>,
    },
    /// `pi-cwd undo` asks to drop the move that the shell command `run` queued.
    Cancel {
        seat: u32,
        name: String,
        run: String,
    },
}
