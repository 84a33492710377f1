//! `--with-changes`: giving another checkout the same staged, unstaged and untracked changes.
//!
//! No patch is made, so no setting for diffs has a say. Files are copied byte for byte, and index entries are set to
//! the objects that the worktrees share. Only a file that differs between the two commits is merged.
//! [`plan`] works all that out and changes nothing, [`room`] looks at the other checkout, and [`apply`] changes it.

mod apply;
mod plan;
mod room;

pub use self::plan::{ChangePlan, has_changes, has_files};
pub use self::room::verify;
