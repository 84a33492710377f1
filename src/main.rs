//! Moves a session of the pi coding agent to another working directory. `docs/architecture.md` is the map.

mod adopt;
mod cli;
mod destination;
mod doctor;
mod environment;
mod git;
mod helper;
mod install;
mod lease;
mod moves;
mod pull_request;
mod rename;
mod roots;
mod session;
mod state;
mod system;
mod transaction;
mod trust;
mod undo;
mod worktree;

/// The static Linux binaries use musl, whose allocator hands each freed buffer back to the kernel at once.
/// That makes reading many sessions several times slower.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    git::command::tell_strangers_by(|dir| Ok(pull_request::checkout::around(dir)?.is_some()));
    cli::main()
}
