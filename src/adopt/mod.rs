//! Finding the sessions that a directory has left behind, and bringing them there.
//!
//! A path can have had several directories in turn, so [`occupants`] first tells in which of them each session ran.
//! Then [`proof`], [`worktree`] and [`guess`] look among the [`candidates`] for what that directory has become, and
//! [`pairs`] groups their answers for the user. [`adoption`] decides and moves, as `mv --from` does.

pub mod adoption;
mod candidates;
mod displaced;
mod evidence;
mod guess;
mod identity;
mod left_behind;
mod occupants;
mod pairs;
mod proof;
pub mod records;
mod search;
mod session_log;
pub mod summary;
mod worktree;

pub use self::left_behind::LeftBehind;
pub use self::pairs::Pair;
pub use self::search::Search;
pub use self::worktree::present_path;
