//! Running git, finding checkouts and worktrees, and making a worktree. A repository is only ever added to.

pub(crate) mod branches;
pub(crate) mod checkout;
pub(crate) mod config;
mod head;
mod launch;
pub(crate) mod missing;
pub(crate) mod new_worktree;
pub(crate) mod ready;
pub(crate) mod run;
pub(crate) mod tracked;
pub(crate) mod worktrees;
