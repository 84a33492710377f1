//! Changing the files of a checkout that the user works in. Every file goes by way of [`replace`].
//!
//! `--with-changes` gives another checkout the same staged, unstaged and untracked changes. No patch is made, so no
//! setting for diffs has a say. Files are copied byte for byte, and index entries are set to the objects that the
//! worktrees share. Only a file that differs between the two commits is merged. [`plan`] works all that out,
//! [`survey`] looks at the other checkout, and [`apply`] changes it.
//!
//! `--move-changes` then takes them from the source with [`stash`]. That, and the update of a branch, use [`switch`].

mod apply;
mod plan;
pub mod replace;
pub mod stash;
mod survey;
pub mod switch;

pub use self::apply::Applied;
pub use self::plan::{ChangePlan, has_changes, has_files, is_work, uncommitted_work};
pub use self::survey::verify;
