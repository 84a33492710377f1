//! `/cwd --done`, and the list of worktrees.
