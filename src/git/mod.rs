//! Running git, finding checkouts and worktrees, and making a worktree. A repository is only ever added to.

pub mod branches;
pub mod checkout;
mod chosen_branch;
pub mod config;
mod fetch;
mod head;
pub mod launch;
pub mod missing;
pub mod new_worktree;
pub mod ready;
pub mod run;
pub mod strangers;
pub mod tracked;
pub mod worktrees;
