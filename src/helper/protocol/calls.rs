//! The calls that the extension makes.
//!
//! Beside its arguments, any call has `environment`, with all of pi's variables, if they have changed since the last call.

use serde::Deserialize;

use super::*;
use crate::helper::request::completion::Completion;
use crate::system::notice::Notice;

/// Declares the calls, each with its arguments and its result.
macro_rules! calls {
    ($($(#[doc = $doc:literal])* $name:ident($arguments:ty) -> $result:ty;)*) => {
        #[derive(Deserialize)]
        #[serde(tag = "op", rename_all = "camelCase")]
        pub enum Call {
            $($(#[doc = $doc])* $name($arguments),)*
        }

        /// For each call, a function that wraps a result of the right type.
        #[allow(non_snake_case)]
        pub mod results {
            use super::*;
            $(pub fn $name(result: $result) -> anyhow::Result<serde_json::Value> {
                Ok(serde_json::to_value(result)?)
            })*
        }

        #[cfg(test)]
        pub fn visit_calls(visitor: &mut impl CallVisitor) {
            $(visitor.visit::<$arguments, $result>(stringify!($name));)*
        }
    };
}

#[cfg(test)]
pub trait CallVisitor {
    fn visit<Arguments: ts_rs::TS + 'static, Result: ts_rs::TS + 'static>(&mut self, name: &str);
}

calls! {
    Open(Open) -> Opened;
    Close(Close) -> Closed;
    Hold(Hold) -> ();
    Asking(Asking) -> ();
    /// Answers pi's question whether a project is trusted, or leaves it to pi.
    Trust(Trust) -> TrustAnswer;
    Complete(Typed) -> Completion;
    Decide(Decide) -> Decision;
    Prepare(Prepare) -> PreparedMove;
    CatchUp(MoveStep) -> ();
    HandOver(HandOver) -> HandedOverMove;
    Commit(Commit) -> Vec<Notice>;
    Abort(MoveStep) -> Vec<Notice>;
    /// For the changes of directory that have no hand-over, such as `/resume` and `/cwd .`.
    Follow(Follow) -> Followed;
    /// Answers with the note that tells the model of a move, if the two directories differ.
    Note(Note) -> Option<String>;
    /// Answers with what the model is told, if the call is stopped.
    Guard(ToolCall) -> Option<String>;
    Reply(ReplyTo) -> ();
    /// Cuts short the calls that came before it.
    Interrupt(Nothing) -> ();
}
