//! The messages between the extension and the helper. `extension/generated/protocol.ts` is generated from these types.
//!
//! The two have to be of the same release, so the messages can change freely.

/// Declares messages. Their fields are public to the helper, and in camel case on the wire.
macro_rules! messages {
    ($($item:item)*) => {$(
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

mod calls;
pub mod done;
mod edits;
mod events;
mod follow;
mod requests;
mod sessions;
mod steps;
#[cfg(test)]
mod typescript;
mod worktree;

pub use self::calls::*;
pub use self::edits::*;
pub use self::events::*;
pub use self::follow::*;
pub use self::requests::*;
pub use self::sessions::*;
pub use self::steps::*;
pub use self::worktree::*;
