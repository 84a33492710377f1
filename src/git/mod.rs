//! Running git, finding checkouts and worktrees, and making a worktree. A repository is only ever added to.

pub(crate) mod branches;
pub(crate) mod checkout;
mod chosen_branch;
pub(crate) mod config;
mod fetch;
mod head;
pub(crate) mod launch;
pub(crate) mod missing;
pub(crate) mod new_worktree;
pub(crate) mod ready;
pub(crate) mod run;
pub(crate) mod strangers;
pub(crate) mod tracked;
pub(crate) mod worktrees;
