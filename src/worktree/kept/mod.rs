//! Keeping what only a removed worktree, or a replaced file, had.
//!
//! Nothing that we remove or replace is lost. It is renamed aside first, and sorted afterwards: what exists elsewhere
//! or is a cache is deleted, and the rest stays in a private [`folder`] until the user deletes it.
//!
//! That may be a whole worktree, or single files of a checkout that stays. [`sorting`] has the steps, which any later
//! run can finish. [`rules`] decides what may go, with the help of [`tracked`], [`caches`] and [`own_work`].

pub mod caches;
pub mod commits;
mod disposable;
pub mod folder;
mod other_disk;
pub mod own_work;
pub mod report;
mod rules;
pub mod sorting;
mod submodules;
mod tracked;
